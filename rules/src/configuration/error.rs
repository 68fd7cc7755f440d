//! Why a board file, its JSON form or an imported board is invalid.

use crate::ruleset::{RULE_KEYS, conflicts::Conflict, setting::SettingError};
use crate::{MAX_SEATS, Seat, Square, definition::KEYS, grid::GridError, nearest_name};

/// The size limit for a board file, or its JSON form.
pub const MAX_BOARD_FILE_BYTES: usize = 64 * 1024;
/// The size limit for an imported board, which may hold every position of a saved game.
pub const MAX_IMPORT_BYTES: usize = 16 * 1024 * 1024;
pub const MAX_NAME_BYTES: usize = 255;

/// Why a board is invalid. The message has the cause and a hint; the caller adds file and line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct BoardError {
    pub(super) line: Option<usize>,
    pub(super) cause: Cause,
}

impl BoardError {
    /// Returns the line of the board file, from 1, if the error lies on one.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Cause {
    #[error("a board file may hold at most {} KiB", MAX_BOARD_FILE_BYTES >> 10)]
    TooLarge,
    #[error(
        "this is JSON, but a board file is TOML; `rookery board import` converts a board from \
         the inventor's program"
    )]
    JsonAsBoardFile,
    #[error(
        "{}; a board file is TOML, with lines such as rules = \"otherchess\" and the board \
         between triple quotes", .0.message().trim_end()
    )]
    TomlSyntax(Box<toml::de::Error>),
    #[error("{0}; give a JSON object with the keys of a board file")]
    JsonSyntax(String),
    #[error("`rules` is missing; add the game to start from, such as rules = \"otherchess\"")]
    MissingRules,
    #[error("`board` is missing; add it, with one rank a line, in triple quotes")]
    MissingBoard,
    #[error("unknown key `{}`; {}", key.escape_debug(), key_hint(key))]
    UnknownKey { key: String },
    #[error("`{key}` must be {expected}")]
    WrongType { key: &'static str, expected: String },
    #[error("`{key}` cannot be {given:?}; {}", choice_hint(given, choices))]
    UnknownChoice { key: &'static str, given: String, choices: Vec<&'static str> },
    #[error("set `{0}` to one line of 1 to {MAX_NAME_BYTES} bytes")]
    BadLine(&'static str),
    #[error("`{key}` names seat {number} twice; name it once")]
    RepeatedSeat { key: &'static str, number: usize },
    #[error("`{key}` names seat {number}; the board has seats 1 to {seats}")]
    UnknownSeat { key: &'static str, number: usize, seats: usize },
    #[error("`turn_order` leaves out seat {0}; add it")]
    SeatWithoutTurn(Seat),
    #[error("every seat is in the same team; make at least two teams")]
    OneTeam,
    #[error("`{key}` {cause}")]
    Setting { key: &'static str, cause: SettingError },
    #[error("`{key}` {cause}")]
    Conflict { key: &'static str, cause: Conflict },
    #[error(transparent)]
    Grid(GridError),
    #[error("at most {} MiB can be imported", MAX_IMPORT_BYTES >> 20)]
    ImportTooLarge,
    #[error("{0}; give a board from OtherChess, as JSON")]
    ImportSyntax(String),
    #[error("{} {cause}", if path.is_empty() { "the JSON".into() } else { format!("`{path}`") })]
    ImportValue { path: String, cause: ValueError },
    /// The imported board breaks a rule of board files. `sides` has the colour of each seat.
    #[error("{cause} ({})", seat_legend(sides))]
    ImportedBoard { cause: Box<Cause>, sides: Vec<String> },
}

/// What is wrong with one value in imported JSON. The message follows the value's path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum ValueError {
    #[error("is {found}; it must be {expected}")]
    Unexpected { found: String, expected: String },
    #[error("has no `{0}`; add it")]
    MissingKey(&'static str),
    #[error("is on {0}, which is a wall; remove one")]
    UpgradeOnWall(Square),
    #[error("shares {0} with a wall; move one of them")]
    PieceOnWall(Square),
    #[error("shares {0} with another piece; move one of them")]
    PieceOnPiece(Square),
    #[error("is of one side too many, {0:?}; keep at most {MAX_SEATS}")]
    TooManySides(String),
    #[error("has pieces of fewer than two sides; give each side a king")]
    TooFewSides,
    #[error("is empty; it must begin with the list of pieces at the start")]
    EmptyStack,
    #[error("has no pieces; a starting board has `boardStack`, a position `pieces`")]
    NoPieces,
}

impl Cause {
    pub fn on_line(self, line: Option<usize>) -> BoardError {
        BoardError { line, cause: self }
    }
}

pub(super) fn one_of(choices: &[&str]) -> String {
    format!("one of \"{}\"", choices.join("\", \""))
}

pub(super) fn all_keys() -> impl Iterator<Item = &'static str> {
    KEYS.into_iter().chain(RULE_KEYS.iter().map(|&(key, _)| key))
}

fn key_hint(key: &str) -> String {
    match nearest_name(key, all_keys()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("the keys are {}", Vec::from_iter(all_keys()).join(", ")),
    }
}

fn choice_hint(given: &str, choices: &[&str]) -> String {
    match nearest_name(given, choices) {
        Some(meant) => format!("did you mean {meant:?}?"),
        None => format!("write {}", one_of(choices)),
    }
}

fn seat_legend(sides: &[String]) -> String {
    let seats = sides.iter().zip(1..).map(|(side, seat)| format!("seat {seat} is {side:?}"));
    seats.collect::<Vec<_>>().join(", ")
}
