//! Which opening book a tournament or an engine uses, and how. `rookery-files` reads the book.

use serde::{Deserialize, Serialize};

use crate::ContentHash;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Book {
    /// The hash of the file as the user gave it, compressed or not.
    pub hash: ContentHash,
    pub format: BookFormat,
    pub order: BookOrder,
    /// The most moves to take from each line.
    pub plies: Option<u32>,
    /// How many openings to skip at the start, after any shuffling.
    pub skip: u64,
}

/// The format of a book, after any decompression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BookFormat {
    /// An EPD record or a FEN on each line.
    Epd,
    /// Games, whose main lines are the openings.
    Pgn,
    /// Weighted moves for each position. The seed draws the openings, whatever the `BookOrder`.
    Polyglot,
}

/// The order of a book's openings. No opening repeats before all are used up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BookOrder {
    /// As in the file.
    Sequential,
    /// Shuffled by the seed.
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EngineBook {
    /// The hash of the book, which is one of the engine's files.
    pub hash: ContentHash,
    /// The book is used only while the game has fewer plies than this.
    pub plies: u32,
}
