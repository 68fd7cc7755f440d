//! Engines' files, fetched once by their hash and laid out in a folder for each bundle.
//!
//! Files and folders get their final names by a rename, once they are complete. So workers can
//! share a cache, and a worker that is killed leaves nothing half written under such a name.

mod built;
mod trim;

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind::WouldBlock};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use backon::Retryable;
use rookery_client::{BACKOFF, Client, ClientError};
use rookery_files::hash_file;
use rookery_os::{file::sync_file, private};
use rookery_tournament::{Bundle, BundledFile, ContentHash};
use tokio::{sync::Mutex, task::spawn_blocking};

pub(crate) use self::built::{Built, CachedBuilds};
pub(crate) use self::trim::CacheLock;

const MAX_ATTEMPTS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("cannot fetch {path:?}: {cause}")]
    Download { path: String, cause: ClientError },
    #[error(
        "cannot keep its files in the worker's cache: {0}; check that folder's space and permissions"
    )]
    Disk(#[from] io::Error),
}

#[derive(Clone)]
pub(crate) struct Fetcher {
    client: Client,
    max_bytes: u64,
    /// Files that are copied from this machine instead.
    local_files: Arc<HashMap<ContentHash, PathBuf>>,
    /// Held during a download, so that jobs which need the same bundle fetch it only once.
    turn: Arc<Mutex<()>>,
}

impl Fetcher {
    pub fn new(client: Client, cache_mb: u64, local_files: HashMap<ContentHash, PathBuf>) -> Self {
        Self {
            client,
            max_bytes: cache_mb.saturating_mul(1 << 20),
            local_files: local_files.into(),
            turn: Arc::default(),
        }
    }

    /// Returns the absolute path of a bundle's folder in `cache`, downloading its files if needed.
    pub async fn folder(
        &self,
        bundle: &Bundle,
        cache: &Path,
    ) -> Result<(PathBuf, CacheLock), FetchError> {
        let cache = path::absolute(cache)?;
        let folder = cache.join("bundles").join(fingerprint(&bundle.files));
        if let Some(cache_lock) = CacheLock::take(&folder) {
            return Ok((folder, cache_lock));
        }
        let _turn = self.turn.lock().await;
        // Another worker may remove the folder before this one has locked it.
        for _ in 0..MAX_ATTEMPTS {
            if CacheLock::take(&folder).is_none() {
                self.fill(bundle, &cache, &folder).await?;
            }
            let Some(cache_lock) = CacheLock::take(&folder) else { continue };
            let limit = self.max_bytes;
            if let Ok(Err(cause)) = spawn_blocking(move || trim::trim(&cache, limit)).await {
                tracing::warn!("cannot trim the cache: {cause}");
            }
            return Ok((folder, cache_lock));
        }
        Err(io::Error::other("they are removed as fast as they are fetched").into())
    }

    async fn fill(&self, bundle: &Bundle, cache: &Path, folder: &Path) -> Result<(), FetchError> {
        let store = cache.join("files");
        // Authors' programs are not for this machine's other users.
        for folder in [&store, &cache.join("bundles")] {
            fs::create_dir_all(folder)?;
            private::restrict(folder)?;
        }
        // Another worker may be trimming the store.
        let take = || async {
            CacheLock::take(&store)
                .ok_or_else(|| fs::read_dir(&store).err().unwrap_or(WouldBlock.into()))
        };
        let cache_lock = take.retry(BACKOFF).when(|error| error.kind() == WouldBlock).await?;
        for file in &bundle.files {
            self.fetch(file, &store).await?;
        }
        let (files, folder) = (bundle.files.clone(), folder.to_owned());
        let lay_out = move || {
            let _cache_lock = cache_lock;
            lay_out(&files, &store, &folder)
        };
        Ok(spawn_blocking(lay_out).await.map_err(io::Error::other)??)
    }

    async fn fetch(&self, file: &BundledFile, store: &Path) -> Result<(), FetchError> {
        let target = store.join(file.hash.to_string());
        let kept = target.clone();
        if matches!(spawn_blocking(move || hash_file(&kept)).await, Ok(Ok(hash)) if hash == file.hash)
        {
            return Ok(());
        }
        let partial = tempfile::tempdir_in(store)?;
        let download = partial.path().join("download");
        if let Some(local) = self.local_files.get(&file.hash) {
            tokio::fs::copy(local, &download).await?;
            return Ok(fs::rename(download, target)?);
        }
        (|| self.client.download(file.hash, &download))
            .retry(BACKOFF.with_max_times(MAX_ATTEMPTS - 1))
            .when(ClientError::is_transient)
            .await
            .map_err(|cause| FetchError::Download { path: file.path.clone(), cause })?;
        Ok(fs::rename(download, target)?)
    }
}

fn fingerprint(files: &[BundledFile]) -> String {
    let mut hasher = blake3::Hasher::new();
    for BundledFile { path, hash, executable, .. } in files {
        hasher.update(format!("{hash} {executable} {path}\0").as_bytes());
    }
    hasher.finalize().to_string()
}

/// Copies files from `store` into `folder`. With links, an engine could change another's file.
fn lay_out(files: &[BundledFile], store: &Path, folder: &Path) -> io::Result<()> {
    let partial = tempfile::tempdir_in(store)?;
    rookery_files::lay_out(files, |file| store.join(file.hash.to_string()), partial.path())?;
    files.iter().try_for_each(|file| sync_file(&partial.path().join(&file.path)))?;
    // Another worker may have got there first.
    rookery_os::file::rename(partial.path(), folder)
        .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
}
