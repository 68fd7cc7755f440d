//! Static exchange evaluation (SEE).

use super::{Board, bitboard::Bitboard};
use crate::{Kind, Move};

/// A square has at most eight knights and eight rays on it, and longer batteries are rare.
pub const MAX_CAPTURES: usize = 24;

/// Returns the first capture's gain, if each side may stop instead of making its next capture.
#[inline]
pub fn best_gain(gains: &[i32]) -> i32 {
    gains.iter().copied().rev().reduce(|later, gain| gain.min(-later)).unwrap_or(0)
}

impl<const N: usize> Board<N> {
    /// See [`Position::exchange`](crate::Position::exchange).
    pub fn exchange(&self, mv: Move, values: &[i32]) -> i32 {
        let tables = &*self.tables;
        let (from, to) = (tables.index(mv.from()), tables.index(mv.to()));
        let Some(piece) = self.at(from).filter(|_| self.castle_for(from, to).is_none()) else {
            return 0;
        };
        let value = |kind: Kind| values[kind as usize];
        let victim = self.victim_square(piece.kind, from, to);
        let placed = mv.promotion().unwrap_or(piece.kind);
        let mut gains = [0; MAX_CAPTURES];
        gains[0] = self.at(victim).map_or(0, |taken| value(taken.kind)) + value(placed)
            - value(piece.kind);

        let friends = self.friends(piece.seat);
        let enemies = self.threats(piece.seat, self.occupied ^ friends);
        let friends = self.threats(tables.next[piece.seat.index()], friends);
        let sides = [self.xray_attackers(to, &friends), self.xray_attackers(to, &enemies)];
        let mut occupied = self.occupied & !Bitboard::single(from) & !Bitboard::single(victim);
        let (mut on_square, mut captures) = (value(placed), 1);
        while captures < MAX_CAPTURES
            && let Some((at, kind)) =
                self.least_valuable_attacker(to, sides[captures % 2], occupied)
        {
            gains[captures] = on_square - gains[captures - 1];
            on_square = value(kind);
            if kind == Kind::Pawn && tables.promoting.contains(to) {
                on_square = value(tables.promotions[0]);
                gains[captures] += on_square - value(kind);
            }
            occupied.toggle(at);
            captures += 1;
        }
        best_gain(&gains[..captures])
    }

    #[inline(always)]
    fn least_valuable_attacker(
        &self,
        target: usize,
        attackers: Bitboard<N>,
        occupied: Bitboard<N>,
    ) -> Option<(usize, Kind)> {
        let attackers = attackers & occupied;
        if attackers.is_empty() {
            return None;
        }
        Kind::ORTHODOX.into_iter().find_map(|kind| {
            let is_rider = matches!(kind, Kind::Bishop | Kind::Rook | Kind::Queen);
            let is_free =
                |&at: &usize| !is_rider || (self.tables.between(target, at) & occupied).is_empty();
            Some(((attackers & self.kind(kind)).into_iter().find(is_free)?, kind))
        })
    }
}
