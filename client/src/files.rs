//! Uploading and downloading engines' files and books, by content hash.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rookery_proto::{CHUNK_BYTES, v1};
use rookery_tournament::{ContentHash, MAX_BUNDLE_BYTES, Openings, Tournament};
use tokio::{fs::File, io::AsyncWriteExt};
use tokio_stream::{Stream, StreamExt};
use tokio_util::io::ReaderStream;
use tonic::Status;

use crate::{
    BadAnswer, BadSetting, Client, ClientError, Result,
    error::{body, file_error},
};

impl Client {
    /// Uploads the tournament's files that the arbiter lacks. `sources` has their local paths.
    pub async fn upload(
        &self,
        tournament: &Tournament,
        sources: &HashMap<ContentHash, PathBuf>,
    ) -> Result<()> {
        let mut hashes = HashSet::new();
        for engine in tournament.engines.iter().filter(|engine| !engine.settings.withdrawn) {
            let size = |hash| Some(sources.get(hash)?.metadata().ok()?.len());
            let bytes: u64 = engine.files().iter().filter_map(|file| size(&file.hash)).sum();
            if bytes > MAX_BUNDLE_BYTES {
                return Err(BadSetting::EngineTooLarge(engine.name.clone()).into());
            }
            hashes.extend(engine.files().iter().map(|file| file.hash.to_string()));
        }
        for board in &tournament.boards {
            if let Openings::Book(book) = &board.openings {
                hashes.insert(book.hash.to_string());
            }
        }
        self.upload_missing(hashes, sources).await
    }

    /// Uploads one file, unless the arbiter has it.
    pub async fn upload_one(&self, hash: ContentHash, path: &Path) -> Result<()> {
        self.upload_missing([hash.to_string()].into(), &[(hash, path.to_owned())].into()).await
    }

    async fn upload_missing(
        &self,
        hashes: HashSet<String>,
        sources: &HashMap<ContentHash, PathBuf>,
    ) -> Result<()> {
        let request = v1::FindMissingFilesRequest { hashes: hashes.into_iter().collect() };
        for hash in body(self.arbiter_service().find_missing_files(request).await)?.hashes {
            let path = hash.parse().ok().and_then(|hash| sources.get(&hash));
            let path = path.ok_or_else(|| BadAnswer::UnknownFile(hash.clone()))?;
            self.upload_file(hash, path).await?;
        }
        Ok(())
    }

    async fn upload_file(&self, hash: String, path: &Path) -> Result<()> {
        self.check_upload(path)?;
        let file = File::open(path).await.map_err(file_error(path))?;
        // A failed read ends the stream early, and the arbiter refuses what does not match the hash.
        let parts = ReaderStream::with_capacity(file, CHUNK_BYTES)
            .map_while(Result::ok)
            .map(|data| v1::UploadFileRequest { hash: String::new(), data: data.into() });
        let requests =
            tokio_stream::once(v1::UploadFileRequest { hash, data: Vec::new() }).chain(parts);
        match body(self.arbiter_service().upload_file(requests).await) {
            Err(refusal @ ClientError::Refused { .. }) => {
                Err(ClientError::Upload(path.into(), refusal.into()))
            }
            answer => answer.map(drop),
        }
    }

    /// Downloads a file to `to` and checks its hash. After an error, `to` must not be used.
    pub async fn download(&self, hash: ContentHash, to: &Path) -> Result<()> {
        let request = v1::DownloadFileRequest { hash: hash.to_string() };
        let parts = body(self.worker_service().download_file(request).await)?;
        save(parts.map(|part| part.map(|it| it.data)), hash, to).await
    }

    /// Like [`Self::download`], with the token of the file's owner instead of a worker's.
    pub async fn fetch(&self, hash: ContentHash, to: &Path) -> Result<()> {
        let parts = body(
            self.arbiter_service()
                .fetch_file(v1::FetchFileRequest { hash: hash.to_string() })
                .await,
        )?;
        save(parts.map(|part| part.map(|it| it.data)), hash, to).await
    }
}

async fn save(
    mut parts: impl Stream<Item = Result<Vec<u8>, Status>> + Unpin,
    hash: ContentHash,
    to: &Path,
) -> Result<()> {
    let mut file = File::create(to).await.map_err(file_error(to))?;
    let mut hasher = blake3::Hasher::new();
    while let Some(part) = parts.try_next().await? {
        hasher.update(&part);
        if hasher.count() > MAX_BUNDLE_BYTES {
            break;
        }
        file.write_all(&part).await.map_err(file_error(to))?;
    }
    file.flush().await.and(file.sync_all().await).map_err(file_error(to))?;
    if ContentHash::from(hasher.finalize()) != hash {
        return Err(BadAnswer::WrongHash(hash).into());
    }
    Ok(())
}
