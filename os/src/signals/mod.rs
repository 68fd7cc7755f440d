//! Handling requests to stop this process, and notifying its service manager.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use self::system::{StopSignals, notify_ready, survive_file_size_limit};
