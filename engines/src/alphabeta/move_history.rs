//! The history heuristic: scores for quiet moves, learned from earlier beta cutoffs.

use rookery_rules::{Move, Piece, Square};

/// All histories hash into one table, since full tables would not fit the cache on a large board.
const CELLS: usize = 1 << 18;
const MAX_HISTORY: i32 = 8_192;

/// A piece and its destination square, packed into an index.
#[derive(Clone, Copy, Default)]
pub struct PieceTo(u32);

impl PieceTo {
    #[inline]
    pub fn new(piece: Piece, square: Square) -> Self {
        let piece = piece.seat.index() * 6 + piece.kind as usize;
        Self((piece * 26 * 26 + square.rank() * 26 + square.file()) as u32 + 1)
    }

    /// Returns the offset of the scores that depend on this move. `role` selects the history.
    #[inline]
    fn hashed(self, role: u32) -> u32 {
        (self.0 * 4 + role).wrapping_mul(0x9e37_79b1) >> 14
    }
}

/// The last two moves, the latest first.
pub type LastMoves = [PieceTo; 2];

pub struct MoveHistory(Vec<i16>);

impl MoveHistory {
    pub fn new() -> Self {
        Self(vec![0; CELLS])
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Returns a move's cells: piece-to, from-to, and one- and two-ply continuation history.
    #[inline]
    fn cells([last, before]: LastMoves, piece: Piece, mv: Move) -> [usize; 4] {
        let bases = [0, PieceTo::new(piece, mv.from()).hashed(1), last.hashed(2), before.hashed(3)];
        bases.map(|base| (base + PieceTo::new(piece, mv.to()).0) as usize % CELLS)
    }

    #[inline]
    pub fn of(&self, last_moves: LastMoves, piece: Piece, mv: Move) -> i32 {
        Self::cells(last_moves, piece, mv).iter().map(|&cell| i32::from(self.0[cell])).sum()
    }

    /// Adds `bonus` to a move's scores, scaled down as they near the limit (history gravity).
    pub fn update(&mut self, last_moves: LastMoves, piece: Piece, mv: Move, bonus: i32) {
        for cell in Self::cells(last_moves, piece, mv) {
            let value = i32::from(self.0[cell]);
            self.0[cell] = (value + bonus - value * bonus.abs() / MAX_HISTORY) as i16;
        }
    }
}
