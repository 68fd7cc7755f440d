//! Building each bundle once, and keeping the result in the cache.
//!
//! A build runs where its result stays, since a program may have paths compiled into it.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rookery_files::this_host;
use rookery_tournament::{Bundle, ContentHash};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::CacheLock;
use crate::build::{BuildError, Builder};

/// The parts of a build's entry in the cache. The log is written last, and so marks the build as complete.
const ENGINE: &str = "engine";
const LOCK: &str = "lock";
const LOG: &str = "log";
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The arbiter offers a job three times, and the build need not fail again for each.
const FAILURE_LASTS: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) struct CachedBuilds {
    builder: Builder,
    failures: Arc<Mutex<HashMap<PathBuf, (Instant, BuildError)>>>,
}

pub(crate) struct Built {
    pub folder: PathBuf,
    pub cache_lock: CacheLock,
    pub log: String,
}

impl CachedBuilds {
    pub fn new(builder: Builder) -> Self {
        Self { builder, failures: Arc::default() }
    }

    /// Returns what `script` makes of a copy of `source`, which is the bundle's folder in the cache.
    /// Dropping the future stops the build.
    pub async fn get(
        &self,
        bundle: &Bundle,
        script: &str,
        source: &Path,
    ) -> Result<Built, BuildError> {
        // Workers that share a cache may have different processors, and only some may have a sandbox.
        let key = format!(
            "{:?}",
            (source.file_name(), script, this_host(), self.builder.sandbox.is_some())
        );
        let entry = source.with_file_name(ContentHash::of(key.as_bytes()).to_string());
        loop {
            if let Some(error) = self.recent_failure(&entry) {
                return Err(error);
            }
            fs::create_dir_all(&entry)?;
            // Another worker may be removing the entry, or building it.
            if let Some(cache_lock) = CacheLock::take(&entry) {
                if let Ok(log) = fs::read_to_string(entry.join(LOG)) {
                    return Ok(Built { folder: entry.join(ENGINE), cache_lock, log });
                }
                let turn = File::create(entry.join(LOCK))?;
                match turn.try_lock() {
                    Ok(()) => {
                        self.build(
                            bundle.clone(),
                            script.to_owned(),
                            source.to_owned(),
                            entry.clone(),
                            turn,
                        )
                        .await?;
                        continue;
                    }
                    Err(TryLockError::WouldBlock) => {}
                    Err(TryLockError::Error(cause)) => return Err(cause.into()),
                }
            }
            tokio::time::sleep(LOCK_POLL_INTERVAL).await;
        }
    }

    fn recent_failure(&self, entry: &Path) -> Option<BuildError> {
        let mut failures = self.failures.lock();
        failures.retain(|_, (at, _)| at.elapsed() < FAILURE_LASTS);
        failures.get(entry).map(|(_, error)| error.clone())
    }

    async fn build(
        &self,
        bundle: Bundle,
        script: String,
        source: PathBuf,
        entry: PathBuf,
        turn: File,
    ) -> Result<(), BuildError> {
        let (this, stop) = (self.clone(), CancellationToken::new());
        let _stop_if_dropped = stop.clone().drop_guard();
        let build = spawn_blocking(move || {
            let _turn = turn;
            if entry.join(LOG).exists() {
                return Ok(());
            }
            let folder = entry.join(ENGINE);
            // A worker that was killed during this build has left its folder.
            if folder.exists() {
                rookery_os::file::remove_special_files(&folder)
                    .and_then(|()| fs::remove_dir_all(&folder))?;
            }
            fs::create_dir(&folder)?;
            rookery_files::lay_out(&bundle.files, |file| source.join(&file.path), &folder)?;
            tracing::info!("building in {}", folder.display());
            let log = this.builder.build(&script, &folder, || stop.is_cancelled()).inspect_err(
                |error| {
                    let _ = fs::remove_dir_all(&folder);
                    if error.is_the_engines_fault() {
                        this.failures.lock().insert(entry.clone(), (Instant::now(), error.clone()));
                    }
                },
            )?;
            // A crash must not leave half-written programs beside a log.
            fs::write(entry.join("partial log"), log)
                .and_then(|()| rookery_os::file::sync_tree(&entry))?;
            Ok(fs::rename(entry.join("partial log"), entry.join(LOG))?)
        });
        build.await.map_err(io::Error::other)?
    }
}
