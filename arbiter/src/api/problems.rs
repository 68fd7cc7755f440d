//! Gives every failure of the JSON API one shape, whichever layer it comes from.

use axum::Json;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::Method;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

const MAX_MESSAGE_BYTES: usize = 4_096;

pub async fn as_json(request: Request, next: Next) -> Response {
    let path = request.uri().path();
    let wants_json =
        path.starts_with("/api/") || request.method() == Method::POST && path.starts_with("/play");
    let response = next.run(request).await;
    let is_json =
        response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if !wants_json || is_json || response.status().as_u16() < 400 {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let said = to_bytes(body, MAX_MESSAGE_BYTES).await.unwrap_or_default();
    let error = match String::from_utf8_lossy(&said).trim() {
        "" => head.status.to_string(),
        text => text.to_owned(),
    };
    head.headers.remove(CONTENT_TYPE);
    head.headers.remove(CONTENT_LENGTH);
    let mut response = Json(serde_json::json!({ "error": error })).into_response();
    *response.status_mut() = head.status;
    response.headers_mut().extend(head.headers);
    response
}
