//! The JSON API, under `/api/v1`.

mod export;

use axum::{
    Json,
    extract::{Path, Query, rejection::QueryRejection},
};
pub use export::export;
use rookery_proto::v1;
use rookery_tournament::GameRecord;
use serde::Deserialize;
use tonic::Status;
use utoipa::{
    IntoParams, OpenApi, ToSchema,
    openapi::security::{Http, HttpAuthScheme, SecurityScheme},
};

use crate::{
    backend::Backend,
    documents::{
        Configuration, Headline, List, Problem, RatingPoint, Standing, Tournament, Worker, all,
    },
    failure::Api,
};

const DEFAULT_LIMIT: u32 = 100;
const MAX_LIMIT: u32 = 1_000;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Rookery",
        description = "Reads of an arbiter. A private one needs `Authorization: Bearer TOKEN`."
    ),
    security((), ("token" = [])),
    paths(
        tournaments,
        tournament,
        games,
        export::export,
        ratings,
        history,
        configurations,
        workers
    )
)]
struct Description;

pub async fn openapi() -> Json<utoipa::openapi::OpenApi> {
    let mut description = Description::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    Json(description)
}

type Parameters<T> = Result<Query<T>, QueryRejection>;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The most items to give: by default 100, and never over 1,000.
    limit: Option<u32>,
    /// The `next` of the page before.
    after: Option<String>,
}

impl Paging {
    fn limit(&self) -> u32 {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT)
    }

    fn after(&self) -> Option<String> {
        given(self.after.clone())
    }

    fn number(&self) -> Result<Option<u64>, Status> {
        let bad = |_| Status::invalid_argument("`after` must be the `next` of the page before");
        self.after().map(|after| after.parse().map_err(bad)).transpose()
    }

    /// A page of a list that is at hand whole.
    fn cut<'a, M, D: From<&'a M>>(&self, whole: &'a [M]) -> Api<Json<List<D>>> {
        let start = self.number()?.unwrap_or(0).min(whole.len() as u64) as usize;
        let end = whole.len().min(start + self.limit() as usize);
        Ok(Json(List {
            items: all(&whole[start..end]),
            next: (end < whole.len()).then(|| end.to_string()),
        }))
    }
}

/// A form leaves a parameter empty to leave it out.
pub fn given(parameter: Option<String>) -> Option<String> {
    parameter.filter(|text| !text.is_empty())
}

/// Tournaments, newest first.
#[utoipa::path(get, path = "/api/v1/tournaments", params(Paging), responses((status = OK, body = List<Headline>), (status = "4XX", body = Problem)))]
pub async fn tournaments(
    backend: Backend,
    paging: Parameters<Paging>,
) -> Api<Json<List<Headline>>> {
    let Query(paging) = paging?;
    let request =
        v1::ListTournamentsRequest { name: None, after: paging.after(), limit: paging.limit() };
    let page = backend.arbiter().list_tournaments(request).await?.into_inner();
    Ok(Json(List { items: all(&page.items), next: page.next }))
}

/// How a tournament stands.
#[utoipa::path(get, path = "/api/v1/tournaments/{id}", params(("id" = String, Path)), responses((status = OK, body = Tournament), (status = "4XX", body = Problem)))]
pub async fn tournament(backend: Backend, Path(id): Path<String>) -> Api<Json<Tournament>> {
    Ok(Json((&backend.status(&id).await?).into()))
}

#[derive(Clone, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// Only this engine's games.
    pub engine: Option<String>,
    /// Only those on the configuration of this name.
    pub configuration: Option<String>,
    /// Only those that ended so.
    pub termination: Option<String>,
}

impl Filter {
    pub fn request(self, id: String, after: Option<u64>, limit: u32) -> v1::SearchGamesRequest {
        let [engine, configuration, termination] =
            [self.engine, self.configuration, self.termination].map(given);
        v1::SearchGamesRequest { id, engine, configuration, termination, after, limit }
    }
}

/// A game record, as a line of a JSON Lines export has it. `engines` and `places` are by seat, and
/// `moves` lists all those played from `fen`.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes what `GameRecord` writes")]
struct Game {
    /// Its number in the tournament, from 0.
    index: u64,
    round: u32,
    configuration: String,
    /// Where it began.
    fen: String,
    engines: Vec<String>,
    moves: Vec<String>,
    /// 1 is first. Seats that drew share a place.
    places: Vec<u32>,
    termination: String,
    #[schema(inline)]
    forfeits: Vec<Forfeit>,
    /// The rule that ended it, if one did.
    adjudication: Option<String>,
    /// How many of the moves are the opening's.
    opening_plies: u32,
    /// By how much the worker stretched the clocks.
    time_scale: Option<f64>,
    times_ms: Vec<u32>,
    /// In centipawns, as the mover saw it.
    scores: Vec<Option<i32>>,
    depths: Vec<Option<u32>>,
    worker: String,
    /// In RFC 3339.
    finished_at: String,
    /// Whether one of its engines has been withdrawn.
    withdrawn: bool,
}

/// A seat that lost by its engine's fault, after `ply` moves.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes what `GameRecord` writes")]
struct Forfeit {
    seat: u32,
    ply: u32,
    reason: String,
    detail: String,
    /// The last lines sent and received.
    exchange: Vec<String>,
    stderr: String,
}

/// A tournament's games, in index order.
#[utoipa::path(get, path = "/api/v1/tournaments/{id}/games", params(("id" = String, Path), Filter, Paging), responses((status = OK, body = List<Game>), (status = "4XX", body = Problem)))]
pub async fn games(
    backend: Backend,
    Path(id): Path<String>,
    filter: Parameters<Filter>,
    paging: Parameters<Paging>,
) -> Api<Json<List<GameRecord>>> {
    let (Query(filter), Query(paging)) = (filter?, paging?);
    let page = backend
        .browse()
        .search_games(filter.request(id, paging.number()?, paging.limit()))
        .await?
        .into_inner();
    let items =
        backend.read(|boards| page.items.into_iter().map(|game| boards.record(game)).collect())?;
    Ok(Json(List { items, next: page.next.map(|index| index.to_string()) }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Scope {
    /// Only the games on boards with this signature.
    signature: Option<String>,
    /// Only the games of the tournament with this id.
    tournament: Option<String>,
}

impl From<Scope> for v1::GetRatingsRequest {
    fn from(scope: Scope) -> Self {
        Self { signature: given(scope.signature), tournament: given(scope.tournament) }
    }
}

/// Engines' ratings over all rated games or over some, by group with the best first.
#[utoipa::path(get, path = "/api/v1/ratings", params(Scope, Paging), responses((status = OK, body = List<Standing>), (status = "4XX", body = Problem)))]
pub async fn ratings(
    backend: Backend,
    scope: Parameters<Scope>,
    paging: Parameters<Paging>,
) -> Api<Json<List<Standing>>> {
    let scope = v1::GetRatingsRequest::from(scope?.0);
    // Within a tournament, engines go by their names and its own format decides the prior.
    let standings = match scope {
        v1::GetRatingsRequest { signature: None, tournament: Some(id) } => {
            backend.status(&id).await?.standings
        }
        scope => backend.ratings(scope).await?.standings,
    };
    paging?.cut(&standings)
}

/// How the ratings of the engines of one name have moved, oldest first.
#[utoipa::path(get, path = "/api/v1/ratings/{engine}/history", params(("engine" = String, Path), Paging), responses((status = OK, body = List<RatingPoint>), (status = "4XX", body = Problem)))]
pub async fn history(
    backend: Backend,
    Path(engine): Path<String>,
    paging: Parameters<Paging>,
) -> Api<Json<List<RatingPoint>>> {
    paging?.cut(
        &backend.browse().get_career(v1::GetCareerRequest { engine }).await?.into_inner().history,
    )
}

/// Each signature's fairness and playability, the most lately played first.
#[utoipa::path(get, path = "/api/v1/configurations", params(Scope, Paging), responses((status = OK, body = List<Configuration>), (status = "4XX", body = Problem)))]
pub async fn configurations(
    backend: Backend,
    scope: Parameters<Scope>,
    paging: Parameters<Paging>,
) -> Api<Json<List<Configuration>>> {
    paging?.cut(&backend.ratings(scope?.0.into()).await?.configurations)
}

/// Workers, by name.
#[utoipa::path(get, path = "/api/v1/workers", params(Paging), responses((status = OK, body = List<Worker>), (status = "4XX", body = Problem)))]
pub async fn workers(backend: Backend, paging: Parameters<Paging>) -> Api<Json<List<Worker>>> {
    let Query(paging) = paging?;
    let request = v1::ListWorkersRequest { after: paging.after(), limit: paging.limit() };
    let page = backend.arbiter().list_workers(request).await?.into_inner();
    Ok(Json(List { items: all(&page.items), next: page.next }))
}
