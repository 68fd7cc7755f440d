//! The pipes to and from a child process.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{ChildStderr, ChildStdin, ChildStdout};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};

/// Which of a child's pipes can be used without blocking.
pub struct Ready {
    /// The child's standard output has bytes, or has been closed.
    pub readable: bool,
    /// The child's standard input has room, or has been closed.
    pub writable: bool,
}

/// Makes a write to a full pipe, or a read of an empty one, fail with [`io::ErrorKind::WouldBlock`] instead of waiting.
pub fn set_nonblocking(pipe: &impl AsFd) -> io::Result<()> {
    Ok(ioctl_fionbio(pipe, true)?)
}

/// Returns a reader that does not block, and that several threads can share.
pub fn shared_reader(stderr: ChildStderr) -> io::Result<PipeReader> {
    set_nonblocking(&stderr).map(|()| OwnedFd::from(stderr).into())
}

/// Waits until a pipe has bytes or has been closed. A signal ends the wait early.
pub fn wait_for_bytes(pipe: &PipeReader) {
    let _ = poll(&mut [PollFd::new(pipe, PollFlags::IN)], None);
}

/// Returns true if the child has read all that was written, or if the system cannot tell.
pub fn is_empty(stdin: &ChildStdin) -> bool {
    matches!(ioctl_fionread(stdin), Ok(0) | Err(_))
}

/// Waits in one system call until `stdout` can be read or `stdin` written. Returns `None` after
/// `timeout`. A signal ends the wait early, with neither pipe ready.
#[inline]
pub fn wait(
    stdout: &ChildStdout,
    stdin: Option<&ChildStdin>,
    timeout: Duration,
) -> io::Result<Option<Ready>> {
    let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
    let output = PollFd::new(stdout, PollFlags::IN);
    let mut pipes = [output.clone(), stdin.map_or(output, |it| PollFd::new(it, PollFlags::OUT))];
    match poll(&mut pipes[..1 + usize::from(stdin.is_some())], Some(&timeout)) {
        Ok(0) => return Ok(None),
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let [readable, writable] = pipes.map(|pipe| !pipe.revents().is_empty());
    Ok(Some(Ready { readable, writable }))
}
