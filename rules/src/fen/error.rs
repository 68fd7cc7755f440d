//! Why a FEN is invalid.

use crate::{Seat, Square};

/// Why a FEN is invalid. The message names the square or field, and the reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct FenError(pub(super) Cause);

/// Ranks count from 1, and `name` is the configuration's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Cause {
    #[error("a FEN needs the pieces, the side to move, castling rights and en passant")]
    MissingField,
    #[error("{0:?} follows the six fields of the FEN; remove it")]
    ExtraField(String),
    #[error("the {counter} is {field:?}; write a whole number")]
    BadCounter { counter: &'static str, field: String },
    #[error("the FEN has {ranks} ranks, but {name} has {height}")]
    RankCount { ranks: usize, name: String, height: usize },
    #[error("rank {rank} has no piece, wall or count at {text:.8}")]
    BadItem { rank: usize, text: String },
    #[error("rank {rank} has more than the {width} squares of {name}")]
    LongRank { rank: usize, name: String, width: usize },
    #[error("rank {rank} has {squares} squares, but {name} has {width}")]
    ShortRank { rank: usize, squares: usize, name: String, width: usize },
    #[error("{name} has no wall on {square}")]
    ExtraWall { name: String, square: Square },
    #[error("{square} is a wall in {name}; write `*` there")]
    MissingWall { name: String, square: Square },
    #[error("there is no piece on the board")]
    NoPieces,
    #[error("the piece on {square} is of seat {seat}, but there are {seats} seats")]
    UnknownSeat { square: Square, seat: Seat, seats: usize },
    #[error("the pawn on {0} stands on the first or last rank")]
    PawnOnBackRank(Square),
    #[error("{} has more than 16 pieces or more than 8 pawns", side(*seat, 2))]
    TooManyPieces { seat: Seat },
    #[error("{} has no king", side(*seat, *seats))]
    NoKing { seat: Seat, seats: usize },
    #[error("{} has two kings, on {} and {}", side(*seat, *seats), kings[0], kings[1])]
    TwoKings { seat: Seat, seats: usize, kings: [Square; 2] },
    #[error("the king on {0} is in check, but it is the other side's move")]
    OpponentInCheck(Square),
    #[error("the side to move is {0:?}; write `w`, `b` or the number of another seat")]
    BadTurn(String),
    #[error("{} is to move, but has no pieces and so is out", side(*seat, *seats))]
    MoverIsOut { seat: Seat, seats: usize },
    #[error("OtherChess has no castling; write `-` for {0:?}")]
    CastlingInOtherChess(String),
    #[error("{0:?} is no castling right; write `-`, `KQkq` or the rooks' files")]
    BadCastlingLetter(char),
    #[error("the king on {0} has two castling rights on one side")]
    DoubleCastling(Square),
    #[error("the castling right `{letter}` needs its king and rook on rank {rank}")]
    CastlingOffRank { letter: char, rank: usize },
    #[error(
        "the castling right `{letter}` needs a king on e{rank} and a rook on {file}{rank}, which \
         must be a corner"
    )]
    CastlingOffHome { letter: char, file: char, rank: usize },
    #[error("the castling right `{0}` needs its king and rook where they start in this game")]
    CastlingOffStart(String),
    #[error("the pockets {0:?} do not hold pieces that this game can drop")]
    BadPockets(String),
    #[error(
        "the board and the pockets hold more than {} pieces",
        crate::ruleset::setting::MAX_PIECES
    )]
    PocketsTooFull,
    #[error(
        "the checks are {field:?}; write those that each side has left, as {needed}+{needed}, or those \
         given, as +0+0"
    )]
    BadChecks { field: String, needed: u8 },
    #[error("{0:?} is no en passant square of this game; write `-`")]
    BadEnPassant(String),
    #[error("no pawn has just passed the en passant square {0}; write `-`")]
    StaleEnPassant(Square),
}

fn side(seat: Seat, seats: usize) -> String {
    match seats {
        2 => ["White", "Black"][seat.index() % 2].to_owned(),
        _ => format!("seat {seat}"),
    }
}
