//! The queue: which jobs wait, who holds the rest, and since when.
//!
//! It has a tournament for each tournament, and names a job by its first index. It holds only a window
//! of the schedule, and may be lost or go stale at any moment: the dispatcher fixes it from the store.

mod access;
#[cfg(test)]
mod contract;
mod memory;
mod redis;

use std::{collections::BTreeMap, time::Duration};

pub use access::connect;
pub use memory::MemoryQueue;
use rookery_tournament::TournamentId;

pub use self::redis::RedisQueue;

/// A worker process, over all its streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Holder(pub u64);

/// A job, and who holds it.
pub type Lease = (u64, Holder);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct QueueError(String);

type Result<T> = std::result::Result<T, QueueError>;

/// A tournament that does not exist is empty.
pub trait Queue {
    /// Adds those of the jobs that are not in the tournament, to wait.
    async fn offer(&mut self, tournament: TournamentId, jobs: &[u64]) -> Result<()>;

    /// Starts or restarts each lease, even of a job that the tournament has lost. Returns those that it
    /// refuses, since another holds the job.
    async fn claim(&mut self, tournament: TournamentId, leases: &[Lease]) -> Result<Vec<Lease>>;

    /// Lets the jobs that `holder` has wait again.
    async fn release(
        &mut self,
        tournament: TournamentId,
        holder: Holder,
        jobs: &[u64],
    ) -> Result<()>;

    /// Releases every job whose lease is at least this old, and returns them.
    async fn expire(&mut self, tournament: TournamentId, lease: Duration) -> Result<Vec<u64>>;

    /// Forgets jobs, whoever holds them.
    async fn finish(&mut self, tournament: TournamentId, jobs: &[u64]) -> Result<()>;

    /// Every job in the tournament, with its holder.
    async fn contents(&mut self, tournament: TournamentId)
    -> Result<BTreeMap<u64, Option<Holder>>>;

    /// Forgets the tournament.
    async fn remove(&mut self, tournament: TournamentId) -> Result<()>;
}
