//! The data folder: the names in it, and its lock.

use std::{
    fs::{self, File, TryLockError},
    path::Path,
};

use crate::ArbiterError;

pub(crate) const DATABASE: &str = "rookery.db";
pub(crate) const FILES: &str = "files";
pub(crate) const TOKENS: &str = "tokens";
pub(crate) const LOCK: &str = "lock";
/// Holds the random word that keeps this folder's keys in Redis apart from all others'.
pub(crate) const QUEUE_ID: &str = "queue-id";

/// Whether an arbiter has used this data folder.
pub fn has_store(data: &Path) -> bool {
    data.join(DATABASE).exists()
}

/// Takes a data folder, which is made if missing, until the file is dropped.
pub(crate) fn lock_folder(data: &Path) -> Result<File, ArbiterError> {
    let lock = fs::create_dir_all(data)
        .and_then(|()| File::create(data.join(LOCK)))
        .map_err(unusable(data))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(ArbiterError::InUse(data.to_owned())),
        Err(TryLockError::Error(cause)) => Err(unusable(data)(cause)),
    }
}

pub(crate) fn unusable<E: ToString>(path: &Path) -> impl FnOnce(E) -> ArbiterError {
    move |cause| ArbiterError::Data { path: path.to_owned(), cause: cause.to_string() }
}
