//! Polyglot books: weighted moves for each position, from which whole lines are drawn.

mod engine_book;
mod entries;
mod key;
mod table;
mod walk;

pub use engine_book::EngineBooks;
use entries::Entries;
#[cfg(test)]
pub(super) use key::key_after;
use rookery_rules::{Configuration, Kind, Move, Variant};

use super::content::Content;
use super::error::{BookCause, BookError, BookWarning, LeftOut, Result};

/// Lines of moves from the start position.
#[derive(Debug, Default)]
pub(super) struct DrawnLines {
    moves: Vec<Move>,
    /// Where each line ends in `moves`.
    ends: Vec<u32>,
}

impl DrawnLines {
    pub fn count(&self) -> u64 {
        self.ends.len() as u64
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.moves[..]) + size_of_val(&self.ends[..])) as u64
    }

    /// Returns the line at `place`, which must be below the count.
    pub fn get(&self, place: u64) -> &[Move] {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.moves[start as usize..self.ends[place as usize] as usize]
    }

    fn push(&mut self, line: &[Move]) {
        self.moves.extend(line);
        self.ends.push(self.moves.len() as u32);
    }
}

/// Returns at least one line, and a warning if the book has moves that cannot be used.
pub(super) fn draw(
    content: Content,
    configuration: &Configuration,
    plies: usize,
    seed: u64,
) -> Result<(DrawnLines, Option<BookWarning>)> {
    let name = configuration.name().to_owned();
    if !can_describe(configuration) {
        return Err(BookCause::PolyglotBoard(name).into());
    }
    let (lines, unusable) = walk::draw(&Entries::check(content)?, configuration, plies, seed)?;
    let warning = unusable.map(|(entry, cause)| BookWarning::at(entry, LeftOut::Entry(cause)));
    if lines.count() > 0 {
        return Ok((lines, warning));
    }
    let Some((entry, cause)) = unusable else { return Err(BookCause::NoFirstMove(name).into()) };
    Err(BookError::at(entry, BookCause::NoUsableLine { cause, configuration: name }))
}

/// Returns whether a game has the board and the pieces that Polyglot's keys are made for.
fn can_describe(game: &Configuration) -> bool {
    game.variant() != Variant::OtherChess
        && (game.width(), game.height(), game.seats()) == (8, 8, 2)
        && game.kinds().all(|kind| kind <= Kind::King)
}
