//! Uploaded programs and books, each kept under its content hash.
//!
//! With SQLite the files are in the data folder. With PostgreSQL they are in the database, and the
//! folder holds copies of them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use rookery_files::BookLibrary;
use rookery_os::file::{open_folder_lock, rename, sync_folder};
use rookery_tournament::ContentHash;
use tempfile::TempPath;
use tokio::{fs::File, io::AsyncWriteExt};

use crate::storage::file_cache::FileCache;
use crate::storage::folder::{FILES, keep_private};
use crate::storage::store::{self, StoreError, Transaction};

/// The size limit of a book. An engine's smaller limit is checked when the engine is entered.
const MAX_FILE_BYTES: u64 = 2 << 30;

#[derive(Debug, thiserror::Error)]
pub enum UploadError {
    #[error(
        "the upload does not have the hash {0}; it was cut off, or the file changed meanwhile: send it again"
    )]
    WrongHash(ContentHash),
    #[error("the file is past the upload limit of 2 GiB")]
    TooLarge,
    #[error("the upload was cut off; send it again")]
    CutOff,
    #[error("the upload is longer than its manifest says")]
    LongerThanManifest,
    #[error("the upload stalled; send it again")]
    Stalled,
    #[error("the arbiter cannot store the file: {0}")]
    Disk(#[from] io::Error),
    #[error("the arbiter cannot store the file: {0}")]
    Store(#[from] StoreError),
}

#[derive(Clone)]
pub struct Files {
    folder: PathBuf,
    incoming: PathBuf,
    /// Set with PostgreSQL.
    cache: Option<Arc<FileCache>>,
}

/// An upload in progress. Dropping it deletes its temporary file.
pub struct Upload {
    file: File,
    temporary: TempPath,
    hasher: blake3::Hasher,
}

/// A complete upload whose hash has been checked. Dropping it before [`Files::keep`] deletes its temporary file.
pub struct Staged {
    temporary: TempPath,
    pub hash: ContentHash,
}

impl Files {
    pub fn open(data: &Path) -> io::Result<Self> {
        let folder = data.join(FILES);
        let files = Self { incoming: folder.join("incoming"), folder, cache: None };
        // Removes the uploads that a killed arbiter was receiving.
        if files.incoming.exists() {
            fs::remove_dir_all(&files.incoming)?;
        }
        fs::create_dir_all(&files.incoming)?;
        keep_private(&files.folder);
        Ok(files)
    }

    pub fn cached(cache: FileCache) -> Self {
        let (folder, incoming) = (cache.folder.clone(), cache.incoming.clone());
        Self { folder, incoming, cache: Some(cache.into()) }
    }

    /// Returns a folder for temporary files, which is emptied at each start.
    pub fn scratch(&self) -> io::Result<&Path> {
        // A cache may be deleted at any time.
        rookery_os::private::create_folder(&self.incoming).map(|()| &*self.incoming)
    }

    pub fn books(&self) -> BookLibrary {
        let files = self.clone();
        BookLibrary::of_uploads(move |hash| files.find(hash).map_err(io::Error::other))
    }

    /// Returns the path of a file, or `None` if the file has not been uploaded.
    pub async fn fetch(&self, hash: ContentHash) -> store::Result<Option<PathBuf>> {
        let _turn = match &self.cache {
            Some(cache) if !self.path(hash).exists() => Some(cache.turn().await),
            _ => None,
        };
        let files = self.clone();
        tokio::task::spawn_blocking(move || files.find(hash)).await?
    }

    /// As [`Self::fetch`], but it blocks.
    fn find(&self, hash: ContentHash) -> store::Result<Option<PathBuf>> {
        if let Some(cache) = &self.cache {
            cache.download_if_missing(hash)?;
        }
        Ok(Some(self.path(hash)).filter(|path| path.exists()))
    }

    fn path(&self, hash: ContentHash) -> PathBuf {
        self.folder.join(hash.to_string())
    }

    /// The files that are in the folder or in the database.
    pub fn hashes(&self, tx: &Transaction) -> store::Result<HashSet<ContentHash>> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let in_folder = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let stored = if self.cache.is_some() { tx.stored_files()? } else { Vec::new() };
        Ok(in_folder.chain(stored).collect())
    }

    pub fn remove(&self, tx: &Transaction, hash: ContentHash) -> store::Result<()> {
        match fs::remove_file(self.path(hash)) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                tracing::warn!("cannot remove the upload {hash}: {cause}");
            }
            _ => {}
        }
        if self.cache.is_some() { tx.remove_stored_file(hash) } else { Ok(()) }
    }

    /// Locks the folder. Returns `None` while a backup, possibly in another process, holds a shared lock on it.
    pub fn lock_against_backups(&self) -> Option<fs::File> {
        open_folder_lock(&self.folder).ok().filter(|folder| folder.try_lock().is_ok())
    }

    /// Returns a file's size, or `None` if the file has not been uploaded.
    pub fn size(&self, tx: &Transaction, hash: ContentHash) -> store::Result<Option<u64>> {
        match self.cache {
            Some(_) => tx.stored_file_size(hash),
            None => Ok(self.path(hash).metadata().ok().map(|file| file.len())),
        }
    }

    pub fn begin(&self) -> Result<Upload, UploadError> {
        let (file, temporary) = tempfile::NamedTempFile::new_in(self.scratch()?)?.into_parts();
        Ok(Upload { file: file.into(), temporary, hasher: blake3::Hasher::new() })
    }

    pub async fn keep(&self, files: Vec<Staged>) -> Result<(), UploadError> {
        if let Some(cache) = &self.cache {
            cache
                .upload(files.iter().map(|file| (file.hash, file.path().to_owned())).collect())
                .await?;
        }
        for Staged { temporary, hash } in files {
            rename(&temporary, &self.path(hash))?;
        }
        let folder = self.folder.clone();
        Ok(tokio::task::spawn_blocking(move || sync_folder(&folder))
            .await
            .map_err(io::Error::other)??)
    }
}

impl Staged {
    pub fn path(&self) -> &Path {
        &self.temporary
    }
}

impl Upload {
    pub async fn seal(mut self, hash: ContentHash) -> Result<Staged, UploadError> {
        if ContentHash::from(self.hasher.finalize()) != hash {
            return Err(UploadError::WrongHash(hash));
        }
        self.file.flush().await.and(self.file.sync_all().await)?;
        Ok(Staged { temporary: self.temporary, hash })
    }

    pub async fn append(&mut self, data: &[u8]) -> Result<(), UploadError> {
        if self.hasher.update(data).count() > MAX_FILE_BYTES {
            return Err(UploadError::TooLarge);
        }
        Ok(self.file.write_all(data).await?)
    }
}
