//! The picture in a board file: floor, walls, upgrade squares and the pieces at the start.

use std::fmt;

use crate::{Kind, Piece, Seat, Square, Termination, square::MAX_SIDE};

pub const MIN_SIDE: usize = 4;

/// The kind of a square. Each discriminant is the character in a board file, and is hashed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Terrain {
    #[default]
    Floor = b'.',
    Wall = b'#',
    Upgrade = b'+',
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cell {
    pub terrain: Terrain,
    pub piece: Option<Piece>,
}

impl Cell {
    fn parse(word: &str) -> Option<Cell> {
        let (terrain, piece) = match (word, word.strip_suffix('+')) {
            (".", _) => (Terrain::Floor, None),
            ("#", _) => (Terrain::Wall, None),
            ("+", _) => (Terrain::Upgrade, None),
            (_, Some(name)) => (Terrain::Upgrade, Some(Piece::from_name(name)?)),
            (name, None) => (Terrain::Floor, Some(Piece::from_name(name)?)),
        };
        Some(Cell { terrain, piece })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.piece, self.terrain) {
            (Some(piece), Terrain::Upgrade) => write!(f, "{piece}+"),
            (Some(piece), _) => write!(f, "{piece}"),
            (None, terrain) => write!(f, "{}", terrain as u8 as char),
        }
    }
}

/// Why the picture in a board file is invalid. Ranks count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GridError {
    #[error("the board has {0} ranks; give it {MIN_SIDE} to {MAX_SIDE}, one a line")]
    Height(usize),
    #[error(
        "the board has a width of {width}; give each rank {MIN_SIDE} to {MAX_SIDE} squares, with \
         spaces between them"
    )]
    Width { rank: usize, width: usize },
    #[error(
        "rank {rank} has {squares} squares where others have {width}; make every rank the same \
         width, with spaces between the squares"
    )]
    UnevenRank { rank: usize, squares: usize, width: usize },
    #[error(
        "{word:?} on {square} is not a square; write `.` for floor, `#` for a wall, `+` for an \
         upgrade square, or a piece such as `K`, `k`, `K3` or `R+`, of a seat from 1 to 16"
    )]
    UnknownWord { word: String, square: Square },
    #[error(
        "the piece {kind} on {square} has no moves; define them with a line such as pieces.{} = \"BN\"",
        if kind.is_promoted() { format!("\"{kind}\"") } else { kind.to_string() }
    )]
    UndefinedPiece { kind: Kind, square: Square },
    #[error("seat {seat} has kings on {first} and {square}; give it exactly one")]
    SecondKing { seat: Seat, first: Square, square: Square },
    #[error("seat {} has a piece on {square} but no king; add a `{king}`", king.seat)]
    NoKing { king: Piece, square: Square },
    #[error(
        "seat {} has no pieces; a game needs at least two seats, numbered without gaps, so add a \
         `{king}` or renumber the others", king.seat
    )]
    NoPieces { king: Piece },
    #[error("the king of seat {seat} on {square} is attacked at the start; move it or shield it")]
    KingAttacked { seat: Seat, square: Square },
    #[error("the game is over by {0} before the first move; change the board or the rules")]
    OverAtStart(Termination),
}

impl GridError {
    /// Returns the rank, from 1, on which the error lies, unless it concerns the whole picture.
    pub fn rank(&self) -> Option<usize> {
        match *self {
            Self::Height(_) | Self::NoPieces { .. } | Self::OverAtStart(_) => None,
            Self::Width { rank, .. } | Self::UnevenRank { rank, .. } => Some(rank),
            Self::UnknownWord { square, .. }
            | Self::UndefinedPiece { square, .. }
            | Self::SecondKing { square, .. }
            | Self::NoKing { square, .. }
            | Self::KingAttacked { square, .. } => Some(square.rank() + 1),
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Grid {
    pub width: usize,
    pub height: usize,
    /// The cells, rank by rank from `a1`.
    pub cells: Vec<Cell>,
}

impl Grid {
    /// Returns the start position of chess.
    pub fn orthodox() -> Grid {
        Grid::chess960(518)
    }

    /// Returns the Chess960 start position with this Scharnagl number, which is below 960.
    pub fn chess960(number: usize) -> Grid {
        const KNIGHTS: [(usize, usize); 10] =
            [(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 4)];

        // The scheme places each piece among the squares left free, so inserting them in the
        // opposite order gives the same rank.
        let mut officers = vec![Kind::Rook, Kind::King, Kind::Rook];
        let (left, right) = KNIGHTS[number / 96];
        officers.insert(left, Kind::Knight);
        officers.insert(right, Kind::Knight);
        officers.insert(number / 16 % 6, Kind::Queen);
        let (light, dark) = (number % 4 * 2 + 1, number / 4 % 4 * 2);
        officers.insert(light.min(dark), Kind::Bishop);
        officers.insert(light.max(dark), Kind::Bishop);

        let mut cells = vec![Cell::default(); 64];
        for (seat, home, pawns) in [(Seat::WHITE, 0, 8), (Seat::BLACK, 56, 48)] {
            for (file, &kind) in officers.iter().enumerate() {
                cells[home + file].piece = Some(Piece { seat, kind });
                cells[pawns + file].piece = Some(Piece { seat, kind: Kind::Pawn });
            }
        }
        Grid { width: 8, height: 8, cells }
    }

    /// Reads the rows of a picture, highest rank first.
    pub fn parse(rows: &[&str]) -> Result<Grid, GridError> {
        let height = rows.len();
        if !(MIN_SIDE..=MAX_SIDE).contains(&height) {
            return Err(GridError::Height(height));
        }
        let widths: Vec<usize> = rows.iter().map(|row| row.split_whitespace().count()).collect();
        // Take the commonest width as the intended one, so that the error names the odd rank.
        let votes = |width: &usize| widths.iter().filter(|&other| other == width).count();
        let width = widths.iter().rev().copied().max_by_key(votes).unwrap_or_default();
        if !(MIN_SIDE..=MAX_SIDE).contains(&width) {
            let row = widths.iter().take_while(|&&other| other != width).count();
            return Err(GridError::Width { rank: height - row, width });
        }
        let mut grid = Grid { width, height, cells: vec![Cell::default(); width * height] };
        for (row, text) in rows.iter().enumerate() {
            let rank = height - 1 - row;
            if widths[row] != width {
                return Err(GridError::UnevenRank { rank: rank + 1, squares: widths[row], width });
            }
            for (file, word) in text.split_whitespace().enumerate() {
                let square = Square::at(file, rank);
                let unknown = || GridError::UnknownWord { word: word.to_owned(), square };
                grid.cells[rank * width + file] = Cell::parse(word).ok_or_else(unknown)?;
            }
        }
        Ok(grid)
    }

    /// Returns the number of seats. Fails unless there are two or more, each with at most one piece
    /// of the kind `royal`, and with exactly one if that `is_needed`.
    pub fn count_seats(&self, royal: Option<Kind>, is_needed: bool) -> Result<usize, GridError> {
        let seats = self.pieces().map(|(_, piece)| piece.seat.number()).max().unwrap_or(0).max(2);
        for seat in Seat::first(seats) {
            let army = || self.pieces().filter(move |(_, piece)| piece.seat == seat);
            let king = Piece { seat, kind: royal.unwrap_or(Kind::King) };
            let mut kings = army().filter(|(_, piece)| Some(piece.kind) == royal).map(|(at, _)| at);
            return Err(match (kings.next(), kings.next(), army().next()) {
                (Some(first), Some(square), _) => GridError::SecondKing { seat, first, square },
                (None, _, Some((square, _))) if royal.is_some() && is_needed => {
                    GridError::NoKing { king, square }
                }
                (_, _, None) => GridError::NoPieces { king },
                _ => continue,
            });
        }
        Ok(seats)
    }

    /// Returns the picture without a final line break. `aligned` pads the cells to equal width.
    pub fn to_text(&self, aligned: bool) -> String {
        let words: Vec<String> = self.cells.iter().map(Cell::to_string).collect();
        let pad = if aligned { words.iter().map(String::len).max().unwrap_or(0) } else { 0 };
        let row = |words: &[String]| {
            let padded: String = words.iter().map(|word| format!("{word:pad$} ")).collect();
            padded.trim_end().to_owned()
        };
        words.chunks(self.width).rev().map(row).collect::<Vec<_>>().join("\n")
    }

    #[inline]
    pub fn contains(&self, square: Square) -> bool {
        square.file() < self.width && square.rank() < self.height
    }

    #[inline]
    pub fn index(&self, square: Square) -> usize {
        square.rank() * self.width + square.file()
    }

    #[inline]
    pub fn is_wall(&self, square: Square) -> bool {
        self.contains(square) && self.cells[self.index(square)].terrain == Terrain::Wall
    }

    #[inline]
    pub fn is_upgrade(&self, square: Square) -> bool {
        self.contains(square) && self.cells[self.index(square)].terrain == Terrain::Upgrade
    }

    /// Returns every square, in the order of the cells.
    pub fn squares(&self) -> impl Iterator<Item = Square> {
        (0..self.height).flat_map(|rank| (0..self.width).map(move |file| Square::at(file, rank)))
    }

    pub fn pieces(&self) -> impl Iterator<Item = (Square, Piece)> {
        self.squares().zip(&self.cells).filter_map(|(square, cell)| Some((square, cell.piece?)))
    }
}
