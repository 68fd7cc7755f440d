//! A saved rating list, as JSON or as a file.

use axum::extract::{Path, Query};
use axum::{Json, http::header, response::IntoResponse};
use rookery_proto::v1::{GetRatingListRequest, RatingList};
use serde::{Deserialize, Serialize};
use tonic::Status;
use utoipa::ToSchema;

use super::Parameters;
use crate::backend::Backend;
use crate::documents::{Problem, RatingPoint, Standing, all};
use crate::{error::ApiResult, rating_export};

/// `history` is that of the entry in the query. `problem` says why an anchor is not held.
#[derive(Serialize, ToSchema)]
pub struct ListRatings {
    list: Option<RatingList>,
    standings: Vec<Standing>,
    history: Vec<RatingPoint>,
    problem: Option<String>,
}

#[derive(Deserialize)]
pub struct EntryQuery {
    pub entry: Option<String>,
}

/// A saved list's settings and ratings.
#[utoipa::path(get, path = "/api/v1/lists/{name}", params(("name" = String, Path), ("entry" = Option<String>, Query)), responses((status = OK, body = ListRatings), (status = "4XX", body = Problem)))]
pub async fn list(
    backend: Backend,
    Path(name): Path<String>,
    query: Parameters<EntryQuery>,
) -> ApiResult<Json<ListRatings>> {
    let Query(EntryQuery { entry }) = query?;
    let found = backend
        .rating_list(GetRatingListRequest { name, history_of: entry, ..Default::default() })
        .await?;
    let ratings = found.ratings.unwrap_or_default();
    Ok(Json(ListRatings {
        list: found.list,
        standings: all(&ratings.standings),
        history: all(&found.history),
        problem: ratings.problem,
    }))
}

/// A saved list as CSV, or as a page that needs no other file.
#[utoipa::path(get, path = "/api/v1/lists/{name}/export/{format}", params(("name" = String, Path), ("format" = String, Path, description = "csv or html")), responses((status = OK, body = String), (status = "4XX", body = Problem)))]
pub async fn export_list(
    backend: Backend,
    Path((name, format)): Path<(String, String)>,
) -> ApiResult<impl IntoResponse> {
    let found = backend
        .rating_list(GetRatingListRequest { name: name.clone(), ..Default::default() })
        .await?;
    let standings = found.ratings.unwrap_or_default().standings;
    let (kind, text) = match &*format {
        "csv" => ("text/csv; charset=utf-8", rating_export::csv(&standings)),
        "html" => ("text/html; charset=utf-8", rating_export::page(&name, &standings)),
        _ => return Err(Status::not_found("the formats are csv and html").into()),
    };
    let disposition =
        format!("attachment; filename*=UTF-8''{}.{format}", crate::widgets::escaped(&name));
    Ok((
        [(header::CONTENT_TYPE, kind.to_owned()), (header::CONTENT_DISPOSITION, disposition)],
        text,
    ))
}
