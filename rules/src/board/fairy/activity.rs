//! What each piece attacks, and static exchanges, for engines' evaluations.

use super::FairyBoard;
use crate::board::bitboard::Bitboard;
use crate::board::exchange::{MAX_CAPTURES, best_gain};
use crate::{MAX_SEATS, Move, Piece, PieceActivity, Seat, Square};

impl<const N: usize> FairyBoard<N> {
    /// Appends every piece's activity. Only a pawn counts as a lesser attacker.
    pub fn list_activity(&self, list: &mut Vec<PieceActivity>) {
        let pawns = self.kinds(self.rules().pawns);
        let (mut by_pawns, mut by_all) =
            ([Bitboard::EMPTY; MAX_SEATS], [Bitboard::EMPTY; MAX_SEATS]);
        for seat in self.state.remaining {
            by_pawns[seat.index()] = self.attacks_of(self.seat(seat) & pawns, &self.occupied);
        }
        let against = |seat, attacks: &[Bitboard<N>; MAX_SEATS]| {
            self.enemy_seats(seat).fold(Bitboard::EMPTY, |all, enemy| all | attacks[enemy.index()])
        };
        for seat in self.state.remaining {
            let (friends, lesser) = (self.friends(seat), against(seat, &by_pawns));
            let kings = self.royals() & !friends;
            let zone =
                kings.into_iter().fold(kings, |zone, king| zone | self.tables().reach[king].king);
            by_all[seat.index()] = by_pawns[seat.index()];
            for kind in self.tables.kinds {
                let (piece, is_pawn) = (Piece { seat, kind }, self.rules().pawns.contains(kind));
                let is_officer = !is_pawn && self.tables.royal != Some(kind);
                for at in self.kind(kind) & self.seat(seat) {
                    let attacks = if is_pawn {
                        Bitboard::EMPTY
                    } else {
                        self.attacks_from(piece, at, &self.occupied)
                    };
                    by_all[seat.index()] |= attacks;
                    list.push(PieceActivity {
                        square: self.tables().squares[at],
                        piece,
                        mobility: (attacks & !friends & !lesser).len() as u8,
                        king_attacks: if is_officer { (attacks & zone).len() as u8 } else { 0 },
                        attacked: false,
                        attacked_by_lesser: is_officer && lesser.contains(at),
                        defended: false,
                    });
                }
            }
        }
        for army in list.chunk_by_mut(|a, b| a.piece.seat == b.piece.seat) {
            let seat = army[0].piece.seat;
            let (attacked, team) = (against(seat, &by_all), self.tables().team[seat.index()]);
            let defended = team.fold(Bitboard::EMPTY, |all, ally| all | by_all[ally.index()]);
            for activity in army {
                let at = self.tables().index(activity.square);
                (activity.attacked, activity.defended) =
                    (attacked.contains(at), defended.contains(at));
            }
        }
    }

    fn attacks_of(&self, pieces: Bitboard<N>, occupied: &Bitboard<N>) -> Bitboard<N> {
        let attacks = |at| Some(self.attacks_from(self.at(at)?, at, occupied));
        pieces.into_iter().filter_map(attacks).fold(Bitboard::EMPTY, |all, attacks| all | attacks)
    }

    /// Returns whether the moved piece attacks an enemy king after the move.
    pub fn attacks_king(&self, mv: Move) -> bool {
        let (from, to) = (self.tables().index(mv.from()), self.tables().index(mv.to()));
        let mover = self.mover_of(mv);
        let piece = Piece { kind: mv.promote(mover.kind), ..mover };
        let attacks = self.attacks_from(piece, to, &(self.occupied & !Bitboard::single(from)));
        (attacks & self.royals() & !self.friends(piece.seat)).any()
    }

    /// Returns how many squares a piece attacks from `from` on an otherwise empty board.
    pub fn reach(&self, piece: Piece, from: Square) -> usize {
        let from =
            self.tables().checked_index(from).filter(|_| self.tables.kinds.contains(piece.kind));
        from.map_or(0, |at| self.attacks_from(piece, at, &Bitboard::EMPTY).len() as usize)
    }

    /// See [`Position::king_room`](crate::Position::king_room).
    pub fn king_room(&self, seat: Seat) -> usize {
        let king = self.royals() & self.seat(seat);
        let attacked = self.attacks_of(self.occupied ^ self.friends(seat), &(self.occupied ^ king));
        let Some(piece) = king.first().and_then(|at| self.at(at)) else { return 0 };
        let (mut room, mut edge) = (king, king);
        while edge.any() {
            let steps = edge.into_iter().map(|at| self.tables.reach_of(piece, at).quiet_leaps);
            edge = steps.fold(Bitboard::EMPTY, |all, steps| all | steps)
                & !(room | attacked | self.occupied);
            room |= edge;
        }
        room.len() as usize
    }

    /// See [`Position::exchange`](crate::Position::exchange).
    pub fn exchange(&self, mv: Move, values: &[i32]) -> i32 {
        if self.castle_for(mv).is_some() {
            return 0;
        }
        let (from, to) = (self.tables().index(mv.from()), self.tables().index(mv.to()));
        let value = |at: usize| self.at(at).map_or(0, |piece| values[piece.kind as usize]);
        let (piece, friends) = (self.mover_of(mv), self.friends(self.state.turn));
        let victim = self.victim_square(piece, from, to);
        if self.rules().explosions && self.occupied.contains(victim) {
            let gone = self.blast(to) | Bitboard::single(from) | Bitboard::single(victim);
            return gone
                .into_iter()
                .map(|at| if friends.contains(at) { -value(at) } else { value(at) })
                .sum();
        }
        let mut on_square = values[mv.promote(piece.kind) as usize];
        let mut gains = [0; MAX_CAPTURES];
        gains[0] = value(victim) + on_square - values[piece.kind as usize];
        let lines = &self.tables().reach[to];
        let candidates = self.tables.leap_origins[to]
            | (lines.straight | lines.diagonal) & self.kinds(self.tables.riders)
            | self.kinds(self.tables.walkers);
        let mut occupied = self.occupied & !Bitboard::single(from) & !Bitboard::single(victim);
        let mut captures = 1;
        while captures < MAX_CAPTURES {
            let side = if captures % 2 == 0 { friends } else { !friends };
            let attacks =
                |&at: &usize| self.attacks_of(Bitboard::single(at), &occupied).contains(to);
            let attackers = (candidates & side & occupied).into_iter().filter(attacks);
            let Some(at) = attackers.min_by_key(|&at| value(at)) else { break };
            gains[captures] = on_square - gains[captures - 1];
            (on_square, captures) = (value(at), captures + 1);
            occupied.toggle(at);
        }
        best_gain(&gains[..captures])
    }
}
