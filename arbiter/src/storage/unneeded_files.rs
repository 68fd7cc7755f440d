//! Removing the uploads that nothing needs, which gives their owners' quotas back.

use std::time::Duration;

use rookery_tournament::ContentHash;

use crate::storage::files::Files;
use crate::storage::store::{Result, Store, Transaction};

const INTERVAL: Duration = Duration::from_secs(60 * 60);

/// Removes unneeded uploads now, and then once an hour.
pub async fn keep_removing(store: Store, files: Files) {
    loop {
        let files = files.clone();
        let removed = store.write(move |tx| {
            tx.disown_unneeded_files(None)?;
            remove_unwanted(tx, &files, files.hashes(tx)?)
        });
        if let Err(error) = removed.await {
            tracing::error!("cannot remove the uploads that nothing needs: {error}");
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

/// Removes one author's unneeded uploads, to free quota before another upload.
pub fn remove_for_owner(tx: &Transaction, files: &Files, owner: &str) -> Result<()> {
    remove_unwanted(tx, files, tx.disown_unneeded_files(Some(owner))?)
}

/// Deletes the files that nobody owns or needs. `tx` must be a write transaction: an upload gets its owner
/// before its file is kept, so no upload can then arrive between the check and the removal.
fn remove_unwanted(
    tx: &Transaction,
    files: &Files,
    hashes: impl IntoIterator<Item = ContentHash>,
) -> Result<()> {
    // While a backup is being made, the removal waits for the next run.
    let Some(_lock) = files.lock_against_backups() else { return Ok(()) };
    tx.unwanted_files(hashes)?.into_iter().try_for_each(|hash| files.remove(tx, hash))
}
