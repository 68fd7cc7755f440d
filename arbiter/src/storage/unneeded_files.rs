//! Removing the uploads that nothing needs, which gives their owners' quotas back.

use std::{fs, time::Duration};

use rookery_tournament::ContentHash;

use crate::storage::{
    files::Files,
    store::{Store, StoreError, Transaction},
};

const INTERVAL: Duration = Duration::from_secs(60 * 60);

/// Looks at every upload now, and then from time to time.
pub async fn keep_removing(store: Store, files: Files) {
    loop {
        let files = files.clone();
        let removed = store.write(move |tx| {
            tx.disown_unneeded_files(None)?;
            remove_unwanted(tx, &files, files.hashes())
        });
        if let Err(error) = removed.await {
            tracing::error!("cannot remove the uploads that nothing needs: {error}");
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

/// For an author who is about to upload more.
pub fn remove_for_owner(
    tx: &Transaction<'_>,
    files: &Files,
    owner: &str,
) -> Result<(), StoreError> {
    remove_unwanted(tx, files, tx.disown_unneeded_files(Some(owner))?)
}

/// `tx` must be one that writes. An upload is owned before it is kept, so none can then arrive
/// between the look and the removal.
fn remove_unwanted(
    tx: &Transaction<'_>,
    files: &Files,
    hashes: Vec<ContentHash>,
) -> Result<(), StoreError> {
    // While a backup is being made, the files wait for the next look.
    let Some(_lock) = files.lock_against_backups() else { return Ok(()) };
    for hash in hashes {
        if !tx.is_file_wanted(hash)?
            && let Err(cause) = fs::remove_file(files.path(hash))
        {
            tracing::warn!("cannot remove the upload {hash}: {cause}");
        }
    }
    Ok(())
}
