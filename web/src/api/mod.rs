//! The JSON API, under `/api/v1`.

pub mod bots;
pub mod calls;
mod export;
pub mod lists;
pub mod pgn;
pub mod sessions;
mod testing;
pub mod uploads;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query};
use rookery_proto::v1;
use rookery_tournament::GameRecord;
use serde::Deserialize;
use tonic::Status;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::{IntoParams, OpenApi, ToSchema};

use crate::backend::Backend;
use crate::documents::{
    Configuration, Headline, List, Problem, RatingPoint, Standing, Tournament, Worker, all,
};
use crate::error::ApiResult;

pub use export::{cell, export, results};
pub use testing::{test, tests};

const DEFAULT_LIMIT: u32 = 100;
const MAX_LIMIT: u32 = 1_000;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Rookery",
        description = "An arbiter. A write, and a read of a private arbiter, needs `Authorization: Bearer TOKEN` or a session's cookie."
    ),
    security((), ("token" = [])),
    paths(
        tournaments,
        tournament,
        games,
        export::export,
        testing::tests,
        testing::test,
        ratings,
        history,
        configurations,
        workers,
        export::results,
        bots::bots,
        bots::bot,
        bots::enter,
        bots::retire,
        bots::starter,
        sessions::sign_in,
        sessions::use_link,
        sessions::join,
        sessions::sign_out,
        uploads::upload_bot,
        uploads::upload_tournament,
        uploads::create_tournament,
        calls::get_me,
        calls::update_me,
        calls::create_own_token,
        calls::revoke_own_token,
        calls::join_team,
        calls::leave_team,
        calls::invite,
        calls::list_accounts,
        calls::get_account,
        calls::update_account,
        calls::create_link,
        calls::revoke_token,
        calls::create_token,
        calls::list_audit,
        calls::get_overview,
        calls::get_settings,
        calls::edit_tournament,
        calls::delete_tournament,
        calls::make_ruling,
        calls::list_rating_lists,
        calls::save_rating_list,
        calls::delete_rating_list,
        calls::list_entry_edits,
        calls::edit_entries,
        lists::list,
        lists::export_list,
        pgn::game_pgn,
        pgn::live_pgn,
        uploads::import_games,
        calls::get_entry,
        calls::challenge,
        calls::list_repositories,
        calls::set_repository,
        calls::remove_repository,
        calls::start_test,
        calls::start_tune,
        calls::bar_worker,
        calls::unbar_worker,
        crate::pages::play::start,
        crate::pages::play::act,
        crate::pages::editor::check,
        crate::pages::editor::survey
    )
)]
struct ApiDescription;

pub async fn openapi() -> Json<utoipa::openapi::OpenApi> {
    let mut description = ApiDescription::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    Json(description)
}

type ApiList<T> = ApiResult<Json<List<T>>>;
type Parameters<T> = Result<Query<T>, QueryRejection>;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The most items to give: by default 100, and never over 1,000.
    limit: Option<u32>,
    /// The `next` value of the previous page.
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

    /// Returns the requested page of a list that is all in memory.
    fn cut<'a, M, D: From<&'a M>>(&self, whole: &'a [M]) -> ApiList<D> {
        let start = self.number()?.unwrap_or(0).min(whole.len() as u64) as usize;
        let end = whole.len().min(start + self.limit() as usize);
        let next = (end < whole.len()).then(|| end.to_string());
        Ok(Json(List { items: all(&whole[start..end]), next }))
    }
}

/// Treats an empty parameter as absent, since HTML forms send unused fields empty.
pub fn given(parameter: Option<String>) -> Option<String> {
    parameter.filter(|text| !text.is_empty())
}

/// Tournaments, newest first.
#[utoipa::path(get, path = "/api/v1/tournaments", params(Paging), responses((status = OK, body = List<Headline>), (status = "4XX", body = Problem)))]
pub async fn tournaments(backend: Backend, paging: Parameters<Paging>) -> ApiList<Headline> {
    let Query(paging) = paging?;
    let request =
        v1::ListTournamentsRequest { name: None, after: paging.after(), limit: paging.limit() };
    let page = backend.arbiter().list_tournaments(request).await?.into_inner();
    Ok(Json(List { items: all(&page.items), next: page.next }))
}

/// A tournament's status and standings.
#[utoipa::path(get, path = "/api/v1/tournaments/{id}", params(("id" = String, Path)), responses((status = OK, body = Tournament), (status = "4XX", body = Problem)))]
pub async fn tournament(backend: Backend, Path(id): Path<String>) -> ApiResult<Json<Tournament>> {
    Ok(Json((&backend.status(&id).await?).into()))
}

#[derive(Clone, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GameFilter {
    /// Only this engine's games.
    pub engine: Option<String>,
    /// Only the games on the configuration of this name.
    pub configuration: Option<String>,
    /// Only the games with this termination.
    pub termination: Option<String>,
}

impl GameFilter {
    pub fn request(self, id: String, after: Option<u64>, limit: u32) -> v1::SearchGamesRequest {
        let [engine, configuration, termination] =
            [self.engine, self.configuration, self.termination].map(given);
        v1::SearchGamesRequest {
            id,
            engine,
            configuration,
            termination,
            after,
            limit,
            replayed_by: None,
        }
    }
}

/// A game record, as a line of a JSON Lines export has it. `engines` and `places` are by seat, and
/// `moves` lists all those played from `fen`.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes what `GameRecord` writes")]
struct Game {
    /// The game's number in the tournament, from 0.
    index: u64,
    round: u32,
    configuration: String,
    /// The start position.
    fen: String,
    engines: Vec<String>,
    moves: Vec<String>,
    /// 1 is first. Seats that drew share a place.
    places: Vec<u32>,
    termination: String,
    #[schema(inline)]
    forfeits: Vec<Forfeit>,
    /// The adjudication rule that ended the game, if one did.
    adjudication: Option<String>,
    /// How many of the moves come from the opening.
    opening_plies: u32,
    /// The factor by which the worker scaled the time control.
    time_scale: Option<f64>,
    times_ms: Vec<u32>,
    /// In centipawns, as the mover saw it.
    scores: Vec<Option<i32>>,
    depths: Vec<Option<u32>>,
    /// By seat, the end of each engine's standard error, in games that keep it.
    stderr: Option<Vec<String>>,
    worker: String,
    /// In RFC 3339.
    finished_at: String,
    /// Whether one of the game's engines has been withdrawn.
    withdrawn: bool,
    /// The rulings that bear on the game, if any do. `places` is then that of the last override.
    #[schema(value_type = Option<Vec<Object>>)]
    rulings: (),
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
#[utoipa::path(get, path = "/api/v1/tournaments/{id}/games", params(("id" = String, Path), GameFilter, Paging), responses((status = OK, body = List<Game>), (status = "4XX", body = Problem)))]
pub async fn games(
    backend: Backend,
    Path(id): Path<String>,
    filter: Parameters<GameFilter>,
    paging: Parameters<Paging>,
) -> ApiList<GameRecord> {
    let (Query(filter), Query(paging)) = (filter?, paging?);
    let request = filter.request(id, paging.number()?, paging.limit());
    let page = backend.browse().search_games(request).await?.into_inner();
    let items =
        backend.read(|boards| page.items.into_iter().map(|game| boards.record(game)).collect())?;
    Ok(Json(List { items, next: page.next.map(|index| index.to_string()) }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RatingScope {
    /// Only the games on boards with this signature.
    signature: Option<String>,
    /// Only the games of the tournament with this id.
    tournament: Option<String>,
    /// One entry to hold at a rating, as `NAME=ELO`.
    anchor: Option<String>,
    /// Only the games at this time control.
    time_control: Option<String>,
    /// Only the entries with at least this many games.
    min_games: Option<u64>,
    /// Only the best entry of each family.
    best_of_family: Option<bool>,
}

impl From<RatingScope> for v1::GetRatingsRequest {
    fn from(scope: RatingScope) -> Self {
        let filter = v1::RatingFilter {
            anchors: Vec::from_iter(given(scope.anchor)),
            time_control: given(scope.time_control),
            min_games: scope.min_games.unwrap_or(0),
            best_of_family: scope.best_of_family.unwrap_or(false),
        };
        let filter = Some(filter).filter(|filter| *filter != Default::default());
        Self { signature: given(scope.signature), tournament: given(scope.tournament), filter }
    }
}

/// Engines' ratings over all rated games or over some, by group with the best first.
#[utoipa::path(get, path = "/api/v1/ratings", params(RatingScope, Paging), responses((status = OK, body = List<Standing>), (status = "4XX", body = Problem)))]
pub async fn ratings(
    backend: Backend,
    scope: Parameters<RatingScope>,
    paging: Parameters<Paging>,
) -> ApiList<Standing> {
    let scope = v1::GetRatingsRequest::from(scope?.0);
    // Within a tournament, engines go by their names and its own format decides the prior.
    let standings = match scope {
        v1::GetRatingsRequest { signature: None, tournament: Some(id), filter: None } => {
            backend.status(&id).await?.standings
        }
        scope => backend.ratings(scope).await?.standings,
    };
    paging?.cut(&standings)
}

/// The rating history of the engines with this name, oldest first.
#[utoipa::path(get, path = "/api/v1/ratings/{engine}/history", params(("engine" = String, Path), Paging), responses((status = OK, body = List<RatingPoint>), (status = "4XX", body = Problem)))]
pub async fn history(
    backend: Backend,
    Path(engine): Path<String>,
    paging: Parameters<Paging>,
) -> ApiList<RatingPoint> {
    let career = backend.browse().get_career(v1::GetCareerRequest { engine }).await?;
    paging?.cut(&career.into_inner().history)
}

/// Each signature's fairness and playability, the most recently played first.
#[utoipa::path(get, path = "/api/v1/configurations", params(RatingScope, Paging), responses((status = OK, body = List<Configuration>), (status = "4XX", body = Problem)))]
pub async fn configurations(
    backend: Backend,
    scope: Parameters<RatingScope>,
    paging: Parameters<Paging>,
) -> ApiList<Configuration> {
    paging?.cut(&backend.ratings(scope?.0.into()).await?.configurations)
}

/// Workers, by name.
#[utoipa::path(get, path = "/api/v1/workers", params(Paging), responses((status = OK, body = List<Worker>), (status = "4XX", body = Problem)))]
pub async fn workers(backend: Backend, paging: Parameters<Paging>) -> ApiList<Worker> {
    let Query(paging) = paging?;
    let request = v1::ListWorkersRequest { after: paging.after(), limit: paging.limit() };
    let page = backend.arbiter().list_workers(request).await?.into_inner();
    Ok(Json(List { items: all(&page.items), next: page.next }))
}
