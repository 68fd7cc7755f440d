//! Middleware for every request from the network: the rate limit, and a private arbiter's check for a token.
//!
//! Both apply to every route that is not listed as open.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN};
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use base64::{Engine, engine::general_purpose::STANDARD};
use cookie::Cookie;
use ipnet::IpNet;
use rookery_proto::{ADDRESS_HEADER, SESSION_COOKIE};
use tonic::Status;
use tonic::transport::server::{TcpConnectInfo, TlsConnectInfo};

use super::http::{is_for_signing_in, is_open};
use super::status::{is_grpc, refusal};
use crate::logic::tokens::{Tokens, network_of};
use crate::model::role::Permission;

/// Refuses a request, or passes it on with its token and its caller's address in their headers.
pub async fn guard(
    State((tokens, proxies)): State<(Tokens, Arc<[IpNet]>)>,
    mut request: Request,
    next: Next,
) -> Response {
    if !request.method().is_safe() && is_from_another_site(request.headers()) {
        return refusal(
            request.headers(),
            Status::permission_denied("this request comes from another site's page"),
        );
    }
    take_password_as_token(request.headers_mut());
    take_cookie_as_token(request.headers_mut());
    let (path, known) = (request.uri().path(), request.extensions());
    let secured = known.get::<TlsConnectInfo<TcpConnectInfo>>().map(TlsConnectInfo::get_ref);
    let exempt = is_open(path) || path.starts_with("/grpc.health.v1.Health/");
    let Some(connection) = secured.or(known.get()).filter(|_| !exempt) else {
        return next.run(request).await;
    };
    let peer = connection.remote_addr().map_or(Ipv4Addr::UNSPECIFIED.into(), |at| at.ip());
    let token = token_hash(request.headers());
    let address = caller_address(peer, request.headers(), &proxies);
    let needs_no_token = is_for_signing_in(path);
    let identify = async {
        tokens.count_call(token, address)?;
        tokens.catch_up(token).await?;
        if needs_no_token { Ok(()) } else { tokens.authorise(token, Permission::Read).map(drop) }
    };
    match identify.await {
        Ok(()) => {
            let network = HeaderValue::from_str(&network_of(address).to_string());
            request
                .headers_mut()
                .insert(ADDRESS_HEADER, network.unwrap_or(HeaderValue::from_static("")));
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

/// A browser sends its cookie or its password with every request, whichever site's page makes it. This check is the
/// second defence against forged requests: the dashboard's writes also take only bodies that no other site can send.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    let text = |name| headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok());
    match (
        text("sec-fetch-site"),
        text(ORIGIN.as_str()),
        text("x-forwarded-host").or(text(HOST.as_str())),
    ) {
        (Some(site), ..) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin), Some(host)) => {
            origin.split_once("://").is_none_or(|(_, own)| own != host)
        }
        _ => false,
    }
}

fn take_cookie_as_token(headers: &mut HeaderMap) {
    let lists =
        headers.get_all(COOKIE).into_iter().map(|list| String::from_utf8_lossy(list.as_bytes()));
    let session = lists
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == SESSION_COOKIE);
    if let Some(bearer) =
        session.and_then(|cookie| format!("Bearer {}", cookie.value()).parse().ok())
    {
        headers.entry(AUTHORIZATION).or_insert(bearer);
    }
}

/// Turns a Basic password into a Bearer token, for programs that can send only a password.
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
