//! The routes that take a file: a bot, a tournament file, or PGN. A new tournament's settings in JSON become such a file too.

use axum::Json;
use axum::body::Body;
use axum::extract::Query;
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use futures_util::stream::{self, Stream, StreamExt};
use rookery_proto::MAX_UPLOAD_BYTES;
use rookery_proto::v1::{
    ImportGamesRequest, ImportGamesResponse, UploadBotRequest, UploadBotResponse,
    UploadTournamentRequest, UploadTournamentResponse,
};
use serde_json::{Value, json};
use tokio::sync::mpsc::{self, Receiver};
use tonic::{Response, Status};

use super::Parameters;
use crate::backend::Backend;
use crate::documents::Problem;
use crate::error::{ApiResult, JsonBody};

/// No page of another site can send this type without the browser asking first.
const FILE_TYPE: &str = "application/octet-stream";
const SETTINGS_FILE: &str = "tournament.toml";

/// Uploads a bot as a new version, and starts its admission. The body is the file, of at most 128 MiB.
#[utoipa::path(post, path = "/api/v1/bots", request_body(content = Vec<u8>, content_type = "application/octet-stream"),
    params(("name" = String, Query), ("file_name" = String, Query, description = "Its extension tells the language"),
           ("enter" = Option<String>, Query, description = "The id of a ladder or a contest"), ("legal_moves" = Option<bool>, Query)),
    responses((status = OK, body = UploadBotResponse), (status = "4XX", body = Problem)))]
pub async fn upload_bot(
    backend: Backend,
    query: Parameters<UploadBotRequest>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Json<UploadBotResponse>> {
    let Query(first) = query?;
    let part = |data| UploadBotRequest { data, ..Default::default() };
    let (parts, mut cut_off) = messages(&headers, body, first, part)?;
    unless_cut_off(&mut cut_off, backend.arena().upload_bot(parts)).await
}

/// Starts a tournament from its file, or from a zip of the file with its books and boards. With `id`, edits that tournament.
#[utoipa::path(post, path = "/api/v1/tournament-files", request_body(content = Vec<u8>, content_type = "application/octet-stream"),
    params(("file_name" = String, Query), ("id" = Option<String>, Query)),
    responses((status = OK, body = UploadTournamentResponse), (status = "4XX", body = Problem)))]
pub async fn upload_tournament(
    backend: Backend,
    query: Parameters<UploadTournamentRequest>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Json<UploadTournamentResponse>> {
    let Query(first) = query?;
    let part = |data| UploadTournamentRequest { data, ..Default::default() };
    let (parts, mut cut_off) = messages(&headers, body, first, part)?;
    unless_cut_off(&mut cut_off, backend.arena().upload_tournament(parts)).await
}

/// Imports the games of a PGN file, which may be packed. For organisers.
#[utoipa::path(post, path = "/api/v1/imports", request_body(content = Vec<u8>, content_type = "application/octet-stream"),
    params(("file_name" = String, Query)), responses((status = OK, body = ImportGamesResponse), (status = "4XX", body = Problem)))]
pub async fn import_games(
    backend: Backend,
    query: Parameters<ImportGamesRequest>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Json<ImportGamesResponse>> {
    let Query(first) = query?;
    let (parts, mut cut_off) =
        messages(&headers, body, first, |data| ImportGamesRequest { data, ..Default::default() })?;
    unless_cut_off(&mut cut_off, backend.lists().import_games(parts)).await
}

/// Starts a tournament or a contest. The body has the keys of a tournament file, and an engine may be just a bot's name.
#[utoipa::path(post, path = "/api/v1/tournaments", request_body = Object, responses((status = OK, body = UploadTournamentResponse), (status = "4XX", body = Problem)))]
pub async fn create_tournament(
    backend: Backend,
    settings: JsonBody<Value>,
) -> ApiResult<Json<UploadTournamentResponse>> {
    let Json(mut settings) = settings?;
    for engine in settings.get_mut("engines").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(name) = engine.as_str() {
            *engine = json!({ if backend.bots().contains(&name) { "builtin" } else { "registered" }: name });
        }
    }
    let text = toml::to_string(&settings)
        .map_err(|_| Status::invalid_argument("send an object, with no null in it"))?;
    let file =
        UploadTournamentRequest { file_name: SETTINGS_FILE.into(), id: None, data: text.into() };
    let answer = backend.arena().upload_tournament(stream::iter([file])).await.map_err(|status| {
        // The sender has not seen the file, so its name and line would mean nothing.
        let cause =
            status.message().strip_prefix(SETTINGS_FILE).and_then(|rest| rest.split_once(": "));
        cause.map_or_else(|| status.clone(), |(_, cause)| Status::new(status.code(), cause))
    });
    Ok(Json(answer?.into_inner()))
}

/// Returns a request's body as the message `first` and then one `part` for each chunk, and a channel that says if it is cut off.
fn messages<T: Send + 'static>(
    headers: &HeaderMap,
    body: Body,
    first: T,
    part: fn(Vec<u8>) -> T,
) -> ApiResult<(impl Stream<Item = T> + Send + use<T>, Receiver<()>)> {
    let length = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    if headers.get(CONTENT_TYPE).is_none_or(|kind| kind != FILE_TYPE) {
        return Err(Status::invalid_argument(format!(
            "send the file as the body, with `Content-Type: {FILE_TYPE}`"
        ))
        .into());
    } else if length > Some(MAX_UPLOAD_BYTES) {
        return Err(Status::out_of_range(
            "the file is larger than 128 MiB; the command line takes larger ones",
        )
        .into());
    }
    let (report_break, cut_off) = mpsc::channel(1);
    let parts = body.into_data_stream().then(move |chunk| {
        let report_break = report_break.clone();
        async move {
            let Ok(chunk) = chunk else {
                // Ending the stream would pass the start of the file for all of it.
                let _ = report_break.try_send(());
                return std::future::pending().await;
            };
            part(chunk.into())
        }
    });
    Ok((stream::iter([first]).chain(parts), cut_off))
}

async fn unless_cut_off<A>(
    cut_off: &mut Receiver<()>,
    call: impl Future<Output = Result<Response<A>, Status>>,
) -> ApiResult<Json<A>> {
    tokio::select! {
        answer = call => Ok(Json(answer?.into_inner())),
        Some(()) = cut_off.recv() => Err(Status::invalid_argument("the upload was cut off; send it again").into()),
    }
}
