//! Moving uploads between PostgreSQL and this arbiter's copies of them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use rookery_files::hash_file;
use rookery_os::{file::open_lock_file, private};
use rookery_tournament::ContentHash;
use tempfile::NamedTempFile;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::storage::folder::{CACHE, LOCK};
use crate::storage::store::postgres::{Postgres, Session};
use crate::storage::store::{Result, StoreError};

const SESSIONS: usize = 4;

pub struct FileCache {
    pub folder: PathBuf,
    /// The folder for files that are not complete.
    pub incoming: PathBuf,
    /// A file always uses the same session, so that many workers who want it cause one download.
    sessions: [Mutex<Session>; SESSIONS],
    turns: Semaphore,
    /// A shared lock, since arbiters may share a cache.
    _lock: File,
}

impl FileCache {
    pub fn open(data: &Path, postgres: &Postgres) -> io::Result<Self> {
        let folder = data.join(CACHE);
        let incoming = folder.join("incoming");
        private::create_folder(&folder)?;
        let lock = open_lock_file(&folder.join(LOCK))?;
        // Removes the files that a killed arbiter was receiving.
        if lock.try_lock().is_ok() && incoming.exists() {
            fs::remove_dir_all(&incoming)?;
        }
        // On Windows, this fails if another arbiter had the lock.
        let _ = lock.unlock();
        lock.lock_shared()?;
        let sessions = std::array::from_fn(|_| Session::new(postgres).into());
        Ok(Self { folder, incoming, sessions, turns: Semaphore::new(SESSIONS), _lock: lock })
    }

    /// Async callers wait here, so that they do not each block a thread while a session is busy.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.turns.acquire().await.ok()
    }

    /// Stores all of these files, or none.
    pub async fn upload(self: &Arc<Self>, mut files: Vec<(ContentHash, PathBuf)>) -> Result<()> {
        // A fixed order keeps two uploads of the same files from each waiting for the other.
        files.sort_by_cached_key(|(hash, _)| hash.to_string());
        let (_turn, cache) = (self.turn().await, self.clone());
        let upload = move || {
            let Some(&(first, _)) = files.first() else { return Ok(()) };
            cache.session_for(first).add_files(|session| {
                files.iter().try_for_each(|(hash, path)| {
                    session.add_file(*hash, path.metadata()?.len(), File::open(path)?)
                })
            })
        };
        tokio::task::spawn_blocking(upload).await?
    }

    /// Copies a file into the folder, if the folder lacks it and the database has it. This blocks.
    pub fn download_if_missing(&self, hash: ContentHash) -> Result<()> {
        let path = self.folder.join(hash.to_string());
        if path.exists() {
            return Ok(());
        }
        let mut session = self.session_for(hash);
        private::create_folder(&self.incoming)?;
        let copy = NamedTempFile::new_in(&self.incoming)?;
        // Another thread may have downloaded the file while this one waited for the session.
        if path.exists() || !session.download(hash, copy.as_file())? {
            return Ok(());
        }
        if hash_file(copy.path())? != hash {
            return Err(StoreError::damaged(format!("the upload {hash} does not match its hash")));
        }
        copy.as_file().sync_all()?;
        Ok(copy.persist(path).map(drop).map_err(io::Error::from)?)
    }

    fn session_for(&self, hash: ContentHash) -> MutexGuard<'_, Session> {
        let digits: usize = hash.to_string().bytes().map(usize::from).sum();
        self.sessions[digits % SESSIONS].lock()
    }
}
