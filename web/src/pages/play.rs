//! Starting and playing games in which people take part.

use axum::Json;
use axum::extract::{Path, Query};
use axum::response::IntoResponse;
use futures_util::StreamExt;
use maud::html;
use rookery_proto::{v1, v1::make_move_request::Action, v1::side::Player};
use rookery_rules::Configuration;
use serde::Deserialize;
use serde_json::{Value, json};
use tonic::Status;
use utoipa::ToSchema;

use super::{PageResult, configurations::board, live::event_stream};
use crate::backend::Backend;
use crate::documents;
use crate::error::{ApiResult, JsonBody};
use crate::replay::Replay;
use crate::widgets::{self, Page, count, elo, elo_error, escaped, sprites, table};

const PEOPLE_SHOWN: usize = 100;

#[derive(Deserialize)]
pub struct LobbyQuery {
    /// The signature of a board to offer before the built-in ones.
    board: Option<String>,
    /// A submitted bot to offer as the opponent.
    bot: Option<String>,
}

pub async fn lobby(backend: Backend, Query(query): Query<LobbyQuery>) -> PageResult {
    let mut boards = Vec::new();
    if let Some(signature) = &query.board {
        let (wanted, found) = board(&backend, signature, false).await?;
        boards.push((wanted, found.board));
    }
    let builtin = |name: &str| Some((Configuration::builtin(name)?, name.to_owned()));
    boards.extend(Configuration::builtin_names().filter_map(builtin));
    let teams = |board: &Configuration| -> Vec<Vec<usize>> {
        board.teams().iter().map(|seats| seats.iter().map(|seat| seat.number()).collect()).collect()
    };
    let people = backend.play().list_people(v1::ListPeopleRequest {}).await?.into_inner().standings;
    let rows = html! {
        @for person in people.iter().take(PEOPLE_SHOWN) { tr {
            th.wide scope="row" { span.name { (person.engine) } }
            td.number { strong { (elo(person.elo)) } }
            td.number.quiet { (elo_error(person.elo_error)) }
            td.number { (count(person.games)) }
        } }
    };
    let body = html! {
        h1 { "Play" }
        .columns {
            section {
                h2 { "A new game" }
                form #lobby method="post" data-opponent=[&query.bot] data-bots=(widgets::json(&backend.bots())) {
                    .fields {
                        label { "Board" select name="board" { @for (board, value) in &boards {
                            option value=(value) data-teams=(widgets::json(&teams(board))) { (board.name()) }
                        } } }
                        label { "A bot’s time" select name="time_control" { @for seconds in ["0.5", "0.05", "2", "5"] {
                            option value={ "movetime=" (seconds) } { (seconds) " s a move" }
                        } } }
                    }
                    div #sides {}
                    p.row {
                        input name="token" type="password" data-for="nobody" placeholder="An author’s token" aria-label="An author’s token" autocomplete="off";
                        button.primary { "Start" }
                    }
                }
                div #invitations role="status" {}
            }
            section {
                h2 { "People " small { "on the engines’ scale" } }
                @if people.is_empty() { p.empty { "Nobody has finished a game yet." } }
                @else { (table(&["Name", ">Elo", ">95%", ">Games"], rows)) }
            }
        }
    };
    Ok(Page::new("Play", body).under("Play").with_script("lobby.js"))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGame {
    board: String,
    sides: Vec<Side>,
    time_control: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Side {
    Person(String),
    Bot(String),
}

/// Starts a game with people, and returns each person's link.
#[utoipa::path(post, path = "/play", request_body = NewGame, responses((status = OK, body = Object), (status = "4XX", body = crate::documents::Problem)))]
pub async fn start(backend: Backend, game: JsonBody<NewGame>) -> ApiResult<Json<Value>> {
    let Json(NewGame { board, sides, time_control }) = game?;
    let side = |side| v1::Side {
        player: Some(match side {
            Side::Person(name) => Player::Person(name),
            Side::Bot(name) => Player::Bot(name),
        }),
    };
    let request =
        v1::StartPlayRequest { board, sides: sides.into_iter().map(side).collect(), time_control };
    let started = backend.play().start_play(request).await?.into_inner();
    Ok(Json(documents::started_game(&started, "")))
}

#[derive(Deserialize)]
pub struct SecretQuery {
    secret: Option<String>,
}

pub async fn page(
    backend: Backend,
    Path(id): Path<String>,
    query: Query<SecretQuery>,
) -> PageResult {
    let secret = query.0.secret;
    let request = v1::WatchPlayRequest { id: id.clone(), secret: secret.clone() };
    let mut updates = backend.play().watch_play(request).await?.into_inner();
    let game = updates.message().await?.and_then(|update| update.game?.game).unwrap_or_default();
    let (path, title) = (format!("/play/{}", escaped(&id)), game.engines.join(" – "));
    let query = secret.map(|secret| format!("?secret={}", escaped(&secret))).unwrap_or_default();
    let body = html! {
        h1 { (title) }
        (sprites(game.engines.len()))
        div #viewer data-events={ (path) "/events" (query) } data-moves={ (path) (query) } {}
    };
    Ok(Page::new(&title, body).under("Play").with_script("play.js"))
}

pub async fn events(
    backend: Backend,
    Path(id): Path<String>,
    Query(SecretQuery { secret }): Query<SecretQuery>,
) -> ApiResult<impl IntoResponse> {
    let updates =
        backend.play().watch_play(v1::WatchPlayRequest { id, secret }).await?.into_inner();
    Ok(event_stream(updates.map(move |update| {
        let v1::WatchPlayResponse { game, seats, waiting } = update?;
        let v1::LiveGame { game, clocks_ms } = game.unwrap_or_default();
        let game = Replay::new(&backend, game.unwrap_or_default(), &seats)?;
        Ok(json!({"game": game, "clocks_ms": clocks_ms, "seats": seats, "waiting": waiting})
            .to_string())
    })))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveRequest {
    r#move: Option<String>,
    #[serde(default)]
    resign: bool,
}

/// Makes a move, such as `e2e4` or `Nf3`, or resigns.
#[utoipa::path(post, path = "/play/{id}", params(("id" = String, Path), ("secret" = String, Query)), request_body = MoveRequest, responses((status = OK, body = Object), (status = "4XX", body = crate::documents::Problem)))]
pub async fn act(
    backend: Backend,
    Path(id): Path<String>,
    Query(SecretQuery { secret }): Query<SecretQuery>,
    body: JsonBody<MoveRequest>,
) -> ApiResult<Json<Value>> {
    let usage = r#"send {"move": "e2e4"} or {"resign": true}"#;
    let action = match body?.0 {
        MoveRequest { r#move: Some(text), resign: false } => Action::Move(text),
        MoveRequest { r#move: None, resign: true } => Action::Resign(true),
        _ => return Err(Status::invalid_argument(usage).into()),
    };
    let request =
        v1::MakeMoveRequest { id, secret: secret.unwrap_or_default(), action: Some(action) };
    backend.play().make_move(request).await?;
    Ok(Json(json!({})))
}
