//! Reading a PGN file on several threads.
//!
//! A thread takes the next chunk of the file, parses it, and visits its games once the chunk before has been visited.
//! Only the parsing runs in parallel. One thread parses and visits a game, so the game stays in that core's cache.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::num::NonZero;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{mem, thread};

use parking_lot::Mutex;
use rookery_rules::pgn::{ReadError, Reader, Record};
use rookery_text::{Container, TextReader};

use super::compact_moves::CompactMoves;

/// Reading and visiting are serial, so more threads would only wait.
const MAX_THREADS: usize = 4;
/// Bounds the memory for a chunk that holds very many short games.
const MAX_BATCH_GAMES: usize = 1_024;

type Visitor<'a> = dyn FnMut(&Path, &ParsedGame) + Send + 'a;

#[derive(Default)]
pub struct ParsedGame {
    pub record: Record,
    pub moves: CompactMoves,
}

/// Visits the games of a file in order, or those of each PGN file in a zip archive. `shown` is what the visitor is told
/// that the file is called. Returns the files that could not be read to their ends.
pub fn read_pgn(
    path: &Path,
    shown: &Path,
    visit: &mut Visitor,
) -> io::Result<Vec<(PathBuf, ReadError)>> {
    let (mut container, mut broken) = (Container::open(File::open(path)?)?, Vec::new());
    for member in container.members(|name| name.to_lowercase().ends_with(".pgn")) {
        let name = member.name.as_ref().map_or_else(|| shown.to_owned(), |name| shown.join(name));
        let mut text = BufReader::new(TextReader::new(container.read(&member)?));
        // If the first read fails, return an error instead of listing the file as partly read.
        text.fill_buf()?;
        let ending = read_games(Reader::new(text), |game| visit(&name, game));
        broken.extend(ending.err().map(|error| (name, error)));
    }
    Ok(broken)
}

/// The reader's text must be UTF-8, so that only taking a chunk can fail, and parsing it cannot.
fn read_games(
    reader: Reader<impl Read + Send>,
    visit: impl FnMut(&ParsedGame) + Send,
) -> Result<(), ReadError> {
    // Each chunk has a channel that carries nothing, and closes when the chunk has been visited. This one is closed
    // from the start, so that the first chunk does not wait.
    let (_, latest_done) = mpsc::channel::<()>();
    let (source, visit) = (Mutex::new((reader, latest_done)), Mutex::new(visit));
    let read_chunks = || {
        let mut buffer = Vec::new();
        loop {
            let (_open_until_visited, this_done) = mpsc::channel();
            let (chunk, previous_done) = {
                let (reader, latest_done) = &mut *source.lock();
                (reader.next_chunk()?, mem::replace(latest_done, this_done))
            };
            let Some(mut chunk) = chunk else { return Ok(()) };
            let mut games = parse_batch(&mut chunk, &mut buffer)?;
            let _closed = previous_done.recv();
            while !games.is_empty() {
                games.iter().for_each(&mut *visit.lock());
                games = parse_batch(&mut chunk, &mut buffer)?;
            }
        }
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    thread::scope(|scope| {
        let others = Vec::from_iter((1..threads).map(|_| scope.spawn(read_chunks)));
        others.into_iter().fold(read_chunks(), |ending, other| {
            ending.and(other.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    })
}

/// Returns the next games of `chunk`, or none at its end. They reuse the memory of the games in `buffer`.
fn parse_batch<'a>(
    chunk: &mut Reader<impl Read>,
    buffer: &'a mut Vec<ParsedGame>,
) -> Result<&'a [ParsedGame], ReadError> {
    for count in 0..MAX_BATCH_GAMES {
        if count == buffer.len() {
            buffer.push(ParsedGame::default());
        }
        let ParsedGame { record, moves } = &mut buffer[count];
        if !chunk.read_into(record)? {
            return Ok(&buffer[..count]);
        }
        moves.fill(record);
    }
    Ok(buffer)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct FailingSource;

    impl Read for FailingSource {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("the disk failed"))
        }
    }

    #[test]
    fn games_are_visited_in_order_up_to_a_failure() {
        const GAMES: usize = 20_000;
        let text = "[White \"a\"]\n[Black \"b\"]\n\n1. e4 e5 1-0\n\n".repeat(GAMES);
        let mut lines = Vec::new();
        let ending = read_games(Reader::new(text.as_bytes().chain(FailingSource)), |game| {
            assert_eq!(game.moves.all, b"e4e5");
            lines.push(game.record.line());
        });
        assert_eq!(lines, Vec::from_iter((1..).step_by(5).take(GAMES)));
        assert_eq!(ending.unwrap_err().line(), 1 + 5 * GAMES);
    }
}
