//! Making moves and taking them back.

use super::{Board, State, castling::Castle, piece_key};
use crate::{Kind, Move, Piece, Seat};

/// What [`Board::unmake`] needs to take a move back.
#[derive(Clone, Copy, Debug)]
pub struct Undo {
    state: State,
    piece: Piece,
    from: u16,
    change: Change,
    /// The length of `Board::removed` before the move.
    removed: u16,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    /// The commonest case, kept apart for speed: no capture and no promotion.
    Quiet { to: u16 },
    /// A capture on `victim`, a promotion to `placed`, or both.
    Material { to: u16, placed: Piece, captured: Option<Piece>, victim: u16 },
    /// Castling, with the square on which the rook started.
    Castling { rook: u16 },
    /// A null move, for which `piece` and `from` mean nothing.
    Null,
}

impl<const N: usize> Board<N> {
    /// Makes a legal move, and passes the turn to the seat that moves next.
    #[inline(always)]
    pub fn make(&mut self, mv: Move) -> Undo {
        let (from, to) = (self.tables.index(mv.origin()), self.tables.index(mv.to()));
        let piece = self.at(from).expect("a legal move starts on a piece");
        let (state, removed) = (self.state, self.removed.len() as u16);
        let chess_family = self.tables.is_chess_family();
        self.state.quiet = state.quiet.saturating_add(1);

        let castle = if piece.kind == Kind::King { self.castle_for(from, to) } else { None };
        let change = match castle {
            Some(castle) => self.castle(castle),
            None => self.make_non_castling(piece, from, to, mv.promotion()),
        };
        self.state.pass_turn(&self.tables);

        if chess_family {
            self.revoke_castling(from, to);
            (self.state.en_passant, self.state.skipped) = (None, None);
            if piece.kind == Kind::Pawn {
                self.state.quiet = 0;
                if from.abs_diff(to) == 16 {
                    self.set_en_passant(from.midpoint(to));
                }
            }
            if !self.tables.has_check && matches!(change, Change::Material { .. }) {
                self.state.is_won = self.extinct_seat().is_some();
            }
        } else if self.tables.seats > 2 {
            self.find_next_mover();
        }
        Undo { state, piece, from: from as u16, change, removed }
    }

    #[inline(always)]
    pub fn unmake(&mut self, undo: Undo) {
        if self.removed.len() > undo.removed.into() {
            self.restore_removed(undo.removed.into());
        }
        let from = undo.from.into();
        match undo.change {
            Change::Quiet { to } => self.move_piece(to.into(), from, undo.piece),
            Change::Material { to, placed, captured, victim } => {
                self.clear_square(to.into(), placed);
                self.put(from, undo.piece);
                if let Some(captured) = captured {
                    self.put(victim.into(), captured);
                }
            }
            Change::Castling { rook } => {
                let castle = Castle { king: from, rook: rook.into() };
                let rook = Piece { kind: Kind::Rook, ..undo.piece };
                self.clear_square(castle.king_to(), undo.piece);
                self.clear_square(castle.rook_to(), rook);
                self.put(castle.rook, rook);
                self.put(from, undo.piece);
            }
            Change::Null => {}
        }
        self.state = undo.state;
    }

    /// Makes a null move.
    pub fn pass(&mut self) -> Undo {
        let (state, removed) = (self.state, self.removed.len() as u16);
        (self.state.en_passant, self.state.skipped) = (None, None);
        self.state.pass_turn(&self.tables);
        self.find_next_mover();
        let piece = Piece { seat: state.turn, kind: Kind::King };
        Undo { state, piece, from: 0, change: Change::Null, removed }
    }

    #[inline(always)]
    fn make_non_castling(
        &mut self,
        piece: Piece,
        from: usize,
        to: usize,
        promotion: Option<Kind>,
    ) -> Change {
        let victim = self.victim_square(piece.kind, from, to);
        let captured = self.at(victim);
        if captured.is_none() && promotion.is_none() {
            self.move_piece(from, to, piece);
            self.state.pieces_key ^= piece_key(from, piece) ^ piece_key(to, piece);
            return Change::Quiet { to: to as u16 };
        }
        self.state.quiet = 0;
        if let Some(captured) = captured {
            self.remove(victim, captured);
            if captured.kind == Kind::King && self.tables.has_check {
                self.eliminate(captured.seat);
            }
        }
        let placed = Piece { kind: promotion.unwrap_or(piece.kind), ..piece };
        self.remove(from, piece);
        self.add(to, placed);
        Change::Material { to: to as u16, placed, captured, victim: victim as u16 }
    }

    fn castle(&mut self, castle: Castle) -> Change {
        let [king, rook] =
            [Kind::King, Kind::Rook].map(|kind| Piece { seat: self.state.turn, kind });
        self.remove(castle.king, king);
        self.remove(castle.rook, rook);
        // Done while both are off the board, so that neither is mistaken for an unmoved piece.
        self.revoke_castling(castle.king, castle.rook);
        self.add(castle.king_to(), king);
        self.add(castle.rook_to(), rook);
        Change::Castling { rook: castle.rook as u16 }
    }

    #[inline(always)]
    pub(super) fn set_en_passant(&mut self, skipped: usize) {
        self.state.skipped = Some(self.tables.squares[skipped]);
        if self.en_passant_capturers(skipped).any() {
            self.state.en_passant = self.state.skipped;
        }
    }

    /// With three or more seats, skips stalemated seats and eliminates mated ones, until the seat
    /// to move has a legal move or the game is over.
    pub fn find_next_mover(&mut self) {
        let mut first_stuck: Option<State> = None;
        while !self.state.is_won && self.state.remaining.size() > 2 && !self.has_move() {
            let seat = self.state.turn;
            if self.is_in_check(seat) {
                if self.tables.is_won_by(self.state.remaining.without(seat)) {
                    return;
                }
                self.eliminate(seat);
                first_stuck = None;
            } else if let Some(first) = first_stuck.filter(|first| first.turn == seat) {
                self.state = first;
                return;
            } else {
                first_stuck.get_or_insert(self.state);
            }
            self.state.pass_turn(&self.tables);
        }
    }

    /// Eliminates a seat between moves, as after a forfeit.
    pub fn withdraw(&mut self, seat: Seat) {
        self.eliminate(seat);
        if self.state.turn == seat {
            self.state.pass_turn(&self.tables);
        }
        self.find_next_mover();
    }

    #[cold]
    fn eliminate(&mut self, seat: Seat) {
        for index in self.seat(seat) {
            if let Some(piece) = self.at(index) {
                self.remove(index, piece);
                self.removed.push((index as u16, piece));
            }
        }
        self.exit_order[seat.index()] = self.state.eliminate(seat, &self.tables);
    }

    #[cold]
    fn restore_removed(&mut self, keep: usize) {
        for at in keep..self.removed.len() {
            let (index, piece) = self.removed[at];
            self.put(index.into(), piece);
        }
        self.removed.truncate(keep);
    }
}
