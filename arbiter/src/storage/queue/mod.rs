//! The queue: for each tournament, which jobs wait and which worker has leased each of the others.
//!
//! A job is named by the index of its first game. The queue holds only the next waiting
//! jobs of a schedule. It may be lost or go stale at any moment, and is then filled again from the store.

mod connection;
#[cfg(test)]
mod contract;
mod memory;
mod redis;
mod request;

use std::{sync::Arc, time::Instant};

use ::redis::RedisResult;
use parking_lot::Mutex;
use rookery_tournament::TournamentId;

pub use self::memory::MemoryQueue;
pub use self::redis::{QueueError, RedisQueue, RedisSetupError};
pub use self::request::{Lease, LeaseRequest, QueueReply, QueueRequest, WorkerId};

#[derive(Clone)]
pub enum Queue {
    Memory(Arc<Mutex<MemoryQueue>>),
    Redis(RedisQueue),
}

impl Queue {
    /// Applies a whole request to one tournament's jobs, atomically.
    pub async fn apply(&self, id: TournamentId, request: &QueueRequest) -> RedisResult<QueueReply> {
        match self {
            Self::Memory(queue) => Ok(queue.lock().apply(id, request, Instant::now())),
            Self::Redis(queue) => queue.apply(id, request).await,
        }
    }
}
