//! Opening books: files of positions or moves, named by their content and read through an index.

mod content;
mod detect;
mod epd;
mod epd_line;
mod error;
mod index;
mod library;
mod offsets;
mod pgn;
mod polyglot;
mod shuffle;
#[cfg(test)]
mod tests;
mod unpack;

use std::sync::Arc;

use rookery_tournament::{Book, BookFormat, BookOrder, Opening};

use self::{index::Index, shuffle::Shuffle};
pub use error::{BookCause, BookError, BookWarning};
pub use {library::BookLibrary, polyglot::EngineBooks};

/// A book that has been checked against a configuration, and hands out its openings by number.
#[derive(Debug)]
pub(crate) struct OpenBook {
    index: Arc<Index>,
    shuffle: Option<Shuffle>,
    skip: u64,
}

impl OpenBook {
    fn new(index: Arc<Index>, book: &Book, seed: u64) -> Self {
        // Shuffling what was drawn by weight would undo the weights.
        let is_shuffled = book.order == BookOrder::Random && book.format != BookFormat::Polyglot;
        let shuffle = is_shuffled.then(|| Shuffle::new(index.count(), seed));
        Self { shuffle, skip: book.skip % index.count(), index }
    }

    /// Returns the opening of this number, from 0. Numbers past the last opening wrap around.
    ///
    /// Stored schedules name openings by number, so what a number gives must never change.
    /// Fails if the file can no longer be read, or has been changed.
    pub fn get(&mut self, number: u64) -> Result<Opening, BookError> {
        let turn = (number % self.count() + self.skip) % self.count();
        self.index.opening(self.shuffle.as_ref().map_or(turn, |shuffle| shuffle.place(turn)))
    }

    /// Returns how many usable openings there are: at least one.
    pub fn count(&self) -> u64 {
        self.index.count()
    }

    pub fn warnings(&self) -> &[BookWarning] {
        self.index.warnings()
    }
}
