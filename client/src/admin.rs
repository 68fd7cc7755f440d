//! Administering an arbiter: tokens, workers and backups.

use std::{io::Write, path::Path};

use rookery_proto::v1::{self, WorkerStatus};

use crate::{
    Client, Result,
    error::{body, file_error},
};

impl Client {
    /// Creates an account and returns its token, which the arbiter cannot show again.
    pub async fn create_token(&self, name: &str, role: &str) -> Result<String> {
        self.create_token_for(name, role, false).await
    }

    /// As [`Self::create_token`]. If `existing`, the account's token must be revoked, and the new
    /// token's holder gets the account's bots, files and tournaments.
    pub async fn create_token_for(&self, name: &str, role: &str, existing: bool) -> Result<String> {
        let (name, role) = (name.into(), role.into());
        let request = v1::CreateTokenRequest { name, role, existing_account: existing };
        Ok(body(self.arbiter_service().create_token(request).await)?.token)
    }

    /// Returns the tokens that are not revoked, sorted by name.
    pub async fn tokens(&self) -> Result<Vec<v1::Token>> {
        Ok(body(self.arbiter_service().list_tokens(v1::ListTokensRequest {}).await)?.items)
    }

    /// Revokes the token of this name, and ends the streams that were opened with it.
    pub async fn revoke_token(&self, name: &str) -> Result<()> {
        let request = v1::RevokeTokenRequest { name: name.to_owned() };
        body(self.arbiter_service().revoke_token(request).await).map(drop)
    }

    /// Returns every worker that has ever connected, sorted by name.
    pub async fn workers(&self) -> Result<Vec<WorkerStatus>> {
        let (mut all, mut after) = (Vec::new(), None);
        loop {
            let request = v1::ListWorkersRequest { after, limit: 0 };
            let page = body(self.arbiter_service().list_workers(request).await)?;
            all.extend(page.items);
            after = page.next;
            if after.is_none() {
                return Ok(all);
            }
        }
    }

    /// Bars a worker. With `void`, its games are played again. Returns the number of voided games.
    pub async fn bar(&self, name: &str, void: bool) -> Result<u64> {
        let request = v1::BarWorkerRequest { name: name.to_owned(), void_games: void };
        Ok(body(self.arbiter_service().bar_worker(request).await)?.voided)
    }

    /// Lets a barred worker connect again.
    pub async fn unbar(&self, name: &str) -> Result<()> {
        let request = v1::UnbarWorkerRequest { name: name.to_owned() };
        body(self.arbiter_service().unbar_worker(request).await).map(drop)
    }

    /// Writes an archive of the arbiter's data to `to`. `path` names the archive in errors.
    pub async fn back_up(&self, mut to: impl Write, path: &Path) -> Result<()> {
        let mut parts = body(self.arbiter_service().backup(v1::BackupRequest {}).await)?;
        while let Some(part) = parts.message().await? {
            to.write_all(&part.data).map_err(file_error(path))?;
        }
        Ok(())
    }
}
