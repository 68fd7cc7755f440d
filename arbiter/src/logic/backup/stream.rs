//! Streaming a backup to a client.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
use rookery_proto::CHUNK_BYTES;
use tokio::sync::{Semaphore, mpsc};
use tokio_stream::wrappers::ReceiverStream;

use super::{BackupError, back_up, postgres::back_up_from};
use crate::storage::{files::Files, store::postgres::Postgres};

#[derive(Clone)]
pub enum BackupSource {
    Folder(PathBuf),
    Postgres(Postgres),
}

/// Makes backups of a live arbiter, one at a time, since each needs room for a copy of the store.
pub struct Backups {
    source: BackupSource,
    files: Files,
    permit: Arc<Semaphore>,
}

impl Backups {
    pub fn new(source: BackupSource, files: Files) -> Self {
        Self { source, files, permit: Arc::new(Semaphore::new(1)) }
    }

    /// Returns the chunks of a new archive. If the backup fails, the stream ends with an error.
    pub async fn start(&self) -> impl Stream<Item = Result<Vec<u8>, BackupError>> + use<> {
        let permit = self.permit.clone().acquire_owned().await;
        let (source, files) = (self.source.clone(), self.files.clone());
        let (sender, parts) = mpsc::channel(2);
        let writer = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let to = BufWriter::with_capacity(CHUNK_BYTES, ChunkWriter(sender));
            match source {
                BackupSource::Folder(data) => back_up(&data, files.scratch()?, to),
                BackupSource::Postgres(postgres) => back_up_from(&postgres, files.scratch()?, to),
            }
        });
        let failure = stream::once(writer).filter_map(async |ended| {
            ended.unwrap_or_else(|panic| Err(BackupError::Io(panic.into()))).err().map(Err)
        });
        ReceiverStream::new(parts).map(Ok).chain(failure)
    }
}

struct ChunkWriter(mpsc::Sender<Vec<u8>>);

impl Write for ChunkWriter {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let part = &data[..data.len().min(CHUNK_BYTES)];
        self.0.blocking_send(part.to_vec()).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
