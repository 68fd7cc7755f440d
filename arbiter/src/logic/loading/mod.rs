//! Reading files for a browser's user, as a command would on their own machine: an uploaded bot or tournament file, or a
//! listed Git repository. Nothing in these files is run, and they can name no other file of the arbiter's machine.

mod bot;
mod git;
mod tournament;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::{Stream, TryStreamExt};
use rookery_os::path::PathExt;
use rookery_proto::{CHUNK_BYTES, MAX_UPLOAD_BYTES};
use rookery_tournament::ContentHash;
use tempfile::TempDir;
use tokio::{fs::File, sync::Semaphore};
use tokio_util::io::ReaderStream;

pub use self::git::{describe_revision, stage_requests, stage_title};
use crate::logic::error::{Error, Invalid, Result};
use crate::logic::registry::Registry;
use crate::logic::tokens::Caller;
use crate::logic::tournaments::Tournaments;
use crate::logic::uploads::{Uploads, write_parts};

/// An archive may unpack to 512 MiB of temporary files.
const UNPACKED_AT_ONCE: usize = 2;
const CLONES_AT_ONCE: usize = 2;
const MAX_FILE_NAME_CHARS: usize = 100;

#[derive(Clone)]
pub struct Loader {
    tournaments: Tournaments,
    registry: Arc<Registry>,
    uploads: Uploads,
    unpacking: Arc<Semaphore>,
    cloning: Arc<Semaphore>,
}

impl Loader {
    pub fn new(tournaments: Tournaments, registry: Arc<Registry>, uploads: Uploads) -> Self {
        Self {
            tournaments,
            registry,
            uploads,
            unpacking: Semaphore::new(UNPACKED_AT_ONCE).into(),
            cloning: Semaphore::new(CLONES_AT_ONCE).into(),
        }
    }

    /// Stores the files that the caller does not have yet, as if the caller had uploaded them.
    async fn store_files(
        &self,
        caller: &Caller,
        sources: HashMap<ContentHash, PathBuf>,
    ) -> Result<()> {
        for hash in self.uploads.missing_for(caller, sources.keys().copied().collect()).await? {
            self.uploads.receive(caller, hash, parts_of(sources[&hash].clone()).await?).await?;
        }
        Ok(())
    }
}

/// An upload, alone in a temporary folder.
struct ReceivedFile {
    folder: TempDir,
    path: PathBuf,
}

impl ReceivedFile {
    async fn receive(file_name: &str, parts: impl Stream<Item = Result<Vec<u8>>>) -> Result<Self> {
        let folder = TempDir::with_prefix("rookery-upload-")?;
        let path = folder.path().real_path()?.join(plain_name(file_name));
        let file = File::create(&path).await?;
        write_parts(parts, file, MAX_UPLOAD_BYTES, Invalid::UploadTooLarge).await?;
        Ok(Self { folder, path })
    }
}

/// Returns a name that is safe in a folder and in a command. It drops the ` (1)` that a browser adds to a second download.
fn plain_name(typed: &str) -> String {
    let last = Path::new(typed.rsplit(['/', '\\']).next().unwrap_or(typed));
    let stem = last.file_stem().unwrap_or_default().to_string_lossy();
    let plain = |text: &str| {
        String::from_iter(
            text.chars()
                .take(MAX_FILE_NAME_CHARS)
                .map(|it| if it.is_ascii_alphanumeric() || ".-".contains(it) { it } else { '_' }),
        )
    };
    let stem = plain(stem.split(" (").next().unwrap_or_default().trim_start_matches(['.', '-']));
    let extension =
        last.extension().map(|it| format!(".{}", plain(&it.to_string_lossy()))).unwrap_or_default();
    format!("{}{extension}", if stem.is_empty() { "upload" } else { &stem })
}

/// Returns a file's content in parts that fit a message.
pub async fn parts_of(file: PathBuf) -> Result<impl Stream<Item = Result<Vec<u8>>>> {
    Ok(ReaderStream::with_capacity(File::open(file).await?, CHUNK_BYTES)
        .map_ok(Vec::from)
        .map_err(Error::from))
}

/// Waits for one of `permits`, does blocking work, and returns the permit too, to hold while the work's temporary files exist.
async fn run_with_permit<T: Send + 'static>(
    permits: &Arc<Semaphore>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<(T, tokio::sync::OwnedSemaphorePermit)> {
    let permit = permits.clone().acquire_owned().await.map_err(io::Error::other)?;
    tokio::task::spawn_blocking(move || Ok((work()?, permit))).await?
}

#[test]
fn a_files_name_cannot_leave_its_folder_or_be_taken_for_a_flag() {
    let names = [
        "../../etc/passwd",
        "C:\\me\\Bot (1).java",
        "-rf $(x).c",
        "..",
        "",
        ".env",
        "my.bot.tar.gz",
    ]
    .map(plain_name);
    assert_eq!(
        names,
        ["passwd", "Bot.java", "rf___x_.c", "upload", "upload", "env", "my.bot.tar.gz"]
    );
}
