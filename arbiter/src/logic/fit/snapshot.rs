//! One tournament's results at one moment, whatever its format.

use std::sync::Arc;

use rookery_proto::v1::{SprtStatus, State, TournamentStatus};
use rookery_tournament::{Format, SequentialTest};

use super::datagen::DatagenSnapshot;
use super::plan::Fit;
use super::rated::RatedResults;
use super::tune::TuneSnapshot;
use crate::logic::sequential::SprtProgress;
use crate::model::schedule::{Schedule, tune::sides_by_team};
use crate::storage::store::{Progress, Result, Store, StoreError, StoredJob, Transaction};

/// How many games an SPRT reads at a time. Even, so that no pair is split.
const GAMES_PER_READ: u64 = 8_192;

/// What a fit is made from, as read in one transaction.
pub(super) struct Snapshot {
    pub progress: Progress,
    pub schedule: Arc<Schedule>,
    results: FormatResults,
    may_plan: bool,
}

enum FormatResults {
    Rated(Box<RatedResults>),
    Tune(Box<TuneSnapshot>),
    Datagen(Box<DatagenSnapshot>),
}

impl Snapshot {
    /// Only the planner's snapshot `may_plan`.
    pub fn read(
        tx: &Transaction,
        schedule: Arc<Schedule>,
        progress: Progress,
        may_plan: bool,
    ) -> Result<Self> {
        let may_plan = may_plan && progress.state == State::Running;
        let results = match &schedule.tournament.format {
            Format::Tune(tune) => FormatResults::Tune(
                TuneSnapshot::read(tx, &schedule, tune, &progress, may_plan)?.into(),
            ),
            Format::Datagen(datagen) => {
                FormatResults::Datagen(DatagenSnapshot::read(tx, &schedule, datagen)?.into())
            }
            _ => {
                FormatResults::Rated(RatedResults::read(tx, &schedule, &progress, may_plan)?.into())
            }
        };
        Ok(Self { progress, schedule, results, may_plan })
    }

    /// This blocks.
    pub fn fit(self) -> Result<Fit> {
        let Self { progress, schedule, results, may_plan } = self;
        match results {
            FormatResults::Rated(results) => Ok(results.fit(&schedule, &progress, may_plan)),
            FormatResults::Tune(tune) => Ok(tune.fit(&schedule, &progress)),
            FormatResults::Datagen(datagen) => datagen.fit(&schedule, &progress, may_plan),
        }
    }
}

/// Advances an SPRT from the last fit, in which `earlier` finds it, to the stored games. A tune's check passes
/// the index of its first game.
pub(super) fn advance_sprt(
    tx: &Transaction,
    schedule: &Schedule,
    spec: &SequentialTest,
    revision: u64,
    earlier: fn(TournamentStatus) -> Option<SprtStatus>,
    check_starts_at: Option<u64>,
) -> Result<SprtProgress> {
    // Games that an earlier revision counted may have been voided.
    let last_fit = tx.last_fit(schedule.id)?.filter(|(fitted, _)| *fitted == revision);
    let as_match = |job: StoredJob| match check_starts_at {
        Some(first) => as_match_of_sides(job, first),
        None => Some(job),
    };
    let mut shared = Vec::new();
    tx.each_shared_job(schedule, |job| shared.extend(as_match(job)))?;
    let mut sprt = SprtProgress::resume(spec, last_fit.and_then(|(_, fit)| earlier(fit)), shared)
        .map_err(StoreError::damaged)?;
    loop {
        let counted = sprt.next_index();
        let from = check_starts_at.unwrap_or(0) + counted;
        sprt.advance(&Vec::from_iter(
            tx.jobs(schedule, from..from + GAMES_PER_READ)?.into_iter().filter_map(as_match),
        ));
        if sprt.next_index() < counted + GAMES_PER_READ {
            return Ok(sprt);
        }
    }
}

/// Returns a whole pair of a tune's check, as if its two sides were the two engines of a match that starts at `first`.
fn as_match_of_sides(mut job: StoredJob, first: u64) -> Option<StoredJob> {
    job.first_index = job.first_index.checked_sub(first)?;
    (0..)
        .zip(&mut job.tally.games)
        .for_each(|(index, game)| game.engines = sides_by_team(index).into());
    job.is_complete.then_some(job)
}

/// Fits all of a tournament's stored games at once, without planning more games.
pub fn current_fit(
    tx: &Transaction,
    schedule: Arc<Schedule>,
    progress: Progress,
) -> Result<TournamentStatus> {
    Ok(Snapshot::read(tx, schedule, progress, false)?.fit()?.status)
}

/// Finishes a migration, so that no tournament is shown with figures that an older release worked out.
pub async fn fit_outdated(store: &Store) -> Result<()> {
    let outdated = store.read(|tx| tx.outdated()).await?;
    if !outdated.is_empty() {
        tracing::info!("rating {} stored tournaments again, after an upgrade", outdated.len());
    }
    for id in outdated {
        let refit = store.write(move |tx| {
            // Arbiters that start together all come here.
            let Some(progress) = tx.progress(id)? else { return Ok(()) };
            if !tx.outdated()?.contains(&id) {
                return Ok(());
            }
            let (schedule, revision) = (tx.schedule(&progress)?, progress.revision);
            tx.finish_migration(&schedule)?;
            // An empty fit makes an SPRT start again from its first pair.
            let planners_remark = tx.last_fit(id)?.and_then(|(_, fit)| fit.remark);
            tx.save_fit(id, revision, &TournamentStatus::default())?;
            let fit = current_fit(tx, schedule, progress)?;
            let remark = fit.remark.clone().or(planners_remark);
            tx.save_fit(id, revision, &TournamentStatus { remark, ..fit })
        });
        refit.await?;
    }
    Ok(())
}
