//! Receivers of generated moves: a list, or a counter for perft and mate detection.

use super::{bitboard::Bitboard, tables::Tables};
use crate::Move;

pub trait MoveSink<const N: usize> {
    /// Receives the moves of one piece other than a pawn.
    fn piece(&mut self, tables: &Tables<N>, from: usize, targets: Bitboard<N>);

    /// Receives pawn moves to `targets`, each from the index `step` before its target.
    fn pawns(&mut self, tables: &Tables<N>, step: isize, targets: Bitboard<N>);

    /// Returns whether the generator may stop early.
    fn has_enough(&self) -> bool;
}

/// Counts moves without listing them.
pub struct MoveCounter {
    pub moves: u32,
    pub enough: u32,
}

impl<const N: usize> MoveSink<N> for MoveCounter {
    #[inline(always)]
    fn piece(&mut self, _: &Tables<N>, _: usize, targets: Bitboard<N>) {
        self.moves += targets.len();
    }

    #[inline(always)]
    fn pawns(&mut self, tables: &Tables<N>, _: isize, targets: Bitboard<N>) {
        self.moves += targets.len();
        if tables.is_chess_family() {
            self.moves += (targets & tables.promoting).len() * (tables.promotions.len() as u32 - 1);
        }
    }

    #[inline(always)]
    fn has_enough(&self) -> bool {
        self.moves >= self.enough
    }
}

impl<const N: usize> MoveSink<N> for Vec<Move> {
    #[inline(always)]
    fn piece(&mut self, tables: &Tables<N>, from: usize, targets: Bitboard<N>) {
        let from = tables.squares[from];
        for to in targets {
            self.push(Move::new(from, tables.squares[to], None));
        }
    }

    #[inline(always)]
    fn pawns(&mut self, tables: &Tables<N>, step: isize, targets: Bitboard<N>) {
        if targets.any() {
            push_pawn_moves(self, tables, step, targets);
        }
    }

    #[inline(always)]
    fn has_enough(&self) -> bool {
        false
    }
}

fn push_pawn_moves<const N: usize>(
    moves: &mut Vec<Move>,
    tables: &Tables<N>,
    step: isize,
    targets: Bitboard<N>,
) {
    for index in targets {
        let (from, to) = (tables.squares[index.wrapping_add_signed(-step)], tables.squares[index]);
        if tables.promoting.contains(index) {
            moves.extend(tables.promotions.iter().map(|&kind| Move::new(from, to, Some(kind))));
        } else {
            moves.push(Move::new(from, to, None));
        }
    }
}
