//! Trying again while the arbiter is out of reach.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};

use crate::{ClientError, Result};

pub(crate) const FIRST_PAUSE: Duration = Duration::from_millis(50);

/// The pauses between attempts, without end. Jitter makes each up to twice as long, so that a
/// cluster does not reconnect all at once.
pub const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(FIRST_PAUSE)
    .with_max_delay(Duration::from_millis(1_500))
    .with_jitter()
    .without_max_times();

/// Repeats `call` while its error is transient. Passes the first such error to `on_outage`.
pub async fn retry_through_outage<T, F: Future<Output = Result<T>>>(
    call: impl FnMut() -> F,
    on_outage: impl FnOnce(&ClientError),
) -> Result<T> {
    let mut on_outage = Some(on_outage);
    let notify = |error: &ClientError, _| on_outage.take().into_iter().for_each(|tell| tell(error));
    call.retry(BACKOFF).when(ClientError::is_transient).notify(notify).await
}

pub(crate) fn log_outage(error: &ClientError) {
    tracing::warn!("{error}. Still waiting");
}

#[test]
fn pauses_double_up_to_three_seconds_and_each_is_at_least_half_its_ceiling() {
    let mut pauses = backon::BackoffBuilder::build(BACKOFF);
    for ceiling in [100, 200, 400, 800, 1_600].into_iter().chain([3_000; 50]) {
        assert!((ceiling / 2..=ceiling).contains(&pauses.next().unwrap().as_millis()));
    }
}
