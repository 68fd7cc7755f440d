//! The endings that can be read off the board, and the places.

use super::Board;
use super::bits::Bits;
use crate::seat::Seats;
use crate::{Ending, Kind, Outcome, Seat, Termination, Variant};

const DARK_SQUARES: u64 = 0xaa55_aa55_aa55_aa55;

impl<const N: usize> Board<N> {
    /// Whether the game is over once only these seats are left.
    pub fn is_won_by(&self, standing: Seats) -> bool {
        match self.tables.ending {
            Ending::FirstOut => standing.size() < self.tables.seats,
            Ending::LastStanding => {
                standing.min().is_none_or(|seat| standing.is_within(self.tables.team[seat.index()]))
            }
        }
    }

    /// The seat that has lost Extinction or Kinglet. If both are short, the last to move wins.
    #[inline]
    pub(super) fn extinct_seat(&self) -> Option<Seat> {
        let vital = self.tables.variant.vital_kinds();
        let is_short =
            |&seat: &Seat| vital.iter().any(|&kind| (self.kind(kind) & self.seat(seat)).is_empty());
        [self.state.turn, self.tables.next[self.state.turn.index()]].into_iter().find(is_short)
    }

    /// How the game has ended, if nobody can move.
    pub fn outcome(&self) -> Option<Outcome> {
        if self.has_move() {
            return None;
        }
        let (termination, loser) = match self.extinct_seat() {
            Some(seat) => (Termination::Extinction, Some(seat)),
            None if self.state.decided => (Termination::KingCaptured, None),
            None if self.is_in_check(self.state.turn) => {
                (Termination::Checkmate, Some(self.state.turn))
            }
            None => (Termination::Stalemate, None),
        };
        Some(Outcome { termination, places: self.places(loser.into_iter().collect()) })
    }

    /// The places if the game ended now, with `losers` going out together.
    pub fn places(&self, losers: Seats) -> Vec<u8> {
        let lasted = |seat: Seat| match self.state.standing.contains(seat) {
            true => u8::MAX - u8::from(losers.contains(seat)),
            false => self.exit_order[seat.index()],
        };
        let team_lasted = |seat: Seat| {
            let members = self.tables.team[seat.index()].map(lasted);
            if self.tables.ending == Ending::FirstOut { members.min() } else { members.max() }
        };
        let seats = || Seat::first(self.tables.seats);
        let captains = || seats().filter(|&seat| self.tables.captain[seat.index()] == seat);
        let place =
            |seat| captains().filter(|&other| team_lasted(other) > team_lasted(seat)).count();
        seats().map(|seat| 1 + place(seat) as u8).collect()
    }

    /// Whether the game is drawn for lack of material.
    pub fn lacks_material(&self) -> bool {
        let others = self.occupied ^ self.kind(Kind::King);
        if !self.tables.is_chess_family() {
            return others.is_empty();
        }
        let lone_knight = others == self.kind(Kind::Knight) && others.len() == 1;
        let like_bishops = others == self.kind(Kind::Bishop) && self.bishops_share_a_colour();
        self.tables.has_check && (lone_knight || like_bishops)
    }

    /// Whether a seat has too little to be given the win when the other's flag falls.
    pub fn cannot_win_on_time(&self, seat: Seat) -> bool {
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
        let dark = bishops & Bits::from_word(DARK_SQUARES);
        dark.is_empty() || dark == bishops
    }
}
