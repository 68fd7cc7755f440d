//! Engines' files, fetched once by their hash and laid out in a folder for each bundle.
//!
//! Whatever has its final name is whole, because it got that name by a rename. So workers can
//! share a cache, and one that is killed leaves nothing half done.

mod trim;

use std::{
    fs::{self, File, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{self, Path, PathBuf},
    sync::Arc,
};

use rookery_client::{Backoff, Client, ClientError};
use rookery_tournament::{Bundle, BundledFile, ContentHash};
use tokio::{sync::Mutex, task::spawn_blocking};

pub(crate) use self::trim::Hold;

const MAX_ATTEMPTS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub(crate) enum FetchError {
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
    /// Jobs that need one bundle arrive together, and only the first should fetch it.
    turn: Arc<Mutex<()>>,
}

impl Fetcher {
    pub fn new(client: Client, cache_mb: u64) -> Self {
        Self { client, max_bytes: cache_mb.saturating_mul(1 << 20), turn: Arc::default() }
    }

    /// The absolute path of a folder in `cache` that holds the bundle's files.
    pub async fn folder(
        &self,
        bundle: &Bundle,
        cache: &Path,
    ) -> Result<(PathBuf, Hold), FetchError> {
        let cache = path::absolute(cache)?;
        let folder = cache.join("bundles").join(fingerprint(&bundle.files));
        if let Some(hold) = Hold::take(&folder) {
            return Ok((folder, hold));
        }
        let _turn = self.turn.lock().await;
        // Another worker may trim it away before it is held.
        for _ in 0..MAX_ATTEMPTS {
            if Hold::take(&folder).is_none() {
                self.fill(bundle, &cache, &folder).await?;
            }
            let Some(hold) = Hold::take(&folder) else { continue };
            let limit = self.max_bytes;
            if let Ok(Err(cause)) = spawn_blocking(move || trim::trim(&cache, limit)).await {
                tracing::warn!("cannot trim the cache: {cause}");
            }
            return Ok((folder, hold));
        }
        Err(io::Error::other("they are removed as fast as they are fetched").into())
    }

    async fn fill(&self, bundle: &Bundle, cache: &Path, folder: &Path) -> Result<(), FetchError> {
        let store = cache.join("files");
        // Authors' programs are not for this machine's other users.
        for folder in [&store, &cache.join("bundles")] {
            fs::create_dir_all(folder)?;
            fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        }
        let mut backoff = Backoff::default();
        let hold = loop {
            match Hold::take(&store) {
                Some(hold) => break hold,
                None => fs::read_dir(&store).map(drop)?,
            }
            backoff.wait().await;
        };
        for file in &bundle.files {
            self.fetch(file, &store).await?;
        }
        let (files, folder) = (bundle.files.clone(), folder.to_owned());
        let lay_out = move || {
            let _hold = hold;
            lay_out(&files, &store, &folder)
        };
        Ok(spawn_blocking(lay_out).await.map_err(io::Error::other)??)
    }

    async fn fetch(&self, file: &BundledFile, store: &Path) -> Result<(), FetchError> {
        let target = store.join(file.hash.to_string());
        let kept = target.clone();
        if matches!(spawn_blocking(move || ContentHash::of_file(&kept)).await, Ok(Ok(hash)) if hash == file.hash)
        {
            return Ok(());
        }
        let partial = tempfile::tempdir_in(store)?;
        let download = partial.path().join("download");
        let (mut backoff, mut attempts) = (Backoff::default(), 1);
        while let Err(cause) = self.client.download(file.hash, &download).await {
            if !cause.is_transient() || attempts == MAX_ATTEMPTS {
                return Err(FetchError::Download { path: file.path.clone(), cause });
            }
            attempts += 1;
            backoff.wait().await;
        }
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

/// Copies and does not link, so that an engine which writes to a file spoils no other's.
fn lay_out(files: &[BundledFile], store: &Path, folder: &Path) -> io::Result<()> {
    let partial = tempfile::tempdir_in(store)?;
    for file in files {
        let path = partial.path().join(&file.path);
        fs::create_dir_all(path.parent().unwrap_or(partial.path()))?;
        fs::copy(store.join(file.hash.to_string()), &path)?;
        fs::set_permissions(
            &path,
            Permissions::from_mode(if file.executable { 0o755 } else { 0o644 }),
        )?;
        File::open(&path)?.sync_all()?;
    }
    // Another worker may have got there first.
    fs::rename(partial.path(), folder)
        .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
}
