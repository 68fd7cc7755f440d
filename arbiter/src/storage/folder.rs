//! The data folder: the names in it, its lock, and keeping it from other users.

use std::{
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use crate::{ArbiterError, model::role::Role};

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

/// Whether a path is a data folder's store, or another of the files that an arbiter keeps there.
pub fn is_part_of_a_store(path: &Path) -> bool {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_own_entry = |entry: &Path| {
        [FILES, TOKENS, LOCK, QUEUE_ID].iter().any(|name| entry.ends_with(name))
            && entry.parent().is_some_and(has_store)
    };
    ["", "-wal", "-shm"].iter().any(|ending| name.strip_suffix(ending) == Some(DATABASE))
        || path.ancestors().take(2).any(is_own_entry)
}

/// The store's path. The store holds bots' private output, so only this user may read it. SQLite
/// gives a new log the store's mode.
pub(crate) fn private_database(data: &Path) -> io::Result<PathBuf> {
    let database = data.join(DATABASE);
    if !database.exists() {
        File::options().write(true).create_new(true).mode(0o600).open(&database)?;
    }
    for ending in ["", "-wal", "-shm"] {
        keep_private(&data.join(format!("{DATABASE}{ending}")));
    }
    Ok(database)
}

/// Takes away every right of other users to a file or folder, if it exists.
pub(crate) fn keep_private(path: &Path) {
    let Ok(mode) = path.metadata().map(|found| found.permissions().mode()) else { return };
    if mode & 0o077 != 0
        && let Err(cause) = fs::set_permissions(path, Permissions::from_mode(mode & !0o077))
    {
        tracing::warn!("other users may be able to read {}: {cause}", path.display());
    }
}

/// Takes a data folder, which is made if missing, until the file is dropped.
pub(crate) fn lock_folder(data: &Path) -> Result<File, ArbiterError> {
    let lock = (DirBuilder::new().recursive(true).mode(0o700).create(data))
        .and_then(|()| File::options().append(true).create(true).open(data.join(LOCK)))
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

impl Role {
    /// Where an arbiter with this data folder keeps the first token of the admin or of workers.
    pub fn token_file(self, data: &Path) -> PathBuf {
        data.join(TOKENS).join(self.word())
    }
}
