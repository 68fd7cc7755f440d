//! The sandbox's launcher, which only `rookery` itself starts.

use std::{ffi::OsString, process::ExitCode};

use crate::output::note;

#[derive(clap::Args)]
pub struct Arguments {
    orders: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    match rookery_worker::enter_sandbox(&arguments.orders) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            note(format_args!("{cause}"));
            ExitCode::from(cause.exit_code())
        }
    }
}
