//! Parsing a PGN file on one thread, while another thread collects the games.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{mem, thread};

use rookery_rules::pgn::{ReadError, Reader, Record};
use rookery_text::{Container, TextReader};

const BATCH_GAMES: usize = 256;
const QUEUED_BATCHES: usize = 4;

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
        let mut text = BufReader::new(TextReader::new(container.read(&member)?));
        text.fill_buf()?;
        broken.extend(read_games(&name, text, visit).err().map(|error| (name, error)));
    }
    Ok(broken)
}

fn read_games(name: &Path, text: impl Read, visit: &mut Visitor) -> Result<(), ReadError> {
    // Used batches go back to the parser, so that their memory is reused.
    let (send_full, full) = mpsc::sync_channel::<Vec<Record>>(QUEUED_BATCHES);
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
