//! A backup as the answer to a call.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
    sync::Arc,
};

use futures_util::{Stream, StreamExt, stream};
use rookery_proto::CHUNK_BYTES;
use tokio::sync::{Semaphore, mpsc};
use tokio_stream::wrappers::ReceiverStream;

use super::{BackupError, back_up};

/// Makes backups of a live arbiter, one at a time, since each needs room for a copy of the store.
pub struct Backups {
    data: PathBuf,
    scratch: PathBuf,
    turn: Arc<Semaphore>,
}

impl Backups {
    pub fn new(data: PathBuf, scratch: PathBuf) -> Self {
        Self { data, scratch, turn: Arc::new(Semaphore::new(1)) }
    }

    /// The archive's parts. They end with an error unless it is whole.
    pub async fn start(&self) -> impl Stream<Item = Result<Vec<u8>, BackupError>> + use<> {
        let turn = self.turn.clone().acquire_owned().await;
        let (data, scratch) = (self.data.clone(), self.scratch.clone());
        let (sender, parts) = mpsc::channel(2);
        let writer = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            back_up(&data, &scratch, BufWriter::with_capacity(CHUNK_BYTES, Parts(sender)))
        });
        let failure = stream::once(writer).filter_map(async |ended| {
            ended.unwrap_or_else(|panic| Err(BackupError::Io(panic.into()))).err().map(Err)
        });
        ReceiverStream::new(parts).map(Ok).chain(failure)
    }
}

struct Parts(mpsc::Sender<Vec<u8>>);

impl Write for Parts {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let part = &data[..data.len().min(CHUNK_BYTES)];
        self.0.blocking_send(part.to_vec()).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
