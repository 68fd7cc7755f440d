//! Tests of changes, in the JSON API.

use axum::Json;
use axum::extract::{Path, Query};
use rookery_proto::v1;

use super::{ApiList, Paging, Parameters};
use crate::backend::Backend;
use crate::documents::{List, Problem, Test, all};
use crate::error::ApiResult;

/// Tests of changes: the running ones, and then up to 100 others, each newest first.
#[utoipa::path(get, path = "/api/v1/tests", params(Paging), responses((status = OK, body = List<Test>), (status = "4XX", body = Problem)))]
pub async fn tests(backend: Backend, paging: Parameters<Paging>) -> ApiList<Test> {
    let Query(paging) = paging?;
    let request = v1::ListTestsRequest { after: paging.after(), limit: paging.limit() };
    let page = backend.tests().list_tests(request).await?.into_inner();
    Ok(Json(List { items: all(&page.items), next: page.next }))
}

/// A test, given its id or that of any of its stages.
#[utoipa::path(get, path = "/api/v1/tests/{id}", params(("id" = String, Path)), responses((status = OK, body = Test), (status = "4XX", body = Problem)))]
pub async fn test(backend: Backend, Path(id): Path<String>) -> ApiResult<Json<Test>> {
    Ok(Json((&backend.test(id).await?).into()))
}
