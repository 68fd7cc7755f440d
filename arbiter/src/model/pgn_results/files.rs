//! Reading a PGN file on three threads: one unpacks and decodes it, one parses it, and one collects the games.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::{mem, thread};

use rookery_rules::pgn::{ReadError, Reader, Record};
use rookery_text::{Container, TextReader};

const CHUNK_BYTES: usize = 256 << 10;
const BATCH_GAMES: usize = 512;
/// How many chunks, or batches, may wait for the next thread.
const QUEUE_LENGTH: usize = 8;

type Visitor<'a> = dyn FnMut(&Path, &Record) + Send + 'a;

/// Visits the games of a file, or of each PGN file in a zip archive. `shown` is what the visitor is told that the file
/// is called. Returns the files that could not be read to their ends.
pub fn read_pgn(
    path: &Path,
    shown: &Path,
    visit: &mut Visitor,
) -> io::Result<Vec<(PathBuf, ReadError)>> {
    let (mut container, mut broken) = (Container::open(File::open(path)?)?, Vec::new());
    for member in container.members(|name| name.to_lowercase().ends_with(".pgn")) {
        let name = member.name.as_ref().map_or_else(|| shown.to_owned(), |name| shown.join(name));
        let mut text =
            BufReader::with_capacity(CHUNK_BYTES, TextReader::new(container.read(&member)?));
        text.fill_buf()?;
        let ending = consume_on_another_thread(text, |text| read_games(&name, text, visit));
        broken.extend(ending.err().map(|error| (name, error)));
    }
    Ok(broken)
}

/// Reads `source` on this thread, and runs `consume` on another, with a reader of the same bytes and errors.
fn consume_on_another_thread<T: Send>(
    mut source: impl BufRead,
    consume: impl FnOnce(ReceivedChunks) -> T + Send,
) -> T {
    let (sender, chunks) = mpsc::sync_channel(QUEUE_LENGTH);
    thread::scope(|scope| {
        let consumer =
            scope.spawn(|| consume(ReceivedChunks { chunks, current: Cursor::default() }));
        loop {
            let chunk = source.fill_buf().map(<[u8]>::to_vec);
            if chunk.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {
                continue;
            }
            let length = chunk.as_ref().map_or(0, Vec::len);
            if sender.send(chunk).is_err() || length == 0 {
                break;
            }
            source.consume(length);
        }
        drop(sender);
        consumer.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

struct ReceivedChunks {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

impl Read for ReceivedChunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty() {
            self.current = Cursor::new(self.chunks.recv().unwrap_or(Ok(Vec::new()))?);
        }
        self.current.read(buffer)
    }
}

fn read_games(name: &Path, text: impl Read, visit: &mut Visitor) -> Result<(), ReadError> {
    // Used batches go back to the parser, so that their memory is reused.
    let (send_full, full) = mpsc::sync_channel::<Vec<Record>>(QUEUE_LENGTH);
    let (send_spent, spent) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            for batch in full {
                batch.iter().for_each(|game| visit(name, game));
                let _ = send_spent.send(batch);
            }
        });
        let next_batch =
            || spent.try_recv().unwrap_or_else(|_| vec![Record::default(); BATCH_GAMES]);
        let (send_full, mut reader) = (send_full, Reader::new(text));
        let (mut batch, mut length) = (next_batch(), 0);
        let ending = loop {
            match reader.read_into(&mut batch[length]) {
                Ok(true) => length += 1,
                ending => break ending.map(drop),
            }
            if length == BATCH_GAMES {
                length = 0;
                let _ = send_full.send(mem::replace(&mut batch, next_batch()));
            }
        };
        batch.truncate(length);
        let _ = send_full.send(batch);
        ending
    })
}
