//! Capturing a pawn on the square that its double step has passed.

use super::{FairyBoard, generate::KingSafety, sink::Sink};
use crate::board::bitboard::Bitboard;
use crate::{Move, Piece};

impl<const N: usize> FairyBoard<N> {
    /// Returns the square that a pawn's move passes, if it is a double step forward that exposes it.
    #[inline(always)]
    pub(super) fn skipped_square(&self, pawn: Piece, from: usize, to: usize) -> Option<usize> {
        let (a, b) = (self.tables().squares[from], self.tables().squares[to]);
        let legs = (a.file().abs_diff(b.file()), a.rank().abs_diff(b.rank()));
        let skipped = from.midpoint(to);
        let is_exposed = matches!(legs, (0, 2) | (2, 0) | (2, 2))
            && self.tables.facing[pawn.seat.index()].is_ahead(b, a)
            && self.tables.zones[pawn.seat.index()].en_passant.contains(skipped)
            && !self.occupied.contains(skipped);
        let reach = self.tables.reach_of(pawn, from);
        (is_exposed && !(reach.quiet_leaps | reach.quiet_rides).contains(to)).then_some(skipped)
    }

    /// Lets the seat to move capture the pawn on `en_passant_victim` en passant, if it legally can.
    #[inline(always)]
    pub(super) fn offer_en_passant(&mut self, skipped: usize, en_passant_victim: usize) {
        if self.friends(self.state.turn).contains(en_passant_victim)
            || !self.occupied.contains(en_passant_victim)
        {
            return;
        }
        self.state.en_passant = Some(self.tables().squares[skipped]);
        self.counters.en_passant_victim = en_passant_victim as u16;
        if self.en_passant_capturers(skipped).is_empty() {
            self.state.en_passant = None;
        }
    }

    /// Returns the square on which a move captures: its to-square, except en passant.
    #[inline(always)]
    pub(super) fn victim_square(&self, mover: Piece, from: usize, to: usize) -> usize {
        let is_en_passant = self.state.en_passant == Some(self.tables().squares[to])
            && self.only_captures(mover, from, to);
        if is_en_passant { self.counters.en_passant_victim.into() } else { to }
    }

    /// Returns whether a piece is a pawn that captures on `to`, but has no other move there.
    #[inline(always)]
    fn only_captures(&self, piece: Piece, from: usize, to: usize) -> bool {
        let reach = self.tables.reach_of(piece, from);
        self.rules().pawns.contains(piece.kind)
            && (reach.capture_leaps & !reach.quiet_leaps & !reach.quiet_rides).contains(to)
    }

    #[inline(always)]
    fn en_passant_capturers(&self, to: usize) -> Bitboard<N> {
        let squares = &self.tables().squares;
        let mut capturers = self.tables.leap_origins[to]
            & self.seat(self.state.turn)
            & self.kinds(self.rules().pawns);
        for from in capturers {
            let captures = self.at(from).is_some_and(|pawn| self.only_captures(pawn, from, to));
            if !captures || self.check_safety(Move::new(squares[from], squares[to], None)).is_err()
            {
                capturers.toggle(from);
            }
        }
        capturers
    }

    #[inline(always)]
    pub(super) fn en_passant_moves(&self, safety: &KingSafety<N>, sink: &mut impl Sink<N>) {
        if let Some(square) = self.state.en_passant {
            self.add_en_passant_moves(self.tables().index(square), safety, sink);
        }
    }

    #[cold]
    fn add_en_passant_moves(&self, to: usize, safety: &KingSafety<N>, sink: &mut impl Sink<N>) {
        let (squares, target) = (&self.tables().squares, Bitboard::single(to));
        for from in self.en_passant_capturers(to) {
            let Some(pawn) = self.at(from) else { continue };
            let unpromoted = self.add_promotions(pawn, from, target, safety, sink);
            sink.add(squares, Move::new(squares[from], squares[to], None), target & unpromoted);
        }
    }
}
