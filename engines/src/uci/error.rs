//! Errors in UCI commands.

use rookery_rules::{BoardError, FenError, MoveError};

use crate::{ValuesError, alphabeta::UnknownTechnique, player::ValuesWarning};

/// Why a command was rejected. The bot reports it in an `info string` and carries on.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error("unknown command {0:?}: this engine speaks UCI, so start with `uci`")]
    Unknown(String),
    #[error("a line of over {0} bytes was skipped")]
    TooLong(usize),
    #[error("setoption: expected `setoption name NAME value VALUE`")]
    OptionSyntax,
    #[error("setoption: no option is named {0:?}: `uci` lists them")]
    UnknownOption(String),
    #[error("setoption: {name} cannot be {value:?}: `uci` lists its values")]
    OptionValue { name: &'static str, value: String },
    #[error("setoption: Board: {0}")]
    Board(#[from] BoardError),
    #[error("setoption: Values: {0}")]
    Values(#[from] ValuesError),
    #[error("setoption: Values: this bot may not read files: give the file's text")]
    NoFiles,
    #[error("setoption: Without: {0}")]
    Without(#[from] UnknownTechnique),
    #[error(transparent)]
    ValuesWarning(#[from] ValuesWarning),
    #[error("setoption: there is not enough memory for a Hash of {0} MB: ask for less")]
    OutOfMemory(usize),
    #[error("otherchess needs a board: set the option Board")]
    NoBoard,
    #[error("position: expected `startpos` or `fen FEN`, then `moves MOVE ...`")]
    PositionSyntax,
    #[error("position: bad FEN: {0}")]
    Fen(#[from] FenError),
    #[error("position: the move {text:?} is refused: {reason}")]
    Move { text: String, reason: MoveError },
    #[error("go: the last position was refused: send another")]
    NoPosition,
    #[error("go: {0:?} is not a limit followed by a whole number, and is ignored")]
    Limit(String),
    #[error("go: no move after searchmoves is legal, so all moves are searched")]
    SearchMoves,
}
