//! Errors and exit codes, as Windows reports them, and the settings of this process.
#![allow(unsafe_code, reason = "std has no timer resolution or error mode")]

use std::process::{ExitCode, ExitStatus};
use std::{io, panic, thread};

use windows_sys::Win32::Foundation::{
    ERROR_BAD_EXE_FORMAT, ERROR_EXE_MACHINE_TYPE_MISMATCH, STATUS_CONTROL_C_EXIT,
    STATUS_DLL_NOT_FOUND, STATUS_ENTRYPOINT_NOT_FOUND, STATUS_ILLEGAL_INSTRUCTION,
    STATUS_INVALID_IMAGE_FORMAT,
};
use windows_sys::Win32::Media::timeBeginPeriod;
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};

/// The stack of the main thread on Linux. Windows gives that thread 1 MiB.
const MAIN_STACK_BYTES: usize = 8 << 20;

/// Runs the program's main function, with timeouts of a millisecond's precision instead of 15. An
/// engine that crashes or lacks a DLL then ends, and shows no dialog.
pub fn run_main(main: fn() -> ExitCode) -> ExitCode {
    // SAFETY: both calls take only integers.
    unsafe {
        timeBeginPeriod(1);
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    }
    match thread::Builder::new().name("main".into()).stack_size(MAIN_STACK_BYTES).spawn(main) {
        Ok(thread) => thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
        Err(_) => main(),
    }
}

/// Returns true if a start failed because of the program's file, and not because the machine is out
/// of memory, processes or space.
pub fn is_bad_program(error: &io::Error) -> bool {
    let code = error.raw_os_error().map(i32::cast_unsigned);
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
        || matches!(code, Some(ERROR_BAD_EXE_FORMAT | ERROR_EXE_MACHINE_TYPE_MISMATCH))
}

/// Returns true if the process chose its exit code. The codes of crashes are from 0xC0000000 to 0xCFFFFFFF.
pub fn has_exited_by_itself(status: ExitStatus) -> bool {
    status.code().is_some_and(|code| code.cast_unsigned() >> 28 != 0xC)
}

/// Returns true if Ctrl-Break or the closing of the console has ended the process.
pub fn may_have_been_killed(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_CONTROL_C_EXIT)
}

/// Returns true if the status says that the program cannot run on this machine: it lacks a DLL, or
/// the processor lacks one of its instructions.
pub fn could_not_run(status: ExitStatus) -> bool {
    matches!(
        status.code(),
        Some(
            STATUS_DLL_NOT_FOUND
                | STATUS_ENTRYPOINT_NOT_FOUND
                | STATUS_INVALID_IMAGE_FORMAT
                | STATUS_ILLEGAL_INSTRUCTION
        )
    )
}
