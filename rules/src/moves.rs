//! Moves as engines write them, and the reasons to refuse one.

use std::fmt;
use std::str::FromStr;

use crate::{Kind, Square};

/// A from-square, a to-square and any promotion, apart from any position: `e2e4`, `d4d5q`.
///
/// Moves are ordered by from-square, to-square and promotion. That order never changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Move(u32);

impl Move {
    /// Nothing is promoted to a pawn: that counts as no promotion.
    #[inline]
    pub const fn new(from: Square, to: Square, promotion: Option<Kind>) -> Move {
        let promotion = match promotion {
            Some(kind) => kind as u32,
            None => 0,
        };
        Move(from.to_bits() << 13 | to.to_bits() << 3 | promotion)
    }

    /// The square that the piece leaves.
    #[inline]
    pub const fn from(self) -> Square {
        Square::from_bits(self.0 >> 13)
    }

    /// The square that it enters or, for castling in Chess960, that of the rook.
    #[inline]
    pub const fn to(self) -> Square {
        Square::from_bits(self.0 >> 3)
    }

    /// What the pawn becomes.
    #[inline]
    pub const fn promotion(self) -> Option<Kind> {
        match self.0 & 7 {
            code @ 1..=5 => Some(Kind::ALL[code as usize]),
            _ => None,
        }
    }

    /// Appends the move's text.
    #[inline]
    pub fn push_to(self, text: &mut Vec<u8>) {
        self.from().spell(|byte| text.push(byte));
        self.to().spell(|byte| text.push(byte));
        text.extend(self.promotion_letter().map(|letter| letter as u8));
    }

    /// The move in 23 bits, fit to be stored: this encoding never changes.
    #[inline]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// Reads what [`Move::to_bits`] gave, and nothing else.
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
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Move, Refusal> {
        text.as_bytes().try_into()
    }
}

/// For an engine's output, which need not be checked for UTF-8 first.
impl TryFrom<&[u8]> for Move {
    type Error = Refusal;

    fn try_from(text: &[u8]) -> Result<Move, Refusal> {
        let (from, rest) = Square::read(text)?;
        let (to, rest) = Square::read(rest)?;
        let promotion = match *rest {
            [] => None,
            [letter] => match Kind::from_letter(letter.into()) {
                None | Some(Kind::Pawn) => return Err(Refusal::Malformed),
                kind => kind,
            },
            _ => return Err(Refusal::Malformed),
        };
        let (from, to) = from.zip(to).ok_or(Refusal::OffBoard)?;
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

/// Why a move is refused. Of the first six, the first that applies is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// One of its squares is not on the board.
    #[error("off-board")]
    OffBoard,
    /// The seat to move has no piece on its from-square.
    #[error("not-your-piece")]
    NotYourPiece,
    /// It lands on a wall, or only walls bar its way.
    #[error("wall")]
    Wall,
    /// That piece does not move so.
    #[error("piece-rule")]
    PieceRule,
    /// It would capture the mover's own piece or an ally's.
    #[error("friendly-fire")]
    FriendlyFire,
    /// It leaves the mover's king attacked, or castles out of or through check.
    #[error("king-safety")]
    KingSafety,
    /// The text is no move at all.
    #[error("malformed")]
    Malformed,
    /// The game has ended.
    #[error("game-over")]
    GameOver,
}
