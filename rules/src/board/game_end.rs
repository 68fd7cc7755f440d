//! Detecting the end of a game on the board, and ranking the teams.

use super::{Board, bitboard::Bitboard};
use crate::{EndCondition, Kind, Outcome, Seat, Termination, Variant, seat::SeatSet};

const DARK_SQUARES: u64 = 0xaa55_aa55_aa55_aa55;

impl<const N: usize> Board<N> {
    /// Returns whether the game is over when only the seats in `remaining` are left.
    pub fn is_won_by(&self, remaining: SeatSet) -> bool {
        match self.tables.ending {
            EndCondition::FirstOut => remaining.size() < self.tables.seats,
            EndCondition::LastStanding => remaining
                .min()
                .is_none_or(|seat| remaining.is_within(self.tables.team[seat.index()])),
        }
    }

    /// Returns the loser of Extinction or Kinglet. If both seats qualify, the last mover wins.
    #[inline]
    pub(super) fn extinct_seat(&self) -> Option<Seat> {
        let vital = self.tables.variant.vital_kinds();
        let is_short =
            |&seat: &Seat| vital.iter().any(|&kind| (self.kind(kind) & self.seat(seat)).is_empty());
        [self.state.turn, self.tables.next[self.state.turn.index()]].into_iter().find(is_short)
    }

    /// Returns the outcome, or `None` if the seat to move has a legal move.
    pub fn outcome(&self) -> Option<Outcome> {
        if self.has_move() {
            return None;
        }
        let (termination, loser) = match self.extinct_seat() {
            Some(seat) => (Termination::Extinction, Some(seat)),
            None if self.state.is_won => (Termination::KingCaptured, None),
            None if self.is_in_check(self.state.turn) => {
                (Termination::Checkmate, Some(self.state.turn))
            }
            None => (Termination::Stalemate, None),
        };
        Some(Outcome { termination, places: self.places(loser.into_iter().collect()) })
    }

    /// Returns each seat's place if the game ended now, with `losers` eliminated together.
    pub fn places(&self, losers: SeatSet) -> Vec<u8> {
        let lasted = |seat: Seat| match self.state.remaining.contains(seat) {
            true => u8::MAX - u8::from(losers.contains(seat)),
            false => self.exit_order[seat.index()],
        };
        let team_lasted = |seat: Seat| {
            let members = self.tables.team[seat.index()].map(lasted);
            if self.tables.ending == EndCondition::FirstOut { members.min() } else { members.max() }
        };
        let seats = || Seat::first(self.tables.seats);
        let leaders = || seats().filter(|&seat| self.tables.team_leader[seat.index()] == seat);
        let place =
            |seat| leaders().filter(|&other| team_lasted(other) > team_lasted(seat)).count();
        seats().map(|seat| 1 + place(seat) as u8).collect()
    }

    /// Returns whether the game is drawn by insufficient material.
    pub fn lacks_material(&self) -> bool {
        let others = self.occupied ^ self.kind(Kind::King);
        if !self.tables.is_chess_family() {
            return others.is_empty();
        }
        let lone_knight = others == self.kind(Kind::Knight) && others.len() == 1;
        let like_bishops = others == self.kind(Kind::Bishop) && self.bishops_share_a_colour();
        self.tables.has_check && (lone_knight || like_bishops)
    }

    /// Returns whether a seat has too little material to win when its opponent runs out of time.
    pub fn cannot_mate(&self, seat: Seat) -> bool {
        let force = self.seat(seat) & !self.kind(Kind::King);
        if force.is_empty() || !matches!(self.tables.variant, Variant::Chess | Variant::Chess960) {
            return force.is_empty() && self.tables.has_check;
        }
        let is_only = |kind| (force & !self.kind(kind)).is_empty();
        if is_only(Kind::Knight) {
            // A lone knight mates only a king hemmed in by a piece that cannot take the knight.
            let helpers = self.occupied & !(force | self.kind(Kind::King) | self.kind(Kind::Queen));
            return force.len() == 1 && helpers.is_empty();
        }
        let helpers = self.kind(Kind::Pawn) | self.kind(Kind::Knight);
        is_only(Kind::Bishop) && self.bishops_share_a_colour() && helpers.is_empty()
    }

    fn bishops_share_a_colour(&self) -> bool {
        let bishops = self.kind(Kind::Bishop);
        let dark = bishops & Bitboard::from_word(DARK_SQUARES);
        dark.is_empty() || dark == bishops
    }
}
