//! Building each bundle once, and keeping the result in the cache.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{fs, io};

use parking_lot::Mutex;
use rookery_files::this_host;
use rookery_tournament::{Bundle, ContentHash};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::CacheLock;
use crate::build::{BuildError, Builder};

/// The arbiter offers a job three times, and the build need not fail again for each.
const FAILURE_LASTS: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) struct CachedBuilds {
    builder: Builder,
    /// By the folder that a build makes, a lock that is held while it runs.
    turns: Arc<Mutex<HashMap<PathBuf, Weak<tokio::sync::Mutex<()>>>>>,
    failures: Arc<Mutex<HashMap<PathBuf, (Instant, BuildError)>>>,
}

impl CachedBuilds {
    pub fn new(builder: Builder) -> Self {
        Self { builder, turns: Arc::default(), failures: Arc::default() }
    }

    /// Returns the folder that `script` makes of a copy of `source`, which is the bundle's folder in the
    /// cache. Dropping the future stops the build.
    pub async fn folder(
        &self,
        bundle: &Bundle,
        script: &str,
        source: &Path,
    ) -> Result<(PathBuf, CacheLock), BuildError> {
        // Workers with different processors may share a cache.
        let key = format!("{:?}", (source.file_name(), script, this_host()));
        let built = source.with_file_name(ContentHash::of(key.as_bytes()).to_string());
        let _turn = self.turn(&built).lock_owned().await;
        if let Some(cache_lock) = CacheLock::take(&built) {
            return Ok((built, cache_lock));
        }
        self.failures.lock().retain(|_, (at, _)| at.elapsed() < FAILURE_LASTS);
        if let Some((_, error)) = self.failures.lock().get(&built) {
            return Err(error.clone());
        }

        let stop = CancellationToken::new();
        let _stop_if_dropped = stop.clone().drop_guard();
        let (builder, bundle, script) = (self.builder.clone(), bundle.clone(), script.to_owned());
        let (source, target) = (source.to_owned(), built.clone());
        let build = spawn_blocking(move || {
            let (copy, cache_lock) = copy_of(&bundle, &source)?;
            tracing::info!("building in {}", copy.path().display());
            builder.build(&script, copy.path(), || stop.is_cancelled())?;
            // A crash must not leave half-written programs under the final name.
            rookery_os::file::sync_file_system(copy.path())?;
            match fs::rename(copy.path(), &target) {
                Ok(()) => Ok(cache_lock),
                // Another worker may have got there first.
                Err(cause) => Ok(CacheLock::take(&target).ok_or(cause)?),
            }
        });
        let result: Result<_, BuildError> = build.await.map_err(io::Error::other)?;
        let cache_lock = result.inspect_err(|error| {
            self.failures.lock().insert(built.clone(), (Instant::now(), error.clone()));
        })?;
        Ok((built, cache_lock))
    }

    fn turn(&self, built: &Path) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = self.turns.lock();
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(built).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(built.to_owned(), Arc::downgrade(&turn));
        turn
    }
}

/// Copies a bundle's folder to a temporary one beside it, which is locked so that no worker trims it away.
fn copy_of(bundle: &Bundle, source: &Path) -> io::Result<(tempfile::TempDir, CacheLock)> {
    let copy = tempfile::tempdir_in(source.parent().unwrap_or(source))?;
    let cache_lock = CacheLock::take(copy.path()).ok_or(io::ErrorKind::NotFound)?;
    rookery_files::lay_out(&bundle.files, |file| source.join(&file.path), copy.path())?;
    Ok((copy, cache_lock))
}
