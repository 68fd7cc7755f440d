//! The tracer that shows which files an engine uses, which only `rookery` itself starts.

use std::{ffi::OsString, process::ExitCode};

#[derive(clap::Args)]
pub struct Arguments {
    orders: Vec<OsString>,
}

/// After any failure the engine is started again without the tracer, so none is worth a message.
pub fn run(arguments: &Arguments) -> ExitCode {
    rookery_os::trace::run(&arguments.orders).map_or(ExitCode::FAILURE, ExitCode::from)
}
