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
mod recent;
mod replay;
mod widgets;

use axum::{
    Router,
    http::{HeaderName, HeaderValue, header},
    middleware::map_response,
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

fn routes() -> Vec<(&'static str, MethodRouter<Site>)> {
    vec![
        ("/", get(tournaments::page)),
        ("/tournaments/{id}", get(tournament::page)),
        ("/tournaments/{id}/games", get(games::list)),
        ("/tournaments/{id}/games/{index}", get(games::one)),
        ("/tournaments/{id}/live", get(live::page)),
        ("/tournaments/{id}/live/events", get(live::events)),
        ("/engines", get(engines::list)),
        ("/engines/{name}", get(engines::one)),
        ("/configurations", get(configurations::gallery)),
        ("/configurations/{signature}", get(configurations::one)),
        ("/configurations/{signature}/board.svg", get(configurations::picture)),
        ("/editor", get(editor::page)),
        ("/editor/check", post(editor::check)),
        ("/editor/survey", post(editor::survey)),
        ("/workers", get(workers::page)),
        ("/play", get(play::lobby).post(play::start)),
        ("/play/{id}", get(play::page).post(play::act)),
        ("/play/{id}/events", get(play::events)),
        ("/assets/{file}", get(assets::file)),
        ("/api/v1/openapi.json", get(api::openapi)),
        ("/api/v1/tournaments", get(api::tournaments)),
        ("/api/v1/tournaments/{id}", get(api::tournament)),
        ("/api/v1/tournaments/{id}/games", get(api::games)),
        ("/api/v1/tournaments/{id}/export/{format}", get(api::export)),
        ("/api/v1/ratings", get(api::ratings)),
        ("/api/v1/ratings/{engine}/history", get(api::history)),
        ("/api/v1/configurations", get(api::configurations)),
        ("/api/v1/workers", get(api::workers)),
    ]
}

/// The path of every route.
pub fn paths() -> impl Iterator<Item = &'static str> {
    routes().into_iter().map(|(path, _)| path)
}

/// The pages and the API of the arbiter whose gRPC `services` these are.
///
/// `bots` are the built-in ones that a person may play, the usual opponent first.
pub fn router(services: Router, survey: Survey, bots: Vec<&'static str>) -> Router {
    let add = |router: Router<Site>, (path, handler)| router.route(path, handler);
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
