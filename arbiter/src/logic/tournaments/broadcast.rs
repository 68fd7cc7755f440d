//! Which games a tournament plays next.

use rookery_proto::v1::LiveJob;

use crate::model::schedule::Schedule;
use crate::storage::store::{Progress, Result, Transaction};

const NEXT_JOBS: usize = 6;
/// Jobs are handed out in order, so the next ones are within this many games of the count of stored games.
const REACH: u64 = 2_000;

/// Returns the first scheduled jobs that have a game left and are not among `live`.
pub fn next_jobs(tx: &Transaction, progress: &Progress, live: &[LiveJob]) -> Result<Vec<LiveJob>> {
    let schedule: &Schedule = &*tx.schedule(progress)?;
    let near = progress.games.saturating_sub(REACH)..progress.games + REACH;
    let played = tx.played(schedule, [near.clone()])?;
    let matchups = std::iter::successors(schedule.matchup(near.start), |it| {
        schedule.matchup(it.indexes().end)
    });
    let waiting = matchups.take_while(|it| it.first_index < near.end).filter(|it| {
        schedule.is_live(&it.group)
            && it.indexes().any(|index| near.contains(&index) && !played.contains(&index))
            && live.iter().all(|job| job.first_index != it.first_index)
    });
    let jobs = waiting.take(NEXT_JOBS).map(|it| LiveJob {
        first_index: it.first_index,
        configuration: schedule.tournament.boards[it.board].configuration.name().to_owned(),
        engines: schedule.seat_names(&it, it.first_index),
        worker: String::new(),
    });
    Ok(jobs.collect())
}
