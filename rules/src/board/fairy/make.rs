//! Making moves and taking them back.

use super::{Castle, Counters, FairyBoard, Occupant};
use crate::board::State;
use crate::ruleset::Captured;
use crate::{Kind, Move, Piece, Seat};

/// What [`FairyBoard::unmake`] needs to take a move back.
#[derive(Clone, Copy, Debug)]
pub struct Undo {
    state: State,
    counters: Counters,
    /// The first `changed` entries are the squares that the move changed, with what stood there.
    squares: [(u16, Option<Occupant>); 4],
    changed: u8,
    /// The kind that went into the mover's pocket, with 1, or out of it, with −1.
    pocket: Option<(Kind, i8)>,
    /// The length of `FairyBoard::removed` before the move.
    removed: u16,
}

/// A piece that left the game, and was not simply captured.
#[derive(Clone, Copy)]
pub enum Removed {
    FromBoard(u16, Occupant),
    FromPocket(Piece),
}

impl<const N: usize> FairyBoard<N> {
    /// Returns the piece that makes a legal move.
    #[inline(always)]
    pub(super) fn mover_of(&self, mv: Move) -> Piece {
        match mv.dropped() {
            Some(kind) => Piece { seat: self.state.turn, kind },
            None => {
                self.at(self.tables().index(mv.origin())).expect("a legal move starts on a piece")
            }
        }
    }

    /// Makes a legal move, and passes the turn to the seat that moves next.
    #[inline(always)]
    pub fn make(&mut self, mv: Move) -> Undo {
        let (mut undo, piece) = (self.undo(), self.mover_of(mv));
        let (from, to) = (self.tables().index(mv.from()), self.tables().index(mv.to()));
        self.state.quiet = self.state.quiet.saturating_add(1);
        let (mut captured, mut skipped) = (None, None);
        if mv.dropped().is_some() {
            self.change_pocket(piece, -1);
            undo.pocket = Some((piece.kind, -1));
            self.change(to, Some(Occupant { piece, was_pawn: false }), &mut undo);
            self.state.quiet = 0;
        } else if let Some(castle) = self.castle_for(mv) {
            self.castle(castle, &mut undo);
        } else {
            captured = self.move_piece(mv, piece, [from, to], &mut undo);
            if self.rules().pawns.contains(piece.kind) {
                skipped = self
                    .skipped_square(piece, from, to)
                    .filter(|_| captured.is_none() && !mv.is_promotion());
                if self.is_irreversible(piece, from, to) {
                    self.state.quiet = 0;
                }
            }
        }
        self.state.en_passant = None;
        self.state.pass_turn(&self.tables.shared);
        if self.tables.has_counting {
            self.update_count(captured, mv.is_promotion());
        }
        if self.tables.needs_end_check {
            self.count_check(piece.seat);
            self.apply_end_rules(piece.seat);
        }
        if let Some(skipped) = skipped {
            self.offer_en_passant(skipped, to);
        }
        if self.tables().seats > 2 {
            self.find_next_mover();
        }
        undo
    }

    #[inline(always)]
    pub fn unmake(&mut self, undo: Undo) {
        if self.removed.len() > undo.removed.into() {
            self.restore_removed(undo.removed.into());
        }
        for &(index, occupant) in undo.squares[..undo.changed.into()].iter().rev() {
            self.swap(index.into(), occupant);
        }
        if let Some((kind, by)) = undo.pocket {
            self.change_pocket(Piece { seat: undo.state.turn, kind }, (-by).into());
        }
        (self.state, self.counters) = (undo.state, undo.counters);
    }

    /// Makes a null move.
    pub fn pass(&mut self) -> Undo {
        let undo = self.undo();
        self.state.en_passant = None;
        self.state.pass_turn(&self.tables.shared);
        self.find_next_mover();
        undo
    }

    #[inline(always)]
    fn undo(&self) -> Undo {
        let (state, counters, removed) = (self.state, self.counters, self.removed.len() as u16);
        Undo { state, counters, squares: [(0, None); 4], changed: 0, pocket: None, removed }
    }

    /// Changes what stands on a square. Returns what stood there.
    #[inline(always)]
    fn change(&mut self, index: usize, new: Option<Occupant>, undo: &mut Undo) -> Option<Occupant> {
        let old = self.replace(index, new);
        undo.squares[usize::from(undo.changed) % 4] = (index as u16, old);
        undo.changed += 1;
        self.revoke_castling(index);
        old
    }

    /// Moves a piece, with any capture, promotion and explosion. Returns the captured piece.
    #[inline(always)]
    fn move_piece(
        &mut self,
        mv: Move,
        piece: Piece,
        [from, to]: [usize; 2],
        undo: &mut Undo,
    ) -> Option<Piece> {
        let victim = self.victim_square(piece, from, to);
        let mut placed = self.change(from, None, undo);
        if mv.is_promotion() {
            let was_pawn = mv.promotion().is_some() && self.rules().captured == Captured::Pocket;
            placed =
                Some(Occupant { piece: Piece { kind: mv.promote(piece.kind), ..piece }, was_pawn });
            self.state.quiet = 0;
        }
        let en_passant_victim = if victim == to { None } else { self.change(victim, None, undo) };
        let captured = self.change(to, placed, undo).or(en_passant_victim)?;
        self.state.quiet = 0;
        if let Some(kind) = self.pocket_kind(captured) {
            self.change_pocket(Piece { kind, ..piece }, 1);
            undo.pocket = Some((kind, 1));
        }
        if self.rules().explosions {
            self.change(to, None, undo);
            self.blast(to).into_iter().for_each(|index| self.remove(index));
        }
        Some(captured.piece)
    }

    fn castle(&mut self, castle: Castle, undo: &mut Undo) {
        let [king, rook, king_to, rook_to] =
            [castle.king, castle.rook, castle.king_to, castle.rook_to]
                .map(|at| self.tables().index(at));
        let [king, rook] = [king, rook].map(|index| self.change(index, None, undo));
        self.change(king_to, king, undo);
        self.change(rook_to, rook, undo);
    }

    /// Returns whether a pawn's move goes forward, and the pawn has no way back.
    #[inline(always)]
    fn is_irreversible(&self, pawn: Piece, from: usize, to: usize) -> bool {
        let [from, to] = [from, to].map(|index| self.tables().squares[index]);
        let is_sideways = match self.tables.facing[pawn.seat.index()].is_vertical() {
            true => from.rank() == to.rank(),
            false => from.file() == to.file(),
        };
        !is_sideways && !self.tables.mover(pawn).can_retreat
    }

    /// Takes a piece off the board, outside the four changes that an [`Undo`] holds.
    fn remove(&mut self, index: usize) {
        let old = self.replace(index, None);
        self.removed.extend(old.map(|occupant| Removed::FromBoard(index as u16, occupant)));
        self.revoke_castling(index);
    }

    /// Takes a seat and its pieces out of a game of three or more seats.
    #[cold]
    pub(super) fn eliminate(&mut self, seat: Seat) {
        self.seat(seat).into_iter().for_each(|index| self.remove(index));
        for piece in self.pockets().0.into_iter().filter(|piece| piece.seat == seat) {
            self.change_pocket(piece, -1);
            self.removed.push(Removed::FromPocket(piece));
        }
        self.exit_order[seat.index()] = self.state.eliminate(seat, &self.tables.shared);
        self.state.en_passant = None;
        if self.state.turn == seat {
            self.state.pass_turn(&self.tables.shared);
        }
    }

    /// Eliminates a seat between moves, as after a forfeit.
    pub fn withdraw(&mut self, seat: Seat) {
        self.eliminate(seat);
        self.find_next_mover();
    }

    #[cold]
    fn restore_removed(&mut self, keep: usize) {
        for at in keep..self.removed.len() {
            match self.removed[at] {
                Removed::FromBoard(index, occupant) => _ = self.swap(index.into(), Some(occupant)),
                Removed::FromPocket(piece) => self.change_pocket(piece, 1),
            }
        }
        self.removed.truncate(keep);
    }
}
