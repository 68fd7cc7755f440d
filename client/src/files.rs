//! Moving programs and their files, by content hash.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use rookery_proto::{CHUNK_BYTES, v1};
use rookery_tournament::{ContentHash, Loaded, MAX_BUNDLE_BYTES, Openings};
use tokio::{fs::File, io::AsyncWriteExt};
use tokio_stream::StreamExt;
use tokio_util::io::ReaderStream;

use crate::{Client, ClientError, error::at};

impl Client {
    /// Uploads those of a tournament's files that the arbiter does not have.
    pub async fn upload(&self, loaded: &Loaded) -> Result<(), ClientError> {
        let mut hashes = HashSet::new();
        for engine in loaded.tournament.engines.iter().filter(|engine| !engine.withdrawn) {
            let size = |hash| {
                loaded
                    .sources
                    .get(hash)
                    .and_then(|path| path.metadata().ok())
                    .map_or(0, |file| file.len())
            };
            if engine.files().iter().map(|file| size(&file.hash)).sum::<u64>() > MAX_BUNDLE_BYTES {
                let name = &engine.name;
                return Err(ClientError::BadSetting(format!(
                    "engine {name:?}: its files are past the upload limit of 512 MiB"
                )));
            }
            hashes.extend(engine.files().iter().map(|file| file.hash.to_string()));
        }
        for board in &loaded.tournament.boards {
            if let Openings::Book(book) = &board.openings {
                hashes.insert(book.hash.to_string());
            }
        }
        let request = v1::FindMissingFilesRequest { hashes: hashes.into_iter().collect() };
        let sources: HashMap<_, _> =
            loaded.sources.iter().map(|(hash, path)| (hash.to_string(), path)).collect();
        for hash in self.answer(self.arbiter_service().find_missing_files(request).await)?.hashes {
            let path = sources.get(&hash).ok_or_else(|| {
                ClientError::BadAnswer(format!("a request for the unknown file {hash}"))
            })?;
            self.upload_file(hash, path).await?;
        }
        Ok(())
    }

    async fn upload_file(&self, hash: String, path: &Path) -> Result<(), ClientError> {
        self.check_upload(path)?;
        let file = File::open(path).await.map_err(at(path))?;
        // A failed read ends the stream early, and the arbiter refuses what does not match the hash.
        let parts = ReaderStream::with_capacity(file, CHUNK_BYTES)
            .map_while(Result::ok)
            .map(|data| v1::UploadFileRequest { hash: String::new(), data: data.into() });
        let requests =
            tokio_stream::once(v1::UploadFileRequest { hash, data: Vec::new() }).chain(parts);
        match self.answer(self.arbiter_service().upload_file(requests).await) {
            Err(ClientError::Refused { code, message }) => Err(ClientError::Refused {
                code,
                message: format!("{}: {message}", path.display()),
            }),
            answer => answer.map(drop),
        }
    }

    /// Writes the file with this hash to `to`, and checks it. After an error, `to` is not to be trusted.
    pub async fn download(&self, hash: ContentHash, to: &Path) -> Result<(), ClientError> {
        let request = v1::DownloadFileRequest { hash: hash.to_string() };
        let mut parts = self.answer(self.worker_service().download_file(request).await)?;
        let mut file = File::create(to).await.map_err(at(to))?;
        let mut hasher = blake3::Hasher::new();
        while let Some(part) = parts.message().await? {
            hasher.update(&part.data);
            if hasher.count() > MAX_BUNDLE_BYTES {
                break;
            }
            file.write_all(&part.data).await.map_err(at(to))?;
        }
        file.flush().await.and(file.sync_all().await).map_err(at(to))?;
        if ContentHash::from(hasher.finalize()) != hash {
            return Err(ClientError::BadAnswer(format!(
                "a file that does not have the hash {hash}"
            )));
        }
        Ok(())
    }
}
