//! Restoring a backup: the archive is unpacked into a staging folder, checked, and only then moved into place.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use rookery_files::move_to_numbered_backup;
use rookery_os::{file::sync_folder, private};
use rookery_proto::CHUNK_BYTES;
use rookery_tournament::ContentHash;
use tokio_util::sync::CancellationToken;

use super::{BackupError, EntryKind, FORMAT, LABEL, names_in, private_folder};
use crate::logic::error::Cause;
use crate::logic::tokens::{IN_FILES, TokenFileError, adopt_token_files, read_or_create};
use crate::storage::folder::{
    DATABASE, FILES, LOCK, QUEUE_ID, TOKENS, has_store, lock_folder, unusable,
};
use crate::storage::store::{Store, StoreError, sqlite};

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("{0}; name a file that `rookery backup` wrote")]
    Unreadable(io::Error),
    #[error("it is not a backup, or its start is damaged; name a file that `rookery backup` wrote")]
    NotABackup,
    #[error("{}", StoreError::TooNew)]
    TooNew,
    #[error("it is damaged or cut short ({0}); use another copy")]
    Damaged(Cause),
}

/// Whether the archive or the data folder made unpacking fail.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum UnpackError {
    Archive(ArchiveError),
    Folder(#[from] io::Error),
}

fn damaged(cause: impl Into<Cause>) -> UnpackError {
    UnpackError::Archive(ArchiveError::Damaged(cause.into()))
}

/// What becomes of the tokens that worked when a backup was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldTokens {
    /// The old tokens stop working, since any may have been revoked after the backup. The admin and the worker
    /// get new tokens.
    Revoke,
    Keep,
}

pub struct Restored {
    /// The name and role of each account whose token was revoked, and that has no new one.
    pub accounts_without_tokens: Vec<(String, String)>,
}

/// Restores `archive` into the folder `data`. A failure, or `stop`, leaves the folder unchanged.
pub fn restore(
    archive: &Path,
    data: &Path,
    old_tokens: OldTokens,
    stop: &CancellationToken,
) -> Result<Restored, BackupError> {
    let missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
    let lock_file = data.join(LOCK);
    let mut created =
        CreatedPaths(lock_file.ancestors().take_while(missing).map(Path::to_owned).collect());
    created.0.reverse();
    let _lock = lock_folder(data).inspect_err(|_| created.0.retain(|path| *path != lock_file))?;
    // Declared again after the lock, so that the cleanup runs while the lock is still held.
    let mut created = created;
    // SQLite would replay a leftover write-ahead log into the restored store.
    if has_store(data) || data.join(format!("{DATABASE}-wal")).exists() {
        return Err(BackupError::HasStore(data.to_owned()));
    }

    let staging = private_folder(data).map_err(unusable(data))?;
    let restored = stage(archive, staging.path(), old_tokens, stop)?;
    fill_in_token_files(staging.path()).map_err(unusable(data))?;
    move_in(staging.path(), data, &mut created.0).map_err(unusable(data))?;
    created.0.clear();
    Ok(restored)
}

/// Unpacks and checks an archive, and replaces its tokens unless they are to be kept.
pub(super) fn stage(
    archive: &Path,
    staging: &Path,
    old_tokens: OldTokens,
    stop: &CancellationToken,
) -> Result<Restored, BackupError> {
    let refuse = |cause| BackupError::Archive { path: archive.to_owned(), cause };
    let source = File::open(archive).map_err(|cause| refuse(ArchiveError::Unreadable(cause)))?;
    let data = staging.parent().unwrap_or(staging);
    match unpack(Stoppable { source, stop }, staging) {
        _ if stop.is_cancelled() => return Err(BackupError::Interrupted),
        Ok(()) => {}
        Err(UnpackError::Archive(cause)) => return Err(refuse(cause)),
        Err(UnpackError::Folder(cause)) => return Err(unusable(data)(cause).into()),
    }
    let accounts_without_tokens = match old_tokens {
        OldTokens::Revoke => renew_tokens(staging).map_err(unusable(data))?,
        OldTokens::Keep => Vec::new(),
    };
    Ok(Restored { accounts_without_tokens })
}

/// Revokes all tokens, and writes new token files. Returns the name and role of each account that is left
/// without a token.
fn renew_tokens(staging: &Path) -> Result<Vec<(String, String)>, TokenFileError> {
    fs::remove_dir_all(staging.join(TOKENS)).map_err(StoreError::from)?;
    Store::write_once(&staging.join(DATABASE), |tx| {
        let mut revoked = tx.tokens()?;
        tx.tokens_and_sessions()?
            .iter()
            .try_for_each(|token| tx.revoke_tokens(&token.account.name))?;
        tx.remove_links(None)?;
        adopt_token_files(tx, staging)?;
        revoked.dedup_by(|token, other| token.account.name == other.account.name);
        let others = revoked
            .into_iter()
            .map(|token| token.account)
            .filter(|account| IN_FILES.iter().all(|role| role.word() != account.name));
        Ok(others.map(|account| (account.name, account.role.word().to_owned())).collect())
    })
}

/// A backup of PostgreSQL has no token files, and an arbiter on SQLite would replace the tokens of missing
/// files. So each missing file gets a secret that is revoked from the start.
fn fill_in_token_files(staging: &Path) -> Result<(), StoreError> {
    for role in IN_FILES.into_iter().filter(|role| !role.token_file(staging).exists()) {
        tracing::warn!(
            "a backup of PostgreSQL has no token files, so the token in tokens/{role} does not work; go on using the old one, or delete the file to get a new one"
        );
        let hash = blake3::hash(read_or_create(&role.token_file(staging))?.as_bytes());
        Store::write_once(&staging.join(DATABASE), |tx| {
            tx.add_revoked_token(hash, role.word(), role)
        })?;
    }
    Ok(())
}

/// New files and folders, oldest first, which are removed when this is dropped.
struct CreatedPaths(Vec<PathBuf>);

impl Drop for CreatedPaths {
    fn drop(&mut self) {
        for path in self.0.iter().rev() {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
        }
    }
}

struct Stoppable<'a> {
    source: File,
    stop: &'a CancellationToken,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.stop.is_cancelled() { Ok(0) } else { self.source.read(buffer) }
    }
}

fn unpack(source: impl Read, staging: &Path) -> Result<(), UnpackError> {
    let later = || UnpackError::Archive(ArchiveError::TooNew);
    let mut archive = tar::Archive::new(zstd::Decoder::new(source)?);
    let mut entries = archive.entries().map_err(damaged)?;
    let label = match entries.next() {
        Some(Ok(entry)) if *entry.path_bytes() == *LABEL.as_bytes() => entry,
        _ => return Err(UnpackError::Archive(ArchiveError::NotABackup)),
    };
    if io::read_to_string(label.take(64)).map_err(damaged)? != FORMAT {
        return Err(later());
    }

    for folder in [FILES, TOKENS] {
        fs::create_dir(staging.join(folder))?;
    }
    for entry in entries {
        let entry = entry.map_err(damaged)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let path = staging.join(&name);
        let part = EntryKind::named(&name)
            .filter(|_| entry.header().entry_type().is_file() && !path.exists())
            .ok_or_else(|| damaged(format!("{name:?} does not belong in it")))?;
        let hash = extract(entry, &path)?;
        if matches!(part, EntryKind::File(named) if named != hash) {
            return Err(damaged(format!("{name} does not match its hash")));
        }
    }
    // The checksum comes after the last entry.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;

    if !has_store(staging) {
        return Err(damaged("it holds no store"));
    }
    sqlite::check(&staging.join(DATABASE)).map_err(|cause| match cause {
        StoreError::TooNew => later(),
        cause => damaged(format!("its store fails the integrity check: {cause}")),
    })
}

fn extract(mut entry: impl Read, to: &Path) -> Result<ContentHash, UnpackError> {
    let mut file = private::create_file(to)?;
    let (mut hasher, mut buffer) = (blake3::Hasher::new(), vec![0; CHUNK_BYTES]);
    while let count @ 1.. = entry.read(&mut buffer).map_err(damaged)? {
        hasher.update(&buffer[..count]);
        file.write_all(&buffer[..count])?;
    }
    file.sync_all()?;
    Ok(hasher.finalize().into())
}

/// Moves the staged files into the data folder. The store goes last, so that a folder with a store is complete.
fn move_in(staging: &Path, data: &Path, created: &mut Vec<PathBuf>) -> io::Result<()> {
    for folder in [FILES, TOKENS] {
        move_folder(folder, staging, data, created)?;
    }
    if data.join(QUEUE_ID).exists() {
        fs::remove_file(data.join(QUEUE_ID))?;
    }
    created.push(data.join(DATABASE));
    fs::rename(staging.join(DATABASE), data.join(DATABASE))?;
    sync_folder(data)
}

/// Moves the files of one staged folder into the data folder, and adds the paths that are new to `created`.
pub(super) fn move_folder(
    folder: &str,
    staging: &Path,
    data: &Path,
    created: &mut Vec<PathBuf>,
) -> io::Result<()> {
    let (from, to) = (staging.join(folder), data.join(folder));
    if !to.exists() {
        private::create_folder(&to)?;
        created.push(to.clone());
    }
    for name in names_in(&from)? {
        let differs = |old: Vec<u8>| fs::read(from.join(&name)).is_ok_and(|new| new != old);
        if folder == TOKENS && fs::read(to.join(&name)).is_ok_and(differs) {
            let kept = move_to_numbered_backup(&to.join(&name))?;
            tracing::warn!("the old {folder}/{name} is kept as {}", kept.display());
        }
        created.extend(Some(to.join(&name)).filter(|path| !path.exists()));
        fs::rename(from.join(&name), to.join(&name))?;
    }
    sync_folder(&to)
}
