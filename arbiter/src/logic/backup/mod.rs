//! Backups: an arena as one tar archive, compressed by Zstandard with its checksum.
//!
//! The archive holds a label, the store, the uploaded files and the tokens. The folder's queue id is left out,
//! so that a restored arbiter shares no Redis key with the original.
//!
//! The store is always a SQLite file, so that any backup can be restored to either database. A backup of
//! PostgreSQL has no token files.

mod postgres;
mod restore;
mod stream;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use rookery_tournament::ContentHash;
use tar::{Builder, Header};

pub use self::postgres::{back_up_database, restore_to_database};
pub use self::restore::{ArchiveError, OldTokens, Restored, restore};
pub use self::stream::{BackupSource, Backups};
use crate::model::role::Role;
use crate::storage::folder::{DATABASE, FILES, FolderError, TOKENS, has_store};
use crate::storage::store::{StoreError, postgres::DatabaseError, sqlite};

/// The first entry, which holds the number of the archive's format.
const LABEL: &str = "rookery-backup";
const FORMAT: &str = "1\n";
/// Games are compressed already, and the arbiter has other work.
const COMPRESSION_LEVEL: i32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("{} holds no store; name the arbiter's data folder with `--data`, or its PostgreSQL database with `--database`", .0.display())]
    NoStore(PathBuf),
    #[error("{} already holds a store; move it away, or choose another folder with `--data`", .0.display())]
    HasStore(PathBuf),
    #[error("cannot restore {}: {cause}", path.display())]
    Archive { path: PathBuf, cause: ArchiveError },
    #[error("interrupted; nothing was restored")]
    Interrupted,
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    Database(#[from] DatabaseError),
    #[error("cannot make the backup: {0}")]
    Io(#[from] io::Error),
    #[error("cannot make the backup: copying the store: {0}")]
    Store(#[from] StoreError),
}

/// Writes an archive of `data`, which an arbiter may be using. `scratch` needs room for the store.
pub fn back_up(data: &Path, scratch: &Path, to: impl Write) -> Result<(), BackupError> {
    if !has_store(data) {
        return Err(BackupError::NoStore(data.to_owned()));
    }
    // The store is copied before the files, since a file is uploaded before the store refers to it. While this
    // lock is held, the arbiter removes no upload.
    let uploads = rookery_os::file::open_folder_lock(&data.join(FILES)).ok();
    uploads.iter().try_for_each(File::lock_shared)?;
    let scratch = private_folder(scratch)?;
    let snapshot = scratch.path().join(DATABASE);
    sqlite::copy(&data.join(DATABASE), &snapshot)?;

    let mut archive = begin_archive(to, "", &snapshot)?;
    for folder in [FILES, TOKENS] {
        for name in names_in(&data.join(folder))? {
            let name = format!("{folder}/{name}");
            if EntryKind::named(&name).is_some() {
                append_file(&mut archive, &name, &data.join(&name))?;
            }
        }
    }
    Ok(finish_archive(archive)?)
}

type Archive<W> = Builder<zstd::Encoder<'static, W>>;

/// Writes the label and the store. `arena_id` is empty for SQLite, and is stored in the `username` field of the label's tar header.
fn begin_archive<W: Write>(to: W, arena_id: &str, store: &Path) -> io::Result<Archive<W>> {
    let mut compressor = zstd::Encoder::new(to, COMPRESSION_LEVEL)?;
    compressor.include_checksum(true)?;
    let (mut archive, mut label) = (Builder::new(compressor), header(FORMAT.len() as u64));
    label.set_username(&format!("{arena_id:.16}"))?;
    archive.append_data(&mut label, LABEL, FORMAT.as_bytes())?;
    append_file(&mut archive, DATABASE, store)?;
    Ok(archive)
}

fn finish_archive(archive: Archive<impl Write>) -> io::Result<()> {
    archive.into_inner()?.finish()?.flush()
}

/// Whether two archives are backups of the same arena, judged by its id or else by the admin's token file.
pub fn are_of_one_arena(archives: [&Path; 2]) -> bool {
    let identity = |archive: &Path| {
        let mut archive = tar::Archive::new(zstd::Decoder::new(File::open(archive).ok()?).ok()?);
        let name = Role::Admin.token_file(Path::new(""));
        let mut entries = archive.entries().ok()?.map_while(Result::ok);
        let label = entries.next().filter(|entry| *entry.path_bytes() == *LABEL.as_bytes())?;
        if let Ok(Some(arena_id)) =
            label.header().username().map(|id| id.filter(|id| !id.is_empty()))
        {
            return Some(arena_id.to_owned());
        }
        let entry = entries.find(|entry| entry.path().is_ok_and(|path| path == name))?;
        io::read_to_string(entry.take(4_096)).ok()
    };
    identity(archives[0]).is_some_and(|first| identity(archives[1]) == Some(first))
}

/// The kinds of entry that may follow an archive's label.
enum EntryKind {
    Store,
    File(ContentHash),
    Token,
}

impl EntryKind {
    /// Classifies an entry by its name. Returns `None` for any name that could lead out of the data folder.
    fn named(name: &str) -> Option<Self> {
        match name.split_once('/') {
            None if name == DATABASE => Some(Self::Store),
            Some((FILES, hash)) => hash.parse().ok().map(Self::File),
            Some((TOKENS, role)) if !role.starts_with('.') && !role.contains('/') => {
                (!role.is_empty()).then_some(Self::Token)
            }
            _ => None,
        }
    }
}

fn private_folder(within: &Path) -> io::Result<tempfile::TempDir> {
    let folder = tempfile::tempdir_in(within)?;
    rookery_os::private::restrict(folder.path())?;
    Ok(folder)
}

/// Returns the names in a folder, or no names if the folder is missing.
fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries
            .map_err(with_path(folder))?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect(),
    }
}

fn append_file(archive: &mut Builder<impl Write>, name: &str, path: &Path) -> io::Result<()> {
    let file = File::open(path).map_err(with_path(path))?;
    let size = file.metadata()?.len();
    archive.append_data(&mut header(size), name, file.take(size))
}

fn header(size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_size(size);
    header.set_mode(0o600);
    header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
    header
}

fn with_path(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
}
