//! Signals, and systemd.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

/// Ctrl-C and SIGTERM. From the moment that this exists, they no longer end the process.
pub struct StopSignals([Signal; 2]);

impl StopSignals {
    /// Starts listening. Must be called inside a Tokio runtime.
    pub fn listen() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    /// Waits for the next of either signal.
    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

/// Makes a write past the limit on file size fail as on a full disk, instead of ending the process.
/// Must be called inside a Tokio runtime.
pub fn survive_file_size_limit() {
    let _ = signal(SignalKind::from_raw(libc::SIGXFSZ));
}

/// Tells systemd, if it started this process, that the service is ready.
pub fn notify_ready() -> io::Result<()> {
    sd_notify::notify(false, &[sd_notify::NotifyState::Ready])
}
