//! Pieces and their letters.

use std::fmt;

use crate::Seat;

/// A kind of piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// `P`
    Pawn,
    /// `N`
    Knight,
    /// `B`
    Bishop,
    /// `R`
    Rook,
    /// `Q`
    Queen,
    /// `K`
    King,
}

impl Kind {
    /// Every kind, in order.
    pub const ALL: [Kind; 6] =
        [Kind::Pawn, Kind::Knight, Kind::Bishop, Kind::Rook, Kind::Queen, Kind::King];

    /// Returns the kind's capital letter.
    pub const fn letter(self) -> char {
        b"PNBRQK"[self as usize] as char
    }

    /// Returns the kind's English name, in lower case.
    pub const fn name(self) -> &'static str {
        ["pawn", "knight", "bishop", "rook", "queen", "king"][self as usize]
    }

    /// Reads a letter of either case.
    pub(crate) fn from_letter(letter: char) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| kind.letter() == letter.to_ascii_uppercase())
    }
}

/// A seat's piece. It is displayed as in a board file: `K`, `k`, `K3`.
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
        let letter = name.chars().next()?;
        let kind = Kind::from_letter(letter)?;
        let seat = match (letter.is_ascii_uppercase(), &name[1..]) {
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
        match self.seat {
            Seat::WHITE => write!(f, "{letter}"),
            Seat::BLACK => write!(f, "{}", letter.to_ascii_lowercase()),
            seat => write!(f, "{letter}{seat}"),
        }
    }
}
