//! Pieces and their letters.

use std::fmt::{self, Write};

use crate::Seat;

/// Declares [`Kind`] from each letter's kind and promoted kind.
macro_rules! kinds {
    ($($letter:literal $Plain:ident $Promoted:ident,)*) => {
        /// A kind of piece, which its letter identifies. A configuration says how each kind moves.
        ///
        /// The six letters of chess come first, then the other letters, then the promoted pieces of
        /// shogi, such as `+R`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $(#[doc = $letter] $Plain,)*
            $(#[doc = concat!("+", $letter)] $Promoted,)*
        }

        const LETTERS: &[u8] = concat!($($letter),*).as_bytes();
        const KINDS: [Kind; Kind::COUNT] = [$(Kind::$Plain,)* $(Kind::$Promoted,)*];
    };
}

// Moves are stored with these numbers, so the order never changes.
kinds! {
    "P" Pawn PromotedPawn, "N" Knight PromotedKnight, "B" Bishop PromotedBishop,
    "R" Rook PromotedRook, "Q" Queen PromotedQueen, "K" King PromotedKing,
    "A" A PromotedA, "C" C PromotedC, "D" D PromotedD, "E" E PromotedE, "F" F PromotedF,
    "G" G PromotedG, "H" H PromotedH, "I" I PromotedI, "J" J PromotedJ, "L" L PromotedL,
    "M" M PromotedM, "O" O PromotedO, "S" S PromotedS, "T" T PromotedT, "U" U PromotedU,
    "V" V PromotedV, "W" W PromotedW, "X" X PromotedX, "Y" Y PromotedY, "Z" Z PromotedZ,
}

impl Kind {
    /// The number of kinds, and so the length of a list by kind.
    pub const COUNT: usize = 2 * LETTERS.len();
    /// The kinds of chess, in order.
    pub const ORTHODOX: [Kind; 6] =
        [Kind::Pawn, Kind::Knight, Kind::Bishop, Kind::Rook, Kind::Queen, Kind::King];

    /// Returns the kind's capital letter, which a promoted kind shares with its unpromoted one.
    pub const fn letter(self) -> char {
        LETTERS[self.unpromoted() as usize] as char
    }

    /// Returns the English name of a kind of chess, or else `piece`.
    /// [`Configuration::piece_name`](crate::Configuration::piece_name) knows the names of others.
    pub fn name(self) -> &'static str {
        ["pawn", "knight", "bishop", "rook", "queen", "king"].get(self as usize).unwrap_or(&"piece")
    }

    /// Returns whether the kind is written with a `+`.
    #[inline]
    pub const fn is_promoted(self) -> bool {
        self as usize >= LETTERS.len()
    }

    /// Returns the kind with the same letter and a `+`.
    #[inline]
    pub const fn promoted(self) -> Kind {
        KINDS[self.unpromoted() as usize + LETTERS.len()]
    }

    /// Returns the kind with the same letter and no `+`.
    #[inline]
    pub const fn unpromoted(self) -> Kind {
        KINDS[self as usize % LETTERS.len()]
    }

    #[inline]
    pub(crate) const fn from_index(index: usize) -> Option<Kind> {
        if index < Kind::COUNT { Some(KINDS[index]) } else { None }
    }

    /// Reads a letter of either case.
    #[inline]
    pub(crate) fn from_letter(letter: char) -> Option<Kind> {
        const BY_LETTER: [Kind; 26] = {
            let (mut kinds, mut at) = ([Kind::Pawn; 26], 0);
            while at < kinds.len() {
                kinds[(LETTERS[at] - b'A') as usize] = KINDS[at];
                at += 1;
            }
            kinds
        };
        BY_LETTER.get((letter.to_ascii_uppercase() as usize).wrapping_sub('A' as usize)).copied()
    }

    /// Reads `R` or `+R` from the start of `text`, in either case. Returns the rest too.
    pub(crate) fn read(text: &str) -> Option<(Kind, &str)> {
        let plain = text.strip_prefix('+').unwrap_or(text);
        let kind = Kind::from_letter(plain.chars().next()?)?;
        Some((if plain.len() < text.len() { kind.promoted() } else { kind }, &plain[1..]))
    }
}

/// Writes `R` or `+R`.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_promoted() { "+" } else { "" }, self.letter())
    }
}

/// A set of kinds, which iterates in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct KindSet(u64);

impl KindSet {
    /// Returns a copy to iterate over, since iterating empties a set.
    #[inline]
    pub fn iter(self) -> KindSet {
        self
    }

    #[inline]
    pub fn contains(self, kind: Kind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn set(&mut self, kind: Kind, is_member: bool) {
        self.0 = self.0 & !(1 << kind as u32) | u64::from(is_member) << kind as u32;
    }
}

impl Iterator for KindSet {
    type Item = Kind;

    #[inline]
    fn next(&mut self) -> Option<Kind> {
        let lowest = Kind::from_index(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

impl FromIterator<Kind> for KindSet {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> KindSet {
        KindSet(kinds.into_iter().fold(0, |set, kind| set | 1 << kind as u32))
    }
}

/// A seat's piece. It is displayed as in a board file: `K`, `k`, `K3`, `+r`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    /// The seat that owns the piece.
    pub seat: Seat,
    /// The kind of piece.
    pub kind: Kind,
}

impl Piece {
    /// Reads `K`, `k`, or a capital and the number of any seat.
    pub(crate) fn from_name(name: &str) -> Option<Piece> {
        let (kind, number) = Kind::read(name)?;
        let seat = match (name.contains(kind.letter()), number) {
            (true, "") => Seat::WHITE,
            (false, "") => Seat::BLACK,
            (true, number) if !number.starts_with('+') => Seat::new(number.parse().ok()?)?,
            _ => return None,
        };
        Some(Piece { seat, kind })
    }
}

impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = self.kind.letter();
        if self.kind.is_promoted() {
            f.write_str("+")?;
        }
        match self.seat {
            Seat::WHITE => f.write_char(letter),
            Seat::BLACK => f.write_char(letter.to_ascii_lowercase()),
            seat => write!(f, "{letter}{seat}"),
        }
    }
}
