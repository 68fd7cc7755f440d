//! Imports, saved rating lists, the edits of entries, and rulings.

use std::path::Path;

use rookery_proto::{CHUNK_BYTES, v1};
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_util::io::ReaderStream;

use crate::error::body;
use crate::{Client, ClientError, Result};

impl Client {
    pub async fn import(&self, path: &Path) -> Result<v1::ImportGamesResponse> {
        let unreadable = |cause| ClientError::File { path: path.to_owned(), cause };
        let file = tokio::fs::File::open(path).await.map_err(unreadable)?;
        let (report, mut failures) = mpsc::unbounded_channel();
        let parts = ReaderStream::with_capacity(file, CHUNK_BYTES).then(move |part| {
            let part = part.map_err(|cause| report.send(cause));
            async move {
                // Ending the stream would pass the start of the file for all of it.
                let Ok(data) = part else { return std::future::pending().await };
                v1::ImportGamesRequest { data: data.into(), ..Default::default() }
            }
        });
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (first, mut service) =
            (v1::ImportGamesRequest { file_name, data: Vec::new() }, self.rating_service());
        tokio::select! {
            answer = service.import_games(tokio_stream::once(first).chain(parts)) => body(answer),
            Some(cause) = failures.recv() => Err(unreadable(cause)),
        }
    }

    /// Returns one part of an import's PGN, or `None` after the last.
    pub async fn imported_pgn(&self, id: &str, part: u64) -> Result<Option<String>> {
        Ok(body(
            self.browse_service()
                .get_imported_pgn(v1::GetImportedPgnRequest { id: id.into(), part })
                .await,
        )?
        .pgn)
    }

    pub async fn rating_lists(&self) -> Result<Vec<v1::RatingList>> {
        Ok(body(self.rating_service().list_rating_lists(v1::ListRatingListsRequest {}).await)?
            .items)
    }

    /// Returns a saved list's ratings of all the games that are stored now.
    pub async fn list_ratings(&self, name: &str) -> Result<v1::GetRatingsResponse> {
        let request =
            v1::GetRatingListRequest { name: name.into(), current: true, ..Default::default() };
        Ok(body(self.browse_service().get_rating_list(request).await)?.ratings.unwrap_or_default())
    }

    /// Returns the list's name, as it is saved.
    pub async fn save_list(&self, list: v1::RatingList) -> Result<String> {
        Ok(body(
            self.rating_service()
                .save_rating_list(v1::SaveRatingListRequest { list: Some(list) })
                .await,
        )?
        .name)
    }

    pub async fn delete_list(&self, name: &str) -> Result<()> {
        body(
            self.rating_service()
                .delete_rating_list(v1::DeleteRatingListRequest { name: name.into() })
                .await,
        )
        .map(drop)
    }

    pub async fn entry_edits(&self) -> Result<Vec<v1::EntryEdit>> {
        Ok(body(self.rating_service().list_entry_edits(v1::ListEntryEditsRequest {}).await)?.items)
    }

    pub async fn edit_entries(&self, request: v1::EditEntriesRequest) -> Result<()> {
        body(self.rating_service().edit_entries(request).await).map(drop)
    }

    pub async fn make_ruling(&self, request: v1::MakeRulingRequest) -> Result<()> {
        body(self.arena_service().make_ruling(request).await).map(drop)
    }

    /// Says whether a tournament's games count in ratings across tournaments.
    pub async fn set_rated(&self, id: &str, rated: bool) -> Result<()> {
        let request =
            v1::EditTournamentRequest { id: id.into(), rated: Some(rated), ..Default::default() };
        body(self.arena_service().edit_tournament(request).await).map(drop)
    }
}
