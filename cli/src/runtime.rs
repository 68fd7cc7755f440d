//! What long-running commands need from the process: a runtime, logs and signals.

use std::{io, num::NonZeroUsize, thread};

use rookery_os::signals;
use tokio_util::sync::CancellationToken;
use tracing::Level;

use crate::failure::Failure;

/// Runs a command, logging to stderr at `level` or at the one that ROOKERY_LOG names.
pub fn block_on(
    level: Level,
    command: impl Future<Output = Result<(), Failure>>,
) -> Result<(), Failure> {
    let level =
        std::env::var("ROOKERY_LOG").ok().and_then(|name| name.parse().ok()).unwrap_or(level);
    rookery_os::machine::raise_open_file_limit();
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(io::stderr)
        .init();
    let runtime = tokio::runtime::Runtime::new()
        .map_err(|cause| Failure::running(format_args!("cannot start threads: {cause}")))?;
    let result = runtime.block_on(async {
        signals::survive_file_size_limit();
        let result = command.await;
        let engines = tokio::task::spawn_blocking(rookery_worker::wait_for_quitting_engines);
        let mut signals = StopSignals::listen()?;
        tokio::select! {
            _ = engines => {}
            () = signals.next() => {}
        }
        result
    });
    // A fit that is still running is not worth waiting for.
    runtime.shutdown_background();
    result
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// Ctrl-C and SIGTERM. From the moment that this exists, they no longer end the process.
pub struct StopSignals(signals::StopSignals);

impl StopSignals {
    pub fn listen() -> Result<Self, Failure> {
        let failed = |cause| Failure::running(format_args!("cannot listen for signals: {cause}"));
        signals::StopSignals::listen().map(Self).map_err(failed)
    }

    /// A token that the first of them cancels.
    pub fn into_token(mut self) -> CancellationToken {
        let stop = CancellationToken::new();
        let on_signal = stop.clone().drop_guard();
        tokio::spawn(async move {
            self.next().await;
            drop(on_signal);
        });
        stop
    }

    pub async fn next(&mut self) {
        self.0.next().await;
    }
}
