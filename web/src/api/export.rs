//! A whole tournament's games or results, as a file.

use std::collections::HashMap;

use axum::{BoxError, body::Body, extract::Path, http::header, response::IntoResponse};
use futures_util::{StreamExt, TryStreamExt, stream};
use rookery_proto::v1;
use rookery_tournament::GameRecord;
use tonic::Status;

use crate::backend::Backend;
use crate::documents::{Problem, time};
use crate::error::ApiResult;

const CSV_HEADER: &str =
    "index,round,configuration,seat,engine,place,score,termination,plies,worker,finished_at\r\n";

const RESULTS_HEADER: &str =
    "place,engine,owner,accounts,games,points,elo,elo_error,faults,byes\r\n";

type Write = fn(&GameRecord, &mut String) -> Result<(), BoxError>;

/// Every stored game, in index order. CSV has a row for each seat of each game.
#[utoipa::path(get, path = "/api/v1/tournaments/{id}/export/{format}", params(("id" = String, Path), ("format" = String, Path, description = "pgn, jsonl or csv")), responses((status = OK, body = String), (status = "4XX", body = Problem)))]
pub async fn export(
    backend: Backend,
    Path((id, format)): Path<(String, String)>,
) -> ApiResult<impl IntoResponse> {
    let (kind, head, write): (_, _, Write) = match &*format {
        "pgn" => (super::pgn::PGN_TYPE, "", |game, out| Ok(game.write_pgn(out)?)),
        "jsonl" => ("application/jsonl", "", write_line),
        "csv" => ("text/csv; charset=utf-8", CSV_HEADER, write_rows),
        _ => return Err(Status::not_found("the formats are pgn, jsonl and csv").into()),
    };
    let v1::TournamentStatus { id, imported, .. } = backend.status(&id).await?;
    let disposition = format!("attachment; filename=\"{id}.{format}\"");
    let headers =
        [(header::CONTENT_TYPE, kind.to_owned()), (header::CONTENT_DISPOSITION, disposition)];
    if imported && format != "pgn" {
        return Err(Status::not_found("an import is exported only as pgn").into());
    } else if imported {
        let parts = stream::try_unfold((backend, id, 0), async |(backend, id, part)| {
            let pgn = backend
                .browse()
                .get_imported_pgn(v1::GetImportedPgnRequest { id: id.clone(), part })
                .await?
                .into_inner()
                .pgn;
            Ok::<_, Status>(pgn.map(|pgn| (pgn, (backend, id, part + 1))))
        });
        return Ok((headers, Body::from_stream(parts)));
    }
    let request = v1::ListGamesRequest { id, from_index: 0 };
    let batches = backend.arbiter().list_games(request).await?.into_inner();
    let text = batches.and_then(move |batch| {
        let mut text = String::new();
        let written = batch.games.into_iter().try_for_each(|game| {
            write(&backend.read(|boards| boards.record(game))?, &mut text)
                .map_err(Status::from_error)
        });
        std::future::ready(written.map(|()| text))
    });
    let body = Body::from_stream(stream::iter([Ok(head.to_owned())]).chain(text));
    Ok((headers, body))
}

/// The standings as CSV, with each bot's owner. An organiser also gets the owners' accounts. A contest lists its active versions.
#[utoipa::path(get, path = "/api/v1/tournaments/{id}/results.csv", params(("id" = String, Path)), responses((status = OK, body = String), (status = "4XX", body = Problem)))]
pub async fn results(backend: Backend, Path(id): Path<String>) -> ApiResult<impl IntoResponse> {
    let (status, settings) = (backend.status(&id).await?, backend.settings(&id).await?);
    let entrants = HashMap::<_, _>::from_iter(settings.entrants.iter().map(|it| (&it.engine, it)));
    let (standings, mut text) =
        (crate::widgets::standings::current(&status), RESULTS_HEADER.to_owned());
    for (row, standing) in standings.iter().enumerate() {
        let ahead = match &*settings.format {
            "round-robin" => standings.iter().filter(|other| other.score > standing.score).count(),
            _ => row,
        };
        let (owner, accounts) = entrants
            .get(&standing.engine)
            .map(|it| (it.owner.clone(), it.accounts.join(" ")))
            .unwrap_or_default();
        let [elo, error] = [standing.elo, standing.elo_error]
            .map(|it| it.map(|it| format!("{it:.1}")).unwrap_or_default());
        let (place, faults) =
            (standing.place.unwrap_or(ahead as u32 + 1), standing.faults.values().sum::<u64>());
        let texts = [&standing.engine, &owner, &accounts].map(|text| cell(text)).join(",");
        text += &format!(
            "{place},{texts},{},{},{elo},{error},{faults},{}\r\n",
            standing.games,
            standing.score,
            standing.byes()
        );
    }
    let disposition = format!("attachment; filename=\"{}-results.csv\"", status.id);
    Ok((
        [
            (header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
            (header::CONTENT_DISPOSITION, disposition),
        ],
        text,
    ))
}

fn write_line(game: &GameRecord, out: &mut String) -> Result<(), BoxError> {
    *out += &serde_json::to_string(game)?;
    out.push('\n');
    Ok(())
}

fn write_rows(game: &GameRecord, out: &mut String) -> Result<(), BoxError> {
    let (board, mut outcome) = (game.start.configuration(), game.transcript.outcome.clone());
    outcome.places = game.places().into();
    for (seat, engine) in (1..).map_while(rookery_rules::Seat::new).zip(&game.engines) {
        let cells = [
            game.index.to_string(),
            game.round.to_string(),
            cell(board.name()),
            seat.number().to_string(),
            cell(engine),
            outcome.places[seat.index()].to_string(),
            outcome.score(board, seat).to_string(),
            outcome.termination.to_string(),
            game.transcript.moves.len().to_string(),
            cell(&game.worker),
            time(game.finished_at_ms),
        ];
        *out += &(cells.join(",") + "\r\n");
    }
    Ok(())
}

/// Quotes a CSV cell. An apostrophe goes before text that a spreadsheet would take for a formula.
pub fn cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
