//! Refusing a query key that a route does not read. A misspelt filter must not pass for no filter.

use axum::extract::{Query, Request};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tonic::Status;

use crate::error::{ApiError, PageError};

/// The prefixes of query keys that mail and social sites add to links. Pages ignore these keys.
const TRACKING_KEYS: [&str; 3] = ["utm_", "fbclid", "gclid"];

pub async fn check(known: &'static [&'static str], request: Request, next: Next) -> Response {
    let is_api = request.uri().path().starts_with("/api/") || !request.method().is_safe();
    let is_tracking =
        |key: &str| !is_api && TRACKING_KEYS.iter().any(|start| key.starts_with(start));
    // A malformed query is left to the route's handler, which reports the error.
    let Query(pairs) =
        Query::<Vec<(String, String)>>::try_from_uri(request.uri()).unwrap_or_default();
    let Some((key, _)) =
        pairs.iter().find(|(key, _)| !known.contains(&key.as_str()) && !is_tracking(key))
    else {
        return next.run(request).await;
    };
    let takes = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    let refusal = Status::invalid_argument(format!(
        "there is no query key `{key:.64}` here; this address takes {takes}"
    ));
    match is_api {
        true => ApiError::from(refusal).into_response(),
        false => PageError::from(refusal).into_response(),
    }
}
