//! The hidden commands through which `rookery` starts an engine: in the sandbox, or under a tracer.

use std::{ffi::OsString, process::ExitCode};

/// A shell's status for a program that cannot run on this machine. The worker reads it that way too.
const CANNOT_RUN: u8 = 126;

#[derive(clap::Args)]
pub struct Arguments {
    words: Vec<OsString>,
}

pub fn sandbox(arguments: &Arguments) -> ExitCode {
    let entered =
        rookery_os::sandbox::enter(&arguments.words).inspect_err(|cause| note!("{cause}"));
    entered.map_or(CANNOT_RUN.into(), |()| ExitCode::SUCCESS)
}

/// Records which files an engine uses. A failure prints nothing, since the caller then starts the
/// engine again without the tracer.
pub fn trace(arguments: &Arguments) -> ExitCode {
    rookery_os::trace::run(&arguments.words).map_or(ExitCode::FAILURE, ExitCode::from)
}
