//! Trying one move, to see whether it leaves the mover's king safe and gives no forbidden check.

use super::FairyBoard;
use crate::board::bitboard::Bitboard;
use crate::{Move, MoveError, Piece};

impl<const N: usize> FairyBoard<N> {
    /// Checks a move that the piece can make, and that is not castling.
    #[inline(never)]
    pub(super) fn check_safety(&self, mv: Move) -> Result<(), MoveError> {
        let (from, to) = (self.tables().index(mv.from()), self.tables().index(mv.to()));
        let (mover, friends) = (self.mover_of(mv), self.friends(self.state.turn));
        let victim = self.victim_square(mover, from, to);
        let explodes = self.rules().explosions && self.occupied.contains(victim);
        let mut gone = Bitboard::single(from) | Bitboard::single(victim);
        if explodes {
            gone |= self.blast(to);
            if (gone & friends & self.royals()).any() {
                return Err(MoveError::KingSafety);
            }
        }
        for king in gone & self.royals() & !friends {
            gone |= self.at(king).map_or(Bitboard::EMPTY, |king| self.seat(king.seat));
        }
        let occupied =
            self.occupied & !gone | if explodes { Bitboard::EMPTY } else { Bitboard::single(to) };

        let king = self.king_of(mover.seat).map(|king| if king == from { to } else { king });
        let threats = self.threats(self.occupied & !friends & !gone);
        if king.is_some_and(|king| self.is_attacked(king, occupied, &threats)) {
            return Err(MoveError::KingSafety);
        }
        let placed = [(to, Piece { kind: mv.promote(mover.kind), ..mover })];
        if !self.rules().checking
            && self.gives_check(&placed[usize::from(explodes)..], gone, occupied)
        {
            return Err(MoveError::ForbiddenCheck);
        }
        Ok(())
    }

    /// Returns whether the mover's team attacks an enemy king, once the pieces on `gone` have left
    /// their squares and those of `placed` have arrived.
    pub(super) fn gives_check(
        &self,
        placed: &[(usize, Piece)],
        gone: Bitboard<N>,
        occupied: Bitboard<N>,
    ) -> bool {
        let seat = self.state.turn;
        let kings = self.royals() & !self.friends(seat) & !gone;
        let threats = self.threats(self.friends(seat) & !gone);
        placed.iter().any(|&(at, piece)| (self.attacks_from(piece, at, &occupied) & kings).any())
            || kings.into_iter().any(|king| self.is_attacked(king, occupied, &threats))
    }

    /// Returns the neighbours that an explosion on `centre` removes.
    #[inline(always)]
    pub(super) fn blast(&self, centre: usize) -> Bitboard<N> {
        self.tables().reach[centre].king & self.occupied & !self.kinds(self.rules().pawns)
    }
}
