//! The sandbox's launcher, which only `rookery` itself starts.

use std::{ffi::OsString, process::ExitCode};

use crate::output::note;

/// As from a shell: the worker takes it for a program that cannot run on this machine.
const CANNOT_RUN: u8 = 126;

#[derive(clap::Args)]
pub struct Arguments {
    orders: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    match rookery_os::sandbox::enter(&arguments.orders) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            note(format_args!("{cause}"));
            ExitCode::from(CANNOT_RUN)
        }
    }
}
