//! A position, with what an engine needs to search it.

use std::fmt;

use crate::board::{AnyBoard, Castle, MoveFilter, Setup, State, on_board, on_fairy_board};
use crate::{Configuration, Move, MoveError, Outcome, Piece, PieceActivity, Seat, Square, Undo};
use crate::{Kind, Variant, definition::Definition, grid::Grid};

/// The pieces on a configuration's board, and whose turn it is.
///
/// With three or more seats, stalemated seats have already been skipped and mated ones removed, so
/// **the game is over on the board exactly when there is no legal move**. A search then gets the
/// places from [`Position::outcome`]. Draws by material, repetition and the halfmove clock are left
/// to [`Game`](crate::Game).
#[derive(Clone)]
pub struct Position {
    pub(crate) configuration: Configuration,
    pub(crate) board: AnyBoard,
}

impl Configuration {
    /// Returns the start position. For Chess960 this is the start position of ordinary chess.
    pub fn start(&self) -> Position {
        Position::new(self, &Setup::start(self.definition()))
    }

    /// Returns Chess960's start position number `seed % 960`, or any other game's only one.
    pub fn start_from(&self, seed: u64) -> Position {
        if !self.is_chess960() {
            return self.start();
        }
        let (mut grid, shuffled) =
            (self.definition().grid.clone(), Grid::chess960((seed % 960) as usize));
        for back_rank in [0..8, 56..64] {
            grid.cells[back_rank.clone()].copy_from_slice(&shuffled.cells[back_rank]);
        }
        let mut setup = Setup::start(&Definition { grid, ..self.definition().clone() });
        if self.variant() == Variant::Fairy {
            // The king and the rook end where they do from the ordinary start.
            let shuffle = |castle| self.shuffled_castle(castle, &setup.pieces, None);
            setup.fairy.castles =
                Castle::at_start(self.definition()).into_iter().filter_map(shuffle).collect();
        }
        Position::new(self, &setup)
    }
}

impl Position {
    pub(crate) fn new(configuration: &Configuration, setup: &Setup) -> Position {
        let mut board = configuration.board(setup);
        on_board!(&mut board, board => board.find_next_mover());
        Position { configuration: configuration.clone(), board }
    }

    /// Returns the configuration whose rules and board apply.
    #[inline]
    pub fn configuration(&self) -> &Configuration {
        &self.configuration
    }

    /// Returns the seat to move.
    #[inline]
    pub fn turn(&self) -> Seat {
        self.state().turn
    }

    /// Returns whether a seat is still in the game. The loser of the final mate counts as in.
    #[inline]
    pub fn is_in(&self, seat: Seat) -> bool {
        self.state().remaining.contains(seat)
    }

    /// Returns the plies since the last capture, promotion, elimination or chess-family pawn move.
    #[inline]
    pub fn halfmove_clock(&self) -> u32 {
        self.state().quiet
    }

    /// Returns the fullmove number: the current round of turns, from 1.
    #[inline]
    pub fn move_number(&self) -> u32 {
        self.state().move_number
    }

    /// Returns the piece on a square.
    #[inline]
    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        on_board!(&self.board, board => board.piece_at(square))
    }

    /// Returns every piece, in the order of the squares.
    #[inline]
    pub fn pieces(&self) -> impl Iterator<Item = (Square, Piece)> + '_ {
        let mut index = 0;
        std::iter::from_fn(move || {
            let (next, square, piece) = on_board!(&self.board, board => board.piece_from(index))?;
            index = next;
            Some((square, piece))
        })
    }

    /// Returns each kind in a seat's pocket, with how many there are.
    pub fn pocket(&self, seat: Seat) -> Vec<(Kind, usize)> {
        on_fairy_board!(&self.board, board => board.pocket(seat).collect())
    }

    /// Returns how many checks a seat has given, in a game that counts them.
    #[inline]
    pub fn checks_given(&self, seat: Seat) -> u8 {
        on_fairy_board!(&self.board, board => board.checks_given(seat))
    }

    /// Returns whether the counting rules of makruk have drawn the game.
    #[inline]
    pub fn count_has_run_out(&self) -> bool {
        on_fairy_board!(&self.board, board => board.count_has_run_out())
    }

    /// Returns the piece that a legal move moves or drops.
    #[inline]
    pub fn mover(&self, mv: Move) -> Piece {
        let kind = mv.dropped().or_else(|| Some(self.piece_at(mv.from())?.kind));
        Piece { seat: self.turn(), kind: kind.unwrap_or(Kind::Pawn) }
    }

    /// Returns the piece that a legal move captures, en passant too.
    #[inline]
    pub fn captured(&self, mv: Move) -> Option<Piece> {
        on_board!(&self.board, board => board.captured(mv))
    }

    /// Returns a hash of the pieces, the pockets, the checks given, the seat to move, the castling rights and any legal en passant
    /// capture. It is the same on every machine.
    pub fn key(&self) -> u64 {
        on_board!(&self.board, board => board.key())
    }

    /// Returns whether the king of the seat to move is attacked, in a game that has check.
    pub fn in_check(&self) -> bool {
        self.is_in_check(self.turn())
    }

    /// Returns whether the game is drawn by insufficient material.
    pub fn lacks_material(&self) -> bool {
        on_board!(&self.board, board => board.lacks_material())
    }

    /// Returns the mate, stalemate or other goal that has ended the game, if there is no legal
    /// move. This is cheaper than generating all moves.
    pub fn outcome(&self) -> Option<Outcome> {
        on_board!(&self.board, board => board.outcome())
    }

    /// Returns the legal moves. Sort them where their order must not change between releases.
    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = Vec::with_capacity(64);
        self.legal_moves_into(&mut moves);
        moves
    }

    /// Replaces the contents of `moves` with the legal moves.
    pub fn legal_moves_into(&self, moves: &mut Vec<Move>) {
        moves.clear();
        on_board!(&self.board, board => board.list_moves(MoveFilter::All, moves));
    }

    /// Replaces the contents of `moves` with the legal captures and promotions.
    pub fn captures_into(&self, moves: &mut Vec<Move>) {
        moves.clear();
        on_board!(&self.board, board => board.list_moves(MoveFilter::Captures, moves));
    }

    /// Checks that a move is legal, and returns it in the form that [`Self::legal_moves`] has.
    ///
    /// # Errors
    /// The first reason that the move is illegal.
    pub fn check(&self, mv: Move) -> Result<Move, MoveError> {
        on_board!(&self.board, board => board.check_move(mv))
    }

    /// Makes a move from [`Position::legal_moves`] or [`Position::check`]. With three or more seats
    /// this also skips stalemated seats, and eliminates mated or captured ones.
    ///
    /// # Panics
    /// Any other move may panic, or leave a position that makes no sense.
    pub fn make(&mut self, mv: Move) -> Undo {
        on_board!(&mut self.board, board => board.make(mv).into())
    }

    /// Makes a null move, for use in a search. The seat to move must not be in check.
    pub fn pass(&mut self) -> Undo {
        on_board!(&mut self.board, board => board.pass().into())
    }

    /// Takes back the last move or pass.
    pub fn unmake(&mut self, undo: Undo) {
        on_board!(&mut self.board, board => board.unmake(undo.into()));
    }

    /// Replaces the contents of `list` with each piece's activity, grouped by seat and kind.
    pub fn activity_into(&self, list: &mut Vec<PieceActivity>) {
        list.clear();
        on_board!(&self.board, board => board.list_activity(list));
    }

    /// Returns whether a legal move's piece then attacks an enemy king: a direct check.
    #[inline]
    pub fn attacks_king(&self, mv: Move) -> bool {
        on_board!(&self.board, board => board.attacks_king(mv))
    }

    /// Returns a legal move's static exchange evaluation (SEE), with `values` indexed by
    /// [`Kind`]. The mover's team and all its enemies capture in turn. Pins are
    /// ignored, and only a high value keeps a king from capturing onto a defended square.
    pub fn exchange(&self, mv: Move, values: &[i32]) -> i32 {
        on_board!(&self.board, board => board.exchange(mv, values))
    }

    /// Returns the size of the area in which a seat's king could walk safely if nothing else moved.
    pub fn king_room(&self, seat: Seat) -> usize {
        on_board!(&self.board, board => board.king_room(seat))
    }

    /// Counts the sequences of `depth` legal moves, ignoring the three drawing rules.
    pub fn perft(&self, depth: u32) -> u64 {
        on_board!(&mut self.board.clone(), board => board.perft(depth, &mut Vec::new()))
    }

    /// Returns [`Position::perft`] split by first move, with the moves sorted.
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

    /// Removes a seat that has forfeited. A two-seat game ends there, and keeps its last position.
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
