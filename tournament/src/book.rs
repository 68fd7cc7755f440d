//! Which opening book a tournament or an engine uses, and how. `rookery-files` reads the book.

use serde::{Deserialize, Serialize};

use crate::ContentHash;

/// A book, and how openings are taken from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Book {
    /// The hash of the file as it was given, packed or not.
    pub hash: ContentHash,
    /// What the file holds.
    pub format: BookFormat,
    /// In which order its openings come.
    pub order: BookOrder,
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
pub enum BookOrder {
    /// As in the file.
    Sequential,
    /// Shuffled by the seed.
    Random,
}

/// An engine's own book.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EngineBook {
    /// The hash of the book, which is one of the engine's files.
    pub hash: ContentHash,
    /// The book is used only while the game has fewer plies than this.
    pub plies: u32,
}
