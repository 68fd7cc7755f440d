//! Insufficient material: positions in which a seat cannot win, whatever is played.
//!
//! Lichess's rules apply to the pieces of chess on an open board. For anything else, only a lone
//! king is known to be too little.

use super::FairyBoard;
use crate::board::bitboard::Bitboard;
use crate::ruleset::{Captured, Consequence, Repetition, Stalemate, setting::Kinds};
use crate::{Kind, Riders, Seat};

impl<const N: usize> FairyBoard<N> {
    /// Returns whether the game is drawn by insufficient material.
    pub fn lacks_material(&self) -> bool {
        if self.tables().seats > 2 {
            return self.only_kings_are_left() && !self.rules().has_goal();
        }
        self.state.remaining.iter().all(|seat| self.cannot_mate(seat))
    }

    /// Returns whether a seat, in a game for two, has too little material to win.
    pub fn cannot_mate(&self, seat: Seat) -> bool {
        let (rules, enemy) = (self.rules(), self.opponent(seat));
        let is_plain = rules.stalemate == Stalemate::Draw
            && rules.checkmate == Consequence::Loss
            && rules.repetition == Repetition::Draw;
        let is_alone = self.king_of(seat).is_some() && self.army_size(seat) == 1;
        match (self.king_of(seat), self.king_of(enemy)) {
            _ if rules.has_goal() => false,
            (None, None) if self.is_antichess() => self.cannot_lose_everything(seat),
            (None, Some(_)) if is_plain && self.is_horde() => self.horde_cannot_mate(seat),
            (None, _) | (_, None) => false,
            _ if rules.bare_king => is_alone,
            _ if !is_plain => self.only_kings_are_left(),
            // A lone king can still capture, which may win or give it a piece.
            _ if rules.extinction != Kinds::none() || rules.captured != Captured::Removed => {
                self.only_kings_are_left()
                    || rules.extinction == Kinds::none() && self.is_one_minor_piece()
            }
            _ if is_alone => true,
            _ if rules.checks > 0 || !self.is_like_chess() => false,
            _ if rules.explosions => self.cannot_explode(seat),
            _ => self.cannot_mate_in_chess(seat),
        }
    }

    fn only_kings_are_left(&self) -> bool {
        self.occupied == self.royals() && self.pocketed.iter().all(|pocket| pocket.is_empty())
    }

    /// Returns whether the board is open, no pocket is in use, and every piece moves as in chess.
    pub(super) fn is_like_chess(&self) -> bool {
        self.pocketed[..2].iter().all(|pocket| pocket.is_empty()) && self.has_only_chess_pieces()
    }

    fn has_only_chess_pieces(&self) -> bool {
        let tables = self.tables();
        self.kinds(self.tables.orthodox) == self.occupied
            && self.tables.royal.is_none_or(|kind| kind == Kind::King)
            && tables.riders == Riders::Free
            && tables.floor.len() as usize == tables.squares.len()
    }

    /// Returns whether the kings have only a knight or a bishop with them, on the board or off it.
    fn is_one_minor_piece(&self) -> bool {
        let is_minor = |kind| {
            matches!(kind, Kind::Knight | Kind::Bishop) && self.tables.orthodox.contains(kind)
        };
        let mut others =
            (self.occupied ^ self.royals()).into_iter().filter_map(|at| self.occupant(at));
        self.state.remaining.map(|seat| self.army_size(seat)).sum::<usize>() == 3
            && self.rules().checks == 0
            && self.has_only_chess_pieces()
            && others.all(|it| is_minor(it.piece.kind) && !it.was_pawn)
            && self.pocketed.iter().copied().flatten().all(is_minor)
    }

    fn cannot_mate_in_chess(&self, seat: Seat) -> bool {
        let force = self.seat(seat) & !self.royals();
        if force == force & self.kind(Kind::Knight) {
            // A lone knight mates only a king hemmed in by a piece that cannot take the knight.
            let helpers = self.occupied & !(force | self.royals() | self.kind(Kind::Queen));
            return force.len() == 1 && helpers.is_empty();
        }
        let bishops = self.kind(Kind::Bishop);
        let helpers = self.kind(Kind::Pawn) | self.kind(Kind::Knight);
        force == force & bishops && helpers.is_empty() && self.colours(bishops) != [true; 2]
    }

    fn cannot_explode(&self, seat: Seat) -> bool {
        let pieces = self.occupied ^ self.royals();
        let [own, theirs] = [seat, self.opponent(seat)].map(|seat| pieces & self.seat(seat));
        if theirs.any() {
            // Any piece beside its own king can be captured there, unless no capture is possible.
            return pieces == self.kind(Kind::Bishop) && self.never_meet(own, theirs);
        }
        let is_strong = (self.kind(Kind::Queen) | self.kind(Kind::Pawn)).any();
        !is_strong && (own.len() == 1 || own.len() == 2 && own == self.kind(Kind::Knight))
    }

    fn is_antichess(&self) -> bool {
        let rules = self.rules();
        (rules.extinction, rules.extinction_count, rules.extinction_result)
            == (Kinds::All, 0, Consequence::Win)
            && rules.must_capture
            && rules.captured == Captured::Removed
            && !rules.explosions
            && self.is_like_chess()
    }

    fn cannot_lose_everything(&self, seat: Seat) -> bool {
        let [own, theirs] = [seat, self.opponent(seat)].map(|seat| self.seat(seat));
        let ([own_dark, own_light], [their_dark, their_light]) =
            (self.colours(own), self.colours(theirs));
        if self.occupied == self.kind(Kind::Bishop) {
            return own_dark && !their_dark || own_light && !their_light;
        }
        // Of two lone knights, only the one that moves when they are on unlike colours can capture.
        let captures = (seat == self.state.turn) == (own_dark != their_dark);
        self.occupied == self.kind(Kind::Knight) && [own.len(), theirs.len()] == [1, 1] && captures
    }

    /// Returns whether two sets of bishops stand on opposite colours.
    fn never_meet(&self, own: Bitboard<N>, theirs: Bitboard<N>) -> bool {
        let (own, theirs) = (self.colours(own), self.colours(theirs));
        !(own[0] && theirs[0] || own[1] && theirs[1])
    }

    /// Returns whether some of these squares are dark, and whether some are light.
    fn colours(&self, squares: Bitboard<N>) -> [bool; 2] {
        [false, true].map(|is_light| squares.into_iter().any(|at| self.is_light(at) == is_light))
    }

    pub(super) fn is_light(&self, index: usize) -> bool {
        let square = self.tables().squares[index];
        (square.file() + square.rank()) % 2 == 1
    }
}
