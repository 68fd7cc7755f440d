//! What every request from the network passes: the rate limit, and a private arbiter's check.
//!
//! A route is therefore closed unless it is listed as open.

use std::net::Ipv4Addr;

use axum::{
    extract::{Request, State},
    http::{
        HeaderMap, StatusCode,
        header::{AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    middleware::Next,
    response::{AppendHeaders, IntoResponse, Response},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use tonic::{
    Code, Status,
    transport::server::{TcpConnectInfo, TlsConnectInfo},
};

use super::http::is_open;
use crate::tokens::{Need, Tokens};

/// A handler finds its [`Caller`](crate::tokens::Caller) among the request's extensions.
pub async fn guard(State(tokens): State<Tokens>, mut request: Request, next: Next) -> Response {
    take_password_as_token(request.headers_mut());
    let (path, known) = (request.uri().path(), request.extensions());
    let secured = known.get::<TlsConnectInfo<TcpConnectInfo>>().map(TlsConnectInfo::get_ref);
    let exempt = is_open(path) || path.starts_with("/grpc.health.v1.Health/");
    let admitted = match secured.or(known.get()).filter(|_| !exempt) {
        Some(connection) => {
            let from = connection.remote_addr().map_or(Ipv4Addr::UNSPECIFIED.into(), |at| at.ip());
            tokens
                .count_call(request.headers(), from)
                .and_then(|()| tokens.require_http(request.headers(), Need::Read))
        }
        None => return next.run(request).await,
    };
    match admitted {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
        Err(status) => refusal(request.headers(), status),
    }
}

/// A browser can ask its user for a password, but not for a token. It then sends that by itself, so
/// the dashboard's writes take only JSON, which another site's page cannot send.
fn take_password_as_token(headers: &mut HeaderMap) {
    let basic =
        headers.get(AUTHORIZATION).and_then(|header| header.as_bytes().strip_prefix(b"Basic "));
    let bearer = basic.filter(|_| !is_grpc(headers)).and_then(|encoded| {
        let both = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
        format!("Bearer {}", both.split_once(':')?.1).parse().ok()
    });
    if let Some(bearer) = bearer {
        headers.insert(AUTHORIZATION, bearer);
    }
}

/// A status in the protocol of the request that has these headers.
pub fn refusal(headers: &HeaderMap, status: Status) -> Response {
    if is_grpc(headers) {
        return status.into_http();
    }
    let text = format!("{}\n", status.message());
    match status.code() {
        Code::Unauthenticated => {
            let schemes = ["Bearer", r#"Basic realm="Rookery: a token is the password""#];
            let challenges = AppendHeaders(schemes.map(|scheme| (WWW_AUTHENTICATE, scheme)));
            (StatusCode::UNAUTHORIZED, challenges, text).into_response()
        }
        Code::ResourceExhausted => {
            (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")], text).into_response()
        }
        Code::PermissionDenied => (StatusCode::FORBIDDEN, text).into_response(),
        _ => (StatusCode::BAD_REQUEST, text).into_response(),
    }
}

pub fn is_grpc(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"))
}
