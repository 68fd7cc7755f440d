//! Making moves and taking them back.

use super::castling::Castle;
use super::{Board, State, piece_key};
use crate::{Kind, Move, Piece, Seat};

/// What [`Position::unmake`](crate::Position::unmake) needs to take a move back.
#[derive(Clone, Copy, Debug)]
pub struct Undo {
    state: State,
    piece: Piece,
    from: u16,
    change: Change,
    /// How many pieces had been swept off the board before the move.
    swept: u16,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    /// The commonest case, kept apart for speed: no capture and no promotion.
    Carried {
        to: u16,
    },
    Replaced {
        to: u16,
        placed: Piece,
        captured: Option<Piece>,
        victim: u16,
    },
    Castled {
        rook: u16,
    },
    /// No piece moved, so `piece` and `from` mean nothing.
    Passed,
}

impl<const N: usize> Board<N> {
    /// Makes a legal move, and passes the turn to the seat that moves next.
    #[inline(always)]
    pub fn make(&mut self, mv: Move) -> Undo {
        let (from, to) = (self.tables.index(mv.from()), self.tables.index(mv.to()));
        let piece = self.at(from).expect("a legal move starts on a piece");
        let (state, swept) = (self.state, self.swept.len() as u16);
        let chess_family = self.tables.is_chess_family();
        self.state.quiet = state.quiet.saturating_add(1);

        let castle = if piece.kind == Kind::King { self.castle_for(from, to) } else { None };
        let change = match castle {
            Some(castle) => self.castle(castle),
            None => self.shift(piece, from, to, mv.promotion()),
        };
        self.pass_turn();

        if chess_family {
            self.spoil_castling(from, to);
            (self.state.en_passant, self.state.passed) = (None, None);
            if piece.kind == Kind::Pawn {
                self.state.quiet = 0;
                if from.abs_diff(to) == 16 {
                    self.offer_en_passant(from.midpoint(to));
                }
            }
            if !self.tables.has_check && matches!(change, Change::Replaced { .. }) {
                self.state.decided = self.extinct_seat().is_some();
            }
        } else if self.tables.seats > 2 {
            self.settle();
        }
        Undo { state, piece, from: from as u16, change, swept }
    }

    #[inline(always)]
    pub fn unmake(&mut self, undo: Undo) {
        if self.swept.len() > undo.swept.into() {
            self.restore_swept(undo.swept.into());
        }
        let from = undo.from.into();
        match undo.change {
            Change::Carried { to } => self.carry(to.into(), from, undo.piece),
            Change::Replaced { to, placed, captured, victim } => {
                self.lift(to.into(), placed);
                self.put(from, undo.piece);
                if let Some(captured) = captured {
                    self.put(victim.into(), captured);
                }
            }
            Change::Castled { rook } => {
                let castle = Castle { king: from, rook: rook.into() };
                let rook = Piece { kind: Kind::Rook, ..undo.piece };
                self.lift(castle.king_to(), undo.piece);
                self.lift(castle.rook_to(), rook);
                self.put(castle.rook, rook);
                self.put(from, undo.piece);
            }
            Change::Passed => {}
        }
        self.state = undo.state;
    }

    /// Gives up the turn without a move.
    pub fn pass(&mut self) -> Undo {
        let (state, swept) = (self.state, self.swept.len() as u16);
        (self.state.en_passant, self.state.passed) = (None, None);
        self.pass_turn();
        self.settle();
        let piece = Piece { seat: state.turn, kind: Kind::King };
        Undo { state, piece, from: 0, change: Change::Passed, swept }
    }

    #[inline(always)]
    fn shift(&mut self, piece: Piece, from: usize, to: usize, promotion: Option<Kind>) -> Change {
        let victim = self.victim_square(piece.kind, from, to);
        let captured = self.at(victim);
        if captured.is_none() && promotion.is_none() {
            self.carry(from, to, piece);
            self.state.pieces_key ^= piece_key(from, piece) ^ piece_key(to, piece);
            return Change::Carried { to: to as u16 };
        }
        self.state.quiet = 0;
        if let Some(captured) = captured {
            self.remove(victim, captured);
            if captured.kind == Kind::King && self.tables.has_check {
                self.put_out(captured.seat);
            }
        }
        let placed = Piece { kind: promotion.unwrap_or(piece.kind), ..piece };
        self.remove(from, piece);
        self.add(to, placed);
        Change::Replaced { to: to as u16, placed, captured, victim: victim as u16 }
    }

    fn castle(&mut self, castle: Castle) -> Change {
        let [king, rook] =
            [Kind::King, Kind::Rook].map(|kind| Piece { seat: self.state.turn, kind });
        self.remove(castle.king, king);
        self.remove(castle.rook, rook);
        // While both are off the board, so that neither is taken for a piece that has not moved.
        self.spoil_castling(castle.king, castle.rook);
        self.add(castle.king_to(), king);
        self.add(castle.rook_to(), rook);
        Change::Castled { rook: castle.rook as u16 }
    }

    #[inline(always)]
    pub(super) fn offer_en_passant(&mut self, passed: usize) {
        self.state.passed = Some(self.tables.squares[passed]);
        if self.en_passant_capturers(passed).any() {
            self.state.en_passant = self.state.passed;
        }
    }

    /// Gives the turn to the next seat that is not out.
    #[inline(always)]
    fn pass_turn(&mut self) {
        let state = &mut self.state;
        loop {
            state.turn = self.tables.next[state.turn.index()];
            let opens_round = state.turn == self.tables.opener;
            state.move_number = state.move_number.saturating_add(opens_round.into());
            if state.standing.contains(state.turn) {
                break;
            }
        }
    }

    /// Skips seats that are stuck and puts out those that are mated, until the seat to move has a
    /// move or the game is over.
    pub fn settle(&mut self) {
        let mut first_stuck: Option<State> = None;
        while !self.state.decided && self.state.standing.size() > 2 && !self.has_move() {
            let seat = self.state.turn;
            if self.is_in_check(seat) {
                if self.is_won_by(self.state.standing.without(seat)) {
                    return;
                }
                self.put_out(seat);
                first_stuck = None;
            } else if let Some(first) = first_stuck.filter(|first| first.turn == seat) {
                self.state = first;
                return;
            } else {
                first_stuck.get_or_insert(self.state);
            }
            self.pass_turn();
        }
    }

    /// Puts a seat out between moves.
    pub fn withdraw(&mut self, seat: Seat) {
        self.put_out(seat);
        if self.state.turn == seat {
            self.pass_turn();
        }
        self.settle();
    }

    #[cold]
    fn put_out(&mut self, seat: Seat) {
        for index in self.seat(seat) {
            if let Some(piece) = self.at(index) {
                self.remove(index, piece);
                self.swept.push((index as u16, piece));
            }
        }
        self.state.standing = self.state.standing.without(seat);
        self.exit_order[seat.index()] = (self.tables.seats - self.state.standing.size()) as u8;
        self.state.quiet = 0;
        self.state.decided = self.is_won_by(self.state.standing);
    }

    #[cold]
    fn restore_swept(&mut self, keep: usize) {
        for at in keep..self.swept.len() {
            let (index, piece) = self.swept[at];
            self.put(index.into(), piece);
        }
        self.swept.truncate(keep);
    }
}
