//! Books with an EPD record or a FEN on each line.

use std::io::{BufRead, ErrorKind};
use std::{iter::once, ops::Range, panic::resume_unwind, thread};

use rookery_rules::Configuration;
use rookery_tournament::{BookFormat, Opening};

use super::detect;
use super::epd_line::{play, position, record_in, split_moves};
use super::error::{BadOpening, BookCause, BookError, Result, ScanEntry, Unusable};

const MAX_LINE_BYTES: usize = 64 * 1024;
/// How much text is checked at once, shared among the threads.
const BATCH_BYTES: usize = 1024 * 1024;
const MAX_BATCH_LINES: usize = 16 * 1024;
/// The fewest lines for which starting a thread pays.
const MIN_SHARE_LINES: usize = 2 * 1024;

/// Checks every line, using all cores, and calls `note` with each opening in order.
pub(super) fn scan(
    source: impl BufRead,
    configuration: &Configuration,
    plies: usize,
    mut note: impl FnMut(ScanEntry) -> Result<()>,
) -> Result<()> {
    let (mut reader, mut batch) = (LineReader::new(source), Batch::default());
    let cores = thread::available_parallelism().map_or(1, usize::from);
    loop {
        // A read error is returned only after any errors in the lines before it.
        let has_more = batch.refill(&mut reader);
        let check = |lines: &[Line]| -> Result<Vec<ScanEntry>> {
            let check = |line| batch.check(line, configuration, plies).transpose();
            lines.iter().filter_map(check).collect()
        };
        let mut shares = batch.lines.chunks(batch.lines.len().div_ceil(cores).max(MIN_SHARE_LINES));
        let own = shares.next().unwrap_or_default();
        thread::scope(|scope| {
            let others: Vec<_> = shares.map(|lines| scope.spawn(move || check(lines))).collect();
            let others = others.into_iter().map(|t| t.join().unwrap_or_else(|p| resume_unwind(p)));
            let mut results = once(check(own)).chain(others);
            results.try_for_each(|all| all?.into_iter().try_for_each(&mut note))
        })?;
        if !has_more? {
            return Ok(());
        }
    }
}

/// Returns the opening on the first line of `source`, which `scan` has already checked.
pub(super) fn first(source: impl BufRead, board: &Configuration, plies: usize) -> Option<Opening> {
    // An offset may lie in the middle of a CRLF.
    let mut reader = LineReader { follows_cr: true, ..LineReader::new(source) };
    reader.read_line().ok()?;
    let (head, moves) = split_moves(record_in(str::from_utf8(&reader.line).ok()?)?);
    Some(Opening::of(&play(position(&head, board).ok()?, moves, plies).ok()?))
}

#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    lines: Vec<Line>,
}

struct Line {
    number: usize,
    offset: u64,
    in_batch: Range<usize>,
}

impl Batch {
    /// Reads the next batch of lines. Returns whether more may follow.
    fn refill(&mut self, reader: &mut LineReader<impl BufRead>) -> Result<bool> {
        self.text.clear();
        self.lines.clear();
        while self.text.len() < BATCH_BYTES && self.lines.len() < MAX_BATCH_LINES {
            let (offset, start) = (reader.offset, self.text.len());
            if !reader.read_line()? {
                return Ok(false);
            }
            self.text.extend(&reader.line);
            let in_batch = start..self.text.len();
            self.lines.push(Line { number: reader.line_number, offset, in_batch });
        }
        Ok(true)
    }

    fn check(&self, line: &Line, board: &Configuration, plies: usize) -> Result<Option<ScanEntry>> {
        let bytes = &self.text[line.in_batch.clone()];
        if board.is_plainly_playable(bytes) {
            return Ok(Some(ScanEntry { line: line.number, offset: line.offset, unusable: None }));
        }
        let text = str::from_utf8(bytes).map_err(|_| BookCause::Changed)?;
        let Some(record) = record_in(text) else { return Ok(None) };
        let (head, moves) = split_moves(record);
        let position = position(&head, board).map_err(|cause| match detect::by_line(record) {
            Some(BookFormat::Pgn) => BookError::at(line.number, BookCause::PgnAsEpd),
            _ => BadOpening::Fen(cause).at(line.number, board.name()),
        })?;
        // A game allocates, so one is made only to play moves or to name an ending.
        let needs_a_game = !moves.is_empty()
            || position.outcome().is_some()
            || position.lacks_material()
            || position.halfmove_clock() >= board.quiet_plies();
        let game = needs_a_game.then(|| play(position, moves, plies)).transpose();
        let game = game.map_err(|cause| cause.at(line.number, board.name()))?;
        let unusable = game.as_ref().and_then(Unusable::of);
        Ok(Some(ScanEntry { line: line.number, offset: line.offset, unusable }))
    }
}

/// A reader of lines that end with LF, CRLF or CR.
struct LineReader<R> {
    source: R,
    line: Vec<u8>,
    line_number: usize,
    offset: u64,
    follows_cr: bool,
}

impl<R: BufRead> LineReader<R> {
    fn new(source: R) -> Self {
        Self { source, line: Vec::new(), line_number: 0, offset: 0, follows_cr: false }
    }

    /// Reads the next line. Returns `false` at the end of the text.
    fn read_line(&mut self) -> Result<bool> {
        self.line.clear();
        self.line_number += 1;
        loop {
            let buffer = match self.source.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                buffer => buffer?,
            };
            let Some(&first) = buffer.first() else { return Ok(!self.line.is_empty()) };
            let skipped = usize::from(self.follows_cr && first == b'\n');
            let rest = &buffer[skipped..];
            let end = memchr::memchr2(b'\n', b'\r', rest);
            let ending = end.map(|end| rest[end]);
            self.line.extend(&rest[..end.unwrap_or(rest.len())]);
            let used = end.map_or(buffer.len(), |end| skipped + end + 1);
            self.source.consume(used);
            self.offset += used as u64;
            self.follows_cr = ending == Some(b'\r');
            if self.line.len() > MAX_LINE_BYTES {
                return Err(BookError::at(self.line_number, BookCause::LongLine));
            } else if ending.is_some() {
                return Ok(true);
            }
        }
    }
}
