//! Parsing a PGN file on one thread, while another thread collects the games.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::mpsc;
use std::{mem, thread};

use rookery_rules::pgn::{ReadError, Reader, Record};
use rookery_text::{Container, TextReader};

use super::games::GameCollector;
use crate::Result;

const BATCH_GAMES: usize = 256;
const QUEUED_BATCHES: usize = 4;

/// Adds the games of a file, or of each PGN file in a zip archive.
pub fn read(path: &Path, games: &mut GameCollector) -> Result<()> {
    let unreadable = |cause: io::Error| bad_input!("cannot read {}: {cause}", path.display());
    let mut container = File::open(path).and_then(Container::open).map_err(unreadable)?;
    for member in container.members(|name| name.to_lowercase().ends_with(".pgn")) {
        let name = member.name.as_ref().map_or_else(|| path.to_owned(), |name| path.join(name));
        let mut text =
            BufReader::new(TextReader::new(container.read(&member).map_err(unreadable)?));
        text.fill_buf().map_err(unreadable)?;
        if let Err(error) = read_games(&name, text, games) {
            warn!("{}: cannot read past line {}: {error}", name.display(), error.line());
            games.unreadable.add(&name, error.line(), "the rest of the file cannot be read");
        }
    }
    Ok(())
}

fn read_games(name: &Path, text: impl Read, games: &mut GameCollector) -> Result<(), ReadError> {
    // Used batches go back to the parser, so that their memory is reused.
    let (send_full, full) = mpsc::sync_channel::<Vec<Record>>(QUEUED_BATCHES);
    let (send_spent, spent) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            for batch in full {
                batch.iter().for_each(|game| games.add(name, game));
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
