//! Reading games one at a time from a stream.

use std::io::{self, Read};

use super::error::{Cause, ReadError};
use super::{MAX_GAME_BYTES, Record, scan, tokens::line_ends};

/// Reads start small, for a caller who wants one game, and grow for one who wants them all.
const FIRST_READ_BYTES: usize = 2 << 10;
const LARGEST_READ_BYTES: usize = 64 << 10;

/// An iterator over the games in PGN text, which must be UTF-8.
///
/// A mistake in one game stays in that game's [`Record`], and reading goes on. Reading ends with an
/// error only if the source fails, is not UTF-8, or has a game larger than 16 MiB.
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
    /// The source has failed. The games read before the failure are returned first.
    Failing(io::Error),
    /// The source is exhausted, so `buffer` holds all remaining text.
    AtTheEnd,
    Failed,
}

impl<R: Read> Reader<R> {
    /// Creates a reader. It does its own buffering, so `source` can be a plain file.
    pub fn new(source: R) -> Reader<R> {
        let (buffer, read_bytes, state) = (Vec::new(), FIRST_READ_BYTES, State::Reading);
        Reader { source, buffer, start: 0, end: 0, line: 1, offset: 0, read_bytes, state }
    }

    /// Reads the next game into `record`, reusing its memory. Returns false at the end.
    ///
    /// # Errors
    /// The source fails or is not UTF-8, or a game is larger than 16 MiB.
    pub fn read_into(&mut self, record: &mut Record) -> Result<bool, ReadError> {
        loop {
            let (line, offset) = (self.line, self.offset);
            let game = |text: &[u8], at_eof| scan::game(text, at_eof, &mut record.parts);
            let Some(text) = self.take_text(game)? else { return Ok(false) };
            let not_utf8 = |_| ReadError::new(line, Cause::NotUtf8);
            record.fill(str::from_utf8(text).map_err(not_utf8)?, line, offset);
            if !record.is_empty() {
                return Ok(true);
            }
        }
    }

    /// Moves the next games, usually 64 KiB of them, into a reader of their own, so that another thread can parse
    /// them. They keep their line numbers. Returns `None` at the end.
    ///
    /// # Errors
    /// The source fails, or a game is larger than 16 MiB.
    pub fn next_chunk(&mut self) -> Result<Option<Reader<io::Empty>>, ReadError> {
        // The few games that the last chunk left would make a chunk too small to be worth a thread.
        if matches!(self.state, State::Reading) && self.end - self.start < LARGEST_READ_BYTES / 2 {
            self.refill()?;
        }
        let (line, offset) = (self.line, self.offset);
        let games =
            |text: &[u8], at_eof| if at_eof { Some(text.len()) } else { scan::cut_near_end(text) };
        Ok(self.take_text(games)?.map(|text| Reader {
            buffer: text.to_vec(),
            end: text.len(),
            line,
            offset,
            state: State::AtTheEnd,
            ..Reader::new(io::empty())
        }))
    }

    /// Takes the next text, or returns `None` at the end. `find_end(lines, at_eof)` returns how many bytes to take, or
    /// `None` to have more lines read first.
    fn take_text(
        &mut self,
        mut find_end: impl FnMut(&[u8], bool) -> Option<usize>,
    ) -> Result<Option<&[u8]>, ReadError> {
        let length = loop {
            let at_eof = matches!(self.state, State::AtTheEnd);
            if matches!(self.state, State::Failed) || at_eof && self.start == self.end {
                return Ok(None);
            }
            match find_end(&self.buffer[self.start..self.end], at_eof) {
                Some(length) => break length,
                None => self.refill()?,
            }
        };
        let text = &self.buffer[self.start..][..length];
        self.start += length;
        self.line += line_ends(text);
        self.offset += length as u64;
        Ok(Some(text))
    }

    fn refill(&mut self) -> Result<(), ReadError> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        if let State::Failing(error) = &self.state {
            let line = self.line + line_ends(&self.buffer);
            let cause = Cause::Io(error.to_string());
            self.state = State::Failed;
            return Err(ReadError::new(line, cause));
        }
        if self.buffer.len() > MAX_GAME_BYTES {
            self.state = State::Failed;
            return Err(ReadError::new(self.line, Cause::TooLarge));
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
