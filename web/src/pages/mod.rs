//! One module for each kind of page.

pub mod account;
pub mod configurations;
pub mod editor;
pub mod engines;
pub mod entry;
pub mod games;
pub mod home;
pub mod lists;
pub mod live;
pub mod manage;
pub mod own_bots;
pub mod play;
pub mod sign_in;
pub mod testing;
pub mod tournament;
mod tune;
pub mod workers;

use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use axum::response::Html;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{backend::Backend, error::PageError, widgets::Page};

type PageResult<T = Page> = Result<T, PageError>;

type CachedPage = PageResult<Html<String>>;

/// Extracts the query key `after`, which says where a page of a list begins.
pub struct After<T>(Option<T>);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for After<T> {
    type Rejection = QueryRejection;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, QueryRejection> {
        #[derive(Deserialize)]
        struct Keys<T> {
            after: Option<T>,
        }
        Query::<Keys<T>>::try_from_uri(&parts.uri).map(|Query(keys)| Self(keys.after))
    }
}

/// Returns a page from the one-second cache, for pages that spectators keep reloading.
async fn cached(
    backend: &Backend,
    key: String,
    make: impl Future<Output = PageResult>,
) -> CachedPage {
    let text = backend.cache().get(key, async { make.await.map(Page::into_text) }).await?;
    Ok(Html(text.to_string()))
}
