//! One tournament's results at one moment, and the ratings that are fitted to them.

use std::sync::Arc;

use rookery_proto::v1::{EloDifference, State, TournamentStatus};
use rookery_stats::{JobTally, Ratings};

use super::summary::{entry, summarise};
use crate::logic::sequential::SprtProgress;
use crate::model::schedule::{History, Schedule, Step};
use crate::storage::store::{Progress, Result, Store, StoreError, Sums, Transaction};

/// How many games an SPRT reads at a time. Even, so that no pair is split.
const GAMES_PER_READ: u64 = 8_192;

pub(super) struct Snapshot {
    pub progress: Progress,
    pub schedule: Arc<Schedule>,
    tallies: Vec<JobTally>,
    /// For a format that plans ahead: the results of all batches but the last.
    earlier_tallies: Option<Vec<JobTally>>,
    repeated_games: u64,
    sums: Sums,
    test: Option<SprtProgress>,
}

impl Snapshot {
    pub fn read(tx: &Transaction, progress: Progress) -> Result<Self> {
        let schedule = tx.schedule(&progress)?;
        let last_batch = schedule.batches.last().filter(|_| schedule.plans_ahead());
        let earlier =
            last_batch.map(|last| tx.results_before(&schedule, last.first_index)).transpose()?;
        let earlier_tallies = earlier.map(|results| in_fixed_order(results.into_clustered().0));
        Ok(Self { earlier_tallies, ..Self::of(tx, schedule, progress)? })
    }

    fn of(tx: &Transaction, schedule: Arc<Schedule>, progress: Progress) -> Result<Self> {
        let (tallies, repeated_games) = tx.results(&schedule)?.into_clustered();
        let (sums, test) = (tx.sums(schedule.id)?, advance_sprt(tx, &schedule, progress.revision)?);
        Ok(Self { progress, schedule, tallies, earlier_tallies: None, repeated_games, sums, test })
    }

    /// Returns a status in which only the fitted fields are set.
    pub fn fit(&self) -> TournamentStatus {
        let tournament = &self.schedule.tournament;
        let mut entries: Vec<_> = tournament.engines.iter().map(entry).collect();
        let ratings = self.with_history(|history| {
            let ratings = history.ratings();
            history.award_places(&ratings, &mut entries);
            ratings
        });
        let boards: Vec<_> =
            tournament.boards.iter().map(|board| board.configuration.clone()).collect();
        TournamentStatus {
            seed: Some(tournament.seed),
            repeated_games: self.repeated_games,
            difference: self.difference(&ratings),
            sprt: self.test.as_ref().map(SprtProgress::status),
            remark: self.test.as_ref().and_then(SprtProgress::remark),
            ..summarise(entries, &boards, &self.tallies, &self.sums, tournament.tolerance, &ratings)
        }
    }

    /// Returns the planner's next step, or `None` if it has to wait for more results.
    pub fn next_step(&self) -> Option<Step> {
        let plan = |history: History| {
            let earlier = self.earlier_tallies.as_ref();
            let ahead = earlier.and_then(|tallies| History { tallies, ..history }.step_ahead());
            ahead.or_else(|| self.progress.has_all_games().then(|| history.next_step()))
        };
        (self.progress.state == State::Running).then(|| self.with_history(plan))?
    }

    fn with_history<T>(&self, work: impl FnOnce(History) -> T) -> T {
        let (tournament, batches) =
            (&self.schedule.with_suspended_withdrawn(), &self.schedule.batches);
        work(History { tournament, batches, tallies: &self.tallies })
    }

    fn difference(&self, ratings: &Ratings) -> Option<EloDifference> {
        let [first, second] = &self.schedule.tournament.engines[..] else { return None };
        let (elo, elo_error) = match &self.test {
            Some(test) => test.estimate().map(|estimate| (estimate.elo, estimate.elo_error))?,
            None => (ratings.engines[0].elo? - ratings.engines[1].elo?, ratings.gap_error(0, 1)?),
        };
        let (engine, opponent) = (first.name.clone(), second.name.clone());
        Some(EloDifference { engine, opponent, elo, elo_error })
    }
}

/// Sorts and merges tallies. How they were split and ordered depends on which later games are stored
/// already, and that must not change the rounding of a plan.
fn in_fixed_order(mut tallies: Vec<JobTally>) -> Vec<JobTally> {
    tallies.sort_by(|a, b| {
        (a.layout, &a.games, a.cluster.is_some()).cmp(&(b.layout, &b.games, b.cluster.is_some()))
    });
    tallies.dedup_by(|next, kept| {
        let is_same =
            (next.layout, &next.games, next.cluster) == (kept.layout, &kept.games, kept.cluster);
        kept.count += if is_same { next.count } else { 0 };
        is_same
    });
    tallies
}

/// Returns a tournament's SPRT, if it has one, advanced from the last fit to the stored games.
fn advance_sprt(
    tx: &Transaction,
    schedule: &Schedule,
    revision: u64,
) -> Result<Option<SprtProgress>> {
    let Some(spec) = &schedule.tournament.sprt else { return Ok(None) };
    // Games that an earlier revision counted may have been voided.
    let earlier = tx.last_fit(schedule.id)?.filter(|(fitted, _)| *fitted == revision);
    let mut shared = Vec::new();
    tx.each_shared_job(schedule, |job| shared.push(job))?;
    let mut sprt = SprtProgress::resume(spec, earlier.and_then(|(_, fit)| fit.sprt), shared)
        .map_err(StoreError::damaged)?;
    loop {
        let indexes = sprt.next_index()..sprt.next_index() + GAMES_PER_READ;
        sprt.advance(&tx.jobs(schedule, indexes.clone())?);
        if sprt.next_index() < indexes.end {
            return Ok(Some(sprt));
        }
    }
}

/// Fits all of a tournament's stored games at once, without planning more games.
pub fn current_fit(
    tx: &Transaction,
    schedule: Arc<Schedule>,
    progress: Progress,
) -> Result<TournamentStatus> {
    Ok(Snapshot::of(tx, schedule, progress)?.fit())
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
