//! Starting a process, and what its failure to start or its exit status means.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::{io, thread, time::Duration};

use backon::{BlockingRetryable, ConstantBuilder};

/// Returns this program's arguments. On Windows, whose shells do not, it expands wildcards.
pub use wild::args_os as arguments;

pub use self::system::{
    could_not_run, has_exited_by_itself, is_bad_program, may_have_been_killed, run_main,
};

/// Five seconds in all.
const BUSY_FILE_RETRIES: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(5)).with_max_times(1_000);

#[derive(Clone, Copy, Debug)]
pub struct ProcessId(pub u32);

/// Starts a program that may only just have been written. Its file is "busy" while another thread's
/// child, which has yet to run its own program, holds a copy of the descriptor that wrote it.
pub(crate) fn retry_while_busy<T>(start: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let is_busy = |error: &io::Error| error.kind() == io::ErrorKind::ExecutableFileBusy;
    start.retry(BUSY_FILE_RETRIES).sleep(thread::sleep).when(is_busy).call()
}
