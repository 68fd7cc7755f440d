//! A tournament file that is uploaded, alone or in an archive.

use futures_util::Stream;
use rookery_files::load_upload;
use rookery_tournament::{Tournament, TournamentId};

use super::{Loader, ReceivedFile, run_with_permit};
use crate::logic::error::{Result, invalid};
use crate::logic::tokens::Caller;

impl Loader {
    /// Stores the tournament's books, and returns the tournament. With `edited`, it is an edit of that stored one.
    pub async fn tournament(
        &self,
        caller: &Caller,
        file_name: &str,
        edited: Option<TournamentId>,
        data: impl Stream<Item = Result<Vec<u8>>>,
    ) -> Result<Tournament> {
        let (caller, _one_at_a_time) = caller.clone().lock_uploads().await;
        let (file, builtins) =
            (ReceivedFile::receive(file_name, data).await?, self.tournaments.builtins.clone());
        let path = file.path.clone();
        let ((loaded, _books), _permit) = run_with_permit(&self.unpacking, move || {
            load_upload(&path, &builtins).map_err(invalid)
        })
        .await?;
        self.store_files(&caller, loaded.sources.clone()).await?;
        Ok(match edited {
            Some(id) => loaded.as_edit(self.tournaments.status(id).await?.seed()),
            None => loaded.tournament,
        })
    }
}
