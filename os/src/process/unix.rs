//! Errors and signals, as Unix reports them.

use std::process::{ExitCode, ExitStatus};
use std::{io, os::unix::process::ExitStatusExt};

use rustix::io::Errno;
use rustix::process::Signal;

/// Runs the program's main function.
pub fn run_main(main: fn() -> ExitCode) -> ExitCode {
    main()
}

/// Returns true if a start failed because of the program's file, and not because the machine is out
/// of memory, processes or space.
pub fn is_bad_program(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOEXEC | Errno::ACCESS))
}

/// Returns true if the process chose its exit code, and neither crashed nor was killed.
pub fn has_exited_by_itself(status: ExitStatus) -> bool {
    status.code().is_some()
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
