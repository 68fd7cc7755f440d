//! A position, with what an engine needs to search it.

use std::fmt;

use crate::board::{AnyBoard, State, Wanted, on_board};
use crate::{Activity, Configuration, Move, Outcome, Piece, Refusal, Seat, Square, Undo};

/// The pieces on a configuration's board, and whose turn it is.
///
/// Seats that are stuck have already been skipped and those that are mated removed, so **the game
/// is over on the board exactly when there is no legal move**. A search needs no other test, and
/// then gets the places from [`Position::outcome`]. The three drawing rules are not applied here:
/// [`Game`](crate::Game) does that, from [`Position::lacks_material`], [`Position::key`] and
/// [`Position::quiet_count`].
#[derive(Clone)]
pub struct Position {
    pub(crate) configuration: Configuration,
    pub(crate) board: AnyBoard,
}

impl Position {
    /// The rules and the board.
    #[inline]
    pub fn configuration(&self) -> &Configuration {
        &self.configuration
    }

    /// The seat to move.
    #[inline]
    pub fn turn(&self) -> Seat {
        self.state().turn
    }

    /// Whether a seat is still on the board. One whose mate or extinction ends the game is.
    #[inline]
    pub fn is_in(&self, seat: Seat) -> bool {
        self.state().standing.contains(seat)
    }

    /// How many moves in a row have made no progress.
    #[inline]
    pub fn quiet_count(&self) -> u32 {
        self.state().quiet
    }

    /// The number of the round of turns, from 1.
    #[inline]
    pub fn move_number(&self) -> u32 {
        self.state().move_number
    }

    /// The piece on a square.
    #[inline]
    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        on_board!(&self.board, board => board.piece_at(square))
    }

    /// Every piece, in the order of the squares.
    #[inline]
    pub fn pieces(&self) -> impl Iterator<Item = (Square, Piece)> + '_ {
        let mut index = 0;
        std::iter::from_fn(move || {
            let (next, square, piece) = on_board!(&self.board, board => board.piece_from(index))?;
            index = next;
            Some((square, piece))
        })
    }

    /// A hash of the pieces, the seat to move, the castling rights and any legal en passant
    /// capture. It is the same on every machine.
    pub fn key(&self) -> u64 {
        on_board!(&self.board, board => board.key())
    }

    /// Whether the king of the seat to move is attacked, in a game that has check.
    pub fn in_check(&self) -> bool {
        self.is_in_check(self.turn())
    }

    /// Whether the pieces left make the game a draw by `material`.
    pub fn lacks_material(&self) -> bool {
        on_board!(&self.board, board => board.lacks_material())
    }

    /// The mate, king capture, extinction or stalemate that has ended the game, if there is no
    /// legal move. It stops at the first move that it finds.
    pub fn outcome(&self) -> Option<Outcome> {
        on_board!(&self.board, board => board.outcome())
    }

    /// The legal moves. Sort them where their order must not change between releases.
    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = Vec::with_capacity(64);
        self.legal_moves_into(&mut moves);
        moves
    }

    /// Replaces the contents of `moves` with the legal moves.
    pub fn legal_moves_into(&self, moves: &mut Vec<Move>) {
        moves.clear();
        on_board!(&self.board, board => board.list_moves(Wanted::All, moves));
    }

    /// Replaces the contents of `moves` with the legal captures and promotions.
    pub fn captures_into(&self, moves: &mut Vec<Move>) {
        moves.clear();
        on_board!(&self.board, board => board.list_moves(Wanted::Captures, moves));
    }

    /// Checks one move, and returns it as [`Position::legal_moves`] spells it.
    ///
    /// # Errors
    /// The first reason that the move is illegal.
    pub fn check(&self, mv: Move) -> Result<Move, Refusal> {
        on_board!(&self.board, board => board.judge(mv))
    }

    /// Makes a move from [`Position::legal_moves`] or [`Position::check`]. With three or more
    /// seats it also skips those that are stuck, and removes those that are mated or captured.
    ///
    /// # Panics
    /// Any other move may panic, or leave a position that makes no sense.
    pub fn make(&mut self, mv: Move) -> Undo {
        on_board!(&mut self.board, board => board.make(mv))
    }

    /// Gives up the turn, which no rule allows but a search may try. The seat must not be in check.
    pub fn pass(&mut self) -> Undo {
        on_board!(&mut self.board, board => board.pass())
    }

    /// Takes back the last move or pass.
    pub fn unmake(&mut self, undo: Undo) {
        on_board!(&mut self.board, board => board.unmake(undo));
    }

    /// Replaces the contents of `list` with how each piece stands. Like pieces are listed together.
    pub fn activity_into(&self, list: &mut Vec<Activity>) {
        list.clear();
        on_board!(&self.board, board => board.list_activity(list));
    }

    /// Whether the piece that a legal move moves then attacks an enemy king. Most checks are such.
    #[inline]
    pub fn attacks_king(&self, mv: Move) -> bool {
        on_board!(&self.board, board => board.attacks_king(mv))
    }

    /// What a legal move gains, by these values of each [`Kind`](crate::Kind), if its team and its
    /// enemies then take turns to capture on its to-square, least piece first, while that pays.
    /// Pins are ignored, and only a high value keeps a king from a defended square.
    pub fn exchange(&self, mv: Move, values: &[i32; 6]) -> i32 {
        on_board!(&self.board, board => board.exchange(mv, values))
    }

    /// How many empty squares a seat's king could walk to if nothing else moved, and its own.
    pub fn king_room(&self, seat: Seat) -> usize {
        on_board!(&self.board, board => board.king_room(seat))
    }

    /// Counts the sequences of `depth` legal moves, ignoring the three drawing rules.
    pub fn perft(&self, depth: u32) -> u64 {
        on_board!(&mut self.board.clone(), board => board.perft(depth, &mut Vec::new()))
    }

    /// [`Position::perft`] for each first move, in the order of the moves.
    pub fn divide(&self, depth: u32) -> Vec<(Move, u64)> {
        let Some(below) = depth.checked_sub(1) else { return Vec::new() };
        let mut moves = self.legal_moves();
        moves.sort_unstable();
        let count = |mv| {
            let mut next = self.clone();
            next.make(mv);
            (mv, next.perft(below))
        };
        moves.into_iter().map(count).collect()
    }

    #[inline]
    pub(crate) fn state(&self) -> &State {
        on_board!(&self.board, board => &board.state)
    }

    pub(crate) fn is_in_check(&self, seat: Seat) -> bool {
        on_board!(&self.board, board => board.is_in_check(seat))
    }

    /// Removes a seat that has forfeited. A game of two ends there, and keeps its last position.
    pub(crate) fn withdraw(&mut self, seat: Seat) {
        if self.configuration.seats() > 2 {
            on_board!(&mut self.board, board => board.withdraw(seat));
        }
    }
}

impl PartialEq for Position {
    fn eq(&self, other: &Position) -> bool {
        self.configuration == other.configuration && self.fen() == other.fen()
    }
}

impl Eq for Position {}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Position").field(&self.configuration.name()).field(&self.fen()).finish()
    }
}
