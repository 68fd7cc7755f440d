//! Castling, along the line on which a seat's king starts.

use super::{FairyBoard, sink::Sink};
use crate::board::bitboard::Bitboard;
use crate::{Move, MoveError, Piece, Seat, Square, definition::Definition};

/// One way in which a seat may castle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Castle {
    pub seat: Seat,
    /// Whether the rook is on the side away from `a1`.
    pub is_kingside: bool,
    pub king: Square,
    pub rook: Square,
    pub king_to: Square,
    pub rook_to: Square,
}

impl Castle {
    /// Returns the castling moves of the start position. The king's partner is the outermost one
    /// before a wall.
    pub fn at_start(definition: &Definition) -> Vec<Castle> {
        let (rules, grid) = (&definition.rules, &definition.grid);
        let castle = |seat: Seat, is_kingside: bool| {
            let kind = rules.castling_king();
            let (king, _) = grid.pieces().find(|(_, piece)| *piece == Piece { seat, kind })?;
            let line = Self::line_from(king, seat, is_kingside, definition);
            let is_partner = |&&at: &&Square| {
                let piece = grid.cells[grid.index(at)].piece;
                piece.is_some_and(|piece| {
                    piece.seat == seat && rules.castling_partners.contains(piece.kind)
                })
            };
            let steps = usize::from(rules.castling.0[usize::from(is_kingside)]);
            let (rook_to, king_to) = (*line.get(steps.checked_sub(1)?)?, *line.get(steps)?);
            Some(Castle {
                seat,
                is_kingside,
                king,
                rook: *line.iter().rfind(is_partner)?,
                king_to,
                rook_to,
            })
        };
        let seats = Seat::first(definition.turn_order.len());
        seats
            .flat_map(|seat| [true, false].map(|is_kingside| castle(seat, is_kingside)))
            .flatten()
            .collect()
    }

    /// Returns `start` and the squares to one side of it, as far as a wall or the edge.
    pub fn line_from(
        start: Square,
        seat: Seat,
        is_kingside: bool,
        definition: &Definition,
    ) -> Vec<Square> {
        let (sign, grid) = (if is_kingside { 1 } else { -1 }, &definition.grid);
        let (x, y) = if definition.facing(seat).is_vertical() { (sign, 0) } else { (0, sign) };
        let next = |at: &Square| {
            let next =
                Square::new(at.file().checked_add_signed(x)?, at.rank().checked_add_signed(y)?)?;
            (grid.contains(next) && !grid.is_wall(next)).then_some(next)
        };
        std::iter::successors(Some(start), next).collect()
    }

    /// Returns this right's bit in [`State::castling`](crate::board::State).
    fn bit(&self) -> u64 {
        1 << (2 * self.seat.index() + usize::from(self.is_kingside))
    }
}

impl<const N: usize> FairyBoard<N> {
    pub(super) fn grant_castling(&mut self, castles: &[Castle]) {
        self.castles = castles.to_vec();
        self.state.castling.0 = castles.iter().fold(0, |rights, castle| rights | castle.bit());
        self.castlers = castles
            .iter()
            .flat_map(|it| [it.king, it.rook])
            .map(|at| self.tables().index(at))
            .collect();
    }

    #[inline(always)]
    pub(super) fn remaining_castles(&self) -> impl Iterator<Item = Castle> {
        self.castles.iter().copied().filter(|castle| self.state.castling.0 & castle.bit() != 0)
    }

    /// Ends the rights of a king or a rook that has left its square.
    #[inline(always)]
    pub(super) fn revoke_castling(&mut self, index: usize) {
        if self.castlers.contains(index) {
            let square = self.tables().squares[index];
            for castle in self.castles.iter().filter(|it| it.king == square || it.rook == square) {
                self.state.castling.0 &= !castle.bit();
            }
        }
    }

    /// Returns the move. It goes to the rook's square in Chess960, and where an ordinary move of the
    /// king reaches the same square as castling.
    pub(super) fn castling_move(&self, castle: Castle) -> Move {
        let (king, to) = (self.tables().index(castle.king), self.tables().index(castle.king_to));
        let piece = Piece { seat: castle.seat, kind: self.rules().castling_king() };
        let is_ambiguous = self.rules().chess960
            || self
                .targets(self.tables.mover(piece), king, castle.seat, Bitboard::EMPTY)
                .contains(to);
        Move::new(castle.king, if is_ambiguous { castle.rook } else { castle.king_to }, None)
    }

    /// Returns the castling that a move denotes, if the mover has the right and a clear path.
    #[inline(always)]
    pub(super) fn castle_for(&self, mv: Move) -> Option<Castle> {
        if self.state.castling.0 == 0 || !self.castlers.contains(self.tables().index(mv.from())) {
            return None;
        }
        let mut castles = self.remaining_castles().filter(|it| it.king == mv.origin());
        castles.find(|&it| {
            it.seat == self.state.turn && self.is_clear(it) && self.castling_move(it) == mv
        })
    }

    /// Returns whether a legal move castles kingside, or `None` if it does not castle.
    pub fn castles_short(&self, mv: Move) -> Option<bool> {
        Some(self.castle_for(mv)?.is_kingside)
    }

    #[inline(always)]
    pub(super) fn castling_moves(&self, sink: &mut impl Sink<N>) {
        if self.state.castling.0 >> (2 * self.state.turn.index()) & 3 == 0 {
            return;
        }
        for castle in self.remaining_castles() {
            if castle.seat == self.state.turn
                && self.is_clear(castle)
                && self.check_castle(castle).is_ok()
            {
                let mv = self.castling_move(castle);
                sink.add(
                    &self.tables().squares,
                    mv,
                    Bitboard::single(self.tables().index(mv.to())),
                );
            }
        }
    }

    #[inline(always)]
    fn is_clear(&self, castle: Castle) -> bool {
        let [king, rook] =
            [castle.king, castle.rook].map(|at| Bitboard::single(self.tables().index(at)));
        let others = self.occupied ^ king ^ rook;
        // Usually a piece stands where the king or the rook would end.
        let ends = [castle.king_to, castle.rook_to].map(|at| self.tables().index(at));
        !others.contains(ends[0])
            && !others.contains(ends[1])
            && (others
                & (self.span(castle.king, castle.king_to) | self.span(castle.rook, castle.rook_to)))
            .is_empty()
    }

    /// Returns the squares from `a` to `b` on one file or rank, both included.
    fn span(&self, a: Square, b: Square) -> Bitboard<N> {
        let step = if a.rank() == b.rank() { 1 } else { self.tables().width };
        (self.tables().index(a.min(b))..=self.tables().index(a.max(b))).step_by(step).collect()
    }

    #[inline(never)]
    pub(super) fn check_castle(&self, castle: Castle) -> Result<(), MoveError> {
        let [king, rook, king_to, rook_to] =
            [castle.king, castle.rook, castle.king_to, castle.rook_to]
                .map(|at| self.tables().index(at));
        let gone = Bitboard::single(king) | Bitboard::single(rook);
        let after = self.occupied ^ gone | Bitboard::single(king_to) | Bitboard::single(rook_to);
        if self.royals().contains(king) {
            let threats = self.threats(self.occupied ^ self.friends(castle.seat));
            let path = self.span(castle.king, castle.king_to) & !Bitboard::single(king_to)
                | Bitboard::single(king);
            let on_the_way = self.occupied ^ Bitboard::single(king);
            if path.into_iter().any(|at| self.is_attacked(at, on_the_way, &threats))
                || self.is_attacked(king_to, after, &threats)
            {
                return Err(MoveError::KingSafety);
            }
        }
        let placed = [(king_to, king), (rook_to, rook)]
            .into_iter()
            .filter_map(|(to, from)| Some((to, self.at(from)?)));
        if !self.rules().checking && self.gives_check(&Vec::from_iter(placed), gone, after) {
            return Err(MoveError::ForbiddenCheck);
        }
        Ok(())
    }
}
