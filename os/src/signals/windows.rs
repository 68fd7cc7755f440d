//! The console's events.

use std::io;

use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};

/// Ctrl-C, Ctrl-Break and the closing of the console. From the moment that this exists, the first
/// two no longer end the process, and the last leaves it a few seconds.
pub struct StopSignals(CtrlC, CtrlBreak, CtrlClose);

impl StopSignals {
    /// Starts listening. Must be called inside a Tokio runtime.
    pub fn listen() -> io::Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?, ctrl_close()?))
    }

    /// Waits for the next of these events.
    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
            _ = self.2.recv() => {}
        }
    }
}

/// Does nothing, since Windows has no limit on file size.
pub fn survive_file_size_limit() {}

/// Does nothing, since Windows has no systemd.
pub fn notify_ready() -> io::Result<()> {
    Ok(())
}
