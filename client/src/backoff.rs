//! Pausing between attempts to reach an arbiter.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use crate::ClientError;

const FIRST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(3);

/// Growing, jittered pauses between attempts, so that a cluster does not reconnect all at once.
#[derive(Debug, Default)]
pub struct Backoff {
    attempts: u32,
}

impl Backoff {
    /// Waits for the next attempt.
    pub async fn wait(&mut self) {
        tokio::time::sleep(self.next_pause()).await;
    }

    /// Starts again from the shortest pause.
    pub fn reset(&mut self) {
        self.attempts = 0;
    }

    fn next_pause(&mut self) -> Duration {
        let ceiling = FIRST.saturating_mul(2_u32.saturating_pow(self.attempts)).min(LONGEST);
        self.attempts = self.attempts.saturating_add(1);
        // The standard library's hash keys are random enough to spread a crowd.
        let jitter = (RandomState::new().hash_one(()) % 1_024) as f64 / 1_024.0;
        ceiling.mul_f64(0.5 + jitter / 2.0)
    }
}

/// Sits out an outage of the arbiter, and tells the log of it only once.
#[derive(Default)]
pub(crate) struct Outage {
    backoff: Backoff,
    is_logged: bool,
}

impl Outage {
    pub async fn wait(&mut self, error: &ClientError) {
        if !std::mem::replace(&mut self.is_logged, true) {
            tracing::warn!("{error}. Still waiting");
        }
        self.backoff.wait().await;
    }

    /// The arbiter has answered.
    pub fn end(&mut self) {
        self.backoff.reset();
        self.is_logged = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_three_seconds_and_each_is_at_least_half_its_ceiling() {
        let mut backoff = Backoff::default();
        for ceiling in [100, 200, 400, 800, 1_600].into_iter().chain([3_000; 50]) {
            assert!((ceiling / 2..=ceiling).contains(&backoff.next_pause().as_millis()));
        }
        backoff.reset();
        assert!(backoff.next_pause() <= FIRST);
    }
}
