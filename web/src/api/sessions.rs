//! Starting and ending a browser's session, which is a cookie.

use axum::Json;
use axum::http::HeaderMap;
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::response::{AppendHeaders, IntoResponse};
use cookie::{Cookie, SameSite, time::Duration};
use rookery_proto::v1::*;
use rookery_proto::{SESSION_COOKIE, SESSION_DAYS};

use crate::backend::Backend;
use crate::documents::Problem;
use crate::error::{ApiResult, JsonBody};

/// Signs in with a password or a token, and sets the session's cookie.
#[utoipa::path(post, path = "/api/v1/sign-in", request_body = SignInRequest, responses((status = OK, body = SignInResponse), (status = "4XX", body = Problem)))]
pub async fn sign_in(
    backend: Backend,
    headers: HeaderMap,
    request: JsonBody<SignInRequest>,
) -> ApiResult<impl IntoResponse> {
    let answer = backend.accounts().sign_in(request?.0).await?.into_inner();
    Ok((set_session(&answer.session, &headers), Json(answer)))
}

/// Uses up a link, which sets a password or only signs in, and sets the session's cookie.
#[utoipa::path(post, path = "/api/v1/use-link", request_body = UseLinkRequest, responses((status = OK, body = UseLinkResponse), (status = "4XX", body = Problem)))]
pub async fn use_link(
    backend: Backend,
    headers: HeaderMap,
    request: JsonBody<UseLinkRequest>,
) -> ApiResult<impl IntoResponse> {
    let answer = backend.accounts().use_link(request?.0).await?.into_inner();
    Ok((set_session(&answer.session, &headers), Json(answer)))
}

/// Joins the contest that has a code. A caller who has not signed in gets an account and a session's cookie.
#[utoipa::path(post, path = "/api/v1/join", request_body = JoinRequest, responses((status = OK, body = JoinResponse), (status = "4XX", body = Problem)))]
pub async fn join(
    backend: Backend,
    headers: HeaderMap,
    request: JsonBody<JoinRequest>,
) -> ApiResult<impl IntoResponse> {
    let answer = backend.accounts().join(request?.0).await?.into_inner();
    Ok(((!answer.session.is_empty()).then(|| set_session(&answer.session, &headers)), Json(answer)))
}

/// Ends the session, and removes its cookie.
#[utoipa::path(post, path = "/api/v1/sign-out", request_body = SignOutRequest, responses((status = OK, body = SignOutResponse), (status = "4XX", body = Problem)))]
pub async fn sign_out(
    backend: Backend,
    headers: HeaderMap,
    request: JsonBody<SignOutRequest>,
) -> ApiResult<impl IntoResponse> {
    let answer = backend.accounts().sign_out(request?.0).await?.into_inner();
    Ok((set_session("", &headers), Json(answer)))
}

/// An empty `session` removes the cookie.
fn set_session(
    session: &str,
    request: &HeaderMap,
) -> AppendHeaders<[(axum::http::HeaderName, String); 1]> {
    // A proxy may end TLS before the arbiter, and then only the page's origin shows that the browser uses it.
    let is_secure =
        request.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let age = Duration::days(if session.is_empty() { 0 } else { SESSION_DAYS });
    let cookie = Cookie::build((SESSION_COOKIE, session))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_secure)
        .max_age(age);
    AppendHeaders([(SET_COOKIE, cookie.to_string())])
}
