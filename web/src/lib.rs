//! Rookery's dashboard and JSON API.
//!
//! It knows the arbiter only by its gRPC services, which it calls in the process with each
//! visitor's own token. So it can show and do nothing that a client could not.

mod api;
mod assets;
mod backend;
pub mod documents;
mod failure;
mod pages;
mod query_keys;
mod recent;
mod replay;
mod widgets;

use axum::{
    Router,
    http::{HeaderName, HeaderValue, header},
    middleware::{from_fn, map_response},
    response::Response,
    routing::{MethodRouter, get, post},
};
use backend::Site;
pub use backend::Survey;
use pages::{configurations, editor, engines, games, live, play, tournament, tournaments, workers};

/// Nothing is fetched from outside, and no text can become a script.
const HEADERS: [(HeaderName, &str); 3] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // A link to a seat holds its secret.
    (header::REFERRER_POLICY, "no-referrer"),
];

/// Each path, with the query keys that it reads.
fn routes() -> Vec<(&'static str, &'static [&'static str], MethodRouter<Site>)> {
    vec![
        ("/", &["after"], get(tournaments::page)),
        ("/tournaments/{id}", &["after"], get(tournament::page)),
        (
            "/tournaments/{id}/games",
            &["engine", "configuration", "termination", "after"],
            get(games::list),
        ),
        ("/tournaments/{id}/games/{number}", &[], get(games::one)),
        ("/tournaments/{id}/live", &["job"], get(live::page)),
        ("/tournaments/{id}/live/events", &["job"], get(live::events)),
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
        (
            "/api/v1/tournaments/{id}/games",
            &["engine", "configuration", "termination", "limit", "after"],
            get(api::games),
        ),
        ("/api/v1/tournaments/{id}/export/{format}", &[], get(api::export)),
        ("/api/v1/ratings", &["signature", "tournament", "limit", "after"], get(api::ratings)),
        ("/api/v1/ratings/{engine}/history", &["limit", "after"], get(api::history)),
        (
            "/api/v1/configurations",
            &["signature", "tournament", "limit", "after"],
            get(api::configurations),
        ),
        ("/api/v1/workers", &["limit", "after"], get(api::workers)),
    ]
}

/// The path of every route.
pub fn paths() -> impl Iterator<Item = &'static str> {
    routes().into_iter().map(|(path, ..)| path)
}

/// The pages and the API of the arbiter whose gRPC `services` these are.
///
/// `bots` are the built-in ones that a person may play, the usual opponent first.
pub fn router(services: Router, survey: Survey, bots: Vec<&'static str>) -> Router {
    let add = |router: Router<Site>, (path, keys, handler): (_, _, MethodRouter<Site>)| {
        router.route(
            path,
            handler
                .route_layer(from_fn(move |request, next| query_keys::check(keys, request, next))),
        )
    };
    routes()
        .into_iter()
        .fold(Router::new(), add)
        .layer(map_response(guard))
        .with_state(Site::new(services, survey, bots))
}

async fn guard(mut response: Response) -> Response {
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
