//! What can be wrong with a book, or with one of its openings.

use std::{fmt::Display, io};

use rookery_rules::{FenError, Game, MoveError, SanError, Termination, pgn::ReadError};
use rookery_text::TextError;
use rookery_tournament::MAX_PLIES;

use crate::Located;

/// Why a book is refused, and where. In a Polyglot book, an entry's number stands for the line.
pub type BookError = Located<BookCause>;
pub(super) type Result<T, E = BookError> = std::result::Result<T, E>;
/// An opening that is left out of a book, and where it is.
pub type BookWarning = Located<LeftOut>;

#[derive(Debug, thiserror::Error)]
pub enum BookCause {
    #[error("there is no book with this hash; upload it first")]
    NotUploaded,
    #[error("cannot read the book: {0}; check the path and its permissions")]
    Unreadable(io::Error),
    #[error("this is no regular file; give the book's file")]
    NotAFile,
    #[error("a book may take at most 2 GiB; use a part of it")]
    TooLarge,
    #[error("a book may take at most 2 GiB unpacked; use a part of it")]
    TooLargeUnpacked,
    #[error("the book has changed since it was given; put it back, or start afresh")]
    Changed,
    #[error(transparent)]
    NotText(io::Error),
    #[error("cannot unpack the book: {}; fetch it again, or give it unpacked", printable(.0))]
    Unpacking(io::Error),
    #[error("cannot write a temporary file: {0}; make room, or set TMPDIR")]
    TemporaryFile(io::Error),
    #[error("the archive is empty; put a book in it")]
    EmptyArchive,
    #[error("the archive holds both {:.80} and {:.80}; unpack it and give one book", printable(.0), printable(.1))]
    TwoBooks(String, String),
    #[error("the book has no opening; give one that has")]
    NoOpening,
    #[error("{0}, and no other is usable; give unfinished ones")]
    NoUsableOpening(Unusable),
    #[error("a line may take at most 64 KiB; put each position on its own line")]
    LongLine,
    #[error("this is PGN; name that format")]
    PgnAsEpd,
    #[error("{}", printable(.0))]
    Pgn(ReadError),
    #[error("{:.200}; fix the line, or give a book for {configuration}", printable(cause))]
    BadOpening { cause: BadOpening, configuration: String },
    #[error("Polyglot cannot describe the board of {0}; give an EPD or PGN book")]
    PolyglotBoard(String),
    #[error("Polyglot cannot describe this board; play without the book")]
    EngineBookBoard,
    #[error("the book has no move for the start position of {0}; give one that has")]
    NoFirstMove(String),
    #[error("{cause}, and no line is usable; give a book for {configuration}")]
    NoUsableLine { cause: Unusable, configuration: String },
    #[error("entry {0} is out of order; give a whole Polyglot book, or name another format")]
    EntryOutOfOrder(usize),
    #[error("entry {0} is cut short; give a whole Polyglot book, or name another format")]
    EntryCutShort(usize),
}

/// Why a line or a game of a book is no opening of the configuration.
#[derive(Debug, thiserror::Error)]
pub enum BadOpening {
    #[error(transparent)]
    Fen(FenError),
    #[error(transparent)]
    Pgn(ReadError),
    #[error("{0:?} is {1}")]
    Notation(String, SanError),
    #[error("{0:?} is refused: {1}")]
    Move(String, MoveError),
    #[error("this game is of the variant {0:?}")]
    Variant(String),
}

/// Why engines cannot play on from an opening.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Unusable {
    #[error("this opening is already over by {0}")]
    Over(Termination),
    #[error("this opening is as long as a game may be, {MAX_PLIES} plies")]
    TooLong,
    #[error("this entry's move ends the game")]
    EntryEndsGame,
    #[error("this entry's move is illegal")]
    EntryIllegal,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum LeftOut {
    #[error("{0}, so it is left out")]
    Opening(Unusable),
    #[error("{0} more openings are left out")]
    More(usize),
    #[error("{0}, so it is left out, with any others like it")]
    Entry(Unusable),
}

/// The location of an opening in a book, and why the opening is unusable, if it is.
pub(super) struct ScanEntry {
    pub line: usize,
    pub offset: u64,
    pub unusable: Option<Unusable>,
}

impl Unusable {
    pub(super) fn of(game: &Game) -> Option<Self> {
        let over = game.outcome().map(|outcome| Self::Over(outcome.termination));
        over.or((game.moves().len() >= MAX_PLIES).then_some(Self::TooLong))
    }
}

impl BadOpening {
    pub(super) fn at(self, line: usize, configuration: &str) -> BookError {
        let cause = BookCause::BadOpening { cause: self, configuration: configuration.into() };
        Located::at(line, cause)
    }
}

impl BookCause {
    pub(super) fn unpacking(cause: io::Error) -> Self {
        let is_not_text = TextError::within(&cause).is_some();
        if is_not_text { Self::NotText(cause) } else { Self::Unpacking(cause) }
    }
}

impl From<io::Error> for BookError {
    fn from(error: io::Error) -> Self {
        BookCause::Unreadable(error).into()
    }
}

/// Replaces control characters, since an error may quote the book to a terminal.
fn printable(text: impl Display) -> String {
    text.to_string().replace(char::is_control, "\u{fffd}")
}
