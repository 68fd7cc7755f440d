//! A board that can be edited, and need not be valid.

use rookery_rules::{Configuration, Kind, Piece, Seat, Square};
use serde_json::Value;

use super::symmetry::{Point, Symmetry};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Terrain {
    #[default]
    Floor,
    Wall,
    Upgrade,
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub terrain: Terrain,
    pub piece: Option<Piece>,
}

#[derive(Clone)]
pub struct BoardDraft {
    /// The width and the height.
    pub size: Point,
    /// The symmetry that every edit preserves.
    pub symmetry: Symmetry,
    cells: Vec<Cell>,
    /// The keys of the board file. `build` replaces `name` and `board`.
    rules: Value,
}

impl BoardDraft {
    pub fn empty(size: Point, symmetry: Symmetry) -> Self {
        let (cells, rules) = (vec![Cell::default(); size.0 * size.1], [("rules", "otherchess")]);
        Self { size, symmetry, cells, rules: rules.into_iter().collect() }
    }

    pub fn of(board: &Configuration) -> Self {
        let mut draft = Self::empty((board.width(), board.height()), Symmetry::None);
        draft.rules = serde_json::json!(board);
        let start = board.start();
        for point in draft.points() {
            let Some(square) = Square::new(point.0, point.1) else { continue };
            let terrain = match (board.is_wall(square), board.is_upgrade(square)) {
                (true, _) => Terrain::Wall,
                (_, true) => Terrain::Upgrade,
                _ => Terrain::Floor,
            };
            draft[point] = Cell { terrain, piece: start.piece_at(square) };
        }
        draft
    }

    /// Returns the board, if it is valid and its game is not over at the start.
    pub fn build(&self, name: &str) -> Option<Configuration> {
        let word = |cell: &Cell| match (cell.piece, cell.terrain) {
            (Some(piece), Terrain::Upgrade) => format!("{piece}+"),
            (Some(piece), _) => piece.to_string(),
            (None, Terrain::Floor) => ".".to_owned(),
            (None, Terrain::Wall) => "#".to_owned(),
            (None, Terrain::Upgrade) => "+".to_owned(),
        };
        let rank = |cells: &[Cell]| cells.iter().map(word).collect::<Vec<_>>().join(" ");
        let ranks: Vec<_> = self.cells.chunks(self.size.0).rev().map(rank).collect();
        let mut keys = self.rules.clone();
        (keys["name"], keys["board"]) = (name.into(), ranks.join("\n").into());
        let board = Configuration::from_json(&keys.to_string()).ok()?;
        let start = board.start();
        (start.outcome().is_none() && !start.lacks_material()).then_some(board)
    }

    pub fn points(&self) -> impl Iterator<Item = Point> + use<> {
        let (width, height) = self.size;
        (0..height).flat_map(move |rank| (0..width).map(move |file| (file, rank)))
    }

    pub fn pieces(&self) -> impl Iterator<Item = (Point, Piece)> {
        self.points().filter_map(|point| Some((point, self[point].piece?)))
    }

    pub fn kings(&self) -> Vec<(Point, Seat)> {
        let kings = self.pieces().filter(|(_, piece)| piece.kind == Kind::King);
        kings.map(|(point, piece)| (point, piece.seat)).collect()
    }

    pub fn images(&self, point: Point) -> Vec<Point> {
        self.symmetry.images(self.size, point)
    }

    /// Sets the terrain of a square and of its symmetric images. A wall is never put on a piece.
    pub fn set_terrain(&mut self, point: Point, terrain: Terrain) {
        for image in self.images(point) {
            if terrain != Terrain::Wall || self[image].piece.is_none() {
                self[image].terrain = terrain;
            }
        }
    }

    /// Sets or clears the piece on a square and on its symmetric images, where the piece belongs to
    /// the corresponding seat. Returns `None` if the symmetry does not allow the piece.
    pub fn put(&mut self, point: Point, piece: Option<Piece>) -> Option<()> {
        let kings = self.kings();
        let home = piece.and_then(|piece| kings.iter().find(|king| king.1 == piece.seat));
        let homes = self.images(home.map_or(point, |king| king.0));
        let images = self.images(point);
        if piece.is_some() && images[1..].contains(&point) {
            return None;
        }
        for (image, home) in images.into_iter().zip(homes) {
            let owner = || Some(kings.iter().find(|king| king.0 == home)?.1);
            self[image].piece = match piece {
                Some(piece) => Some(Piece { seat: owner()?, ..piece }),
                None => None,
            };
        }
        Some(())
    }
}

pub fn distance_squared(a: Point, b: Point) -> usize {
    a.0.abs_diff(b.0).pow(2) + a.1.abs_diff(b.1).pow(2)
}

impl std::ops::Index<Point> for BoardDraft {
    type Output = Cell;

    fn index(&self, (file, rank): Point) -> &Cell {
        &self.cells[rank * self.size.0 + file]
    }
}

impl std::ops::IndexMut<Point> for BoardDraft {
    fn index_mut(&mut self, (file, rank): Point) -> &mut Cell {
        &mut self.cells[rank * self.size.0 + file]
    }
}
