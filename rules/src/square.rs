//! Squares, independent of any board.

use std::fmt;

/// The most files, and the most ranks, that a board can have.
pub(crate) const MAX_SIDE: usize = 26;

/// A square from `a1` to `z26`. Squares are ordered by rank, then by file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Square(u16);

impl Square {
    /// Returns the square on this file and rank, which count from 0. `None` if either exceeds 25.
    #[inline]
    pub const fn new(file: usize, rank: usize) -> Option<Square> {
        if file < MAX_SIDE && rank < MAX_SIDE { Some(Square::at(file, rank)) } else { None }
    }

    /// As [`Self::new`], unchecked, for coordinates that are known to lie on a board.
    #[inline]
    pub(crate) const fn at(file: usize, rank: usize) -> Square {
        Square((rank << 5 | file) as u16)
    }

    /// Returns the square's file, with `a` as 0.
    #[inline]
    pub const fn file(self) -> usize {
        (self.0 & 31) as usize
    }

    /// Returns the square's rank, with the first as 0.
    #[inline]
    pub const fn rank(self) -> usize {
        (self.0 >> 5) as usize
    }

    /// Packs the square into ten bits: five for the rank, then five for the file.
    #[inline]
    pub(crate) const fn to_bits(self) -> u32 {
        self.0 as u32
    }

    /// Reads the low ten bits, unchecked.
    #[inline]
    pub(crate) const fn from_bits(bits: u32) -> Square {
        Square(bits as u16 & 1023)
    }

    pub(crate) const fn file_letter(self) -> char {
        (b'a' + self.file() as u8) as char
    }

    /// Passes the digits of the rank's number to `put`.
    #[inline]
    pub(crate) fn write_rank_number(self, mut put: impl FnMut(u8)) {
        let number = self.rank() as u8 + 1;
        if number >= 10 {
            put(b'0' + number / 10);
        }
        put(b'0' + number % 10);
    }

    /// Passes the bytes of the square's name to `put`.
    #[inline]
    pub(crate) fn write_name(self, mut put: impl FnMut(u8)) {
        put(self.file_letter() as u8);
        self.write_rank_number(put);
    }

    /// Parses a letter and a number, and returns the square and the remaining text. A name such as
    /// `a27` is well formed but has no square. Returns `None` for malformed text.
    pub(crate) fn read(text: &[u8]) -> Option<(Option<Square>, &[u8])> {
        let [letter @ b'a'..=b'z', rest @ ..] = text else { return None };
        let (digits, rest) = rest.split_at(rest.iter().take_while(|b| b.is_ascii_digit()).count());
        if matches!(digits, [] | [b'0', _, ..]) {
            return None;
        }
        let number = digits.iter().fold(0, |n, digit| (n * 10 + usize::from(digit - b'0')).min(99));
        let file = usize::from(letter - b'a');
        Some((number.checked_sub(1).and_then(|rank| Square::new(file, rank)), rest))
    }

    pub(crate) fn from_name(name: &str) -> Option<Square> {
        Square::read(name.as_bytes()).filter(|(_, rest)| rest.is_empty())?.0
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.file_letter(), self.rank() + 1)
    }
}

impl fmt::Debug for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
