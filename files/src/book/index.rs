//! Checking a whole book once, and finding any of its openings afterwards.

use std::io::BufReader;
use std::path::{Path, PathBuf};

use rookery_rules::Configuration;
use rookery_tournament::{Book, BookFormat, Opening};

use super::error::{BookCause, BookError, BookWarning, LeftOut, Result, ScanEntry, Unusable};
use super::{content::Content, epd, offsets::Offsets, pgn, polyglot};

/// Past this many, the openings that are left out are only counted.
const MAX_WARNINGS: usize = 10;
const SCAN_BUFFER_BYTES: usize = 256 * 1024;
/// Enough to fetch most openings in one read.
const FETCH_BUFFER_BYTES: usize = 1024;

/// A book's usable openings, for one configuration.
#[derive(Debug)]
pub(super) struct Index {
    path: PathBuf,
    configuration: Configuration,
    openings: Storage,
    warnings: Vec<BookWarning>,
}

#[derive(Debug)]
enum Storage {
    /// The text, the offset of each opening, and the most plies to take. `Pgn` holds the same.
    Epd(Content, Offsets, usize),
    Pgn(Content, Offsets, usize),
    Drawn(polyglot::DrawnLines),
}

impl Index {
    /// Returns the memory that the drawn lines of a Polyglot book take. Other books stay on disk.
    pub fn bytes_of_lines(&self) -> u64 {
        match &self.openings {
            Storage::Epd(..) | Storage::Pgn(..) => 0,
            Storage::Drawn(lines) => lines.bytes(),
        }
    }

    pub fn build(path: &Path, book: &Book, board: &Configuration, seed: u64) -> Result<Self> {
        let content = Content::open(path, book.hash, book.format)?;
        let plies = book.plies.map_or(usize::MAX, |plies| plies as usize);
        let text = || BufReader::with_capacity(SCAN_BUFFER_BYTES, content.read_from(0));
        let mut scan = Scan::default();
        let (openings, warnings) = match book.format {
            BookFormat::Epd => {
                epd::scan(text(), board, plies, |found| scan.note(found))?;
                let (offsets, warnings) = scan.finish()?;
                (Storage::Epd(content, offsets, plies), warnings)
            }
            BookFormat::Pgn => {
                pgn::OpeningReader::new(content.read_from(0), board, plies)
                    .try_for_each(|found| scan.note(found?))?;
                let (offsets, warnings) = scan.finish()?;
                (Storage::Pgn(content, offsets, plies), warnings)
            }
            BookFormat::Polyglot => {
                let (lines, warning) = polyglot::draw(content, board, plies, seed)?;
                (Storage::Drawn(lines), Vec::from_iter(warning))
            }
        };
        let warnings = warnings.into_iter().map(|warning| warning.in_file(path)).collect();
        Ok(Self { path: path.to_owned(), configuration: board.clone(), openings, warnings })
    }

    pub fn count(&self) -> u64 {
        match &self.openings {
            Storage::Epd(_, offsets, _) | Storage::Pgn(_, offsets, _) => offsets.count(),
            Storage::Drawn(lines) => lines.count(),
        }
    }

    pub fn warnings(&self) -> &[BookWarning] {
        &self.warnings
    }

    /// Returns the opening at `place`, which must be below the count.
    pub fn opening(&self, place: u64) -> Result<Opening> {
        self.fetch(place).map_err(|error| error.in_file(&self.path))
    }

    fn fetch(&self, place: u64) -> Result<Opening> {
        let configuration = &self.configuration;
        let (content, offsets, plies) = match &self.openings {
            Storage::Epd(content, offsets, plies) | Storage::Pgn(content, offsets, plies) => {
                (content, offsets, *plies)
            }
            Storage::Drawn(lines) => {
                return Ok(Opening::new(configuration.start(), lines.get(place).into()));
            }
        };
        let text = content.read_from(offsets.get(place)?);
        let opening = match self.openings {
            Storage::Pgn(..) => pgn::OpeningReader::new(text, configuration, plies).first(),
            _ => {
                epd::first(BufReader::with_capacity(FETCH_BUFFER_BYTES, text), configuration, plies)
            }
        };
        content.check_unchanged()?;
        Ok(opening.ok_or(BookCause::Changed)?)
    }
}

#[derive(Default)]
struct Scan {
    offsets: Offsets,
    /// The line and the cause of the first few unusable openings.
    unusable: Vec<(usize, Unusable)>,
    more_unusable: usize,
}

impl Scan {
    fn note(&mut self, found: ScanEntry) -> Result<()> {
        match found.unusable {
            None => self.offsets.push(found.offset).map_err(BookCause::TemporaryFile)?,
            Some(cause) if self.unusable.len() < MAX_WARNINGS => {
                self.unusable.push((found.line, cause))
            }
            Some(_) => self.more_unusable += 1,
        }
        Ok(())
    }

    /// Returns the offsets of the usable openings, and warnings about the others.
    fn finish(self) -> Result<(Offsets, Vec<BookWarning>)> {
        let Self { offsets, unusable, more_unusable } = self;
        if offsets.count() == 0 {
            let first = |&(line, cause): &_| BookError::at(line, BookCause::NoUsableOpening(cause));
            return Err(unusable.first().map_or(BookCause::NoOpening.into(), first));
        }
        let warn = |(line, cause)| BookWarning::at(line, LeftOut::Opening(cause));
        let more = (more_unusable > 0).then(|| LeftOut::More(more_unusable).into());
        Ok((offsets, unusable.into_iter().map(warn).chain(more).collect()))
    }
}
