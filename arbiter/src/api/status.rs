//! Turning the arbiter's errors into gRPC and HTTP answers.

use axum::http::header::{ACCEPT, CONTENT_TYPE, REFRESH, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use tonic::{Code, Status};

use crate::logic::{error::Error, outage::Outage};
use crate::storage::{files::UploadError, store::StoreError};

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = match &error {
            // Another arbiter may reach the database, or be of the version that has migrated it.
            Error::Store(cause) | Error::Upload(UploadError::Store(cause))
                if matches!(cause, StoreError::Unreachable { .. } | StoreError::TooNew) =>
            {
                return Error::Outage(Outage::Database).into();
            }
            Error::Upload(UploadError::Disk(_) | UploadError::Store(_))
            | Error::Store(_)
            | Error::System(_) => {
                tracing::error!("{error}");
                Code::Internal
            }
            Error::Upload(UploadError::Stalled) => Code::DeadlineExceeded,
            Error::Invalid(_) | Error::Upload(_) => Code::InvalidArgument,
            Error::NotFound(_) => Code::NotFound,
            Error::Unauthenticated(_) => Code::Unauthenticated,
            Error::Forbidden(_) => Code::PermissionDenied,
            Error::Conflict(_) => Code::FailedPrecondition,
            Error::Busy(_) => Code::ResourceExhausted,
            Error::ShuttingDown | Error::Outage(_) => Code::Unavailable,
        };
        Self::new(code, error.to_string())
    }
}

impl From<StoreError> for Status {
    fn from(error: StoreError) -> Self {
        Error::from(error).into()
    }
}

/// Returns `status` as a gRPC or a plain HTTP response, whichever the request's headers call for.
pub fn refusal(headers: &HeaderMap, status: Status) -> Response {
    if is_grpc(headers) {
        return status.into_http();
    }
    let text = format!("{}\n", status.message());
    match status.code() {
        Code::Unauthenticated => {
            let accepted = headers.get(ACCEPT).and_then(|types| types.to_str().ok());
            if accepted.is_some_and(|types| types.contains("text/html")) {
                let headers = [(WWW_AUTHENTICATE, "Bearer"), (REFRESH, "0; url=/sign-in")];
                return (
                    StatusCode::UNAUTHORIZED,
                    headers,
                    "This arena is private. Sign in at /sign-in.\n",
                )
                    .into_response();
            }
            let schemes = ["Bearer", r#"Basic realm="Rookery: a token is the password""#];
            // A page's script must not make the browser ask for a password.
            let count = if headers.contains_key("sec-fetch-mode") { 1 } else { 2 };
            let challenges = AppendHeaders(
                schemes.into_iter().take(count).map(|scheme| (WWW_AUTHENTICATE, scheme)),
            );
            (StatusCode::UNAUTHORIZED, challenges, text).into_response()
        }
        Code::ResourceExhausted => {
            (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")], text).into_response()
        }
        Code::PermissionDenied => (StatusCode::FORBIDDEN, text).into_response(),
        Code::Unavailable | Code::Internal => {
            (StatusCode::SERVICE_UNAVAILABLE, text).into_response()
        }
        _ => (StatusCode::BAD_REQUEST, text).into_response(),
    }
}

pub fn is_grpc(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"))
}
