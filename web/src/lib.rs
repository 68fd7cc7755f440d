//! Rookery's dashboard and JSON API.
//!
//! This crate reaches the arbiter only through its gRPC services, which it calls in the process
//! with each visitor's own token. So the dashboard can show and do nothing that a client could not.

mod api;
mod assets;
mod backend;
mod cache;
pub mod documents;
mod error;
mod pages;
mod query_keys;
pub mod rating_export;
mod replay;
mod routes;
pub mod test_wording;
pub mod tune_wording;
mod widgets;
pub mod wording;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::{from_fn, map_response};
use axum::response::Response;

use backend::SharedState;
use routes::routes;

pub use backend::{Offers, Starter};

/// Headers that stop pages from loading outside resources or running injected scripts.
const HEADERS: [(HeaderName, &str); 3] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // A player's link holds a secret, which must not leak through `Referer`.
    (header::REFERRER_POLICY, "no-referrer"),
];

/// Returns the path of every route.
pub fn paths() -> impl Iterator<Item = &'static str> {
    routes().into_iter().map(|(path, ..)| path)
}

/// Returns the router for the pages and the API, given the arbiter's gRPC `services`.
pub fn router(services: Router, offers: Offers) -> Router {
    let mut router = Router::new();
    for (path, keys, handler) in routes() {
        let check = from_fn(move |request, next| query_keys::check(keys, request, next));
        router = router.route(path, handler.route_layer(check));
    }
    let (boards, cache) = Default::default();
    let shared = Arc::new(SharedState { services, offers, boards, cache });
    router.layer(map_response(add_security_headers)).with_state(shared)
}

async fn add_security_headers(mut response: Response) -> Response {
    // Most answers depend on who asks, and a shared computer's next user must not get them from its cache.
    response
        .headers_mut()
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
