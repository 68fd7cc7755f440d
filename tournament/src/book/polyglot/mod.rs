//! Polyglot books: weighted moves for each position, from which whole lines are drawn.

mod engine_book;
mod entries;
mod key;
mod table;
mod walk;

pub use engine_book::{EngineBook, EngineBooks};
use entries::Entries;
#[cfg(test)]
pub(super) use key::key_after;
use rookery_rules::{Configuration, Move, Variant};

use super::{content::Content, error::Flaw};

/// Lines of moves from the start position.
#[derive(Debug, Default)]
pub(super) struct Lines {
    moves: Vec<Move>,
    /// Where each line ends in `moves`.
    ends: Vec<u32>,
}

impl Lines {
    pub fn count(&self) -> u64 {
        self.ends.len() as u64
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.moves[..]) + size_of_val(&self.ends[..])) as u64
    }

    /// The line at a place below the count.
    pub fn get(&self, place: u64) -> &[Move] {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.moves[start as usize..self.ends[place as usize] as usize]
    }

    fn push(&mut self, line: &[Move]) {
        self.moves.extend(line);
        self.ends.push(self.moves.len() as u32);
    }
}

/// At least one line, and a warning if the book has moves that cannot be used.
pub(super) fn draw(
    content: Content,
    configuration: &Configuration,
    plies: usize,
    seed: u64,
) -> Result<(Lines, Option<Flaw>), Flaw> {
    let name = configuration.name();
    if configuration.variant() == Variant::OtherChess {
        let cause =
            format!("Polyglot cannot describe the board of {name}; give an EPD or PGN book");
        return Err(Flaw::whole(cause));
    }
    let (lines, unusable) = walk::draw(&Entries::check(content)?, configuration, plies, seed)?;
    match (lines.count(), unusable) {
        (0, None) => Err(Flaw::whole(format!(
            "the book has no move for the start position of {name}; give one that has"
        ))),
        (0, Some((entry, cause))) => {
            Err(Flaw::at(entry, format!("{cause}, and no line is usable; give a book for {name}")))
        }
        (_, unusable) => {
            let warn = |(entry, cause)| {
                Flaw::at(entry, format!("{cause}, so it is left out, with any others like it"))
            };
            Ok((lines, unusable.map(warn)))
        }
    }
}
