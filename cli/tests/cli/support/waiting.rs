//! Waiting for a condition, with a limit that only a failing test reaches.

use std::thread;
use std::time::{Duration, Instant};

use tonic::Streaming;

const PATIENCE: Duration = Duration::from_secs(600);

/// Polls until `check` returns `Some`.
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match check() {
            Some(value) => return value,
            None => assert!(Instant::now() < deadline, "gave up waiting until {what}"),
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// The next message of a stream, or `None` at its end.
pub async fn next<T>(stream: &mut Streaming<T>) -> Option<T> {
    tokio::time::timeout(PATIENCE, stream.message()).await.unwrap().unwrap()
}
