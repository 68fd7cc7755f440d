//! Detecting the end of a game on the board.

use super::{Board, bitboard::Bitboard};
use crate::{Kind, Outcome, Seat, Termination, Variant, seat::SeatSet};

const DARK_SQUARES: u64 = 0xaa55_aa55_aa55_aa55;

impl<const N: usize> Board<N> {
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
        self.tables.places(self.state.remaining, &self.exit_order, losers)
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
