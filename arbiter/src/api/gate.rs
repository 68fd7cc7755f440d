//! Middleware for every request from the network: the rate limit, and a private arbiter's check for a token.
//!
//! Both apply to every route that is not listed as open.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, header::AUTHORIZATION};
use axum::middleware::Next;
use axum::response::Response;
use base64::{Engine, engine::general_purpose::STANDARD};
use ipnet::IpNet;
use tonic::transport::server::{TcpConnectInfo, TlsConnectInfo};

use super::http::is_open;
use super::status::{is_grpc, refusal};
use crate::logic::tokens::Tokens;
use crate::model::role::Permission;

/// Refuses a request, or adds its [`Caller`](crate::logic::tokens::Caller) to the request's extensions.
pub async fn guard(
    State((tokens, proxies)): State<(Tokens, Arc<[IpNet]>)>,
    mut request: Request,
    next: Next,
) -> Response {
    take_password_as_token(request.headers_mut());
    let (path, known) = (request.uri().path(), request.extensions());
    let secured = known.get::<TlsConnectInfo<TcpConnectInfo>>().map(TlsConnectInfo::get_ref);
    let exempt = is_open(path) || path.starts_with("/grpc.health.v1.Health/");
    let Some(connection) = secured.or(known.get()).filter(|_| !exempt) else {
        return next.run(request).await;
    };
    let peer = connection.remote_addr().map_or(Ipv4Addr::UNSPECIFIED.into(), |at| at.ip());
    let token = token_hash(request.headers());
    let address = caller_address(peer, request.headers(), &proxies);
    let identify = async {
        tokens.count_call(token, address)?;
        tokens.catch_up(token).await?;
        tokens.authorise(token, Permission::Read)
    };
    match identify.await {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
        Err(error) => refusal(request.headers(), error.into()),
    }
}

pub fn token_hash(headers: &HeaderMap) -> Option<blake3::Hash> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| blake3::hash(token.trim().as_bytes()))
}

/// Each proxy appends its own peer to `X-Forwarded-For`, and a caller can write anything before that.
/// So the caller is the last address that is not a trusted proxy's.
fn caller_address(peer: IpAddr, headers: &HeaderMap, proxies: &[IpNet]) -> IpAddr {
    let lists = headers.get_all("x-forwarded-for").into_iter();
    let lists = lists.map(|list| list.to_str().unwrap_or_default());
    let address =
        |text: &str| text.parse().ok().or_else(|| Some(text.parse::<SocketAddr>().ok()?.ip()));
    let mut forwarded =
        lists.flat_map(|list| list.split(',')).rev().map_while(|text| address(text.trim()));
    let mut caller = peer;
    while proxies.iter().any(|proxy| proxy.contains(&caller.to_canonical()))
        && let Some(earlier) = forwarded.next()
    {
        caller = earlier;
    }
    caller
}

/// Turns a Basic password into a Bearer token, since a browser can prompt only for a password. The browser then
/// sends the password with every request, so to prevent forgery the dashboard's writes accept only JSON.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_trusted_proxy_is_believed_about_its_caller() {
        let proxies = ["10.0.0.0/8".parse().unwrap()];
        for (peer, forwarded, caller) in [
            ("192.0.2.9", "192.0.2.1", "192.0.2.9"),
            ("10.0.0.1", "192.0.2.66, 192.0.2.1", "192.0.2.1"),
            ("::ffff:10.0.0.1", "192.0.2.1:80, 10.0.0.2", "192.0.2.1"),
            ("10.0.0.1", "192.0.2.1, nonsense", "10.0.0.1"),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("x-forwarded-for", forwarded.parse().unwrap());
            let found = caller_address(peer.parse().unwrap(), &headers, &proxies);
            assert_eq!(found.to_string(), caller);
        }
    }
}
