//! Noticing that an arbiter which promised pings has stopped sending.

use std::{pin::Pin, time::Duration};

use tokio::time::{Instant, Sleep, sleep};

const MIN_LIMIT: Duration = Duration::from_secs(1);
/// The last part of the limit is timed separately. A worker that was itself frozen past the limit
/// then has this long to read the messages that arrived meanwhile.
const LAST_PART: Duration = Duration::from_millis(200);

pub(super) struct SilenceTimer {
    /// `None` if the arbiter sends no pings, and so may be silent for any time.
    limit: Option<Duration>,
    timer: Pin<Box<Sleep>>,
    is_in_last_part: bool,
}

impl SilenceTimer {
    /// Allows two of the arbiter's ping periods. A lease lasts four, which leaves the worker time
    /// to renew its leases through another arbiter.
    pub fn new(ping_ms: u32) -> Self {
        let limit =
            (ping_ms > 0).then(|| (2 * Duration::from_millis(ping_ms.into())).max(MIN_LIMIT));
        let mut silence = Self { limit, timer: Box::pin(sleep(MIN_LIMIT)), is_in_last_part: false };
        silence.reset();
        silence
    }

    pub fn limit(&self) -> Option<Duration> {
        self.limit
    }

    /// Notes that a message has arrived.
    pub fn reset(&mut self) {
        if let Some(limit) = self.limit {
            self.timer.as_mut().reset(Instant::now() + (limit - LAST_PART));
            self.is_in_last_part = false;
        }
    }

    /// Waits until the arbiter has been silent for the limit, and returns the limit. Safe to cancel.
    pub async fn exceeded(&mut self) -> Duration {
        let Some(limit) = self.limit else { return std::future::pending().await };
        if !self.is_in_last_part {
            self.timer.as_mut().await;
            self.timer.as_mut().reset(Instant::now() + LAST_PART);
            self.is_in_last_part = true;
        }
        self.timer.as_mut().await;
        limit
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn the_limit_is_two_ping_periods_and_at_least_a_second() {
        let limit = |ping_ms| SilenceTimer::new(ping_ms).limit().map(|limit| limit.as_millis());
        assert_eq!([limit(0), limit(50), limit(7_500)], [None, Some(1_000), Some(15_000)]);
    }

    #[tokio::test]
    async fn a_worker_that_wakes_after_the_limit_has_time_to_read() {
        let mut silence = SilenceTimer::new(50);
        sleep(MIN_LIMIT).await;
        assert_eq!(silence.exceeded().now_or_never(), None);
        assert_eq!(silence.exceeded().await, Duration::from_secs(1));
    }
}
