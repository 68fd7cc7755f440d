//! Submitting bots, and entering them on ladders.

use std::{fs::File, io::Read, path::PathBuf, time::Duration};

use rookery_proto::CHUNK_BYTES;
use rookery_proto::v1::{self, EngineVersion, submit_engine_request::Part};
use rookery_tournament::Engine;
use tokio::sync::mpsc;
use tokio_stream::{StreamExt, wrappers::ReceiverStream};

use crate::error::{body, file_error, required};
use crate::retry::{log_outage, retry_through_outage};
use crate::{Client, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const MAX_QUEUED_CHUNKS: usize = 2;

impl Client {
    /// Uploads a bot, which enters the ladder with the id `enter` once it is admitted. `sources` has
    /// the path and the size of each file of its bundle.
    pub async fn submit_engine(
        &self,
        bot: &Engine,
        sources: &[(PathBuf, u64)],
        enter: Option<&str>,
    ) -> Result<EngineVersion> {
        sources.iter().try_for_each(|(file, _)| self.check_upload(file))?;
        let manifest = v1::Manifest {
            engine: Some(bot.into()),
            sizes: sources.iter().map(|&(_, size)| size).collect(),
            enter: enter.map(str::to_owned),
        };
        let (sender, chunks) = mpsc::channel(MAX_QUEUED_CHUNKS);
        let sources = sources.to_vec();
        let reader = tokio::task::spawn_blocking(move || read_in_chunks(sources, &sender));
        let parts = tokio_stream::once(Part::Manifest(manifest))
            .chain(ReceiverStream::new(chunks).map(Part::Data))
            .map(|part| v1::SubmitEngineRequest { part: Some(part) });
        let answer = body(self.registry_service().submit_engine(parts).await);
        // A failed read ends the stream early, and says more than the arbiter's refusal does.
        if reader.is_finished()
            && let Ok(Err(unread)) = reader.await
        {
            return Err(unread);
        }
        required(answer?.engine, "engine")
    }

    /// Returns the state of a bot's version such as `mine@3`, or of the newest version for `mine`.
    pub async fn engine(&self, engine: &str) -> Result<EngineVersion> {
        let request = v1::GetEngineRequest { engine: engine.to_owned() };
        required(body(self.registry_service().get_engine(request).await)?.engine, "engine")
    }

    /// Returns one page of bots' versions, sorted by name and number.
    pub async fn engines(&self, page: v1::ListEnginesRequest) -> Result<v1::ListEnginesResponse> {
        body(self.registry_service().list_engines(page).await)
    }

    /// Enters an admitted version on the ladder with this id.
    pub async fn enter(&self, engine: &str, id: &str) -> Result<EngineVersion> {
        let request = v1::EnterEngineRequest { engine: engine.into(), tournament: id.into() };
        required(body(self.registry_service().enter_engine(request).await)?.engine, "engine")
    }

    /// Retires a version from the ladder with this id.
    pub async fn retire(&self, engine: &str, id: &str) -> Result<EngineVersion> {
        let request = v1::RetireEngineRequest { engine: engine.into(), tournament: id.into() };
        let answer = body(self.registry_service().retire_engine(request).await)?;
        required(answer.engine, "engine")
    }

    /// Waits until a version is rejected, or is admitted and entered on its ladder. Calls `watch`
    /// after each poll, and retries through outages of the arbiter.
    pub async fn wait_for_admission(
        &self,
        engine: &str,
        mut watch: impl FnMut(&EngineVersion),
    ) -> Result<EngineVersion> {
        loop {
            let version = retry_through_outage(|| self.engine(engine), log_outage).await?;
            if version.is_settled() {
                return Ok(version);
            }
            watch(&version);
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

fn read_in_chunks(sources: Vec<(PathBuf, u64)>, chunks: &mpsc::Sender<Vec<u8>>) -> Result<()> {
    for (path, size) in sources {
        let mut file = File::open(&path).map_err(file_error(&path))?;
        for start in (0..size).step_by(CHUNK_BYTES) {
            let mut chunk = vec![0; CHUNK_BYTES.min((size - start) as usize)];
            file.read_exact(&mut chunk).map_err(file_error(&path))?;
            if chunks.blocking_send(chunk).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}
