//! The ways to win or lose on the board: a lost king, extinction, checks, goal squares and mate.

use std::cmp::Ordering;

use super::FairyBoard;
use crate::board::{State, bitboard::Bitboard};
use crate::ruleset::{Consequence, Stalemate, setting::Kinds};
use crate::{Kind, Outcome, Seat, Termination, seat::SeatSet};

/// How a rule has ended the game.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    termination: Termination,
    losers: SeatSet,
}

/// Why a seat's game is over, and what that means for the seat.
type Fate = (Termination, Consequence);

impl<const N: usize> FairyBoard<N> {
    /// Counts a check if `mover`'s last move has given one.
    #[inline(always)]
    pub(super) fn count_check(&mut self, mover: Seat) {
        if self.rules().checks > 0 {
            let threats = self.threats(self.seat(mover));
            let mut kings = (self.royals() & !self.friends(mover)).into_iter();
            let checks = kings.any(|king| self.is_attacked(king, self.occupied, &threats));
            self.counters.checks[mover.index()] += u8::from(checks);
        }
    }

    /// Ends the game, or eliminates seats, if the rules say so after `mover`'s move.
    #[inline(always)]
    pub(super) fn apply_end_rules(&mut self, mover: Seat) {
        // If a move is fatal to both sides, the mover wins, unless it has blown itself up.
        let mover_is_first = self.rules().explosions;
        if mover_is_first {
            self.apply_end_rules_to(mover);
        }
        for seat in self.state.remaining.without(mover) {
            self.apply_end_rules_to(seat);
        }
        if !mover_is_first {
            self.apply_end_rules_to(mover);
        }
    }

    #[inline(always)]
    fn apply_end_rules_to(&mut self, seat: Seat) {
        if !self.state.is_won
            && self.state.remaining.contains(seat)
            && let Some(fate) = self
                .lost_king(seat)
                .or_else(|| self.extinction(seat))
                .or_else(|| self.bare_king(seat))
                .or_else(|| self.enough_checks(seat))
                .or_else(|| self.goal(seat))
        {
            self.end_or_eliminate(seat, fate);
        }
    }

    #[inline(always)]
    fn lost_king(&self, seat: Seat) -> Option<Fate> {
        let cause = if self.rules().explosions {
            Termination::Explosion
        } else {
            Termination::KingCaptured
        };
        (self.tables.has_royal.contains(seat) && self.king_of(seat).is_none())
            .then_some((cause, Consequence::Loss))
    }

    #[inline(always)]
    fn extinction(&self, seat: Seat) -> Option<Fate> {
        let (rules, least) = (self.rules(), usize::from(self.rules().extinction_count));
        let has_run_out = match rules.extinction {
            Kinds::All => self.army_size(seat) <= least,
            Kinds::Each(mut kinds) => kinds.any(|kind| self.count_of(seat, kind) <= least),
        };
        has_run_out.then_some((Termination::Extinction, rules.extinction_result))
    }

    #[inline(always)]
    fn bare_king(&self, seat: Seat) -> Option<Fate> {
        // On its own turn, a lone king may still take the other side's last piece.
        let enough = 2 + usize::from(seat == self.state.turn);
        let loses = self.rules().bare_king
            && self.army_size(seat) <= 1
            && self.army_size(self.opponent(seat)) >= enough;
        loses.then_some((Termination::BareKing, Consequence::Loss))
    }

    #[inline(always)]
    fn enough_checks(&self, seat: Seat) -> Option<Fate> {
        let needed = self.rules().checks;
        (needed > 0 && self.checks_given(seat) >= needed)
            .then_some((Termination::Checks, Consequence::Win))
    }

    #[inline(always)]
    fn goal(&self, seat: Seat) -> Option<Fate> {
        if self.tables.zones[seat.index()].goal.is_empty() || !self.has_arrived(seat) {
            return None;
        }
        let other = self.opponent(seat);
        match self.rules().goal_reply {
            true if self.has_arrived(other) => Some((Termination::Goal, Consequence::Draw)),
            true if seat == self.tables().first_seat
                && other == self.state.turn
                && self.can_arrive() =>
            {
                None
            }
            _ => Some((Termination::Goal, Consequence::Win)),
        }
    }

    fn goal_pieces(&self, seat: Seat) -> Bitboard<N> {
        match self.rules().goal_pieces {
            Kinds::All => self.seat(seat),
            Kinds::Each(kinds) => self.seat(seat) & self.kinds(kinds),
        }
    }

    fn has_arrived(&self, seat: Seat) -> bool {
        (self.goal_pieces(seat) & self.tables.zones[seat.index()].goal).any()
    }

    /// Returns whether the seat to move can bring a goal piece to its goal.
    #[cold]
    fn can_arrive(&self) -> bool {
        let (seat, tables) = (self.state.turn, self.tables());
        let mut moves =
            self.tables.zones[seat.index()].goal.into_iter().flat_map(|to| self.moves_to(to));
        moves.any(|mv| {
            self.goal_pieces(seat).contains(tables.index(mv.from()))
                && self.tables.zones[seat.index()].goal.contains(tables.index(mv.to()))
        })
    }

    /// Returns the fate of the seat to move, which has no legal move.
    fn fate_without_a_move(&self) -> Fate {
        let seat = self.state.turn;
        if self.is_in_check(seat) {
            return (Termination::Checkmate, self.rules().checkmate);
        }
        let result = match self.rules().stalemate {
            Stalemate::Draw => Consequence::Draw,
            Stalemate::Loss => Consequence::Loss,
            Stalemate::Win => Consequence::Win,
            Stalemate::FewerPiecesWin => {
                match self.army_size(seat).cmp(&self.army_size(self.opponent(seat))) {
                    Ordering::Less => Consequence::Win,
                    Ordering::Equal => Consequence::Draw,
                    Ordering::Greater => Consequence::Loss,
                }
            }
        };
        (Termination::Stalemate, result)
    }

    /// Ends the game by a seat's fate or, if others can play on, eliminates the seat.
    #[cold]
    fn end_or_eliminate(&mut self, seat: Seat, fate @ (_, result): Fate) {
        if result == Consequence::Loss
            && !self.tables().is_won_by(self.state.remaining.without(seat))
        {
            return self.eliminate(seat);
        }
        (self.counters.verdict, self.state.is_won) = (Some(self.verdict(seat, fate)), true);
    }

    fn verdict(&self, seat: Seat, (termination, result): Fate) -> Verdict {
        let losers = match result {
            Consequence::Loss => [seat].into_iter().collect(),
            Consequence::Win => self.enemy_seats(seat),
            Consequence::Draw => SeatSet::NONE,
        };
        Verdict { termination, losers }
    }

    /// With three or more seats, deals with seats that have no move, until the seat to move has one
    /// or the game is over. A stalemate that would be a draw only skips the seat.
    pub fn find_next_mover(&mut self) {
        let mut first_stuck: Option<State> = None;
        while !self.state.is_won && self.state.remaining.size() > 2 && !self.has_move() {
            let (seat, fate @ (_, result)) = (self.state.turn, self.fate_without_a_move());
            if result != Consequence::Draw {
                self.end_or_eliminate(seat, fate);
                first_stuck = None;
            } else if let Some(first) = first_stuck.filter(|first| first.turn == seat) {
                self.state = first;
                return;
            } else {
                first_stuck.get_or_insert(self.state);
                self.state.en_passant = None;
                self.state.pass_turn(&self.tables.shared);
            }
        }
    }

    /// Returns the outcome, or `None` if the seat to move has a legal move.
    pub fn outcome(&self) -> Option<Outcome> {
        let Verdict { termination, losers } = match self.counters.verdict {
            Some(verdict) => verdict,
            // A forfeit, or a FEN, has left one team.
            None if self.state.is_won => {
                Verdict { termination: Termination::KingCaptured, losers: SeatSet::NONE }
            }
            None if self.has_move() => return None,
            None => self.verdict(self.state.turn, self.fate_without_a_move()),
        };
        Some(Outcome { termination, places: self.places(losers) })
    }

    /// Returns each seat's place if the game ended now, with `losers` eliminated together.
    pub fn places(&self, losers: SeatSet) -> Vec<u8> {
        self.tables().places(self.state.remaining, &self.exit_order, losers)
    }

    /// Returns the other seat of a game for two.
    #[inline(always)]
    pub(super) fn opponent(&self, seat: Seat) -> Seat {
        self.tables().next[seat.index()]
    }

    /// Returns the number of a seat's pieces, on the board and in its pocket.
    #[inline(always)]
    pub(super) fn army_size(&self, seat: Seat) -> usize {
        self.seat(seat).len() as usize + self.pocket(seat).map(|(_, count)| count).sum::<usize>()
    }

    #[inline(always)]
    fn count_of(&self, seat: Seat, kind: Kind) -> usize {
        let pocketed = self.pockets[seat.index()].get(kind as usize).copied().unwrap_or(0);
        (self.seat(seat) & self.kind(kind)).len() as usize + usize::from(pocketed)
    }
}
