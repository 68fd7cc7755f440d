//! Taking turns, and ranking the teams.

use super::{State, tables::Tables};
use crate::{EndCondition, MAX_SEATS, Seat, seat::SeatSet};

impl State {
    /// Gives the turn to the next seat that is still in the game.
    #[inline(always)]
    pub(super) fn pass_turn<const N: usize>(&mut self, tables: &Tables<N>) {
        loop {
            self.turn = tables.next[self.turn.index()];
            let opens_round = self.turn == tables.first_seat;
            self.move_number = self.move_number.saturating_add(opens_round.into());
            if self.remaining.contains(self.turn) {
                break;
            }
        }
    }

    /// Takes a seat out of the game. Returns how many seats have now left it.
    pub(super) fn eliminate<const N: usize>(&mut self, seat: Seat, tables: &Tables<N>) -> u8 {
        self.remaining = self.remaining.without(seat);
        self.quiet = 0;
        self.is_won = tables.is_won_by(self.remaining);
        (tables.seats - self.remaining.size()) as u8
    }
}

impl<const N: usize> Tables<N> {
    /// Returns whether the game is over when only the seats in `remaining` are left.
    pub fn is_won_by(&self, remaining: SeatSet) -> bool {
        match self.ending {
            EndCondition::FirstOut => remaining.size() < self.seats,
            EndCondition::LastStanding => {
                remaining.min().is_none_or(|seat| remaining.is_within(self.team[seat.index()]))
            }
        }
    }

    /// Returns each seat's place if the game ended now, with `losers` eliminated together.
    pub(super) fn places(
        &self,
        remaining: SeatSet,
        exit_order: &[u8; MAX_SEATS],
        losers: SeatSet,
    ) -> Vec<u8> {
        let lasted = |seat: Seat| match remaining.contains(seat) {
            true => u8::MAX - u8::from(losers.contains(seat)),
            false => exit_order[seat.index()],
        };
        let team_lasted = |seat: Seat| {
            let members = self.team[seat.index()].map(lasted);
            if self.ending == EndCondition::FirstOut { members.min() } else { members.max() }
        };
        let seats = || Seat::first(self.seats);
        let leaders = || seats().filter(|&seat| self.team_leader[seat.index()] == seat);
        let place =
            |seat| leaders().filter(|&other| team_lasted(other) > team_lasted(seat)).count();
        seats().map(|seat| 1 + place(seat) as u8).collect()
    }
}
