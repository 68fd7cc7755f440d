//! The pieces on a board, and how they move.
//!
//! [`Board`] is generic over the number of words in a set of squares, so that 8×8 pays nothing
//! for 26×26. [`AnyBoard`] hides that number from the rest of the crate.

mod activity;
mod attacks;
mod bits;
mod castling;
mod cpu;
mod ending;
mod exchange;
mod generate;
mod judge;
mod make;
mod sink;
mod tables;

use std::sync::Arc;

pub use activity::Activity;
use bits::Bits;
pub(crate) use castling::Rights;
pub(crate) use cpu::Cpu;
pub(crate) use generate::Wanted;
pub use make::Undo;
use tables::Tables;

use crate::configuration::Definition;
use crate::seat::Seats;
use crate::{Kind, MAX_SEATS, Piece, Seat, Square};

/// A board of whichever width.
#[derive(Clone)]
pub(crate) enum AnyBoard {
    Words1(Box<Board<1>>),
    Words2(Box<Board<2>>),
    Words3(Box<Board<3>>),
    Words4(Box<Board<4>>),
    Words7(Box<Board<7>>),
    Words11(Box<Board<11>>),
}

/// Evaluates an expression on the [`Board`] inside an [`AnyBoard`].
macro_rules! on_board {
    ($any:expr, $board:ident => $work:expr) => {
        match $any {
            $crate::board::AnyBoard::Words1($board) => $work,
            $crate::board::AnyBoard::Words2($board) => $work,
            $crate::board::AnyBoard::Words3($board) => $work,
            $crate::board::AnyBoard::Words4($board) => $work,
            $crate::board::AnyBoard::Words7($board) => $work,
            $crate::board::AnyBoard::Words11($board) => $work,
        }
    };
}
pub(crate) use on_board;

impl AnyBoard {
    /// The definition's board, with no pieces on it.
    pub fn empty(definition: &Definition, cpu: Cpu) -> AnyBoard {
        match (definition.grid.width * definition.grid.height).div_ceil(64) {
            1 => AnyBoard::Words1(Board::empty(definition, cpu)),
            2 => AnyBoard::Words2(Board::empty(definition, cpu)),
            3 => AnyBoard::Words3(Board::empty(definition, cpu)),
            4 => AnyBoard::Words4(Board::empty(definition, cpu)),
            5..=7 => AnyBoard::Words7(Board::empty(definition, cpu)),
            _ => AnyBoard::Words11(Board::empty(definition, cpu)),
        }
    }
}

/// A position as a FEN or a board file states it.
pub(crate) struct Setup {
    pub pieces: Vec<(Square, Piece)>,
    pub turn: Seat,
    pub castling: Rights,
    pub en_passant: Option<Square>,
    pub quiet: u32,
    pub move_number: u32,
}

/// What a move changes beside the pieces. Taking it back restores this whole.
#[derive(Clone, Copy, Debug)]
pub(crate) struct State {
    /// The hash of the pieces alone.
    pieces_key: u64,
    pub castling: Rights,
    pub quiet: u32,
    pub move_number: u32,
    /// The seats that are not out.
    pub standing: Seats,
    /// The square that a pawn has just passed, if a capture there is legal.
    pub en_passant: Option<Square>,
    /// The same, legal or not: it tells a pinned pawn's capture from a move of the wrong shape.
    passed: Option<Square>,
    pub turn: Seat,
    /// The game has been won by removing pieces, so that nobody may move.
    decided: bool,
}

#[derive(Clone)]
pub(crate) struct Board<const N: usize> {
    tables: Arc<Tables<N>>,
    occupied: Bits<N>,
    by_kind: [Bits<N>; 6],
    by_seat: [Bits<N>; MAX_SEATS],
    by_square: [[Option<Piece>; 64]; N],
    pub state: State,
    /// By seat, once it is out, how many seats had gone by then, itself included. It is 0 for
    /// those that were out from the start.
    exit_order: [u8; MAX_SEATS],
    /// The pieces of seats that went out, to put back when a move is taken back.
    swept: Vec<(u16, Piece)>,
}

impl<const N: usize> Board<N> {
    /// About how much memory it takes, with its tables.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.tables.reach) + self.tables.reach.len() * 8 * N
    }

    fn empty(definition: &Definition, cpu: Cpu) -> Box<Self> {
        Box::new(Board {
            tables: Arc::new(Tables::new(definition, cpu)),
            occupied: Bits::EMPTY,
            by_kind: [Bits::EMPTY; 6],
            by_seat: [Bits::EMPTY; MAX_SEATS],
            by_square: [[None; 64]; N],
            state: State {
                pieces_key: 0,
                castling: Rights::NONE,
                quiet: 0,
                move_number: 1,
                standing: Seats::default(),
                en_passant: None,
                passed: None,
                turn: Seat::WHITE,
                decided: false,
            },
            exit_order: [0; MAX_SEATS],
            swept: Vec::new(),
        })
    }

    /// Fills an empty board. The turn is as stated until [`Board::settle`] is called.
    pub fn set_up(&mut self, setup: &Setup) {
        for &(square, piece) in &setup.pieces {
            self.add(self.tables.index(square), piece);
        }
        self.state.standing = match self.tables.is_chess_family() {
            true => Seat::first(2).collect(),
            false => setup.pieces.iter().map(|(_, piece)| piece.seat).collect(),
        };
        self.state.turn = setup.turn;
        self.state.castling = setup.castling;
        self.state.quiet = setup.quiet;
        self.state.move_number = setup.move_number;
        self.state.decided = self.is_won_by(self.state.standing) || self.extinct_seat().is_some();
        if let Some(square) = setup.en_passant {
            self.offer_en_passant(self.tables.index(square));
        }
    }

    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        self.at(self.tables.checked_index(square)?)
    }

    /// The first piece from the square with this index on, and the index after its own.
    #[inline]
    pub fn piece_from(&self, index: usize) -> Option<(usize, Square, Piece)> {
        let index = self.occupied.first_from(index)?;
        Some((index + 1, self.tables.squares[index], self.at(index)?))
    }

    /// The hash of all that makes a position the same for repetition.
    pub fn key(&self) -> u64 {
        let State { pieces_key, castling, en_passant, turn, .. } = self.state;
        let en_passant = en_passant.map_or(0, Square::to_bits);
        let rest = 1 << 32 | u64::from(en_passant) << 4 | turn.index() as u64;
        pieces_key ^ mix(mix(rest) ^ castling.squares())
    }

    #[inline(always)]
    fn at(&self, index: usize) -> Option<Piece> {
        self.by_square.as_flattened()[index]
    }

    #[inline(always)]
    fn kind(&self, kind: Kind) -> Bits<N> {
        self.by_kind[kind as usize]
    }

    #[inline(always)]
    fn seat(&self, seat: Seat) -> Bits<N> {
        self.by_seat[seat.index()]
    }

    /// The pieces of a seat and of its allies.
    #[inline(always)]
    fn friends(&self, seat: Seat) -> Bits<N> {
        let mut friends = self.seat(seat);
        for ally in self.tables.team[seat.index()].without(seat) {
            friends |= self.seat(ally);
        }
        friends
    }

    /// Puts a piece on an empty square, leaving the hash alone.
    #[inline(always)]
    fn put(&mut self, index: usize, piece: Piece) {
        self.toggle(index, piece);
        self.by_square.as_flattened_mut()[index] = Some(piece);
    }

    /// Takes a piece off its square, leaving the hash alone.
    #[inline(always)]
    fn lift(&mut self, index: usize, piece: Piece) {
        self.toggle(index, piece);
        self.by_square.as_flattened_mut()[index] = None;
    }

    #[inline(always)]
    fn toggle(&mut self, index: usize, piece: Piece) {
        self.occupied.toggle(index);
        self.by_kind[piece.kind as usize].toggle(index);
        self.by_seat[piece.seat.index()].toggle(index);
    }

    /// Moves a piece to an empty square, leaving the hash alone.
    #[inline(always)]
    fn carry(&mut self, from: usize, to: usize, piece: Piece) {
        let sets = [
            &mut self.occupied,
            &mut self.by_kind[piece.kind as usize],
            &mut self.by_seat[piece.seat.index()],
        ];
        for set in sets {
            set.toggle(from);
            set.toggle(to);
        }
        let squares = self.by_square.as_flattened_mut();
        (squares[from], squares[to]) = (None, Some(piece));
    }

    #[inline(always)]
    fn add(&mut self, index: usize, piece: Piece) {
        self.put(index, piece);
        self.state.pieces_key ^= piece_key(index, piece);
    }

    #[inline(always)]
    fn remove(&mut self, index: usize, piece: Piece) {
        self.lift(index, piece);
        self.state.pieces_key ^= piece_key(index, piece);
    }
}

/// A Zobrist key. It is the folded product of one random number for the square and one for the
/// piece, because a table of every pair, for 26×26 and 16 seats, would crowd the cache.
#[inline(always)]
fn piece_key(index: usize, piece: Piece) -> u64 {
    const PIECES: usize = MAX_SEATS * 8;
    static FACTORS: [u64; PIECES + 11 * 64] = {
        let mut factors = [0; _];
        let mut at = 0;
        while at < factors.len() {
            factors[at] = mix(at as u64 + 1) | 1;
            at += 1;
        }
        factors
    };
    let of_piece = FACTORS[piece.seat.index() * 8 + piece.kind as usize];
    let product = u128::from(of_piece) * u128::from(FACTORS[PIECES + index]);
    product as u64 ^ (product >> 64) as u64
}

/// The output of SplitMix64 after `n` steps from zero.
#[inline(always)]
const fn mix(n: u64) -> u64 {
    let n = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let n = (n ^ n >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let n = (n ^ n >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    n ^ n >> 31
}
