//! Sets of squares in a board file, such as a promotion zone, and the way that each seat faces.

use std::fmt;

use serde_json::Value;

use super::setting::{Setting, SettingError};
use crate::{Seat, Square, grid::Grid, named_enum::named_enum};

/// Enough to list the squares of a 16×16 board one by one.
const MAX_WORDS: usize = 256;

named_enum! {
    /// The way that a seat's pawns move on the diagram.
    pub enum Facing {
        /// Towards the last rank, as White.
        Up = "up",
        /// Towards the first rank, as Black.
        Down = "down",
        /// Towards the last file.
        Right = "right",
        /// Towards the first file.
        Left = "left",
    }
}

impl Facing {
    /// Returns the default: up and down for two seats, and for more, away from the nearest edge.
    pub(crate) fn usual(seat: Seat, seats: usize, grid: &Grid) -> Facing {
        if seats == 2 {
            return Facing::ALL[seat.index()];
        }
        let army = || grid.pieces().filter(|(_, piece)| piece.seat == seat);
        let depth = |facing: &Facing| army().map(|(at, _)| facing.rank(at, grid)).sum::<usize>();
        Facing::ALL.iter().copied().min_by_key(depth).unwrap_or(Facing::Up)
    }

    /// Turns an offset to the right and forward into one in files and ranks.
    pub(crate) fn turn(self, (right, forward): (i8, i8)) -> (i8, i8) {
        match self {
            Facing::Up => (right, forward),
            Facing::Down => (-right, -forward),
            Facing::Right => (forward, -right),
            Facing::Left => (-forward, right),
        }
    }

    /// Returns a square's rank as this seat counts it, from 1.
    pub(crate) fn rank(self, square: Square, grid: &Grid) -> usize {
        match self {
            Facing::Up => square.rank() + 1,
            Facing::Down => grid.height - square.rank(),
            Facing::Right => square.file() + 1,
            Facing::Left => grid.width - square.file(),
        }
    }

    /// Returns whether `square` is further forward than `other`.
    pub(crate) fn is_ahead(self, square: Square, other: Square) -> bool {
        match self {
            Facing::Up => square.rank() > other.rank(),
            Facing::Down => square.rank() < other.rank(),
            Facing::Right => square.file() > other.file(),
            Facing::Left => square.file() < other.file(),
        }
    }

    pub(crate) fn is_vertical(self) -> bool {
        matches!(self, Facing::Up | Facing::Down)
    }
}

/// One word of a zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    /// `all`
    All,
    /// `last`: the rank that is farthest from the seat.
    LastRank,
    /// `+`
    UpgradeSquares,
    /// `2` or `6-8`, counted from the seat's side.
    Ranks(usize, usize),
    /// `e4`, or the rectangle `d4-e5`.
    Squares(Square, Square),
}

impl Part {
    fn parse(word: &str) -> Option<Part> {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        Some(match (word, first.parse(), last.parse()) {
            ("all", ..) => Part::All,
            ("last", ..) => Part::LastRank,
            ("+", ..) => Part::UpgradeSquares,
            (_, Ok(first @ 1..), Ok(last)) if first <= last => Part::Ranks(first, last),
            _ => Part::Squares(Square::from_name(first)?, Square::from_name(last)?),
        })
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Part::All => f.write_str("all"),
            Part::LastRank => f.write_str("last"),
            Part::UpgradeSquares => f.write_str("+"),
            Part::Ranks(first, last) if first == last => write!(f, "{first}"),
            Part::Ranks(first, last) => write!(f, "{first}-{last}"),
            Part::Squares(first, last) if first == last => write!(f, "{first}"),
            Part::Squares(first, last) => write!(f, "{first}-{last}"),
        }
    }
}

/// A set of squares that does not depend on the board's size or on the seat.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Zone(Vec<Part>);

impl Zone {
    pub fn parse(text: &str) -> Result<Zone, SettingError> {
        let words = text.split([' ', ',', '\t']).filter(|word| !word.is_empty());
        let part = |word: &str| {
            Part::parse(&word.to_lowercase()).ok_or_else(|| SettingError::ZoneWord(word.into()))
        };
        let mut parts = Vec::new();
        for part in words.map(part) {
            let part = part?;
            parts.extend((!parts.contains(&part)).then_some(part));
            if parts.len() > MAX_WORDS {
                return Err(SettingError::Expected(format!("a zone of at most {MAX_WORDS} words")));
            }
        }
        Ok(Zone(parts))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, square: Square, facing: Facing, grid: &Grid) -> bool {
        let is_between = |at, a: usize, b: usize| (a.min(b)..=a.max(b)).contains(&at);
        let rank = facing.rank(square, grid);
        self.0.iter().any(|&part| match part {
            Part::All => true,
            Part::LastRank => rank == if facing.is_vertical() { grid.height } else { grid.width },
            Part::UpgradeSquares => grid.is_upgrade(square),
            Part::Ranks(first, last) => is_between(rank, first, last),
            Part::Squares(a, b) => {
                is_between(square.file(), a.file(), b.file())
                    && is_between(square.rank(), a.rank(), b.rank())
            }
        })
    }

    /// Returns the first word that names a rank or a square which the board lacks.
    pub fn word_off_the_board(&self, facing: Facing, grid: &Grid) -> Option<String> {
        let ranks = if facing.is_vertical() { grid.height } else { grid.width };
        let is_off = |part: &&Part| match **part {
            Part::Ranks(_, last) => last > ranks,
            Part::Squares(a, b) => !grid.contains(a) || !grid.contains(b),
            _ => false,
        };
        self.0.iter().find(is_off).map(Part::to_string)
    }
}

impl Setting for Zone {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        match value {
            Value::Bool(true) => Ok(Zone(vec![Part::All])),
            Value::Bool(false) => Ok(Zone::default()),
            Value::String(text) => Zone::parse(text),
            Value::Number(rank) => Zone::parse(&rank.to_string()),
            _ => {
                Err(SettingError::Expected("squares such as \"6-8\" or \"d4 e5\", or false".into()))
            }
        }
    }

    fn write(&self) -> Value {
        match self.is_empty() {
            true => false.into(),
            false => Vec::from_iter(self.0.iter().map(Part::to_string)).join(" ").into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_count_from_the_seats_side_and_squares_do_not() {
        let grid = Grid::parse(&[". . . . +"; 4]).unwrap();
        let squares = |text, facing| {
            let zone = Zone::parse(text).unwrap();
            let inside = grid.squares().filter(|&at| zone.contains(at, facing, &grid));
            Vec::from_iter(inside.map(|at| at.to_string())).join(" ")
        };
        assert_eq!(squares("2", Facing::Down), "a3 b3 c3 d3 e3");
        assert_eq!(squares("last", Facing::Left), "a1 a2 a3 a4");
        assert_eq!(squares("b2-a1, C4", Facing::Down), "a1 b1 a2 b2 c4");
        assert_eq!(squares("+", Facing::Up), "e1 e2 e3 e4");
    }
}
