//! Attack detection, checks and pins. A "rider" is a rook, bishop or queen.

use super::{Board, bitboard::Bitboard, tables::Line};
use crate::{Kind, Riders, Seat};

/// The pieces that may attack one seat, grouped by how they move.
pub struct Attackers<const N: usize> {
    /// The defender's index into a square's `knight` and `pawn_captures` patterns.
    side: usize,
    pawns: Bitboard<N>,
    knights: Bitboard<N>,
    kings: Bitboard<N>,
    straight: Bitboard<N>,
    diagonal: Bitboard<N>,
}

/// The restrictions that checks and pins put on every piece but the king.
pub struct CheckMasks<const N: usize> {
    /// Where a move may end: anywhere, on a single checker or its ray, or (double check) nowhere.
    pub targets: Bitboard<N>,
    /// The pieces that must stay on their line to the king.
    pub pinned: Bitboard<N>,
}

impl<const N: usize> Board<N> {
    #[inline(always)]
    pub(super) fn threats(&self, defender: Seat, attackers: Bitboard<N>) -> Attackers<N> {
        let queens = self.kind(Kind::Queen);
        Attackers {
            side: defender.index() % 2,
            pawns: self.kind(Kind::Pawn) & attackers,
            knights: self.kind(Kind::Knight) & attackers,
            kings: self.kind(Kind::King) & attackers,
            straight: (self.kind(Kind::Rook) | queens) & attackers,
            diagonal: (self.kind(Kind::Bishop) | queens) & attackers,
        }
    }

    #[inline(always)]
    fn leaper_attackers(&self, target: usize, threats: &Attackers<N>) -> Bitboard<N> {
        let reach = &self.tables.reach[target];
        reach.pawn_captures[threats.side] & threats.pawns
            | reach.knight[threats.side] & threats.knights
            | reach.king & threats.kings
    }

    /// Returns the riders that would attack `target` if no piece stood in the way.
    #[inline(always)]
    fn aligned_riders(&self, target: usize, threats: &Attackers<N>) -> Bitboard<N> {
        let reach = &self.tables.reach[target];
        reach.straight & threats.straight | reach.diagonal & threats.diagonal
    }

    #[inline(always)]
    pub(super) fn is_attacked(
        &self,
        target: usize,
        occupied: Bitboard<N>,
        by: &Attackers<N>,
    ) -> bool {
        if self.leaper_attackers(target, by).any() {
            return true;
        }
        for rider in self.aligned_riders(target, by) {
            if (self.tables.between(target, rider) & occupied).is_empty() {
                return true;
            }
        }
        false
    }

    /// Returns the pieces that attack `target`, or would if no piece stood in the way.
    #[inline(always)]
    pub(super) fn xray_attackers(&self, target: usize, threats: &Attackers<N>) -> Bitboard<N> {
        self.leaper_attackers(target, threats) | self.aligned_riders(target, threats)
    }

    #[inline(always)]
    pub(super) fn check_masks(&self, king: usize, threats: &Attackers<N>) -> CheckMasks<N> {
        let mut masks = CheckMasks { targets: Bitboard::FULL, pinned: Bitboard::EMPTY };
        for leaper in self.leaper_attackers(king, threats) {
            masks.targets &= Bitboard::single(leaper);
        }
        for rider in self.aligned_riders(king, threats) {
            let path = self.tables.between(king, rider);
            let blockers = path & self.occupied;
            match blockers.len() {
                0 => masks.targets &= path | Bitboard::single(rider),
                1 => masks.pinned |= blockers,
                _ => {}
            }
        }
        masks
    }

    /// Returns where a rider can stop along one line, possibly including friendly pieces' squares.
    #[inline(always)]
    pub(super) fn rider_targets(&self, line: &Line<N>, friends: Bitboard<N>) -> Bitboard<N> {
        let reached = self.tables.slide(line, &self.occupied);
        if self.tables.riders != Riders::AllTheWay {
            return reached;
        }
        let open = reached & !friends;
        (open & line.down).only_first() | (open & line.up).only_last()
    }

    /// Returns the square of a seat's king, or `None` in a variant without check.
    #[inline(always)]
    pub(super) fn royal_king(&self, seat: Seat) -> Option<usize> {
        (self.kind(Kind::King) & self.seat(seat)).first().filter(|_| self.tables.has_check)
    }

    /// [`Board::is_attacked`] for rare paths, not inlined. Attackers in `gone` are ignored.
    #[inline(never)]
    pub(super) fn is_attacked_cold(
        &self,
        seat: Seat,
        at: usize,
        occupied: Bitboard<N>,
        gone: Bitboard<N>,
    ) -> bool {
        let enemies = self.occupied & !self.friends(seat) & !gone;
        self.is_attacked(at, occupied, &self.threats(seat, enemies))
    }

    pub fn is_in_check(&self, seat: Seat) -> bool {
        self.royal_king(seat)
            .is_some_and(|at| self.is_attacked_cold(seat, at, self.occupied, Bitboard::EMPTY))
    }

    /// Returns whether the mover's king is safe after a move that captures on `victim`.
    pub(super) fn is_safe(&self, from: usize, to: usize, victim: usize) -> bool {
        let Some(king) = self.royal_king(self.state.turn) else { return true };
        let gone = match self.at(victim) {
            Some(piece) if piece.kind == Kind::King => self.seat(piece.seat),
            _ => Bitboard::single(victim),
        };
        let occupied = self.occupied & !gone & !Bitboard::single(from) | Bitboard::single(to);
        !self.is_attacked_cold(
            self.state.turn,
            if from == king { to } else { king },
            occupied,
            gone,
        )
    }
}
