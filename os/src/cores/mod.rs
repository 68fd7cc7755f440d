//! Which cores threads may run on: their CPU affinity.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use self::system::*;

/// Returns `None`, since this system cannot move an engine to the core that this thread is on.
#[cfg(not(target_os = "linux"))]
pub fn current() -> Option<usize> {
    None
}

/// Does nothing, since this system cannot move processes.
#[cfg(not(target_os = "linux"))]
pub fn move_process(_: crate::process::ProcessId, _from: &[usize], _to: &[usize]) {}
