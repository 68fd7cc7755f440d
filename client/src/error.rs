//! Why a call failed, and whether to try it again.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rookery_proto::BadMessage;
use rookery_tournament::ContentHash;
use rustls::{CertificateError, InvalidMessage};
use tonic::{Code, Response, Status};

/// The key in a status's metadata under which the client notes the arbiter that it called.
const ADDRESS_KEY: &str = "rookery-address";

pub(crate) type Result<T, E = ClientError> = std::result::Result<T, E>;

/// Why a call to an arbiter failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    #[error(transparent)]
    BadSetting(#[from] BadSetting),
    /// The arbiter was not reached, or cannot serve for now. `address` is unset if no arbiter of a
    /// list could be chosen.
    #[error("{}", describe_outage(address, status))]
    Unavailable { address: Option<String>, status: Status },
    #[error("cannot open a secure connection to the arbiter: {}{failure}", prefix(address))]
    Tls { address: Option<String>, failure: TlsFailure },
    /// The arbiter refused the call. `message` is the arbiter's own.
    #[error("{message}")]
    Refused { code: Code, message: String },
    #[error("the arbiter sent what this version cannot read: {0}")]
    BadAnswer(#[from] BadAnswer),
    /// The arbiter refused to take this file.
    #[error("{0}: {1}")]
    Upload(PathBuf, Box<ClientError>),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

/// Why a client cannot be made, or may not upload a file.
#[derive(Debug, thiserror::Error)]
pub enum BadSetting {
    #[error(
        "{0:?} is not an arbiter's address; write it as http://HOST:PORT or https://HOST:PORT, with a comma between several"
    )]
    Address(String),
    #[error("--tls-ca is for TLS, but {0} is unencrypted; write it as https://HOST:PORT")]
    CaWithoutTls(String),
    #[error("--tls-ca {0}: {1}; name a PEM file with the certificate that signed the arbiter's")]
    Ca(PathBuf, BadCa),
    #[error("cannot set up TLS: {}; check the address and --tls-ca", .0.source().unwrap_or(.0))]
    TlsSetup(tonic::transport::Error),
    #[error("the token is not one line of ASCII; copy it again")]
    Token,
    #[error("{0} has your token in it, which would reach every worker; take the token out of it")]
    TokenInFile(PathBuf),
    #[error("engine {0:?}: its files are past the upload limit of 512 MiB")]
    EngineTooLarge(String),
    #[error(
        "no tournament is called {0:?}, or has an id that starts so; `rookery tournament list` shows them"
    )]
    NoSuchTournament(String),
    #[error("{typed:?} fits several tournaments; give one's id. The newest are {}", newest.join(", "))]
    SeveralTournaments { typed: String, newest: Vec<String> },
}

/// Why a file cannot be used as a certificate authority.
#[derive(Debug, thiserror::Error)]
pub enum BadCa {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("its PEM is damaged")]
    Damaged,
    #[error("it holds no certificate")]
    Empty,
}

/// Why a TLS handshake failed, in a way that trying again would not change.
#[derive(Debug, thiserror::Error)]
pub enum TlsFailure {
    #[error(
        "its certificate is not signed by an authority that is trusted here; name that authority's certificate with --tls-ca FILE"
    )]
    Untrusted,
    #[error(
        "its certificate cannot be used ({0}); a server's needs `basicConstraints=CA:FALSE`, even if it is self-signed"
    )]
    Unusable(CertificateError),
    #[error(
        "its certificate is not valid ({0}); use a name that it lists, or give the arbiter a new one"
    )]
    Invalid(CertificateError),
    #[error(
        "it does not speak TLS; write its address as http://HOST:PORT, or start it with --tls-cert"
    )]
    NotTls,
}

/// What is wrong with an arbiter's answer.
#[derive(Debug, thiserror::Error)]
pub enum BadAnswer {
    #[error(transparent)]
    Message(Box<BadMessage>),
    #[error("an answer with no {0}")]
    Missing(&'static str),
    #[error("a request for the unknown file {0}")]
    UnknownFile(String),
    #[error("a file that does not have the hash {0}")]
    WrongHash(ContentHash),
}

impl ClientError {
    /// Returns true if the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable { .. })
    }

    /// Returns true if the user's input caused the error.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Upload(_, refusal) => refusal.is_bad_input(),
            Self::Refused { code, .. } => {
                matches!(code, Code::InvalidArgument | Code::NotFound | Code::FailedPrecondition)
            }
            other => matches!(other, Self::BadSetting(_)),
        }
    }
}

impl From<Status> for ClientError {
    fn from(status: Status) -> Self {
        let address = status.metadata().get(ADDRESS_KEY).and_then(|value| value.to_str().ok());
        let address = address.map(str::to_owned);
        if let Some(failure) = causes(&status).find_map(TlsFailure::within) {
            return Self::Tls { address, failure };
        }
        if is_outage(&status) {
            return Self::Unavailable { address, status };
        }
        Self::Refused { code: status.code(), message: status.message().to_owned() }
    }
}

impl From<BadMessage> for ClientError {
    fn from(error: BadMessage) -> Self {
        BadAnswer::Message(error.into()).into()
    }
}

impl TlsFailure {
    fn within(mut error: &(dyn Error + 'static)) -> Option<Self> {
        // `io::Error::source` skips the error that it wraps.
        while let Some(wrapper) = error.downcast_ref::<io::Error>() {
            error = wrapper.get_ref()?;
        }
        Some(match error.downcast_ref()? {
            rustls::Error::InvalidCertificate(cause) => match cause {
                CertificateError::UnknownIssuer | CertificateError::BadSignature => Self::Untrusted,
                CertificateError::Other(_) => Self::Unusable(cause.clone()),
                _ => Self::Invalid(cause.clone()),
            },
            rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType) => Self::NotTls,
            _ => return None,
        })
    }
}

/// An outage that this side detected, although the connection itself reported no error.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Outage(String);

/// Returns the status for an outage that this side detected.
pub(crate) fn outage(cause: impl Into<String>) -> Status {
    let cause = cause.into();
    let mut status = Status::unavailable(&cause);
    status.set_source(Arc::new(Outage(cause)));
    status
}

/// Returns true if a call failed for lack of a working arbiter, and was not refused.
pub(crate) fn is_outage(status: &Status) -> bool {
    use Code::{Aborted, Cancelled, DeadlineExceeded, Unavailable, Unknown};
    is_local(status)
        || [Unavailable, Unknown, Cancelled, DeadlineExceeded, Aborted].contains(&status.code())
}

/// Returns true if a status was made on this side. One that an arbiter sent has no source.
fn is_local(status: &Status) -> bool {
    status.source().is_some()
}

/// Notes the arbiter's address in a status, which is all that tonic passes on to the caller.
pub(crate) fn with_address(mut status: Status, address: &str) -> Status {
    if let Ok(address) = address.parse() {
        status.metadata_mut().insert(ADDRESS_KEY, address);
    }
    status
}

fn describe_outage(address: &Option<String>, status: &Status) -> String {
    let (address, cause) = (prefix(address), root_cause(status));
    match is_local(status) {
        true => format!(
            "cannot reach the arbiter: {address}{cause}; check that `rookery arbiter` is running, and `--arbiter` or ROOKERY_ARBITER"
        ),
        false => format!("the arbiter cannot serve for now: {address}{cause}"),
    }
}

fn prefix(address: &Option<String>) -> String {
    address.as_ref().map(|address| format!("{address}: ")).unwrap_or_default()
}

pub(crate) fn root_cause(status: &Status) -> String {
    causes(status).last().map_or(status.message().to_owned(), ToString::to_string)
}

fn causes(status: &Status) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(status.source(), |&cause| cause.source())
}

/// Returns the body of a response.
pub(crate) fn body<T>(result: Result<Response<T>, Status>) -> Result<T> {
    Ok(result?.into_inner())
}

/// Returns a field that every answer must have, or an error that calls the field `name`.
pub(crate) fn required<T>(field: Option<T>, name: &'static str) -> Result<T> {
    Ok(field.ok_or(BadAnswer::Missing(name))?)
}

/// Returns a function that adds `path` to an I/O error.
pub(crate) fn file_error(path: &Path) -> impl FnOnce(io::Error) -> ClientError {
    move |cause| ClientError::File { path: path.to_owned(), cause }
}
