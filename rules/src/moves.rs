//! Moves in UCI notation, and the reasons that a move can be illegal.

use std::{fmt, str::FromStr};

use crate::{Kind, Square};

/// A from-square, a to-square and any promotion, independent of a position: `e2e4`, `d4d5q`.
///
/// Moves are ordered by from-square, to-square and promotion. That order never changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Move(u32);

impl Move {
    /// Creates a move. A promotion to a pawn counts as no promotion.
    #[inline]
    pub const fn new(from: Square, to: Square, promotion: Option<Kind>) -> Move {
        let promotion = match promotion {
            Some(kind) => kind as u32,
            None => 0,
        };
        Move(from.to_bits() << 13 | to.to_bits() << 3 | promotion)
    }

    /// Returns the square that the piece leaves.
    #[inline]
    pub const fn from(self) -> Square {
        Square::from_bits(self.0 >> 13)
    }

    /// Returns the destination square. For castling in Chess960 this is the rook's square.
    #[inline]
    pub const fn to(self) -> Square {
        Square::from_bits(self.0 >> 3)
    }

    /// Returns the piece kind that the pawn promotes to, if any.
    #[inline]
    pub const fn promotion(self) -> Option<Kind> {
        match self.0 & 7 {
            code @ 1..=5 => Some(Kind::ALL[code as usize]),
            _ => None,
        }
    }

    /// Appends the move in UCI notation.
    #[inline]
    pub fn push_to(self, text: &mut Vec<u8>) {
        self.from().write_name(|byte| text.push(byte));
        self.to().write_name(|byte| text.push(byte));
        text.extend(self.promotion_letter().map(|letter| letter as u8));
    }

    /// Returns the move packed into 23 bits. The encoding is stored, so it never changes.
    #[inline]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// Unpacks a result of [`Move::to_bits`]. Returns `None` for any other number.
    pub fn from_bits(bits: u32) -> Option<Move> {
        let unchecked = Move(bits);
        let check = |square: Square| Square::new(square.file(), square.rank());
        let mv = Move::new(check(unchecked.from())?, check(unchecked.to())?, unchecked.promotion());
        (mv == unchecked).then_some(mv)
    }

    fn promotion_letter(self) -> Option<char> {
        self.promotion().map(|kind| kind.letter().to_ascii_lowercase())
    }
}

impl FromStr for Move {
    type Err = MoveError;

    fn from_str(text: &str) -> Result<Move, MoveError> {
        text.as_bytes().try_into()
    }
}

/// Parses bytes, so that an engine's output need not be checked for UTF-8 first.
impl TryFrom<&[u8]> for Move {
    type Error = MoveError;

    fn try_from(text: &[u8]) -> Result<Move, MoveError> {
        let (from, rest) = Square::read(text).ok_or(MoveError::Malformed)?;
        let (to, rest) = Square::read(rest).ok_or(MoveError::Malformed)?;
        let promotion = match *rest {
            [] => None,
            [letter] => match Kind::from_letter(letter.into()) {
                None | Some(Kind::Pawn) => return Err(MoveError::Malformed),
                kind => kind,
            },
            _ => return Err(MoveError::Malformed),
        };
        let (from, to) = from.zip(to).ok_or(MoveError::OffBoard)?;
        Ok(Move::new(from, to, promotion))
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.from(), self.to())?;
        self.promotion_letter().map_or(Ok(()), |letter| write!(f, "{letter}"))
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a move is illegal. If several of the first six reasons apply, the earliest is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum MoveError {
    /// One of the move's squares is not on the board.
    #[error("off-board")]
    OffBoard,
    /// The seat to move has no piece on the from-square.
    #[error("not-your-piece")]
    NotYourPiece,
    /// The move ends on a wall, or walls are its only obstacle.
    #[error("wall")]
    Wall,
    /// The piece cannot move that way.
    #[error("piece-rule")]
    PieceRule,
    /// The move would capture the mover's own piece or an ally's.
    #[error("friendly-fire")]
    FriendlyFire,
    /// The move leaves the mover's king attacked, or castles out of or through check.
    #[error("king-safety")]
    KingSafety,
    /// The text is not a move in UCI notation.
    #[error("malformed")]
    Malformed,
    /// The game has ended.
    #[error("game-over")]
    GameOver,
}
