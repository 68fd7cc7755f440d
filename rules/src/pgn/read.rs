//! Reading games one at a time from a stream.

use std::io::{self, Read};

use super::{Record, scan};

/// The most text that one game may take, with whatever precedes it.
const MAX_GAME_BYTES: usize = 16 << 20;
/// Reads start small, for a caller who wants one game, and grow for one who wants them all.
const FIRST_READ_BYTES: usize = 2 << 10;
const LARGEST_READ_BYTES: usize = 256 << 10;

/// Why PGN is refused. It displays the cause; the caller adds the place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ReadError {
    line: usize,
    message: String,
}

impl ReadError {
    pub(super) fn new(line: usize, message: impl ToString) -> ReadError {
        ReadError { line, message: message.to_string() }
    }

    /// The line of the fault, from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

/// The games in PGN text, which must be UTF-8.
///
/// A fault in one game is kept in its [`Record`], and the next game is read as usual. Only a
/// source that cannot be read or is not UTF-8, or a game past 16 MiB, ends the reading with an error.
///
/// ```
/// use rookery_rules::pgn::Reader;
///
/// let text = "[White \"Ada\"]\n\n1. e4 {best by test} e5 (1... c5) 2. Nf3 $1 *\n";
/// for record in Reader::new(text.as_bytes()) {
///     let record = record?;
///     assert_eq!(record.tag("White").as_deref(), Some("Ada"));
///     assert_eq!(record.replay()?.moves().len(), 3);
/// }
/// # Ok::<(), rookery_rules::pgn::ReadError>(())
/// ```
pub struct Reader<R> {
    source: R,
    buffer: Vec<u8>,
    /// Where the next game's text starts in `buffer`, and where the last whole line ends.
    start: usize,
    end: usize,
    /// The line and the offset in the source at `start`.
    line: usize,
    offset: u64,
    read_bytes: usize,
    state: State,
}

enum State {
    Reading,
    /// The source has failed, and the games that came before are still to be given.
    Failing(io::Error),
    /// `buffer` holds all that is left.
    AtTheEnd,
    Failed,
}

impl<R: Read> Reader<R> {
    /// Reads from a file, which needs no buffer, or from `text.as_bytes()`.
    pub fn new(source: R) -> Reader<R> {
        let (buffer, read_bytes) = (Vec::new(), FIRST_READ_BYTES);
        Reader {
            source,
            buffer,
            start: 0,
            end: 0,
            line: 1,
            offset: 0,
            read_bytes,
            state: State::Reading,
        }
    }

    /// Reads the next game into `record`, and says whether there was one. Unlike the iterator, this
    /// uses the record's memory again.
    ///
    /// # Errors
    /// The source cannot be read, or a game is past the limit.
    pub fn read_into(&mut self, record: &mut Record) -> Result<bool, ReadError> {
        loop {
            let at_eof = matches!(self.state, State::AtTheEnd);
            if matches!(self.state, State::Failed) || at_eof && self.start == self.end {
                return Ok(false);
            }
            let text = &self.buffer[self.start..self.end];
            let Some(length) = scan::game(text, at_eof, &mut record.parts) else {
                self.refill().inspect_err(|_| self.state = State::Failed)?;
                continue;
            };
            let (line, offset) = (self.line, self.offset);
            self.start += length;
            self.line += line_ends(&text[..length]);
            self.offset += length as u64;
            let text = str::from_utf8(&text[..length]);
            record.fill(
                text.map_err(|_| ReadError::new(line, "this game is not in UTF-8"))?,
                line,
                offset,
            );
            if !record.is_empty() {
                return Ok(true);
            }
        }
    }

    fn refill(&mut self) -> Result<(), ReadError> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        if let State::Failing(error) = &self.state {
            return Err(ReadError::new(self.line + line_ends(&self.buffer), error));
        }
        if self.buffer.len() > MAX_GAME_BYTES {
            let limit = MAX_GAME_BYTES >> 20;
            return Err(ReadError::new(self.line, format!("a game may take at most {limit} MiB")));
        }
        // A long game is scanned again after each read, so the reads must double.
        let wanted = self.read_bytes.max(self.buffer.len());
        self.read_bytes = LARGEST_READ_BYTES.min(2 * self.read_bytes);
        match self.source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer) {
            Ok(read) if read < wanted => self.state = State::AtTheEnd,
            Ok(_) => {}
            Err(error) => self.state = State::Failing(error),
        }
        self.end = match self.state {
            State::AtTheEnd => self.buffer.len(),
            _ => memchr::memrchr2(b'\n', b'\r', &self.buffer).map_or(0, |at| at + 1),
        };
        Ok(())
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Record, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut record = Record::default();
        self.read_into(&mut record).map(|is_read| is_read.then_some(record)).transpose()
    }
}

/// Counts LF, CRLF and CR as one each.
pub(super) fn line_ends(text: &[u8]) -> usize {
    let lone_returns =
        memchr::memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    memchr::memchr_iter(b'\n', text).count() + lone_returns.count()
}
