//! Where a piece can go, and which squares are attacked.

use super::{FairyBoard, tables::KindMoves};
use crate::board::{attacks::CheckMasks, bitboard::Bitboard};
use crate::{Piece, Riders, Seat};

/// The pieces that may attack one seat's king.
#[derive(Clone, Copy)]
pub struct Threats<const N: usize> {
    all: Bitboard<N>,
    riders: Bitboard<N>,
    /// Lame leapers, hoppers and nightriders, whose checks and pins masks cannot describe.
    pub walkers: Bitboard<N>,
}

impl<const N: usize> FairyBoard<N> {
    #[inline(always)]
    pub(super) fn threats(&self, mut attackers: Bitboard<N>) -> Threats<N> {
        if self.rules().explosions {
            // A king that captured would blow itself up.
            attackers &= !self.royals();
        }
        let among = |kinds| self.kinds(kinds) & attackers;
        Threats {
            all: attackers,
            riders: among(self.tables.riders),
            walkers: among(self.tables.walkers),
        }
    }

    /// Returns those of `threats` that may capture on `target`. No team blows up its own king.
    #[inline(always)]
    fn threats_at(&self, target: usize, occupied: Bitboard<N>, threats: &Threats<N>) -> Threats<N> {
        let mut able = *threats;
        if self.rules().explosions {
            for king in self.tables().reach[target].king & self.royals() & occupied {
                let others = self.at(king).map_or(Bitboard::FULL, |king| !self.friends(king.seat));
                able = Threats {
                    all: able.all & others,
                    riders: able.riders & others,
                    walkers: able.walkers & others,
                };
            }
        }
        able
    }

    /// Returns the squares to which a piece could move, if its king's safety were no matter.
    #[inline(always)]
    pub(super) fn targets(
        &self,
        mover: &KindMoves<N>,
        from: usize,
        seat: Seat,
        enemies: Bitboard<N>,
    ) -> Bitboard<N> {
        let (tables, reach) = (self.tables(), &self.tables.reach[mover.reach_start + from]);
        let goes_all_the_way = tables.riders == Riders::AllTheWay;
        let empty = !self.occupied;
        let mut targets = reach.quiet_leaps & empty | reach.capture_leaps & enemies;
        if mover.lines != 0 {
            let open = reach.quiet_rides & empty | reach.capture_rides & enemies;
            for (at, line) in tables.reach[from].outward.iter().enumerate() {
                if mover.lines >> at & 1 != 0 {
                    let stops = tables.slide(line, &self.occupied) & open;
                    targets |= match goes_all_the_way {
                        true => (stops & line.down).only_first() | (stops & line.up).only_last(),
                        false => stops,
                    };
                }
            }
        }
        if mover.has_double_steps && self.tables.zones[seat.index()].double_step.contains(from) {
            for to in reach.double_steps & empty {
                let between = Bitboard::single(from.midpoint(to));
                if (between & self.occupied).is_empty() {
                    targets |= Bitboard::single(to);
                    if goes_all_the_way {
                        targets &= !between;
                    }
                }
            }
        }
        if !mover.walks.is_empty() {
            targets |= self.walked_targets(mover, from, seat, enemies);
        }
        targets
    }

    #[inline(never)]
    fn walked_targets(
        &self,
        mover: &KindMoves<N>,
        from: usize,
        seat: Seat,
        enemies: Bitboard<N>,
    ) -> Bitboard<N> {
        let is_home = self.tables.zones[seat.index()].double_step.contains(from);
        let mut targets = Bitboard::EMPTY;
        for direction in mover.walks.chunk_by(|a, b| a.offset == b.offset) {
            let mut stops = Bitboard::EMPTY;
            for &step in direction.iter().filter(|step| is_home || !step.is_initial) {
                let reached = self.tables.paths.walk(from, step, &self.occupied);
                stops |= if step.captures { reached & enemies } else { reached };
            }
            targets |= match self.tables().riders {
                Riders::AllTheWay if stops.first() > Some(from) => stops.only_last(),
                Riders::AllTheWay => stops.only_first(),
                _ => stops,
            };
        }
        targets
    }

    /// Returns the squares on which a piece on `from` could capture.
    pub(super) fn attacks_from(
        &self,
        piece: Piece,
        from: usize,
        occupied: &Bitboard<N>,
    ) -> Bitboard<N> {
        let (mover, reach) = (self.tables.mover(piece), self.tables.reach_of(piece, from));
        let mut attacks = reach.capture_leaps;
        for (at, line) in self.tables().reach[from].outward.iter().enumerate() {
            if mover.lines >> at & 1 != 0 {
                attacks |= self.tables().slide(line, occupied) & reach.capture_rides;
            }
        }
        for &step in mover.walks.iter().filter(|step| step.captures) {
            attacks |= self.tables.paths.walk(from, step, occupied);
        }
        attacks
    }

    /// Returns whether the piece on `from` captures on `target` by a leap.
    #[inline(always)]
    fn leaps_to(&self, from: usize, target: usize) -> bool {
        self.at(from)
            .is_some_and(|piece| self.tables.reach_of(piece, from).capture_leaps.contains(target))
    }

    /// Returns the squares between `target` and the piece on `from`, if it rides there to capture.
    #[inline(always)]
    fn ride_to(&self, from: usize, target: usize) -> Option<Bitboard<N>> {
        let rides = self.tables.reach_of(self.at(from)?, from).capture_rides.contains(target);
        rides.then(|| self.tables().between(target, from))
    }

    #[inline(always)]
    fn riders_in_line(&self, target: usize, threats: &Threats<N>) -> Bitboard<N> {
        let reach = &self.tables().reach[target];
        (reach.straight | reach.diagonal) & threats.riders
    }

    /// Returns whether a king on `target` would be in check, with pieces on `occupied`.
    #[inline(always)]
    pub(super) fn is_attacked(
        &self,
        target: usize,
        occupied: Bitboard<N>,
        threats: &Threats<N>,
    ) -> bool {
        let threats = self.threats_at(target, occupied, threats);
        for from in self.tables.leap_origins[target] & threats.all {
            if self.leaps_to(from, target) {
                return true;
            }
        }
        for from in self.riders_in_line(target, &threats) {
            if self.ride_to(from, target).is_some_and(|path| (path & occupied).is_empty()) {
                return true;
            }
        }
        threats.walkers.any() && self.is_attacked_by_any(target, occupied, threats.walkers)
    }

    #[inline(never)]
    fn is_attacked_by_any(
        &self,
        target: usize,
        occupied: Bitboard<N>,
        pieces: Bitboard<N>,
    ) -> bool {
        let attacks = |from| Some(self.attacks_from(self.at(from)?, from, &occupied));
        pieces.into_iter().filter_map(attacks).any(|attacks| attacks.contains(target))
    }

    /// Returns the checks and pins by leapers and riders, and the squares from the king to each pinner.
    #[inline(always)]
    pub(super) fn check_masks(
        &self,
        king: usize,
        threats: &Threats<N>,
    ) -> (CheckMasks<N>, Bitboard<N>) {
        let threats = self.threats_at(king, self.occupied, threats);
        let mut masks = CheckMasks { targets: Bitboard::FULL, pinned: Bitboard::EMPTY };
        let mut pin_lines = Bitboard::EMPTY;
        for from in self.tables.leap_origins[king] & threats.all {
            if self.leaps_to(from, king) {
                masks.targets &= Bitboard::single(from);
            }
        }
        for from in self.riders_in_line(king, &threats) {
            let Some(path) = self.ride_to(from, king) else { continue };
            let blockers = path & self.occupied;
            match blockers.len() {
                0 => masks.targets &= path | Bitboard::single(from),
                1 => {
                    (masks.pinned, pin_lines) =
                        (masks.pinned | blockers, pin_lines | path | Bitboard::single(from))
                }
                _ => {}
            }
        }
        (masks, pin_lines)
    }

    /// Returns the square of a seat's royal piece, if it has one.
    #[inline(always)]
    pub(super) fn king_of(&self, seat: Seat) -> Option<usize> {
        (self.royals() & self.seat(seat)).first()
    }

    pub fn is_in_check(&self, seat: Seat) -> bool {
        let threats = self.threats(self.occupied ^ self.friends(seat));
        self.king_of(seat).is_some_and(|king| self.is_attacked(king, self.occupied, &threats))
    }
}
