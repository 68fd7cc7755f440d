//! Games with people in them.

use axum::{
    Json,
    extract::{Path, Query, rejection::JsonRejection},
    response::IntoResponse,
};
use futures_util::StreamExt;
use maud::html;
use rookery_proto::v1::{self, make_move_request::Action, side::Player};
use rookery_rules::Configuration;
use serde::Deserialize;
use serde_json::{Value, json};
use tonic::Status;

use super::{Shown, configurations::board, live::event_stream};
use crate::{
    backend::Backend,
    failure::Api,
    replay::Replay,
    widgets::{self, Page, count, elo, elo_error, escaped, sprites, table},
};

const PEOPLE_SHOWN: usize = 100;

#[derive(Deserialize)]
pub struct Wish {
    /// A signature.
    board: Option<String>,
}

pub async fn lobby(backend: Backend, Query(wish): Query<Wish>) -> Shown {
    let mut boards = Vec::new();
    if let Some(signature) = &wish.board {
        let (wanted, found) = board(&backend, signature, false).await?;
        boards.push((wanted, found.board));
    }
    boards.extend(
        Configuration::builtin_names()
            .filter_map(|name| Some((Configuration::builtin(name)?, name.to_owned()))),
    );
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
                form #lobby data-bots=(widgets::json(&backend.bots())) {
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
                        input name="token" type="password" placeholder="An author’s token" aria-label="An author’s token" autocomplete="off";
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewGame {
    board: String,
    sides: Vec<Side>,
    time_control: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Side {
    Person(String),
    Bot(String),
}

pub async fn start(
    backend: Backend,
    game: Result<Json<NewGame>, JsonRejection>,
) -> Api<Json<Value>> {
    let Json(NewGame { board, sides, time_control }) = game?;
    let side = |side| v1::Side {
        player: Some(match side {
            Side::Person(name) => Player::Person(name),
            Side::Bot(name) => Player::Bot(name),
        }),
    };
    let request =
        v1::StartPlayRequest { board, sides: sides.into_iter().map(side).collect(), time_control };
    let v1::StartPlayResponse { id, invitations } =
        backend.play().start_play(request).await?.into_inner();
    let invitation = |v1::Invitation { person, seats, secret }| json!({"person": person, "seats": seats, "link": format!("/play/{id}?secret={}", escaped(&secret))});
    Ok(Json(
        json!({"id": id, "invitations": Value::from_iter(invitations.into_iter().map(invitation))}),
    ))
}

#[derive(Deserialize)]
pub struct Key {
    secret: Option<String>,
}

pub async fn page(
    backend: Backend,
    Path(id): Path<String>,
    Query(Key { secret }): Query<Key>,
) -> Shown {
    let mut updates = backend
        .play()
        .watch_play(v1::WatchPlayRequest { id: id.clone(), secret: secret.clone() })
        .await?
        .into_inner();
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
    Query(Key { secret }): Query<Key>,
) -> Api<impl IntoResponse> {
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Deed {
    r#move: Option<String>,
    #[serde(default)]
    resign: bool,
}

pub async fn act(
    backend: Backend,
    Path(id): Path<String>,
    Query(Key { secret }): Query<Key>,
    deed: Result<Json<Deed>, JsonRejection>,
) -> Api<Json<Value>> {
    let action = match deed?.0 {
        Deed { r#move: Some(text), resign: false } => Action::Move(text),
        Deed { r#move: None, resign: true } => Action::Resign(true),
        _ => {
            return Err(
                Status::invalid_argument(r#"send {"move": "e2e4"} or {"resign": true}"#).into()
            );
        }
    };
    backend
        .play()
        .make_move(v1::MakeMoveRequest {
            id,
            secret: secret.unwrap_or_default(),
            action: Some(action),
        })
        .await?;
    Ok(Json(json!({})))
}
