//! Whether writes are getting through.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::ErrorCode;

use super::{Store, StoreError};

/// A write that takes this long is worth telling of.
const SLOW: Duration = Duration::from_secs(2);
/// A failure outlasts the pause before the next try. A success does not end it, since a small
/// write may fit where games do not, and it must end even if nothing more is written.
const FAILURE_LASTS: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Health {
    writing_since: Mutex<Option<Instant>>,
    failure: Mutex<Option<(Instant, String)>>,
}

/// A write in progress.
pub(super) struct Writing<'a>(&'a Health);

impl Health {
    pub fn writing(&self) -> Writing<'_> {
        *self.writing_since.lock() = Some(Instant::now());
        Writing(self)
    }

    /// Remembers an error, if it is the disk's or another process's doing.
    pub fn note(&self, error: rusqlite::Error) -> StoreError {
        let hint = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => "end the other process that is writing to it",
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::ReadOnly) => {
                "check that the arbiter's disk is writable and has room"
            }
            _ => return error.into(),
        };
        let failure = format!("the store cannot be written: {error}; {hint}");
        *self.failure.lock() = Some((Instant::now(), failure));
        error.into()
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        *self.0.writing_since.lock() = None;
    }
}

impl Store {
    /// Why games are not being stored, if they are not.
    pub fn trouble(&self) -> Option<String> {
        self.trouble_beyond(SLOW)
    }

    /// As [`Self::trouble`], for a caller to whom a write that takes `slow` matters.
    pub fn trouble_beyond(&self, slow: Duration) -> Option<String> {
        let Health { writing_since, failure } = &self.0.health;
        let failure = failure.lock().clone().filter(|(when, _)| when.elapsed() < FAILURE_LASTS);
        failure.map(|(_, failure)| failure).or_else(|| {
            writing_since.lock().filter(|since| since.elapsed() >= slow).map(|_| {
                "the store is slow: its disk is busy, or another process is writing to it".into()
            })
        })
    }
}
