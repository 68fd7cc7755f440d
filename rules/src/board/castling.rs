//! Castling, which only the 8×8 games have.

use super::{Board, bitboard::Bitboard};
use crate::{Kind, Seat, Square, Variant};

const C_AND_D_FILES: u64 = 0x0c0c_0c0c_0c0c_0c0c;
const F_AND_G_FILES: u64 = 0x6060_6060_6060_6060;

/// Castling rights, as the squares of the kings and rooks that still have them. On a
/// [`FairyBoard`](super::FairyBoard), each right has a bit instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CastlingRights(pub(super) u64);

impl CastlingRights {
    pub const NONE: CastlingRights = CastlingRights(0);

    pub fn grant(&mut self, king: Square, rook: Square) {
        self.0 |= bit(king) | bit(rook);
    }

    pub fn includes(self, square: Square) -> bool {
        self.0 & bit(square) != 0
    }

    pub fn squares(self) -> u64 {
        self.0
    }
}

fn bit(square: Square) -> u64 {
    1 << (square.rank() * 8 + square.file())
}

fn home_rank(seat: Seat) -> u64 {
    if seat == Seat::WHITE { 0xff } else { 0xff << 56 }
}

/// Returns the squares from `a` to `b` on one rank, both included.
fn rank_span(a: usize, b: usize) -> u64 {
    (!0 << a.min(b)) & (!0 >> (63 - a.max(b)))
}

/// One castling move, as the starting squares of its king and rook.
#[derive(Clone, Copy, Debug)]
pub struct Castle {
    pub king: usize,
    pub rook: usize,
}

impl Castle {
    pub fn king_to(self) -> usize {
        self.king / 8 * 8 + if self.rook > self.king { 6 } else { 2 }
    }

    pub fn rook_to(self) -> usize {
        self.king / 8 * 8 + if self.rook > self.king { 5 } else { 3 }
    }
}

impl<const N: usize> Board<N> {
    /// Returns the castling moves for which the mover has the right and a clear path.
    #[inline(always)]
    pub(super) fn open_castles(&self) -> impl Iterator<Item = Castle> {
        let rights = Bitboard::from_word(self.state.castling.0 & home_rank(self.state.turn));
        let king = (rights & self.kind(Kind::King)).first().unwrap_or_default();
        // A quick first test: usually a piece stands where the king or the rook would end.
        let taken = self.occupied & !rights;
        let side = |file: u64, squares: u64| {
            let is_clear =
                (taken & Bitboard::from_word(file & home_rank(self.state.turn))).is_empty();
            if is_clear { squares } else { 0 }
        };
        let sides = side(C_AND_D_FILES, (1 << king) - 1) | side(F_AND_G_FILES, !0 << king);
        let rooks = rights & self.kind(Kind::Rook) & Bitboard::from_word(sides);
        let mut open = Bitboard::<N>::EMPTY;
        for rook in rooks {
            let castle = Castle { king, rook };
            let paths = rank_span(king, castle.king_to()) | rank_span(rook, castle.rook_to());
            if (self.occupied & Bitboard::from_word(paths & !(1 << king | 1 << rook))).is_empty() {
                open.toggle(rook);
            }
        }
        open.into_iter().map(move |rook| Castle { king, rook })
    }

    pub(super) fn is_safe_castle(&self, castle: Castle) -> bool {
        // Remove the rook, which in Chess960 may shield the king's destination.
        let occupied = self.occupied ^ Bitboard::single(castle.rook);
        let mut path =
            Bitboard::<N>::from_word(rank_span(castle.king, castle.king_to())).into_iter();
        !self.tables.has_check
            || !path.any(|at| self.is_attacked_cold(self.state.turn, at, occupied, Bitboard::EMPTY))
    }

    /// Returns the to-square in a castling move's notation: the rook's square in Chess960.
    #[inline(always)]
    pub(super) fn written_target(&self, castle: Castle) -> usize {
        if self.tables.variant == Variant::Chess960 { castle.rook } else { castle.king_to() }
    }

    /// Returns the castling that a king move denotes, if the mover has the right and a clear path.
    #[inline(always)]
    pub(super) fn castle_for(&self, from: usize, to: usize) -> Option<Castle> {
        if !self.tables.is_chess_family() || self.state.castling.0 >> from & 1 == 0 {
            return None;
        }
        self.open_castles().find(|&c| c.king == from && self.written_target(c) == to)
    }

    /// Removes the castling rights that a move from `from` to `to` ends.
    #[inline(always)]
    pub(super) fn revoke_castling(&mut self, from: usize, to: usize) {
        let touched = 1 << from | 1 << to;
        if self.state.castling.0 & touched == 0 {
            return;
        }
        let mut rights = self.state.castling.0 & !touched;
        for rank in [Seat::WHITE, Seat::BLACK].map(home_rank) {
            let left = Bitboard::from_word(rights & rank);
            if [Kind::King, Kind::Rook].iter().any(|&kind| (left & self.kind(kind)).is_empty()) {
                rights &= !rank;
            }
        }
        self.state.castling = CastlingRights(rights);
    }
}
