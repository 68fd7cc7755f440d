//! Receivers of generated moves: a list or a counter.

use crate::board::{bitboard::Bitboard, sink::MoveCounter};
use crate::{Move, Square};

pub trait Sink<const N: usize> {
    /// Receives a move like `pattern` to each of `targets`. `squares` names the indexes.
    fn add(&mut self, squares: &[Square], pattern: Move, targets: Bitboard<N>);

    /// Returns a number that rises with each move received.
    fn received(&self) -> usize;

    /// Returns whether the generator may stop early.
    fn has_enough(&self) -> bool {
        false
    }
}

impl<const N: usize> Sink<N> for MoveCounter {
    #[inline(always)]
    fn add(&mut self, _: &[Square], _: Move, targets: Bitboard<N>) {
        self.moves += targets.len();
    }

    #[inline(always)]
    fn received(&self) -> usize {
        self.moves as usize
    }

    #[inline(always)]
    fn has_enough(&self) -> bool {
        self.moves >= self.enough
    }
}

impl<const N: usize> Sink<N> for Vec<Move> {
    #[inline(always)]
    fn add(&mut self, squares: &[Square], pattern: Move, targets: Bitboard<N>) {
        for to in targets {
            self.push(pattern.with_to(squares[to]));
        }
    }

    #[inline(always)]
    fn received(&self) -> usize {
        self.len()
    }
}
