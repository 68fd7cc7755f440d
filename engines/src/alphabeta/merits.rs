//! What earlier cutoffs say about quiet moves.

use rookery_rules::{Move, Piece, Square};

/// A table for every pair of moves would not fit a cache on a large board, so all share this one.
const CELLS: usize = 1 << 18;
const MAX_MERIT: i32 = 8_192;

/// A piece arriving on a square, as a small number.
#[derive(Clone, Copy, Default)]
pub struct Arrival(u32);

impl Arrival {
    #[inline]
    pub fn new(piece: Piece, square: Square) -> Self {
        let piece = piece.seat.index() * 6 + piece.kind as usize;
        Self((piece * 26 * 26 + square.rank() * 26 + square.file()) as u32 + 1)
    }

    /// Where the merits of the moves that follow it begin, in one of several roles.
    #[inline]
    fn scattered(self, role: u32) -> u32 {
        (self.0 * 4 + role).wrapping_mul(0x9e37_79b1) >> 14
    }
}

/// The last two moves, the latest first.
pub type Context = [Arrival; 2];

pub struct Merits(Vec<i16>);

impl Merits {
    pub fn new() -> Self {
        Self(vec![0; CELLS])
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// A move is judged by where it arrives: at all, from its square, and after each last move.
    #[inline]
    fn cells([last, before]: Context, piece: Piece, mv: Move) -> [usize; 4] {
        let bases = [
            0,
            Arrival::new(piece, mv.from()).scattered(1),
            last.scattered(2),
            before.scattered(3),
        ];
        bases.map(|base| (base + Arrival::new(piece, mv.to()).0) as usize % CELLS)
    }

    #[inline]
    pub fn of(&self, context: Context, piece: Piece, mv: Move) -> i32 {
        Self::cells(context, piece, mv).iter().map(|&cell| i32::from(self.0[cell])).sum()
    }

    /// Moves a merit towards its limit, and the less the nearer it is.
    pub fn reward(&mut self, context: Context, piece: Piece, mv: Move, bonus: i32) {
        for cell in Self::cells(context, piece, mv) {
            let merit = i32::from(self.0[cell]);
            self.0[cell] = (merit + bonus - merit * bonus.abs() / MAX_MERIT) as i16;
        }
    }
}
