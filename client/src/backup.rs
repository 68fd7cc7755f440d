//! Fetching a backup.

use std::{io::Write, path::Path};

use rookery_proto::v1;

use crate::{Client, ClientError, error::at};

impl Client {
    /// Writes an archive of the arbiter's data to `to`, which errors call `path`. After an error,
    /// it is not whole.
    pub async fn back_up(&self, mut to: impl Write, path: &Path) -> Result<(), ClientError> {
        let mut parts = self.answer(self.arbiter_service().backup(v1::BackupRequest {}).await)?;
        while let Some(part) = parts.message().await? {
            to.write_all(&part.data).map_err(at(path))?;
        }
        Ok(())
    }
}
