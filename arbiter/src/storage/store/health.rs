//! Whether writes to the store are getting through.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How long a failure is reported, which is longer than the pause before a retry. A success does not end the
/// report, since a small write may fit on a disk where games do not.
const FAILURE_LASTS: Duration = Duration::from_secs(3);

/// Why games are not being stored. The strings are the database's own messages.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreProblem {
    #[error(
        "the store is slow: its disk or its server is busy, or another process is writing to it"
    )]
    Slow,
    #[error("the store cannot be written: {0}; end the other process that is writing to it")]
    Locked(String),
    #[error(
        "the store cannot be written: {0}; check that the arbiter's disk is writable and has room"
    )]
    Unwritable(String),
    #[error(
        "the store cannot be written: {0}; check that PostgreSQL runs, and that its disk has room"
    )]
    Postgres(String),
}

#[derive(Default)]
pub(super) struct Health {
    writing_since: Mutex<Option<Instant>>,
    last_failure: Mutex<Option<(Instant, StoreProblem)>>,
}

impl Health {
    pub fn time_write<T>(&self, write: impl FnOnce() -> T) -> T {
        *self.writing_since.lock() = Some(Instant::now());
        let result = write();
        *self.writing_since.lock() = None;
        result
    }

    pub fn note_failure(&self, problem: StoreProblem) {
        *self.last_failure.lock() = Some((Instant::now(), problem));
    }

    /// Returns the current problem, if any. A write counts as slow once it has taken `slow`.
    pub fn problem(&self, slow: Duration) -> Option<StoreProblem> {
        let failure =
            self.last_failure.lock().clone().filter(|(at, _)| at.elapsed() < FAILURE_LASTS);
        let is_slow = self.writing_since.lock().is_some_and(|since| since.elapsed() >= slow);
        failure.map(|(_, problem)| problem).or(is_slow.then_some(StoreProblem::Slow))
    }
}
