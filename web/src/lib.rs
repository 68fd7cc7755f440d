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
mod replay;
pub mod test_wording;
pub mod tune_wording;
mod widgets;
pub mod wording;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::{from_fn, map_response};
use axum::response::Response;
use axum::routing::{MethodRouter, get, post};

use backend::SharedState;
use pages::{
    configurations, editor, engines, games, live, play, testing, tournament, tournaments, workers,
};

pub use backend::SurveyBuilder;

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

/// A path, the query keys that it accepts, and its handler.
type Route = (&'static str, &'static [&'static str], MethodRouter<Arc<SharedState>>);

fn routes() -> Vec<Route> {
    const GAMES: &[&str] = &["engine", "configuration", "termination", "after"];
    const API_GAMES: &[&str] = &["engine", "configuration", "termination", "limit", "after"];
    const API_RATINGS: &[&str] = &["signature", "tournament", "limit", "after"];
    vec![
        ("/", &["after"], get(tournaments::page)),
        ("/tournaments/{id}", &["after"], get(tournament::page)),
        ("/tournaments/{id}/games", GAMES, get(games::list)),
        ("/tournaments/{id}/games/{number}", &[], get(games::one)),
        ("/tournaments/{id}/live", &["job"], get(live::page)),
        ("/tournaments/{id}/live/events", &["job"], get(live::events)),
        ("/tests", &["after"], get(testing::list)),
        ("/tests/{id}", &[], get(testing::one)),
        ("/engines", &["after"], get(engines::list)),
        ("/engines/{name}", &[], get(engines::one)),
        ("/configurations", &["by", "after"], get(configurations::gallery)),
        ("/configurations/{signature}", &["after"], get(configurations::one)),
        ("/configurations/{signature}/board.svg", &[], get(configurations::picture)),
        ("/editor", &["from"], get(editor::page)),
        ("/editor/check", &[], post(editor::check)),
        ("/editor/survey", &[], post(editor::survey)),
        ("/workers", &["after"], get(workers::page)),
        ("/play", &["board"], get(play::lobby).post(play::start)),
        ("/play/{id}", &["secret"], get(play::page).post(play::act)),
        ("/play/{id}/events", &["secret"], get(play::events)),
        ("/assets/{file}", &[], get(assets::file)),
        ("/api/v1/openapi.json", &[], get(api::openapi)),
        ("/api/v1/tournaments", &["limit", "after"], get(api::tournaments)),
        ("/api/v1/tournaments/{id}", &[], get(api::tournament)),
        ("/api/v1/tournaments/{id}/games", API_GAMES, get(api::games)),
        ("/api/v1/tournaments/{id}/export/{format}", &[], get(api::export)),
        ("/api/v1/tests", &["limit", "after"], get(api::tests)),
        ("/api/v1/tests/{id}", &[], get(api::test)),
        ("/api/v1/ratings", API_RATINGS, get(api::ratings)),
        ("/api/v1/ratings/{engine}/history", &["limit", "after"], get(api::history)),
        ("/api/v1/configurations", API_RATINGS, get(api::configurations)),
        ("/api/v1/workers", &["limit", "after"], get(api::workers)),
    ]
}

/// Returns the path of every route.
pub fn paths() -> impl Iterator<Item = &'static str> {
    routes().into_iter().map(|(path, ..)| path)
}

/// Returns the router for the pages and the API, given the arbiter's gRPC `services`.
///
/// `bots` names the built-in bots that a person may play, with the default opponent first.
pub fn router(services: Router, survey: SurveyBuilder, bots: Vec<&'static str>) -> Router {
    let mut router = Router::new();
    for (path, keys, handler) in routes() {
        let check = from_fn(move |request, next| query_keys::check(keys, request, next));
        router = router.route(path, handler.route_layer(check));
    }
    let (boards, cache) = Default::default();
    let shared = Arc::new(SharedState { services, survey, bots, boards, cache });
    router.layer(map_response(add_security_headers)).with_state(shared)
}

async fn add_security_headers(mut response: Response) -> Response {
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
