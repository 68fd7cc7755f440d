//! PGN of one game, and of the games that are being played.

use std::time::Duration;

use axum::extract::{Path, Query};
use axum::{http::header, response::IntoResponse};
use futures_util::future::join_all;
use rookery_proto::v1;
use rookery_rules::{Game, pgn};
use serde::Deserialize;
use tonic::Status;

use super::Parameters;
use crate::backend::Backend;
use crate::documents::Problem;
use crate::error::ApiResult;

pub const PGN_TYPE: &str = "application/vnd.chess-pgn";
/// With the games in progress, this is within the 64 games of a round at Lichess.
const LAST_GAMES: u32 = 40;
const WATCH_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
pub struct GameQuery {
    pub replayed_by: Option<u32>,
}

/// One game. With `replayed_by`, the original of the game that the ruling of that number had replayed.
#[utoipa::path(get, path = "/api/v1/tournaments/{id}/games/{number}/pgn", params(("id" = String, Path), ("number" = u64, Path, description = "From 1"), ("replayed_by" = Option<u32>, Query)), responses((status = OK, body = String), (status = "4XX", body = Problem)))]
pub async fn game_pgn(
    backend: Backend,
    Path((id, number)): Path<(String, u64)>,
    query: Parameters<GameQuery>,
) -> ApiResult<impl IntoResponse> {
    let (Query(GameQuery { replayed_by }), mut text) = (query?, String::new());
    write_stored(&backend, backend.game(&id, number, replayed_by).await?, &mut text)?;
    Ok((
        [
            (header::CONTENT_TYPE, PGN_TYPE.to_owned()),
            (header::CONTENT_DISPOSITION, format!("attachment; filename=\"game-{number}.pgn\"")),
        ],
        text,
    ))
}

/// The last 40 stored games, and then the games in progress with the result `*`. A relay can poll it.
#[utoipa::path(get, path = "/api/v1/tournaments/{id}/live.pgn", params(("id" = String, Path)), responses((status = OK, body = String), (status = "4XX", body = Problem)))]
pub async fn live_pgn(backend: Backend, Path(id): Path<String>) -> ApiResult<impl IntoResponse> {
    let status = backend.status(&id).await?;
    let text =
        backend.cache().get(format!("live pgn {id}"), recent_and_live(&backend, &status)).await?;
    Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], text.to_string()))
}

async fn recent_and_live(
    backend: &Backend,
    status: &v1::TournamentStatus,
) -> Result<String, Status> {
    let id = &status.id;
    let watch = async |job: v1::LiveJob| {
        let request =
            v1::WatchLiveGamesRequest { id: id.clone(), first_index: Some(job.first_index) };
        let mut updates = backend.live().watch_live_games(request).await.ok()?.into_inner();
        tokio::time::timeout(WATCH_TIMEOUT, updates.message()).await.ok()?.ok()??.game?.game
    };
    let jobs = backend
        .live()
        .list_live_jobs(v1::ListLiveJobsRequest { id: id.clone() })
        .await?
        .into_inner()
        .items;
    let mut live =
        Vec::from_iter(join_all(jobs.into_iter().map(watch)).await.into_iter().flatten());
    // The stored games are read last, so that a game that has just ended is in one list or the other.
    let after = status.games.checked_sub(u64::from(LAST_GAMES) + 1);
    let request = v1::SearchGamesRequest {
        id: id.clone(),
        after,
        limit: 10 * LAST_GAMES,
        ..Default::default()
    };
    let (stored, mut text) =
        (backend.browse().search_games(request).await?.into_inner().items, String::new());
    live.sort_by_key(|game| game.index);
    live.dedup_by_key(|game| game.index);
    live.retain(|game| stored.iter().all(|other| other.index != game.index));
    let older = stored.len().saturating_sub(LAST_GAMES as usize);
    stored.into_iter().skip(older).try_for_each(|game| write_stored(backend, game, &mut text))?;
    live.into_iter().try_for_each(|game| write_live(backend, game, &mut text))?;
    Ok(text)
}

fn write_stored(backend: &Backend, game: v1::Game, out: &mut String) -> Result<(), Status> {
    backend
        .read(|boards| boards.record(game))?
        .write_pgn(out)
        .map_err(|cause| Status::internal(cause.to_string()))
}

/// A game in progress is not verified yet, so it is written only as far as it is legal.
fn write_live(backend: &Backend, live: v1::Game, out: &mut String) -> Result<(), Status> {
    let start = backend
        .read(|boards| boards.get(live.board))?
        .position(&live.fen)
        .map_err(|cause| Status::internal(cause.to_string()))?;
    let (mut game, transcript) = (Game::new(start), live.transcript.unwrap_or_default());
    let _ =
        transcript.moves.iter().try_for_each(|text| game.play(text.parse().ok()?).ok().map(drop));
    let mut tags = vec![
        ("Event".into(), live.event),
        ("Site".into(), live.worker),
        ("Round".into(), live.round.to_string()),
    ];
    tags.push(("Date".into(), jiff::Timestamp::now().strftime("%Y.%m.%d").to_string()));
    tags.extend((0..).map(pgn::seat_tag).zip(live.engines));
    tags.push(("GameNumber".into(), (live.index + 1).to_string()));
    tags.extend(transcript.opening_tags.into_iter().map(|tag| (tag.name.into(), tag.value)));
    pgn::write(
        out,
        &game,
        &Vec::from_iter(tags.iter().map(|(name, value)| (&**name, &**value))),
        |_, _| {},
    );
    Ok(())
}
