//! What training has learned about one board.

mod file;
mod shipped;
mod source;
mod view;

use rookery_rules::{Configuration, Kind, Piece, Square};

use crate::eval::Evaluator;
use crate::eval::geometry::Geometry;
use crate::eval::terms::{Pair, Weights};
pub(crate) use file::MAX_WEIGHT;
pub use file::ValuesError;
pub(crate) use source::Source;
use view::{Twins, View};

/// The weights that training found for one board, and for any other with its signature.
#[derive(Clone)]
pub struct Values {
    pub(crate) board: Configuration,
    pub(crate) games: u64,
    pub(crate) weights: Weights,
    /// By [`Layout::cell`], what a piece is worth on a square beyond its terms.
    pub(crate) squares: Vec<Pair>,
}

impl Values {
    /// What a board's shape and rules suggest, before any game.
    pub fn untrained(board: &Configuration) -> Self {
        let weights = Weights::untrained(&Geometry::new(board));
        Self {
            board: board.clone(),
            games: 0,
            weights,
            squares: vec![[0; 2]; Layout::new(board).cells()],
        }
    }

    /// The board that they were learned on.
    pub fn board(&self) -> &Configuration {
        &self.board
    }

    /// How many games they were learned from.
    pub fn games(&self) -> u64 {
        self.games
    }

    /// What each piece is worth on each square of `board`, in hundredths of a pawn, half way
    /// through a game. `board` has their signature, or else gets its untrained values.
    pub fn worths(&self, board: &Configuration) -> impl Fn(Piece, Square) -> i32 + use<> {
        let evaluator = self.evaluator(Geometry::new(board));
        move |piece, square| evaluator.worth(piece, square)
    }

    pub(crate) fn fit(&self, board: &Configuration) -> bool {
        self.board.signature() == board.signature()
    }

    pub(crate) fn evaluator(&self, geometry: Geometry) -> Evaluator {
        let board = geometry.board.clone();
        let openers = [&board, &self.board].map(|board| (board, board.turn_order()[0]));
        let Some(view) = View::find(openers[0], openers[1]).filter(|_| self.fit(&board)) else {
            return Evaluator::untrained(geometry);
        };
        let layout = Layout::new(&self.board);
        Evaluator::new(geometry, self.weights.clone(), |piece, square| {
            self.squares[layout.cell(turn_of(&board, piece), piece.kind, view.apply(square))]
        })
    }
}

/// A piece's place in the turn order.
pub(crate) fn turn_of(board: &Configuration, piece: Piece) -> usize {
    board.turn_order().iter().take_while(|&&seat| seat != piece.seat).count()
}

/// Where a board's learned squares are kept: in a table for each kind and each group of twins.
pub(crate) struct Layout {
    twins: Twins,
    width: usize,
    /// The cells of one table.
    pub squares: usize,
}

impl Layout {
    pub fn new(board: &Configuration) -> Self {
        let (width, squares) = (board.width(), board.width() * board.height());
        Self { twins: Twins::new(board), width, squares }
    }

    pub fn cells(&self) -> usize {
        self.twins.firsts.len() * Kind::ALL.len() * self.squares
    }

    /// The cell for a piece of the seat with this place in the turn order.
    pub fn cell(&self, turn: usize, kind: Kind, square: Square) -> usize {
        let (group, view) = self.twins.by_turn[turn];
        let square = view.map_or(square, |view| view.apply(square));
        let table = group * Kind::ALL.len() + kind as usize;
        table * self.squares + square.rank() * self.width + square.file()
    }
}
