//! Checking one move, and saying why it is illegal.

use super::{FairyBoard, walk::Paths};
use crate::board::bitboard::Bitboard;
use crate::ruleset::betza::Step;
use crate::{Kind, Move, MoveError, Piece, Square};

impl<const N: usize> FairyBoard<N> {
    /// Returns the move in canonical form, or the first reason that it is illegal.
    pub fn check_move(&self, mv: Move) -> Result<Move, MoveError> {
        if self.state.is_won {
            return Err(MoveError::GameOver);
        }
        let from = self.tables().checked_index(mv.from()).ok_or(MoveError::OffBoard)?;
        let to = self.tables().checked_index(mv.to()).ok_or(MoveError::OffBoard)?;
        let mut alike = self.moves_to(to);
        alike.retain(|other| (other.origin(), other.to()) == (mv.origin(), mv.to()));
        match alike[..] {
            _ if alike.contains(&mv) => Ok(mv),
            // A promotion that leaves no choice need not be written.
            [only] if !mv.is_promotion() => Ok(only),
            [_, ..] => Err(MoveError::PieceRule),
            [] => Err(self.check_piece_rules(mv, from, to).err().unwrap_or(
                match self.rules().must_capture && self.captured(mv).is_none() {
                    true => MoveError::MustCapture,
                    false => MoveError::PieceRule,
                },
            )),
        }
    }

    /// Returns the reason that the rules for single pieces give against a move.
    fn check_piece_rules(&self, mv: Move, from: usize, to: usize) -> Result<(), MoveError> {
        let (seat, floor) = (self.state.turn, self.tables().floor);
        let piece = match mv.dropped() {
            Some(kind) => {
                self.pocketed[seat.index()].contains(kind).then_some(Piece { seat, kind })
            }
            None => self.at(from).filter(|piece| piece.seat == seat),
        };
        let piece = piece.ok_or(MoveError::NotYourPiece)?;
        if !floor.contains(to) {
            return Err(MoveError::Wall);
        }
        if let Some(castle) = self.castle_for(mv) {
            return self.check_castle(castle);
        }
        let reached = match mv.dropped() {
            Some(_) => self.drop_squares(piece),
            None => self.targets(self.tables.mover(piece), from, seat, self.occupied),
        };
        if !reached.contains(to) && self.victim_square(piece, from, to) == to {
            let is_walled = mv.dropped().is_none() && self.is_behind_a_wall(piece, mv);
            return Err(if is_walled { MoveError::Wall } else { MoveError::PieceRule });
        }
        if self.friends(seat).contains(to) {
            return Err(MoveError::FriendlyFire);
        }
        self.check_safety(Move::new(mv.origin(), mv.to(), None))?;
        let is_pawn_drop = mv.dropped().is_some() && self.rules().pawns.contains(piece.kind);
        if is_pawn_drop
            && !self.rules().pawn_drop_mate
            && self.mating_drops(piece.kind, Bitboard::single(to)).any()
        {
            return Err(MoveError::ForbiddenCheck);
        }
        Ok(())
    }

    /// Returns whether a move lies on one of the piece's lines, and a wall ends that line before it.
    fn is_behind_a_wall(&self, piece: Piece, mv: Move) -> bool {
        let (tables, facing) = (self.tables(), self.tables.facing[piece.seat.index()]);
        let steps = self
            .rules()
            .steps(piece.kind)
            .iter()
            .map(|&step| Step { offset: facing.turn(step.offset), ..step });
        let mut steps =
            steps.filter(|&step| Paths::is_on_line(step, mv.from(), mv.to())).peekable();
        let lands = |step| {
            self.tables
                .paths
                .landings(tables.index(mv.from()), step)
                .any(|at| at == tables.index(mv.to()))
        };
        tables.floor.len() < tables.squares.len() as u32
            && steps.peek().is_some()
            && !steps.any(lands)
    }

    /// Returns the piece that a legal move captures.
    #[inline]
    pub fn captured(&self, mv: Move) -> Option<Piece> {
        let (from, to) = (self.tables().index(mv.from()), self.tables().index(mv.to()));
        let victim = self.at(self.victim_square(self.at(from)?, from, to));
        victim.filter(|piece| piece.seat != self.state.turn)
    }

    /// Calls `found` for each other piece of this kind that can legally reach the move's target.
    pub fn for_each_alternative(&self, mv: Move, kind: Kind, mut found: impl FnMut(Square)) {
        for other in self.moves_to(self.tables().index(mv.to())) {
            let is_alike = other.to() == mv.to()
                && self.piece_at(other.from()).is_some_and(|it| it.kind == kind);
            if is_alike && other.from() != mv.from() && self.castle_for(other).is_none() {
                found(other.from());
            }
        }
    }
}
