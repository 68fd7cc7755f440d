//! What long-running commands need from the process: a runtime, logs and signals.

use std::{io, num::NonZeroUsize, thread};

use rookery_os::signals;
use tokio_util::sync::CancellationToken;
use tracing::Level;

use crate::Result;

/// Runs a command, logging to stderr at `level` or at the one that ROOKERY_LOG names.
pub fn block_on(level: Level, command: impl Future<Output = Result<()>>) -> Result<()> {
    let level =
        std::env::var("ROOKERY_LOG").ok().and_then(|name| name.parse().ok()).unwrap_or(level);
    rookery_os::machine::raise_open_file_limit();
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(io::stderr)
        .init();
    let runtime =
        tokio::runtime::Runtime::new().map_err(|cause| failed!("cannot start threads: {cause}"))?;
    let result = runtime.block_on(async {
        signals::survive_file_size_limit();
        let result = command.await;
        let engines = tokio::task::spawn_blocking(rookery_worker::wait_for_quitting_engines);
        let mut signals = stop_signals()?;
        tokio::select! {
            _ = engines => {}
            () = signals.next() => {}
        }
        result
    });
    // Do not wait for a ratings computation that is still running.
    runtime.shutdown_background();
    result
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// Listens for Ctrl-C and SIGTERM. From then on, these signals no longer end the process.
pub fn stop_signals() -> Result<signals::StopSignals> {
    signals::StopSignals::listen().map_err(|cause| failed!("cannot listen for signals: {cause}"))
}

/// Returns a token that is cancelled by the first Ctrl-C or SIGTERM.
pub fn stop_token() -> Result<CancellationToken> {
    let mut signals = stop_signals()?;
    let stop = CancellationToken::new();
    let on_signal = stop.clone().drop_guard();
    tokio::spawn(async move {
        signals.next().await;
        drop(on_signal);
    });
    Ok(stop)
}
