//! Pockets, and dropping their pieces.

use super::{FairyBoard, Occupant, generate::KingSafety, piece_key, sink::Sink};
use crate::board::bitboard::Bitboard;
use crate::ruleset::{Captured, setting::Pockets};
use crate::{Kind, Move, Piece, Seat, Square};

/// Keeps the hash keys of pockets apart from those of squares.
const POCKET_PLACES: usize = 1 << 20;

impl<const N: usize> FairyBoard<N> {
    /// Returns each kind in a seat's pocket, with how many there are.
    pub fn pocket(&self, seat: Seat) -> impl Iterator<Item = (Kind, usize)> {
        self.pocketed[seat.index()]
            .map(move |kind| (kind, self.pockets[seat.index()][kind as usize].into()))
    }

    pub(super) fn pockets(&self) -> Pockets {
        let of_seat = |seat| {
            self.pocket(seat)
                .flat_map(move |(kind, count)| std::iter::repeat_n(Piece { seat, kind }, count))
        };
        Pockets::sorted(self.state.remaining.flat_map(of_seat).collect())
    }

    /// Adds a piece to its seat's pocket, or with −1 takes it out.
    #[inline(always)]
    pub(super) fn change_pocket(&mut self, piece: Piece, by: i16) {
        let count = &mut self.pockets[piece.seat.index()][piece.kind as usize];
        let old = std::mem::replace(count, count.wrapping_add_signed(by));
        self.state.pieces_key ^= piece_key(piece, POCKET_PLACES + usize::from(old.max(*count)));
        self.pocketed[piece.seat.index()].set(piece.kind, *count > 0);
    }

    /// Returns the kind that a captured piece is in the capturer's pocket, if it goes there.
    #[inline(always)]
    pub(super) fn pocket_kind(&self, captured: Occupant) -> Option<Kind> {
        let (rules, kind) = (self.rules(), captured.piece.kind);
        match captured.was_pawn {
            _ if rules.captured == Captured::Removed || self.tables.royal == Some(kind) => None,
            true => {
                rules.pawns.iter().find(|&pawn| self.tables.kinds.contains(pawn)).or(Some(kind))
            }
            false => Some(kind.unpromoted()),
        }
    }

    /// Generates the drops on `squares`.
    #[inline(always)]
    pub(super) fn drop_moves(
        &self,
        safety: &KingSafety<N>,
        squares: Bitboard<N>,
        sink: &mut impl Sink<N>,
    ) {
        let seat = self.state.turn;
        for kind in self.pocketed[seat.index()] {
            let mut targets =
                self.drop_squares(Piece { seat, kind }) & squares & safety.candidate_targets();
            if !self.rules().pawn_drop_mate && self.rules().pawns.contains(kind) {
                targets &= !self.mating_drops(kind, targets);
            }
            self.add_if_safe(Move::drop(kind, Square::at(0, 0)), targets, safety, sink);
        }
    }

    /// Returns the empty squares on which the rules let a piece be dropped.
    #[inline(always)]
    pub(super) fn drop_squares(&self, piece: Piece) -> Bitboard<N> {
        let (rules, zones) = (self.rules(), &self.tables.zones[piece.seat.index()]);
        let open = !self.occupied & !self.tables.mover(piece).dead_ends;
        if !rules.pawns.contains(piece.kind) {
            return open & zones.drops;
        }
        let mut squares = open & zones.pawn_drops;
        if rules.pawns_per_file > 0 {
            let pawns = self.kind(piece.kind) & self.seat(piece.seat);
            // For a seat that faces sideways, ranks play the part of files.
            let axis = usize::from(!self.tables.facing[piece.seat.index()].is_vertical());
            for pawn in pawns {
                let file = self.tables.files_and_ranks[pawn][axis];
                if (file & pawns).len() >= rules.pawns_per_file.into() {
                    squares &= !file;
                }
            }
        }
        squares
    }

    /// Returns those of `targets` on which a dropped pawn would mate.
    #[inline(always)]
    pub(super) fn mating_drops(&self, kind: Kind, targets: Bitboard<N>) -> Bitboard<N> {
        let pawn = Piece { seat: self.state.turn, kind };
        let mut mating = Bitboard::EMPTY;
        for king in self.royals() & !self.friends(pawn.seat) {
            let is_leaper =
                !self.tables.riders.contains(kind) && !self.tables.walkers.contains(kind);
            for to in if is_leaper { targets & self.tables.leap_origins[king] } else { targets } {
                if self.attacks_from(pawn, to, &self.occupied).contains(king)
                    && self.drop_mates(pawn, to, king)
                {
                    mating |= Bitboard::single(to);
                }
            }
        }
        mating
    }

    #[cold]
    fn drop_mates(&self, pawn: Piece, to: usize, king: usize) -> bool {
        let mut after = self.clone();
        after.replace(to, Some(Occupant { piece: pawn, was_pawn: false }));
        after.state.turn = self.at(king).map_or(pawn.seat, |king| king.seat);
        after.state.en_passant = None;
        // Generating the defender's own pawn drops would come back here, so they are tried apart.
        let blocker = Piece { seat: after.state.turn, kind: pawn.kind };
        let blocks = |at: usize| {
            after.check_safety(Move::drop(blocker.kind, after.tables().squares[at])).is_ok()
        };
        let can_block = after.pocketed[blocker.seat.index()].contains(blocker.kind)
            && after.drop_squares(blocker).into_iter().any(blocks);
        after.pocketed[blocker.seat.index()].set(blocker.kind, false);
        !can_block && !after.has_move()
    }
}
