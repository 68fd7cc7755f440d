//! The front page: a live board, what is under way, and recent results.

use maud::{Markup, html};
use rookery_proto::v1::{self, TournamentSummary};
use rookery_rules::MAX_SEATS;

use super::{After, PageResult};
use crate::backend::Backend;
use crate::replay::Replay;
use crate::widgets::{Page, badge, count, engine_link, json, pager, sprites, table, when};

/// How many running tournaments are looked at for a game in progress.
const MAX_TRIED: usize = 5;

pub async fn page(backend: Backend, After(after): After<String>) -> PageResult {
    let is_first = after.is_none();
    let v1::GetOverviewResponse { under_way, ended, next } =
        backend.arena().get_overview(v1::GetOverviewRequest { after }).await?.into_inner();
    let board = if is_first { board(&backend, &under_way, &ended).await? } else { None };
    let body = html! {
        h1 { "Arena" }
        @if is_first { .split.even[board.is_some()].whole[board.is_none()] {
            @if let Some(board) = &board { (board) }
            section #under-way data-refresh {
                h2 { "Under way" }
                @if under_way.is_empty() { p.empty { "Nothing is being played." } }
                @for tournament in &under_way { (card(tournament)) }
                p.row data-for="organiser" { a.button href="/manage" { "New tournament" } a.button href="/manage/contest" { "New contest" } }
                @if under_way.is_empty() && ended.is_empty() { p.quiet { "An organiser starts a tournament here, or with " code { "rookery tournament submit FILE" } "." } }
            }
        } }
        section #results data-refresh {
            h2 { "Results" }
            @if ended.is_empty() { p.empty { "No tournament has ended yet." } }
            @else { (table(&["Tournament", "First", ">Points?", ">Games?", "Ended"], html! { @for tournament in &ended { (result(tournament)) } })) }
            (pager((!is_first).then(|| "/".to_owned()), next.map(|next| format!("/?after={next}"))))
        }
    };
    Ok(Page::new("Arena", body).under("Arena").with_script("game.js"))
}

/// Returns a game that is being played, or else one that was played lately.
async fn board(
    backend: &Backend,
    under_way: &[TournamentSummary],
    ended: &[TournamentSummary],
) -> PageResult<Option<Markup>> {
    let section = |title: &str, of: &TournamentSummary, viewer: Markup| {
        Some(
            html! { section { h2 { (title) " " small { a href={ "/tournaments/" (of.id) } { (of.name) } } } (sprites(MAX_SEATS)) (viewer) } },
        )
    };
    let is_playing = |it: &&TournamentSummary| it.state == "running" && it.games < it.games_planned;
    for tournament in under_way.iter().filter(is_playing).take(MAX_TRIED) {
        let jobs = backend
            .live()
            .list_live_jobs(v1::ListLiveJobsRequest { id: tournament.id.clone() })
            .await?
            .into_inner()
            .items;
        if !jobs.is_empty() {
            let events = format!("/tournaments/{}/live/events", tournament.id);
            return Ok(section(
                "Live",
                tournament,
                html! { #viewer.compact data-events=(events) { p.empty { "Waiting for a move." } } },
            ));
        }
    }
    let Some(latest) = under_way.iter().chain(ended).find(|it| it.games > 0) else {
        return Ok(None);
    };
    let request = v1::SearchGamesRequest {
        id: latest.id.clone(),
        after: latest.games.checked_sub(2),
        limit: 1,
        ..Default::default()
    };
    let Some(game) = backend.browse().search_games(request).await?.into_inner().items.pop() else {
        return Ok(None);
    };
    Ok(section(
        "A recent game",
        latest,
        html! { #viewer.compact data-game=(json(&Replay::new(backend, game, &[])?)) {} },
    ))
}

fn card(tournament: &TournamentSummary) -> Markup {
    let TournamentSummary { id, name, state, games, games_planned, leader, closes, .. } =
        tournament;
    html! { article.card {
        .spread { a.name href={ "/tournaments/" (id) } { strong { (name) } } (badge(state)) }
        @if let Some(closes) = closes { p { "A contest. Its deadline is " (when(closes)) "." } }
        @else { progress value=(games) max=(games_planned.max(&1)) aria-label="Games played" {} }
        p.spread.quiet {
            @if let Some(leader) = leader { span { (engine_link(leader)) " leads, with " (points(tournament)) } }
            span { (count(*games)) @if closes.is_none() { " of " (count(*games_planned)) } " games" }
        }
    } }
}

fn result(tournament: &TournamentSummary) -> Markup {
    let is_finished = tournament.state == "finished";
    let first = tournament.leader.as_ref().filter(|_| is_finished);
    html! { tr {
        th.wide scope="row" { a.name href={ "/tournaments/" (tournament.id) } { (tournament.name) } }
        td.short { @if let Some(first) = first { (engine_link(first)) } @else { (badge(&tournament.state)) } }
        td.number.optional { @if first.is_some() { (points(tournament)) } }
        td.number.optional { (count(tournament.games)) }
        td.quiet.prose { (when(&tournament.changed)) }
    } }
}

fn points(tournament: &TournamentSummary) -> String {
    format!("{:.1} / {}", tournament.leader_points, count(tournament.leader_games))
}
