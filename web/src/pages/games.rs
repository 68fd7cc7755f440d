//! A tournament's stored games.

use axum::extract::{Path, Query};
use maud::{Markup, html};
use rookery_proto::v1;
use rookery_rules::Seat;
use rookery_tournament::GameRecord;

use super::{After, PageResult, manage::tournament::reason, tournament::heading};
use crate::api::{GameFilter, pgn::GameQuery};
use crate::backend::Backend;
use crate::documents::time;
use crate::replay::Replay;
use crate::widgets::forms::{Field, Form, Then, copyable, hidden, select_word};
use crate::widgets::{Page, escaped, event, json, pager, sprites, table, when};
use crate::wording;

const PAGE: u32 = 50;

pub async fn list(
    backend: Backend,
    Path(id): Path<String>,
    Query(filter): Query<GameFilter>,
    After(after): After<u64>,
) -> PageResult {
    let status = backend.status(&id).await?;
    let request = filter.request(status.id.clone(), after, PAGE);
    let found = backend.browse().search_games(request.clone()).await?.into_inner();
    let games: Vec<_> =
        backend.read(|boards| found.items.into_iter().map(|game| boards.record(game)).collect())?;
    let path = format!("/tournaments/{}/games", status.id);
    let [engine, board, termination] =
        [request.engine(), request.configuration(), request.termination()].map(escaped);
    let query = format!("{path}?engine={engine}&configuration={board}&termination={termination}");
    let rows = html! {
        @for game in &games { @let outcome = &game.transcript.outcome; tr {
            td.number { a href={ (path) "/" (game.index + 1) } { (game.index + 1) } }
            td { a.players href={ (path) "/" (game.index + 1) } { @for (engine, &place) in game.engines.iter().zip(game.places()) {
                span.name.winner[place == 1 && has_winner(game)] { (engine) }
            } } }
            td { (result(game.places())) @if !game.rulings.is_empty() { " " span.badge.warn { "ruling" } } }
            td { (outcome.termination) }
            td { span.name { (game.start.configuration().name()) } }
            td.number { (game.transcript.moves.len()) }
            td.quiet { span.name { (game.worker) } }
        } }
    };
    let body = html! {
        (heading(&status, "Games"))
        section {
            form.row action=(path) {
                (choice("engine", status.standings.iter().map(|standing| &standing.engine), request.engine()))
                (choice("configuration", status.configurations.iter().map(|board| &board.name), request.configuration()))
                (choice("termination", status.terminations.keys(), request.termination()))
                button { "Filter" }
            }
            @if !games.is_empty() { (table(&[">#", "Players", "Result", "Termination", "Configuration", ">Plies", "Worker"], rows)) }
            @else if found.next.is_some() { p.empty { "None in this stretch of the tournament. There may be some further on." } }
            @else { p.empty { "No such games." } }
            (pager(after.map(|_| query.clone()), found.next.map(|next| format!("{query}&after={next}"))))
        }
    };
    Ok(Page::new(&status.name, body).under("Arena"))
}

fn choice<'a>(name: &str, options: impl Iterator<Item = &'a String>, chosen: &str) -> Markup {
    html! {
        select name=(name) aria-label=(name) {
            option value="" { "Any " (name) }
            @for option in options { option value=(option) selected[option == chosen] { (option) } }
        }
    }
}

/// Returns true if exactly one team came first.
fn has_winner(game: &GameRecord) -> bool {
    let is_first = |team: &&Vec<Seat>| game.places()[team[0].index()] == 1;
    game.start.configuration().teams().iter().filter(is_first).count() == 1
}

fn result(places: &[u8]) -> String {
    match places {
        [1, 1] => "½–½".to_owned(),
        [1, _] => "1–0".to_owned(),
        [_, 1] => "0–1".to_owned(),
        _ => format!("places {}", places.iter().map(u8::to_string).collect::<Vec<_>>().join(" ")),
    }
}

/// Shows one game. `number` is PGN's `GameNumber`, which is the index plus one.
pub async fn one(
    backend: Backend,
    Path((id, number)): Path<(String, u64)>,
    Query(GameQuery { replayed_by }): Query<GameQuery>,
) -> PageResult {
    let (game, games) = (
        backend.game(&id, number, replayed_by).await?,
        format!("/tournaments/{}/games", escaped(&id)),
    );
    let request = v1::SearchGamesRequest {
        id: id.clone(),
        after: Some(game.index),
        limit: 1,
        ..Default::default()
    };
    let next = backend.browse().search_games(request).await?.into_inner().items.pop();
    let record = backend.read(|boards| boards.record(game.clone()))?;
    let last_fen = record
        .transcript
        .replay(record.start.clone())
        .map(|played| played.position().fen())
        .unwrap_or_default();
    let faults = game.transcript.as_ref().map_or(&[][..], |transcript| &transcript.faults);
    let stderr = game.transcript.as_ref().map_or(&[][..], |transcript| &transcript.stderr);
    let body = html! {
        h1 { a href={ "/tournaments/" (escaped(&id)) "/games" } { (game.event) } " " small { "game " (number) @if replayed_by.is_some() { ", before it was replayed" } } }
        (event::rulings(&escaped(&id), &game.rulings))
        (sprites(game.engines.len()))
        div #viewer data-game=(json(&Replay::new(&backend, game.clone(), &[])?)) {}
        @for fault in faults.iter().filter(|fault| !fault.exchange.is_empty() || !fault.stderr.is_empty()) { section {
            h2 { (wording::seat_name(fault.seat as usize, game.engines.len())) "’s last lines" }
            pre { (fault.exchange.join("\n")) }
            @if !fault.stderr.is_empty() { h2 { "The engine’s standard error" } pre { (fault.stderr) } }
        } }
        @for (seat, text) in (1..).zip(stderr).filter(|(_, text)| !text.is_empty()) { section {
            h2 { (wording::seat_name(seat, game.engines.len())) "’s standard error" }
            pre { (text) }
        } }
        p.quiet { "Round " (game.round) ", on " (game.worker) ", " (when(&time(game.finished_at_ms))) }
        section #links {
            p.row {
                a.button href={ "/api/v1" (games) "/" (number) "/pgn" @if let Some(ruling) = replayed_by { "?replayed_by=" (ruling) } } download { "Download PGN" }
                @if let Some(next) = next { a.button rel="next" href={ (games) "/" (next.index + 1) } { "Next game" } }
            }
            .fields.roomy { (copyable("FEN at the start", &game.fen)) (copyable("FEN at the end", &last_fen)) }
        }
        @if replayed_by.is_none() { (ruling_forms(&escaped(&id), number, game.engines.len())) }
    };
    Ok(Page::new(&game.engines.join(" – "), body).under("Arena").with_script("game.js"))
}

fn ruling_forms(id: &str, number: u64, seats: usize) -> Markup {
    let (route, tournament) = (format!("/tournaments/{id}/rulings"), format!("/tournaments/{id}"));
    let common = |kind| html! { (hidden("kind", kind)) input type="number" name="game" value=(number) hidden; (reason()) };
    let result = html! {
        @if seats == 2 { (select_word("Result", "result", ["1-0", "1/2-1/2", "0-1"], "")) }
        @else { (Field::new("Each seat’s place", "result", "text").required().example("1,2,2,4")) }
    };
    html! { .columns data-for="organiser" {
        section { h2 { "Override the result" } (Form::new("override", &route, "Override", html! { (result) (common("override")) })) }
        section { h2 { "Have it played again" } (Form::new("replay", &route, "Replay", common("replay")).then(Then::Open(&tournament))) }
    } }
}
