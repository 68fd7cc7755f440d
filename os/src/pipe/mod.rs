//! The pipes to and from a child process, which never block.
//!
//! A write to a full pipe, or a read of an empty one, fails with [`std::io::ErrorKind::WouldBlock`].

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use self::system::{ErrorPipe, InputPipe, OutputPipe, connect, wait};

/// Which of a child's pipes can be used without blocking.
pub struct Ready {
    /// The child's standard output has bytes, or has been closed.
    pub readable: bool,
    /// The child's standard input has room, or has been closed.
    pub writable: bool,
}
