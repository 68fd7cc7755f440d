//! The data folder: the names in it, its lock, and keeping it from other users.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use rookery_os::path::PathExt;
use rookery_os::{file::open_lock_file, private};

use crate::model::role::Role;

pub(crate) const DATABASE: &str = "rookery.db";
pub(crate) const FILES: &str = "files";
/// The folder in which an arbiter on PostgreSQL keeps copies of uploads.
pub(crate) const CACHE: &str = "cache";
/// An empty file, which marks a SQLite store that an arbiter on PostgreSQL has ignored.
pub(crate) const UNUSED: &str = "rookery.db-unused";
pub(crate) const TOKENS: &str = "tokens";
pub(crate) const LOCK: &str = "lock";
/// The file with the random id that keeps this folder's Redis keys apart from other folders' keys.
pub(crate) const QUEUE_ID: &str = "queue-id";

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("the data folder {} is in use by another arbiter or run; stop that one, or choose another with `--data`", .0.display())]
    InUse(PathBuf),
    #[error("the last arbiter in {} used PostgreSQL, so the SQLite store there may be out of date; give `--database`, choose another folder with `--data`, or delete {UNUSED} there to use that store", .0.display())]
    StoreIsUnused(PathBuf),
    #[error("cannot use {}: {cause}; fix it, or choose another folder with `--data`", path.display())]
    Unusable { path: PathBuf, cause: Box<dyn std::error::Error + Send + Sync> },
}

pub fn has_store(data: &Path) -> bool {
    data.join(DATABASE).exists()
}

/// Whether the last arbiter that used this folder was on PostgreSQL, and ignored the SQLite store in it.
pub fn has_unused_store(data: &Path) -> bool {
    has_store(data) && data.join(UNUSED).exists()
}

/// Whether a path is a data folder's store, or another of the files that an arbiter keeps there.
pub fn is_part_of_a_store(path: &Path) -> bool {
    let path = path.real_path().unwrap_or_else(|_| path.to_owned());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_own_entry = |entry: &Path| {
        [FILES, TOKENS, LOCK, QUEUE_ID].iter().any(|name| entry.ends_with(name))
            && entry.parent().is_some_and(has_store)
    };
    ["", "-wal", "-shm"].iter().any(|ending| name.strip_suffix(ending) == Some(DATABASE))
        || path.ancestors().take(2).any(is_own_entry)
}

/// Creates the database file if it is missing, and returns its path. The store holds bots' private output, so
/// only this user may read it. SQLite gives a new log the same mode.
pub(crate) fn private_database(data: &Path) -> io::Result<PathBuf> {
    let database = data.join(DATABASE);
    if !database.exists() {
        private::create_file(&database)?;
    }
    for ending in ["", "-wal", "-shm"] {
        keep_private(&data.join(format!("{DATABASE}{ending}")));
    }
    Ok(database)
}

/// Takes away every right of other users to a file or folder, if it exists.
pub(crate) fn keep_private(path: &Path) {
    if path.exists()
        && let Err(cause) = private::restrict(path)
    {
        tracing::warn!("other users may be able to read {}: {cause}", path.display());
    }
}

/// Creates a data folder if it is missing, and locks it until the returned file is dropped.
pub(crate) fn lock_folder(data: &Path) -> Result<File, FolderError> {
    let lock = private::create_folder(data)
        .and_then(|()| open_lock_file(&data.join(LOCK)))
        .map_err(unusable(data))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(FolderError::InUse(data.to_owned())),
        Err(TryLockError::Error(cause)) => Err(unusable(data)(cause)),
    }
}

pub(crate) fn unusable<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
    path: &Path,
) -> impl FnOnce(E) -> FolderError {
    move |cause| FolderError::Unusable { path: path.to_owned(), cause: cause.into() }
}

impl Role {
    /// Where an arbiter with this data folder keeps the first token of the admin or of workers.
    pub fn token_file(self, data: &Path) -> PathBuf {
        data.join(TOKENS).join(self.word())
    }
}
