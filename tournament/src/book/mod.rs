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

pub use error::BookError;
use index::Index;
pub use library::Library;
pub use polyglot::{EngineBook, EngineBooks};
use serde::{Deserialize, Serialize};
use shuffle::Shuffle;

use crate::{ContentHash, Opening};

/// A book, and how openings are taken from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Book {
    /// The hash of the file as it was given, packed or not.
    pub hash: ContentHash,
    /// What the file holds.
    pub format: BookFormat,
    /// In which order its openings come.
    pub order: Order,
    /// The most moves to take from each line.
    pub plies: Option<u32>,
    /// How many openings to pass over first, in that order.
    pub skip: u64,
}

/// What a book holds, once it is unpacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BookFormat {
    /// An EPD record or a FEN on each line.
    Epd,
    /// Games, whose main lines are the openings.
    Pgn,
    /// Weighted moves for each position. Its openings are drawn by the seed, in either order.
    Polyglot,
}

/// The order of a book's openings. None comes twice before all are used up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// As in the file.
    Sequential,
    /// Shuffled by the seed.
    Random,
}

/// A book that has been checked against a configuration, and hands out its openings by number.
#[derive(Debug)]
pub struct OpenBook {
    index: Arc<Index>,
    shuffle: Option<Shuffle>,
    skip: u64,
}

impl OpenBook {
    fn new(index: Arc<Index>, book: &Book, seed: u64) -> Self {
        // Shuffling what was drawn by weight would undo the weights.
        let is_shuffled = book.order == Order::Random && book.format != BookFormat::Polyglot;
        let shuffle = is_shuffled.then(|| Shuffle::new(index.count(), seed));
        Self { shuffle, skip: book.skip % index.count(), index }
    }

    /// The opening of this number, from 0. Past the last, they come round again.
    ///
    /// Stored schedules name openings by number, so what a number gives must never change.
    ///
    /// # Errors
    /// The file can no longer be read, or has been changed.
    pub fn get(&mut self, number: u64) -> Result<Opening, BookError> {
        let turn = (number % self.count() + self.skip) % self.count();
        self.index.opening(self.shuffle.as_ref().map_or(turn, |shuffle| shuffle.place(turn)))
    }

    /// How many usable openings there are: at least one.
    pub fn count(&self) -> u64 {
        self.index.count()
    }

    /// What was left out, each as `FILE:LINE: cause`.
    pub fn warnings(&self) -> Vec<String> {
        self.index.warnings().to_vec()
    }
}
