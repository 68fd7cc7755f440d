//! Starting a process, and what its failure to start or its exit status means.

use std::{io, os::unix::process::ExitStatusExt, process::ExitStatus, thread, time::Duration};

use backon::{BlockingRetryable, ConstantBuilder};
use rustix::io::Errno;
use rustix::process::{Pid, Signal};

/// Five seconds in all.
const BUSY_FILE_RETRIES: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(5)).with_max_times(1_000);

#[derive(Clone, Copy, Debug)]
pub struct ProcessId(pub(crate) Pid);

/// Starts a program that may only just have been written. Its file is "busy" while another thread's
/// child, which has yet to run its own program, holds a copy of the descriptor that wrote it.
pub(crate) fn retry_while_busy<T>(start: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let is_busy = |error: &io::Error| error.kind() == io::ErrorKind::ExecutableFileBusy;
    start.retry(BUSY_FILE_RETRIES).sleep(thread::sleep).when(is_busy).call()
}

/// Returns true if a start failed because of the program's file, and not because the machine is out
/// of memory, processes or space.
pub fn is_bad_program(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOEXEC | Errno::ACCESS))
}

/// Returns true if a user or a service manager may have ended the process.
pub fn may_have_been_killed(status: ExitStatus) -> bool {
    // A shell passes on its child's signal as an exit code of 128 more.
    let signal = status.signal().or(status.code().map(|code| code - 128));
    let kills = [Signal::HUP, Signal::INT, Signal::KILL, Signal::TERM];
    kills.iter().any(|kill| signal == Some(kill.as_raw()))
}

/// Returns true if the status says that the program cannot run on this machine: a shell or the
/// dynamic loader exited with 126 or 127, or the processor lacks one of its instructions.
pub fn could_not_run(status: ExitStatus) -> bool {
    matches!(status.code(), Some(126 | 127)) || status.signal() == Some(Signal::ILL.as_raw())
}
