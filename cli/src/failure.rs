//! How a command fails, and the exit status that tells a script so.

use std::{fmt::Display, process::ExitCode};

use rookery_arbiter::ArbiterError;
use rookery_client::ClientError;
use rookery_lab::LabError;

use crate::output::note;

#[derive(Debug)]
pub enum Failure {
    /// Bad usage or bad input: status 2.
    Input(String),
    /// Something failed while running: status 1.
    Running(String),
    /// Status 1, with all that there is to say already printed.
    Silent,
}

impl Failure {
    pub fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    pub fn running(cause: impl Display) -> Self {
        Self::Running(cause.to_string())
    }

    pub fn report(self) -> ExitCode {
        if let Self::Input(message) | Self::Running(message) = &self {
            note(format_args!("error: {message}"));
        }
        ExitCode::from(if matches!(self, Self::Input(_)) { 2 } else { 1 })
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        if error.is_bad_input() { Self::input(error) } else { Self::running(error) }
    }
}

impl From<ArbiterError> for Failure {
    fn from(error: ArbiterError) -> Self {
        if error.is_bad_input() { Self::input(error) } else { Self::running(error) }
    }
}

impl From<LabError> for Failure {
    fn from(error: LabError) -> Self {
        match error {
            LabError::Client(error) => error.into(),
            LabError::GamesTooShort(_) | LabError::ForeignValues(..) => Self::input(error),
            _ => Self::running(error),
        }
    }
}
