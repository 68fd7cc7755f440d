//! Games in progress, sent to the page as they move.

use super::CachedPage;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use axum::extract::{Path, Query};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Sse};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use maud::{Markup, html};
use rookery_proto::v1::{self, State};
use rookery_rules::MAX_SEATS;
use serde::Deserialize;
use tonic::Status;

use super::{PageResult, cached, tournament::heading};
use crate::backend::Backend;
use crate::error::ApiResult;
use crate::replay::Replay;
use crate::widgets::{Page, forms::copyable, json, sprites};
use crate::wording::points;

#[derive(Deserialize)]
pub struct LiveQuery {
    job: Option<u64>,
}

pub async fn page(backend: Backend, Path(id): Path<String>, query: Query<LiveQuery>) -> CachedPage {
    let job = query.job;
    cached(&backend, format!("live {job:?} {id}"), make(&backend, &id, job)).await
}

async fn make(backend: &Backend, id: &str, job: Option<u64>) -> PageResult {
    let status = backend.status(id).await?;
    let request = v1::ListLiveJobsRequest { id: status.id.clone() };
    let v1::ListLiveJobsResponse { items: jobs, next } =
        backend.live().list_live_jobs(request).await?.into_inner();
    let path = format!("/tournaments/{}/live", status.id);
    let seats =
        status.configurations.iter().map(|board| board.seats.len()).max().unwrap_or(MAX_SEATS);
    let may_run = matches!(status.state(), State::Running | State::Paused);
    let body = html! {
        div #heading data-refresh[may_run] { (heading(&status, "Live")) }
        @if may_run {
            (sprites(seats))
            div #viewer data-resumes data-events={ (path) "/events" @if let Some(job) = job { "?job=" (job) } } {
                section { p.empty { "Waiting for a game to begin." } }
            }
        }
        section #jobs data-refresh[may_run] {
            @if status.state() == State::Running {
                h2 { "In progress" }
                @if let Some(reason) = &status.waiting_reason { p.note { "Waiting: " (reason) "." } }
                p.row { @for job in &jobs {
                    a.chip href={ (path) "?job=" (job.first_index) } title={ "on " (job.worker) } {
                        span.name { (job.engines.join(" – ")) } " " span.quiet { (job.configuration) } (score(&status, job))
                    }
                } }
                @if !next.is_empty() {
                    h2 { "Next" }
                    p.row #next { @for job in &next { span.chip { span.name { (job.engines.join(" – ")) } (score(&status, job)) } } }
                }
            } @else {
                p.empty { "No games are being played, since the tournament is " (status.state().word()) "." }
            }
        }
        @if may_run { section { (copyable("Live PGN, for a relay", &format!("/api/v1{path}.pgn"))) } }
    };
    Ok(Page::new(&status.name, body).under("Arena").with_script("game.js"))
}

/// Returns the score so far between a job's two engines, if they have met.
fn score(status: &v1::TournamentStatus, job: &v1::LiveJob) -> Markup {
    let [first, second] = &job.engines[..] else { return html! {} };
    let row = status.standings.iter().find(|it| it.engine == *first);
    html! { @if let Some(met) = row.and_then(|row| row.opponents.iter().find(|met| met.engine == *second)) {
        @let [own, other] = [met.wins, met.losses].map(|won| points(won as f64 + met.draws as f64 / 2.0));
        " " strong.score title="The match score" { (own) "–" (other) }
    } }
}

pub async fn events(
    backend: Backend,
    Path(id): Path<String>,
    Query(LiveQuery { job }): Query<LiveQuery>,
) -> ApiResult<impl IntoResponse> {
    let request = v1::WatchLiveGamesRequest { id: id.clone(), first_index: job };
    let games = backend.live().watch_live_games(request).await?.into_inner();
    Ok(event_stream(games.and_then(move |update| {
        let (backend, id) = (backend.clone(), id.clone());
        async move {
            let v1::LiveGame { game, clocks_ms } = update.game.unwrap_or_default();
            let game = game.unwrap_or_default();
            let transcript = game.transcript.as_ref();
            let so_far = transcript.map(|own| (&own.moves, own.faults.len(), &own.termination));
            let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(so_far);
            let key = format!("move {} {hash} {id}", game.index);
            let render = async { Replay::new(&backend, game, &[]).map(|replay| json(&replay)) };
            let replay = backend.cache().get(key, render).await?;
            Ok(format!(r#"{{"game":{replay},"clocks_ms":{}}}"#, json(&clocks_ms)))
        }
    })))
}

/// Sends updates as server-sent events. A final `end` event tells the browser not to reconnect, and
/// is left out after an error.
pub fn event_stream(
    updates: impl Stream<Item = Result<String, Status>> + Send + 'static,
) -> impl IntoResponse {
    let events = updates
        .map_ok(|data| Event::default().data(data))
        .chain(stream::iter([Ok(Event::default().event("end").data("end"))]));
    let until_broken = events.take_while(|event| std::future::ready(event.is_ok()));
    Sse::new(until_broken).keep_alive(KeepAlive::default())
}
