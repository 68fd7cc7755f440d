//! Moves in UCI notation, and the reasons that a move can be illegal.

use std::{fmt, str::FromStr};

use crate::{Kind, Square};

/// A move, independent of a position: `e2e4`, a promotion `d7d8q` or `c7c8+`, or a drop `N@f3`.
///
/// Moves are ordered by their [bits](Move::to_bits). That order never changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Move(u32);

// From the lowest, a move has 3 bits of promotion, 10 of to-square, 10 of from-square, and 5 for a
// promotion to a kind that chess lacks.
const TO_SHIFT: u32 = 3;
const FROM_SHIFT: u32 = 13;
const KIND_SHIFT: u32 = 23;
/// The values of the promotion bits after those of the kinds of chess.
const PLUS: u32 = 6;
const OTHER_KIND: u32 = 7;
/// A drop's from-square is on this file, which no board has. Its rank is the kind.
const POCKET_FILE: usize = 31;

impl Move {
    /// Creates a move. A promotion to a pawn counts as no promotion, and one to a
    /// [promoted](Kind::is_promoted) kind is the `+` of shogi.
    #[inline]
    pub const fn new(from: Square, to: Square, promotion: Option<Kind>) -> Move {
        let promotion = match promotion {
            Some(kind) if kind.is_promoted() => PLUS,
            Some(kind) if kind as u32 >= PLUS => (kind as u32) << KIND_SHIFT | OTHER_KIND,
            Some(kind) => kind as u32,
            None => 0,
        };
        Move(from.to_bits() << FROM_SHIFT | to.to_bits() << TO_SHIFT | promotion)
    }

    /// Creates a drop: a move of an unpromoted piece from the mover's pocket to the board.
    #[inline]
    pub const fn drop(kind: Kind, to: Square) -> Move {
        Move::new(Square::at(POCKET_FILE, kind.unpromoted() as usize), to, None)
    }

    /// Returns the square that the piece leaves or, for a drop, the square on which it lands.
    #[inline]
    pub const fn from(self) -> Square {
        if self.origin().file() == POCKET_FILE { self.to() } else { self.origin() }
    }

    /// As [`Self::from`], for a move that is known not to be a drop.
    #[inline]
    pub(crate) const fn origin(self) -> Square {
        Square::from_bits(self.0 >> FROM_SHIFT)
    }

    /// Returns the destination square. For castling in Chess960 this is the rook's square.
    #[inline]
    pub const fn to(self) -> Square {
        Square::from_bits(self.0 >> TO_SHIFT)
    }

    /// Returns the same move to another square.
    #[inline]
    pub(crate) const fn with_to(self, to: Square) -> Move {
        Move(self.0 & !(1023 << TO_SHIFT) | to.to_bits() << TO_SHIFT)
    }

    /// Returns the kind that is dropped, if the move is a drop.
    #[inline]
    pub const fn dropped(self) -> Option<Kind> {
        match self.origin().file() {
            POCKET_FILE => Kind::from_index(self.origin().rank()),
            _ => None,
        }
    }

    /// Returns the piece kind that the pawn promotes to, if the move names one.
    #[inline]
    pub const fn promotion(self) -> Option<Kind> {
        match self.0 & 7 {
            0 | PLUS => None,
            OTHER_KIND => Kind::from_index((self.0 >> KIND_SHIFT) as usize),
            code => Kind::from_index(code as usize),
        }
    }

    /// Returns the kind that a piece of this kind is after the move.
    #[inline]
    pub const fn promote(self, kind: Kind) -> Kind {
        match self.promotion() {
            Some(chosen) => chosen,
            None if self.0 & 7 == PLUS => kind.promoted(),
            None => kind,
        }
    }

    /// Returns whether the move is a promotion of either sort.
    #[inline]
    pub const fn is_promotion(self) -> bool {
        self.0 & 7 != 0
    }

    /// Appends the move in UCI notation.
    #[inline]
    pub fn push_to(self, text: &mut Vec<u8>) {
        match self.dropped() {
            Some(kind) => text.extend([kind.letter() as u8, b'@']),
            None => self.origin().write_name(|byte| text.push(byte)),
        }
        self.to().write_name(|byte| text.push(byte));
        text.extend(self.promotion_letter().map(|letter| letter as u8));
    }

    /// Returns the move packed into 28 bits, of which the top five are 0 unless it promotes to a
    /// kind that chess lacks. The encoding is stored, so it never changes.
    #[inline]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// Unpacks a result of [`Move::to_bits`]. Returns `None` for any other number.
    pub fn from_bits(bits: u32) -> Option<Move> {
        let unchecked = Move(bits);
        let check = |square: Square| Square::new(square.file(), square.rank());
        let to = check(unchecked.to())?;
        let mv = match unchecked.dropped() {
            Some(kind) => Move::drop(kind, to),
            None => Move::new(check(unchecked.origin())?, to, Some(unchecked.promote(Kind::Pawn))),
        };
        (mv == unchecked).then_some(mv)
    }

    fn promotion_letter(self) -> Option<char> {
        let letter = || self.promotion().map_or('+', |kind| kind.letter().to_ascii_lowercase());
        self.is_promotion().then(letter)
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
        if let [letter, b'@', square @ ..] = text {
            return match (Kind::from_letter((*letter).into()), Square::read(square)) {
                (Some(kind), Some((to, []))) => {
                    Ok(Move::drop(kind, to.ok_or(MoveError::OffBoard)?))
                }
                _ => Err(MoveError::Malformed),
            };
        }
        let (from, rest) = Square::read(text).ok_or(MoveError::Malformed)?;
        let (to, rest) = Square::read(rest).ok_or(MoveError::Malformed)?;
        let promotion = match *rest {
            [] => None,
            [b'+'] => Some(Kind::PromotedPawn),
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
        match self.dropped() {
            Some(kind) => write!(f, "{kind}@{}", self.to())?,
            None => write!(f, "{}{}", self.from(), self.to())?,
        }
        self.promotion_letter().map_or(Ok(()), |letter| write!(f, "{letter}"))
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a move is illegal. If several reasons apply, the earliest is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum MoveError {
    /// One of the move's squares is not on the board.
    #[error("off-board")]
    OffBoard,
    /// The seat to move has no piece on the from-square, or none of the dropped kind in its pocket.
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
    /// The move gives check in a game that forbids it, or mates by a forbidden pawn drop.
    #[error("forbidden-check")]
    ForbiddenCheck,
    /// The move captures nothing, in a game where a capture must be made if there is one.
    #[error("must-capture")]
    MustCapture,
    /// The text is not a move in UCI notation.
    #[error("malformed")]
    Malformed,
    /// The game has ended.
    #[error("game-over")]
    GameOver,
}
