//! The ways in which a board can look the same from every seat.

/// A file and a rank, from 0.
pub type Point = (usize, usize);

/// A transformation that maps each seat's part of a board onto another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Symmetry {
    None,
    /// A reflection between the first rank and the last, as in chess.
    Mirror,
    HalfTurn,
    /// A quarter of a turn, on a square board.
    QuarterTurn,
}

impl Symmetry {
    /// Every symmetry, with its name on the command line.
    pub const ALL: [(Self, &str); 4] = [
        (Self::None, "none"),
        (Self::Mirror, "mirror"),
        (Self::HalfTurn, "half-turn"),
        (Self::QuarterTurn, "quarter-turn"),
    ];

    /// Returns how many copies the symmetry makes of each part.
    pub(super) fn order(self) -> usize {
        match self {
            Self::None => 1,
            Self::Mirror | Self::HalfTurn => 2,
            Self::QuarterTurn => 4,
        }
    }

    pub(super) fn fits(self, (width, height): Point, seats: usize) -> bool {
        seats.is_multiple_of(self.order()) && (self != Self::QuarterTurn || width == height)
    }

    /// Returns `point`, followed by its symmetric images, which may equal it.
    pub(super) fn images(self, (width, height): Point, point: Point) -> Vec<Point> {
        let next = |&(file, rank): &Point| match self {
            Self::None => None,
            Self::Mirror => Some((file, height - 1 - rank)),
            Self::HalfTurn => Some((width - 1 - file, height - 1 - rank)),
            Self::QuarterTurn => Some((width - 1 - rank, file)),
        };
        std::iter::successors(Some(point), next).take(self.order()).collect()
    }
}
