//! How a command fails. Other crates' typed errors become text here, just before `main` prints it.

use std::fmt::Display;

use rookery_arbiter::ArbiterError;
use rookery_client::ClientError;
use rookery_lab::LabError;

pub type Result<T, E = CommandError> = std::result::Result<T, E>;

/// The message that a failed command prints, and by its variant the exit status.
#[derive(Debug)]
pub enum CommandError {
    /// Bad usage or bad input: status 2.
    BadInput(String),
    /// Something failed while running: status 1.
    Failed(String),
    /// The arbiter did not answer, and may do so later: status 1.
    Unreachable(String),
    /// Status 1, and no message: the command has already printed why.
    Silent,
    /// This status, and no message: the command has worked, and has printed an answer that scripts take as a no.
    Verdict(u8),
}

pub fn bad_input(cause: impl Display) -> CommandError {
    CommandError::BadInput(cause.to_string())
}

pub fn failed(cause: impl Display) -> CommandError {
    CommandError::Failed(cause.to_string())
}

macro_rules! bad_input {
    ($($format:tt)*) => { $crate::error::bad_input(format_args!($($format)*)) };
}

macro_rules! failed {
    ($($format:tt)*) => { $crate::error::failed(format_args!($($format)*)) };
}

impl From<ClientError> for CommandError {
    fn from(error: ClientError) -> Self {
        if error.is_transient() {
            Self::Unreachable(error.to_string())
        } else if error.is_bad_input() {
            bad_input(error)
        } else {
            failed(error)
        }
    }
}

impl From<ArbiterError> for CommandError {
    fn from(error: ArbiterError) -> Self {
        if error.is_bad_input() { bad_input(error) } else { failed(error) }
    }
}

impl From<LabError> for CommandError {
    fn from(error: LabError) -> Self {
        match error {
            LabError::Client(error) => error.into(),
            LabError::GamesTooShort(_) | LabError::ForeignValues(..) => bad_input(error),
            _ => failed(error),
        }
    }
}
