//! Turning a failed gRPC call into an error page or a JSON error.

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::html;
use tonic::{Code, Status};

use crate::{documents::Problem, widgets::Page};

/// A JSON request body. Taking the rejection lets a handler answer it as an [`ApiError`].
pub type JsonBody<T> = Result<Json<T>, JsonRejection>;

pub struct ApiError(Status);

pub struct PageError(Status);

pub type ApiResult<T> = Result<T, ApiError>;

impl From<Status> for ApiError {
    fn from(status: Status) -> Self {
        Self(status)
    }
}

impl From<QueryRejection> for ApiError {
    fn from(rejection: QueryRejection) -> Self {
        Self(Status::invalid_argument(rejection.body_text()))
    }
}

impl From<JsonRejection> for ApiError {
    fn from(rejection: JsonRejection) -> Self {
        Self(Status::invalid_argument(rejection.body_text()))
    }
}

impl From<Status> for PageError {
    fn from(status: Status) -> Self {
        Self(status)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (code(&self.0), Json(Problem { error: self.0.message().to_owned() })).into_response()
    }
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        let title = if self.0.code() == Code::Unauthenticated {
            "Sign in"
        } else {
            code(&self.0).canonical_reason().unwrap_or("Error")
        };
        // For these codes, the arbiter's messages name commands and flags, which a browser lacks.
        let message = match self.0.code() {
            Code::Unauthenticated => "This page is for people who have signed in.",
            Code::PermissionDenied => "Your account may not see this page. Ask the arena’s admin.",
            Code::NotFound => "There is no such tournament, game, engine or board. Check the link.",
            _ => self.0.message(),
        };
        let body = html! { h1 { (title) } p.empty { (message) } @if self.0.code() == Code::Unauthenticated { (crate::pages::sign_in::form()) } };
        (code(&self.0), Page::new(title, body)).into_response()
    }
}

fn code(status: &Status) -> StatusCode {
    match status.code() {
        Code::InvalidArgument => StatusCode::BAD_REQUEST,
        Code::OutOfRange => StatusCode::PAYLOAD_TOO_LARGE,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::PermissionDenied => StatusCode::FORBIDDEN,
        Code::FailedPrecondition | Code::AlreadyExists | Code::Aborted => StatusCode::CONFLICT,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
