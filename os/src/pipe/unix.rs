//! Pipes that are polled.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::OwnedFd;
use std::process::{ChildStderr, ChildStdin, ChildStdout};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};

use super::Ready;

/// The child's standard input. Dropping it closes it.
pub struct InputPipe(ChildStdin);

/// The child's standard output.
pub type OutputPipe = ChildStdout;

/// The child's standard error, which several threads can share.
pub struct ErrorPipe(PipeReader);

pub fn connect(stdin: ChildStdin, stdout: ChildStdout) -> io::Result<(InputPipe, OutputPipe)> {
    ioctl_fionbio(&stdin, true)?;
    ioctl_fionbio(&stdout, true)?;
    Ok((InputPipe(stdin), stdout))
}

impl InputPipe {
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    /// Returns true if the child has read all that was written, or if the system cannot tell.
    pub fn is_empty(&self) -> bool {
        matches!(ioctl_fionread(&self.0), Ok(0) | Err(_))
    }
}

impl ErrorPipe {
    pub fn new(stderr: ChildStderr) -> io::Result<Self> {
        ioctl_fionbio(&stderr, true)?;
        Ok(Self(OwnedFd::from(stderr).into()))
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(buffer)
    }

    /// Waits until the pipe has bytes or has been closed. A signal ends the wait early.
    pub fn wait_for_bytes(&self) {
        let _ = poll(&mut [PollFd::new(&self.0, PollFlags::IN)], None);
    }

    /// Waits until all that a dead child wrote can be read, which here is at once.
    pub fn wait_for_last_bytes(&self) {}
}

/// Waits in one system call until `stdout` can be read or `stdin` written. Returns `None` after
/// `timeout`. A signal ends the wait early, with neither pipe ready.
#[inline]
pub fn wait(
    stdout: &OutputPipe,
    stdin: Option<&InputPipe>,
    timeout: Duration,
) -> io::Result<Option<Ready>> {
    let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
    let output = PollFd::new(stdout, PollFlags::IN);
    let mut pipes = [output.clone(), stdin.map_or(output, |it| PollFd::new(&it.0, PollFlags::OUT))];
    match poll(&mut pipes[..1 + usize::from(stdin.is_some())], Some(&timeout)) {
        Ok(0) => return Ok(None),
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let [readable, writable] = pipes.map(|pipe| !pipe.revents().is_empty());
    Ok(Some(Ready { readable, writable }))
}
