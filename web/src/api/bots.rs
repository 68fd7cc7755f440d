//! Authors' bots, in the JSON API.

use std::io::{Cursor, Write};

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::header;
use axum::response::IntoResponse;
use rookery_proto::v1::{self, EnterEngineRequest, RetireEngineRequest};
use serde::Deserialize;
use tonic::Status;
use utoipa::IntoParams;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::{ApiList, Paging, Parameters};
use crate::backend::{Backend, Starter};
use crate::documents::{Bot, BotHeadline, List, Problem, all};
use crate::error::{ApiResult, JsonBody};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Whose {
    /// Only the versions of the caller or of their team, the newest first.
    #[serde(default)]
    own: bool,
}

/// The versions of all bots, by name and number.
#[utoipa::path(get, path = "/api/v1/bots", params(Whose, Paging), responses((status = OK, body = List<BotHeadline>), (status = "4XX", body = Problem)))]
pub async fn bots(
    backend: Backend,
    whose: Parameters<Whose>,
    paging: Parameters<Paging>,
) -> ApiList<BotHeadline> {
    let (Query(Whose { own }), Query(paging)) = (whose?, paging?);
    let request = v1::ListEnginesRequest { after: paging.after(), limit: paging.limit(), own };
    let page = backend.registry().list_engines(request).await?.into_inner();
    Ok(Json(List { items: all(&page.items), next: page.next }))
}

/// A version such as `mine@3`, or a bot's newest, with its admission and its ratings.
#[utoipa::path(get, path = "/api/v1/bots/{engine}", params(("engine" = String, Path)), responses((status = OK, body = Bot), (status = "4XX", body = Problem)))]
pub async fn bot(backend: Backend, Path(engine): Path<String>) -> ApiResult<Json<Bot>> {
    Ok(Json((&backend.version(engine).await?).into()))
}

/// Enters an admitted version on a ladder. In a contest, it becomes the active version.
#[utoipa::path(post, path = "/api/v1/bots/{engine}/enter", params(("engine" = String, Path)), request_body = EnterEngineRequest, responses((status = OK, body = Bot), (status = "4XX", body = Problem)))]
pub async fn enter(
    backend: Backend,
    Path(engine): Path<String>,
    request: JsonBody<EnterEngineRequest>,
) -> ApiResult<Json<Bot>> {
    let answer =
        backend.registry().enter_engine(EnterEngineRequest { engine, ..request?.0 }).await?;
    Ok(Json((&answer.into_inner().engine.unwrap_or_default()).into()))
}

/// Withdraws a version from a ladder or a contest.
#[utoipa::path(post, path = "/api/v1/bots/{engine}/retire", params(("engine" = String, Path)), request_body = RetireEngineRequest, responses((status = OK, body = Bot), (status = "4XX", body = Problem)))]
pub async fn retire(
    backend: Backend,
    Path(engine): Path<String>,
    request: JsonBody<RetireEngineRequest>,
) -> ApiResult<Json<Bot>> {
    let answer =
        backend.registry().retire_engine(RetireEngineRequest { engine, ..request?.0 }).await?;
    Ok(Json((&answer.into_inner().engine.unwrap_or_default()).into()))
}

/// A starter bot, as a zip that can be uploaded as it is.
#[utoipa::path(get, path = "/api/v1/starters/{language}", params(("language" = String, Path, description = "python, javascript, java, cpp or rust")), responses((status = OK, body = Vec<u8>, content_type = "application/zip"), (status = "4XX", body = Problem)))]
pub async fn starter(
    backend: Backend,
    Path(language): Path<String>,
) -> ApiResult<impl IntoResponse> {
    let starter = backend.starters().iter().find(|starter| starter.name == language);
    let starter = starter.ok_or_else(|| {
        Status::not_found("the languages are python, javascript, java, cpp and rust")
    })?;
    let disposition = format!("attachment; filename=\"{language}-bot.zip\"");
    let content = zipped(starter).map_err(|cause| Status::internal(cause.to_string()))?;
    Ok((
        [
            (header::CONTENT_TYPE, "application/zip".to_owned()),
            (header::CONTENT_DISPOSITION, disposition),
        ],
        content,
    ))
}

fn zipped(starter: &Starter) -> zip::result::ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in starter.files {
        zip.start_file(*name, SimpleFileOptions::default())?;
        zip.write_all(text.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
