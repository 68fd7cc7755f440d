//! Why a call failed, and whether to try it again.

use std::{
    error::Error,
    io,
    path::{Path, PathBuf},
};

use rookery_proto::BadMessage;
use tonic::{Code, Status};

/// Why a call to an arbiter failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The address or the token cannot be used at all.
    #[error("{0}")]
    BadSetting(String),
    /// The arbiter was not reached, or cannot serve for now.
    #[error(
        "cannot reach the arbiter: {0}; check that `rookery arbiter` is running, and `--arbiter` or ROOKERY_ARBITER"
    )]
    Unavailable(String),
    /// The arbiter is not to be trusted, or does not speak TLS.
    #[error("cannot open a secure connection to the arbiter: {0}")]
    Tls(String),
    /// The arbiter said no.
    #[error("{message}")]
    Refused {
        /// The kind of refusal.
        code: Code,
        /// The arbiter's words.
        message: String,
    },
    /// The arbiter's answer makes no sense.
    #[error("the arbiter sent what this version cannot read: {0}")]
    BadAnswer(String),
    /// A local file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
}

impl ClientError {
    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }

    /// Whether the user's input is at fault, rather than something that went wrong on the way.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::BadSetting(_)
                | Self::Refused {
                    code: Code::InvalidArgument | Code::NotFound | Code::FailedPrecondition,
                    ..
                }
        )
    }
}

impl From<Status> for ClientError {
    fn from(status: Status) -> Self {
        // A status with a source was made on this side, from a broken connection.
        let causes = || std::iter::successors(status.source(), |&cause| cause.source());
        if let Some(failure) = causes().find_map(crate::tls::lasting_failure) {
            return Self::Tls(failure);
        }
        match (causes().last(), status.code()) {
            (Some(cause), _) => Self::Unavailable(cause.to_string()),
            (
                None,
                Code::Unavailable
                | Code::Unknown
                | Code::Cancelled
                | Code::DeadlineExceeded
                | Code::Aborted,
            ) => Self::Unavailable(status.message().to_owned()),
            // tonic's words for a stream that a proxy has ended in the middle of a message.
            (None, Code::Internal) if status.message().starts_with("Unexpected EOF") => {
                Self::Unavailable(status.message().to_owned())
            }
            (None, code) => Self::Refused { code, message: status.message().to_owned() },
        }
    }
}

impl From<BadMessage> for ClientError {
    fn from(error: BadMessage) -> Self {
        Self::BadAnswer(error.to_string())
    }
}

/// A field that every answer must have. The error calls it `name`.
pub(crate) fn present<T>(field: Option<T>, name: &str) -> Result<T, ClientError> {
    field.ok_or_else(|| ClientError::BadAnswer(format!("an answer with no {name}")))
}

/// Names the local file that an error is about.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> ClientError {
    move |cause| ClientError::File { path: path.to_owned(), cause }
}
