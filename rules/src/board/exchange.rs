//! What a move wins or loses on its to-square, once both sides have captured there.

use super::Board;
use super::bits::Bits;
use crate::{Kind, Move};

/// A square has at most eight knights and eight rays on it, and longer batteries are rare.
const MAX_CAPTURES: usize = 24;

impl<const N: usize> Board<N> {
    /// See [`Position::exchange`](crate::Position::exchange).
    pub fn exchange(&self, mv: Move, values: &[i32; 6]) -> i32 {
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
        let sides = [self.aimed_at(to, &friends), self.aimed_at(to, &enemies)];
        let mut occupied = self.occupied & !Bits::single(from) & !Bits::single(victim);
        let (mut at_stake, mut captures) = (value(placed), 1);
        while captures < MAX_CAPTURES
            && let Some((at, kind)) = self.least_attacker(to, sides[captures % 2], occupied)
        {
            gains[captures] = at_stake - gains[captures - 1];
            at_stake = value(kind);
            if kind == Kind::Pawn && tables.promoting.contains(to) {
                at_stake = value(tables.promotions[0]);
                gains[captures] += at_stake - value(kind);
            }
            occupied.toggle(at);
            captures += 1;
        }
        let declining = |later: i32, gain: i32| gain.min(-later);
        gains[..captures].iter().copied().rev().reduce(declining).unwrap_or(0)
    }

    #[inline(always)]
    fn least_attacker(
        &self,
        target: usize,
        aimed: Bits<N>,
        occupied: Bits<N>,
    ) -> Option<(usize, Kind)> {
        let aimed = aimed & occupied;
        if aimed.is_empty() {
            return None;
        }
        Kind::ALL.into_iter().find_map(|kind| {
            let rides = matches!(kind, Kind::Bishop | Kind::Rook | Kind::Queen);
            let is_free =
                |&at: &usize| !rides || (self.tables.between(target, at) & occupied).is_empty();
            Some(((aimed & self.kind(kind)).into_iter().find(is_free)?, kind))
        })
    }
}
