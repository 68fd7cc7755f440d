//! Checking a whole book once, and finding any of its openings afterwards.

use std::{
    io::BufReader,
    path::{Path, PathBuf},
};

use rookery_rules::{Configuration, Game};

use super::{
    Book, BookError, BookFormat, content::Content, epd, error::Flaw, offsets::Offsets, pgn,
    polyglot,
};
use crate::{MAX_PLIES, Opening};

/// Past this many, the openings that are left out are only counted.
const MAX_WARNINGS: usize = 10;
const SCAN_BUFFER_BYTES: usize = 256 * 1024;
/// Enough for most openings in one read.
const FETCH_BUFFER_BYTES: usize = 1024;

/// An opening as a reader finds it, finished or not.
pub(super) struct Found {
    pub line: usize,
    pub offset: u64,
    pub unusable: Option<String>,
}

/// Why engines cannot play on from here, if they cannot.
pub(super) fn why_unusable(game: &Game) -> Option<String> {
    match game.outcome() {
        Some(outcome) => Some(format!("this opening is already over by {}", outcome.termination)),
        None => (game.moves().len() >= MAX_PLIES)
            .then(|| format!("this opening is as long as a game may be, {MAX_PLIES} plies")),
    }
}

/// A book's usable openings, for one configuration.
#[derive(Debug)]
pub(super) struct Index {
    path: PathBuf,
    configuration: Configuration,
    openings: Places,
    warnings: Vec<String>,
}

#[derive(Debug)]
enum Places {
    /// Each with the most plies to take.
    Epd(Content, Offsets, usize),
    Pgn(Content, Offsets, usize),
    Drawn(polyglot::Lines),
}

impl Index {
    /// The memory that the drawn lines of a Polyglot book take. Other books stay on disk.
    pub fn bytes_of_lines(&self) -> u64 {
        match &self.openings {
            Places::Epd(..) | Places::Pgn(..) => 0,
            Places::Drawn(lines) => lines.bytes(),
        }
    }

    pub fn build(
        path: &Path,
        book: &Book,
        configuration: &Configuration,
        seed: u64,
    ) -> Result<Self, Flaw> {
        let content = Content::open(path, book.hash, book.format)?;
        let plies = book.plies.map_or(usize::MAX, |plies| plies as usize);
        let text = || BufReader::with_capacity(SCAN_BUFFER_BYTES, content.read_from(0));
        let mut tally = Tally::default();
        let (openings, warnings) = match book.format {
            BookFormat::Epd => {
                epd::scan(text(), configuration, plies, |found| tally.note(found))?;
                let (offsets, warnings) = tally.finish()?;
                (Places::Epd(content, offsets, plies), warnings)
            }
            BookFormat::Pgn => {
                pgn::Reader::new(content.read_from(0), configuration, plies)
                    .try_for_each(|found| tally.note(found?))?;
                let (offsets, warnings) = tally.finish()?;
                (Places::Pgn(content, offsets, plies), warnings)
            }
            BookFormat::Polyglot => {
                let (lines, warning) = polyglot::draw(content, configuration, plies, seed)?;
                (Places::Drawn(lines), Vec::from_iter(warning))
            }
        };
        let warnings = warnings.into_iter().map(|flaw| flaw.in_file(path).to_string()).collect();
        Ok(Self { path: path.to_owned(), configuration: configuration.clone(), openings, warnings })
    }

    pub fn count(&self) -> u64 {
        match &self.openings {
            Places::Epd(_, offsets, _) | Places::Pgn(_, offsets, _) => offsets.count(),
            Places::Drawn(lines) => lines.count(),
        }
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The opening at a place below the count.
    pub fn opening(&self, place: u64) -> Result<Opening, BookError> {
        self.fetch(place).map_err(|flaw| flaw.in_file(&self.path))
    }

    fn fetch(&self, place: u64) -> Result<Opening, Flaw> {
        let configuration = &self.configuration;
        let (content, offsets, plies) = match &self.openings {
            Places::Epd(content, offsets, plies) | Places::Pgn(content, offsets, plies) => {
                (content, offsets, *plies)
            }
            Places::Drawn(lines) => {
                return Ok(Opening::new(configuration.start(), lines.get(place).into()));
            }
        };
        let text = content.read_from(offsets.get(place)?);
        let opening = match self.openings {
            Places::Pgn(..) => pgn::Reader::new(text, configuration, plies).first(),
            _ => {
                epd::first(BufReader::with_capacity(FETCH_BUFFER_BYTES, text), configuration, plies)
            }
        };
        content.check_unchanged()?;
        opening.ok_or_else(Flaw::changed)
    }
}

/// What a scan has found so far.
#[derive(Default)]
struct Tally {
    offsets: Offsets,
    /// The first few, by line.
    unusable: Vec<(usize, String)>,
    unnamed: usize,
}

impl Tally {
    fn note(&mut self, found: Found) -> Result<(), Flaw> {
        match found.unusable {
            None => self.offsets.push(found.offset).map_err(Flaw::no_room)?,
            Some(cause) if self.unusable.len() < MAX_WARNINGS => {
                self.unusable.push((found.line, cause))
            }
            Some(_) => self.unnamed += 1,
        }
        Ok(())
    }

    /// The offsets of the openings that can be played on from, and warnings of the others.
    fn finish(self) -> Result<(Offsets, Vec<Flaw>), Flaw> {
        let Self { offsets, unusable, unnamed } = self;
        if offsets.count() == 0 {
            return Err(match unusable.first() {
                Some((line, cause)) => Flaw::at(
                    *line,
                    format!("{cause}, and no other is usable; give unfinished ones"),
                ),
                None => Flaw::whole("the book has no opening; give one that has"),
            });
        }
        let warnings = unusable
            .into_iter()
            .map(|(line, cause)| Flaw::at(line, format!("{cause}, so it is left out")))
            .chain(
                (unnamed > 0).then(|| Flaw::whole(format!("{unnamed} more openings are left out"))),
            );
        Ok((offsets, warnings.collect()))
    }
}
