//! The sides of a game.

use std::fmt;

/// The most seats that a game can have.
pub const MAX_SEATS: usize = 16;

/// One side of a game, numbered from 1. In chess, White is seat 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seat(u8);

impl Seat {
    /// The first seat.
    pub const WHITE: Seat = Seat(0);
    /// The second seat.
    pub const BLACK: Seat = Seat(1);

    /// Returns the seat with this number, or `None` unless it is from 1 to [`MAX_SEATS`].
    pub const fn new(number: usize) -> Option<Seat> {
        if matches!(number, 1..=MAX_SEATS) { Some(Seat(number as u8 - 1)) } else { None }
    }

    /// Returns the seat's number, from 1.
    #[inline]
    pub const fn number(self) -> usize {
        self.index() + 1
    }

    /// Returns the seat's index in lists by seat, from 0.
    #[inline]
    pub const fn index(self) -> usize {
        // The remainder changes nothing, but spares every table by seat a bounds check.
        self.0 as usize % MAX_SEATS
    }

    /// Returns the RGB colour of the seat's pieces: white, black, then a hue for each other seat.
    pub const fn colour(self) -> [u8; 3] {
        const COLOURS: [u32; MAX_SEATS] = [
            0xffffff, 0x404040, 0xd93a32, 0x2f6fde, 0xf5d020, 0x2e9e4b, 0x8e4bc9, 0xf28c1e,
            0x4fd6e0, 0xf59ac4, 0x8a5a2b, 0xb4e04a, 0x127a78, 0x8c1c40, 0xb9b0f5, 0x999999,
        ];
        let [_, red, green, blue] = COLOURS[self.index()].to_be_bytes();
        [red, green, blue]
    }

    /// Returns seats 1 to `count`.
    pub(crate) fn first(count: usize) -> impl Iterator<Item = Seat> {
        (0..count.min(MAX_SEATS) as u8).map(Seat)
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

impl fmt::Debug for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Seat({self})")
    }
}

/// A set of seats, which iterates in the order of their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SeatSet(u16);

impl SeatSet {
    pub const NONE: SeatSet = SeatSet(0);

    /// Returns a copy to iterate over, since iterating empties a set.
    pub fn iter(self) -> SeatSet {
        self
    }

    pub fn contains(self, seat: Seat) -> bool {
        self.0 >> seat.index() & 1 != 0
    }

    pub fn size(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn without(self, seat: Seat) -> SeatSet {
        SeatSet(self.0 & !(1 << seat.index()))
    }

    pub fn is_within(self, other: SeatSet) -> bool {
        self.0 & !other.0 == 0
    }
}

impl Iterator for SeatSet {
    type Item = Seat;

    #[inline]
    fn next(&mut self) -> Option<Seat> {
        let lowest = (self.0 != 0).then(|| Seat(self.0.trailing_zeros() as u8))?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

impl FromIterator<Seat> for SeatSet {
    fn from_iter<I: IntoIterator<Item = Seat>>(seats: I) -> SeatSet {
        SeatSet(seats.into_iter().fold(0, |set, seat| set | 1 << seat.index()))
    }
}
