//! Plain HTTP on the gRPC port: metrics and probes.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header::CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};

use super::{Service, status::is_grpc};
use crate::logic::metrics::TournamentMetrics;

type Failure = (StatusCode, String);

/// Who may request a route. The `gate` module enforces this.
#[derive(PartialEq)]
enum Access {
    /// Anyone, as often as they like.
    Open,
    /// Anyone, or on a private arbiter anyone with a token.
    Readers,
}

type Route = (&'static str, Access, fn() -> MethodRouter<Arc<Service>>);

const ROUTES: &[Route] = &[
    ("/healthz", Access::Open, || get(async || "ok\n")),
    ("/readyz", Access::Open, || get(ready)),
    ("/metrics", Access::Readers, || get(metrics)),
];

/// The path of every HTTP route that an arbiter serves.
pub fn http_routes() -> impl Iterator<Item = &'static str> {
    ROUTES.iter().map(|(path, ..)| *path)
}

pub fn is_open(asked: &str) -> bool {
    ROUTES.iter().any(|(path, access, _)| *path == asked && *access == Access::Open)
}

/// Whether a person needs this path before they have a session. A private arbiter serves it to anyone, within the rate limit.
pub fn is_for_signing_in(path: &str) -> bool {
    let call = path.strip_prefix("/rookery.v1.AccountService/").unwrap_or_default();
    ["SignIn", "GetLink", "UseLink", "Join"].contains(&call)
        || ["/sign-in", "/join", "/api/v1/sign-in", "/api/v1/join", "/api/v1/use-link"]
            .contains(&path)
        || ["/assets/", "/links/"].iter().any(|start| path.starts_with(start))
}

pub fn router(service: Arc<Service>) -> Router {
    let add = |router: Router<_>, (path, _, handler): &Route| router.route(path, handler());
    ROUTES.iter().fold(Router::new(), add).fallback(unknown).with_state(service)
}

async fn metrics(State(service): State<Arc<Service>>) -> Result<impl IntoResponse, Failure> {
    let results = service.store.read(TournamentMetrics::read).await.map_err(unavailable)?;
    let overall = service.overall.get(Default::default()).await.map_err(unavailable)?;
    let render = move || service.metrics.render(&results, &overall.ratings.configurations);
    let text = tokio::task::spawn_blocking(render).await.map_err(unavailable)?;
    Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text.map_err(unavailable)?))
}

async fn ready(State(service): State<Arc<Service>>) -> Result<&'static str, Failure> {
    service.readiness.check().await.map(|()| "ok\n").map_err(unavailable)
}

async fn unknown(headers: HeaderMap) -> Response {
    if is_grpc(&headers) {
        return tonic::Status::unimplemented("this arbiter has no such service").into_http();
    }
    let hint = "not found; the dashboard is at /, and the JSON API at /api/v1/openapi.json\n";
    (StatusCode::NOT_FOUND, hint).into_response()
}

fn unavailable(cause: impl std::fmt::Display) -> Failure {
    (StatusCode::SERVICE_UNAVAILABLE, format!("{cause}\n"))
}
