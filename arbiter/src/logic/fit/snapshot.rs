//! One tournament's results at one moment, and the fit that they give.

use std::sync::Arc;

use rookery_proto::v1::{EloDifference, TournamentStatus};
use rookery_stats::{JobTally, Ratings};

use super::summary::{entry, summarise};
use crate::{
    logic::sequential::Sequence,
    model::schedule::{History, Schedule, Step},
    storage::store::{Progress, Store, StoreError, Sums, Transaction},
};

/// How many games a sequential test reads at a time. It must be even.
const GAMES_PER_READ: u64 = 8_192;

pub(super) struct Snapshot {
    pub progress: Progress,
    pub schedule: Arc<Schedule>,
    tallies: Vec<JobTally>,
    repeated_games: u64,
    sums: Sums,
    test: Option<Sequence>,
}

impl Snapshot {
    pub fn read(tx: &Transaction<'_>, progress: Progress) -> Result<Self, StoreError> {
        Self::of(tx, tx.schedule(&progress)?, progress)
    }

    fn of(
        tx: &Transaction<'_>,
        schedule: Arc<Schedule>,
        progress: Progress,
    ) -> Result<Self, StoreError> {
        let (tallies, repeated_games) = tx.results(&schedule)?.into_clustered();
        let (sums, test) = (tx.sums(schedule.id)?, test(tx, &schedule, progress.revision)?);
        Ok(Self { progress, schedule, tallies, repeated_games, sums, test })
    }

    /// A status with only what a fit gives.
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
            sprt: self.test.as_ref().map(Sequence::status),
            remark: self.test.as_ref().and_then(Sequence::remark),
            ..summarise(entries, &boards, &self.tallies, &self.sums, tournament.tolerance, &ratings)
        }
    }

    pub fn next_step(&self) -> Step {
        self.with_history(|history| history.next_step())
    }

    fn with_history<T>(&self, work: impl FnOnce(History<'_>) -> T) -> T {
        let (tournament, batches) = (&self.schedule.in_play(), &self.schedule.batches);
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

/// Brings a tournament's sequential test, if it has one, up to date from its last fit.
fn test(
    tx: &Transaction<'_>,
    schedule: &Schedule,
    revision: u64,
) -> Result<Option<Sequence>, StoreError> {
    let Some(spec) = &schedule.tournament.sprt else { return Ok(None) };
    // Games that an earlier revision counted may have been voided.
    let earlier = tx.last_fit(schedule.id)?.filter(|(fitted, _)| *fitted == revision);
    let mut shared = Vec::new();
    tx.each_shared_job(schedule, |job| shared.push(job))?;
    let mut sequence = Sequence::resume(spec, earlier.and_then(|(_, fit)| fit.sprt), shared)
        .map_err(StoreError::damaged)?;
    loop {
        let indexes = sequence.next_index()..sequence.next_index() + GAMES_PER_READ;
        sequence.advance(&tx.jobs(schedule, indexes.clone())?);
        if sequence.next_index() < indexes.end {
            return Ok(Some(sequence));
        }
    }
}

/// The fit of all of a tournament's stored games, made at once. It plans no step.
pub fn current_fit(
    tx: &Transaction<'_>,
    schedule: Arc<Schedule>,
    progress: Progress,
) -> Result<TournamentStatus, StoreError> {
    Ok(Snapshot::of(tx, schedule, progress)?.fit())
}

/// Finishes a migration, so that no tournament is shown with figures that an older release worked out.
pub async fn fit_outdated(store: &Store) -> Result<(), StoreError> {
    let outdated = store.read(|tx| tx.outdated()).await?;
    if !outdated.is_empty() {
        tracing::info!("rating {} stored tournaments again, after an upgrade", outdated.len());
    }
    for id in outdated {
        let refit = store.write(move |tx| {
            let Some(progress) = tx.progress(id)? else { return Ok(()) };
            let (schedule, revision) = (tx.schedule(&progress)?, progress.revision);
            tx.finish_migration(&schedule)?;
            // An empty fit makes a sequential test start from its first pair.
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
