//! A board that can be edited, and need not be valid.

use rookery_rules::{Configuration, Kind, Piece, Seat, Square};
use serde_json::Value;

use super::symmetry::{Spot, Symmetry};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Ground {
    #[default]
    Floor,
    Wall,
    Upgrade,
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub ground: Ground,
    pub piece: Option<Piece>,
}

#[derive(Clone)]
pub struct Draft {
    /// The width and the height.
    pub size: Spot,
    /// What every edit keeps.
    pub symmetry: Symmetry,
    cells: Vec<Cell>,
    /// The keys of its board file, of which `name` and `board` are replaced.
    rules: Value,
}

impl Draft {
    pub fn empty(size: Spot, symmetry: Symmetry) -> Self {
        let (cells, rules) = (vec![Cell::default(); size.0 * size.1], [("rules", "otherchess")]);
        Self { size, symmetry, cells, rules: rules.into_iter().collect() }
    }

    pub fn of(board: &Configuration) -> Self {
        let mut draft = Self::empty((board.width(), board.height()), Symmetry::None);
        draft.rules = serde_json::json!(board);
        let start = board.start();
        for spot in draft.spots() {
            let Some(square) = Square::new(spot.0, spot.1) else { continue };
            let ground = match (board.is_wall(square), board.is_upgrade(square)) {
                (true, _) => Ground::Wall,
                (_, true) => Ground::Upgrade,
                _ => Ground::Floor,
            };
            draft[spot] = Cell { ground, piece: start.piece_at(square) };
        }
        draft
    }

    /// The board, if it is valid and its game is not over at the start.
    pub fn build(&self, name: &str) -> Option<Configuration> {
        let word = |cell: &Cell| match (cell.piece, cell.ground) {
            (Some(piece), Ground::Upgrade) => format!("{piece}+"),
            (Some(piece), _) => piece.to_string(),
            (None, Ground::Floor) => ".".to_owned(),
            (None, Ground::Wall) => "#".to_owned(),
            (None, Ground::Upgrade) => "+".to_owned(),
        };
        let rank = |cells: &[Cell]| cells.iter().map(word).collect::<Vec<_>>().join(" ");
        let ranks: Vec<_> = self.cells.chunks(self.size.0).rev().map(rank).collect();
        let mut keys = self.rules.clone();
        (keys["name"], keys["board"]) = (name.into(), ranks.join("\n").into());
        let board = Configuration::from_json(&keys.to_string()).ok()?;
        let start = board.start();
        (start.outcome().is_none() && !start.lacks_material()).then_some(board)
    }

    pub fn spots(&self) -> impl Iterator<Item = Spot> + use<> {
        let (width, height) = self.size;
        (0..height).flat_map(move |rank| (0..width).map(move |file| (file, rank)))
    }

    pub fn pieces(&self) -> impl Iterator<Item = (Spot, Piece)> {
        self.spots().filter_map(|spot| Some((spot, self[spot].piece?)))
    }

    pub fn kings(&self) -> Vec<(Spot, Seat)> {
        let kings = self.pieces().filter(|(_, piece)| piece.kind == Kind::King);
        kings.map(|(spot, piece)| (spot, piece.seat)).collect()
    }

    pub fn images(&self, spot: Spot) -> Vec<Spot> {
        self.symmetry.images(self.size, spot)
    }

    /// Sets the ground of a spot and of its copies. A wall is not built on a piece.
    pub fn lay(&mut self, spot: Spot, ground: Ground) {
        for image in self.images(spot) {
            if ground != Ground::Wall || self[image].piece.is_none() {
                self[image].ground = ground;
            }
        }
    }

    /// Puts a piece on a spot, or none, and the like on each copy for the seat that it belongs to.
    pub fn put(&mut self, spot: Spot, piece: Option<Piece>) -> Option<()> {
        let kings = self.kings();
        let home = piece.and_then(|piece| kings.iter().find(|king| king.1 == piece.seat));
        let homes = self.images(home.map_or(spot, |king| king.0));
        let images = self.images(spot);
        if piece.is_some() && images[1..].contains(&spot) {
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

/// The square of the distance between two spots.
pub fn apart(a: Spot, b: Spot) -> usize {
    a.0.abs_diff(b.0).pow(2) + a.1.abs_diff(b.1).pow(2)
}

impl std::ops::Index<Spot> for Draft {
    type Output = Cell;

    fn index(&self, (file, rank): Spot) -> &Cell {
        &self.cells[rank * self.size.0 + file]
    }
}

impl std::ops::IndexMut<Spot> for Draft {
    fn index_mut(&mut self, (file, rank): Spot) -> &mut Cell {
        &mut self.cells[rank * self.size.0 + file]
    }
}
