//! A board's trained evaluation weights, which the option `Values` supplies.

mod file;
mod source;
mod symmetry;

use rookery_rules::{Configuration, Kind, Piece, Square};

use crate::eval::Evaluator;
use crate::eval::geometry::Geometry;
use crate::eval::terms::{Tapered, Weights};
pub(crate) use file::MAX_WEIGHT;
pub use file::{MalformedValues, ValuesError};
pub(crate) use source::Source;
use symmetry::Symmetry;

/// Evaluation weights for one board. They also apply to any board with the same signature.
#[derive(Clone)]
pub struct Values {
    pub(crate) board: Configuration,
    pub(crate) games: u64,
    pub(crate) weights: Weights,
    /// The piece-square bonuses, addressed by [`TableLayout::cell`].
    pub(crate) squares: Vec<Tapered>,
}

impl Values {
    /// Returns default weights, derived from the board's shape and rules.
    pub fn untrained(board: &Configuration) -> Self {
        let weights = Weights::untrained(&Geometry::new(board));
        let squares = vec![[0; 2]; TableLayout::new(board).cells()];
        Self { board: board.clone(), games: 0, weights, squares }
    }

    /// Returns the board on which the values were trained.
    pub fn board(&self) -> &Configuration {
        &self.board
    }

    /// Returns the number of games on which the values were trained.
    pub fn games(&self) -> u64 {
        self.games
    }

    /// Returns a function for a piece's value on a square of `board`, in centipawns, averaged over
    /// the game phases. A board with another signature gets its untrained values.
    pub fn worths(&self, board: &Configuration) -> impl Fn(Piece, Square) -> i32 + use<> {
        let evaluator = self.evaluator(Geometry::new(board));
        move |piece, square| evaluator.worth(piece, square)
    }

    pub(crate) fn applies_to(&self, board: &Configuration) -> bool {
        self.board.signature() == board.signature()
    }

    pub(crate) fn evaluator(&self, geometry: Geometry) -> Evaluator {
        let board = geometry.board.clone();
        let openers = [&board, &self.board].map(|board| (board, board.turn_order()[0]));
        let Some(symmetry) =
            Symmetry::find(openers[0], openers[1]).filter(|_| self.applies_to(&board))
        else {
            return Evaluator::untrained(geometry);
        };
        let layout = TableLayout::new(&self.board);
        Evaluator::new(geometry, self.weights.clone(), |piece, square| {
            self.squares[layout.cell(turn_of(&board, piece), piece.kind, symmetry.apply(square))]
        })
    }
}

/// Returns the position of a piece's seat in the turn order, from 0.
pub(crate) fn turn_of(board: &Configuration, piece: Piece) -> usize {
    board.turn_order().iter().take_while(|&&seat| seat != piece.seat).count()
}

/// Addresses the piece-square tables: one for each piece kind and group of symmetric seats.
pub(crate) struct TableLayout {
    groups: usize,
    /// By place in the turn order: the seat's group, and the symmetry that maps the seat's army
    /// onto the army of the group's first seat.
    by_turn: Vec<(usize, Option<Symmetry>)>,
    width: usize,
    /// The number of cells in one table.
    pub squares: usize,
}

impl TableLayout {
    pub fn new(board: &Configuration) -> Self {
        let (mut firsts, mut by_turn) = (Vec::new(), Vec::new());
        for &seat in board.turn_order() {
            let fit =
                |(group, &first)| Some((group, Symmetry::find((board, seat), (board, first))?));
            let known = firsts.iter().enumerate().find_map(fit);
            let (group, symmetry) = known.unzip();
            by_turn.push((group.unwrap_or(firsts.len()), symmetry));
            firsts.extend(known.is_none().then_some(seat));
        }
        let (width, squares) = (board.width(), board.width() * board.height());
        Self { groups: firsts.len(), by_turn, width, squares }
    }

    pub fn cells(&self) -> usize {
        self.groups * Kind::ORTHODOX.len() * self.squares
    }

    /// Returns the cell for a piece whose seat is at position `turn` in the turn order.
    pub fn cell(&self, turn: usize, kind: Kind, square: Square) -> usize {
        let (group, symmetry) = self.by_turn[turn];
        let square = symmetry.map_or(square, |symmetry| symmetry.apply(square));
        let table = group * Kind::ORTHODOX.len() + kind as usize;
        table * self.squares + square.rank() * self.width + square.file()
    }
}
