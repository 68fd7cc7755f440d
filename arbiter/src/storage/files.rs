//! Uploaded programs and books, each kept under its content hash.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rookery_files::BookLibrary;
use rookery_tournament::ContentHash;
use tempfile::TempPath;
use tokio::{fs::File, io::AsyncWriteExt};

use crate::storage::folder::{FILES, keep_private};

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
}

#[derive(Clone)]
pub struct Files {
    folder: PathBuf,
    incoming: PathBuf,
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
        let files = Self { incoming: folder.join("incoming"), folder };
        // Removes the uploads that a killed arbiter was receiving.
        if files.incoming.exists() {
            fs::remove_dir_all(&files.incoming)?;
        }
        fs::create_dir_all(&files.incoming)?;
        keep_private(&files.folder);
        Ok(files)
    }

    /// Returns a folder for temporary files, which is emptied at each start.
    pub fn scratch(&self) -> PathBuf {
        self.incoming.clone()
    }

    pub fn books(&self) -> BookLibrary {
        BookLibrary::in_folder(self.folder.clone())
    }

    pub fn path(&self, hash: ContentHash) -> PathBuf {
        self.folder.join(hash.to_string())
    }

    pub fn hashes(&self) -> Vec<ContentHash> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    /// Locks the folder. Returns `None` while a backup, possibly in another process, holds a shared lock on it.
    pub fn lock_against_backups(&self) -> Option<fs::File> {
        fs::File::open(&self.folder).ok().filter(|folder| folder.try_lock().is_ok())
    }

    /// Returns a file's size, or `None` if the file has not been uploaded.
    pub fn size(&self, hash: ContentHash) -> Option<u64> {
        self.path(hash).metadata().ok().map(|file| file.len())
    }

    pub fn begin(&self) -> Result<Upload, UploadError> {
        let (file, temporary) = tempfile::NamedTempFile::new_in(&self.incoming)?.into_parts();
        Ok(Upload { file: file.into(), temporary, hasher: blake3::Hasher::new() })
    }

    pub async fn keep(&self, files: Vec<Staged>) -> Result<(), UploadError> {
        for Staged { temporary, hash } in files {
            temporary.persist(self.path(hash)).map_err(io::Error::from)?;
        }
        Ok(File::open(&self.folder).await?.sync_all().await?)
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
