//! Why PGN cannot be read or replayed.

use super::{ADJUDICATION, BOARD, FEN, FORFEITS, MAX_GAME_BYTES};
use crate::{BoardError, FenError, MoveError, ReplayError, SanError, Termination};

/// Why PGN cannot be read or replayed. The message has the cause; the caller adds file and line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct ReadError {
    line: usize,
    cause: Box<Cause>,
}

impl ReadError {
    pub(super) fn new(line: usize, cause: Cause) -> ReadError {
        ReadError { line, cause: Box::new(cause) }
    }

    /// Returns the line on which the error lies, from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Cause {
    /// Holds the message of an `io::Error`, which itself cannot be cloned or compared.
    #[error("{0}")]
    Io(String),
    #[error("this game is not in UTF-8")]
    NotUtf8,
    #[error("a game may take at most {} MiB", MAX_GAME_BYTES >> 20)]
    TooLarge,
    #[error("a comment is never closed; add a `}}`")]
    UnclosedComment,
    #[error("a variation is never closed; add a `)`")]
    UnclosedVariation,
    #[error("the result `{0:.20}` is not 1-0, 0-1, 1/2-1/2 or *")]
    BadResult(String),
    #[error(
        "the variant {given:?} needs an {BOARD} tag, as it is not built in; `rookery board list` shows those that are"
    )]
    UnknownVariant { given: String },
    #[error("bad {BOARD} tag: {0}")]
    BadBoard(BoardError),
    #[error("bad {FEN} tag: {0}")]
    BadFen(FenError),
    #[error("bad {FORFEITS} tag: write each as seat, ply and reason, such as `2 40 time`")]
    BadForfeits,
    #[error("bad {ADJUDICATION} tag: write a seat or `draw`")]
    BadAdjudication,
    #[error("bad {ADJUDICATION} tag: {0}")]
    ImpossibleAdjudication(MoveError),
    #[error(transparent)]
    Replay(ReplayError),
    #[error("{:.40} is {cause}", format!("{san:?}"))]
    BadSan { san: String, cause: SanError },
    #[error("{:.40} comes after the game has ended by {termination}", format!("{san:?}"))]
    MoveAfterEnd { san: String, termination: Termination },
}
