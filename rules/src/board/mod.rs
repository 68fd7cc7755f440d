//! The pieces on a board, and how they move.
//!
//! [`Board`] is generic over the number of words in a bitboard, so that 8×8 is not slowed by
//! support for 26×26. It plays the variants with fixed rules, and [`FairyBoard`] plays any rules that
//! a board file sets. The two have methods of the same names, and [`AnyBoard`] hides which is in use.

mod activity;
mod attacks;
mod bitboard;
mod castling;
mod cpu;
mod exchange;
mod fairy;
mod game_end;
mod generate;
mod legality;
mod make;
mod seats;
mod sink;
mod tables;

use std::sync::Arc;

pub use activity::PieceActivity;
use bitboard::Bitboard;
pub(crate) use castling::CastlingRights;
pub(crate) use cpu::Cpu;
pub(crate) use fairy::{Castle, Count, FairyBoard, FairySetup};
pub(crate) use generate::MoveFilter;
use tables::Tables;

use crate::{Kind, MAX_SEATS, Piece, Seat, Square, Variant, definition::Definition, seat::SeatSet};

/// A [`Board`] or a [`FairyBoard`], of any bitboard size.
#[derive(Clone)]
pub(crate) enum AnyBoard {
    Words1(Box<Board<1>>),
    Words2(Box<Board<2>>),
    Words3(Box<Board<3>>),
    Words4(Box<Board<4>>),
    Words7(Box<Board<7>>),
    Words11(Box<Board<11>>),
    Fairy1(Box<FairyBoard<1>>),
    Fairy2(Box<FairyBoard<2>>),
    Fairy4(Box<FairyBoard<4>>),
    Fairy11(Box<FairyBoard<11>>),
}

/// What [`Position::unmake`](crate::Position::unmake) needs to take a move back.
#[derive(Clone, Copy, Debug)]
pub struct Undo(AnyUndo);

#[derive(Clone, Copy, Debug)]
enum AnyUndo {
    Fixed(make::Undo),
    Fairy(fairy::Undo),
}

/// Converts between one board's own undo and [`Undo`].
macro_rules! wrap_undo {
    ($Variant:ident, $Own:ty) => {
        impl From<$Own> for Undo {
            #[inline(always)]
            fn from(own: $Own) -> Undo {
                Undo(AnyUndo::$Variant(own))
            }
        }

        impl From<Undo> for $Own {
            #[inline(always)]
            fn from(undo: Undo) -> $Own {
                let AnyUndo::$Variant(own) = undo.0 else { panic!("this undo is of another game") };
                own
            }
        }
    };
}
wrap_undo!(Fixed, make::Undo);
wrap_undo!(Fairy, fairy::Undo);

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
            $crate::board::AnyBoard::Fairy1($board) => $work,
            $crate::board::AnyBoard::Fairy2($board) => $work,
            $crate::board::AnyBoard::Fairy4($board) => $work,
            $crate::board::AnyBoard::Fairy11($board) => $work,
        }
    };
}
pub(crate) use on_board;

/// As [`on_board`] for what only a [`FairyBoard`] has. Any other board gives the type's default.
macro_rules! on_fairy_board {
    ($any:expr, $board:ident => $work:expr) => {
        match $any {
            $crate::board::AnyBoard::Fairy1($board) => $work,
            $crate::board::AnyBoard::Fairy2($board) => $work,
            $crate::board::AnyBoard::Fairy4($board) => $work,
            $crate::board::AnyBoard::Fairy11($board) => $work,
            _ => Default::default(),
        }
    };
}
pub(crate) use on_fairy_board;

impl AnyBoard {
    /// Returns an empty board of the definition's size, with newly built tables.
    pub fn empty(definition: &Definition, cpu: Cpu) -> AnyBoard {
        match (definition.grid.width * definition.grid.height).div_ceil(64) {
            words if definition.variant == Variant::Fairy => match words {
                1 => AnyBoard::Fairy1(FairyBoard::empty(definition, cpu)),
                2 => AnyBoard::Fairy2(FairyBoard::empty(definition, cpu)),
                3 | 4 => AnyBoard::Fairy4(FairyBoard::empty(definition, cpu)),
                _ => AnyBoard::Fairy11(FairyBoard::empty(definition, cpu)),
            },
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
    pub castling: CastlingRights,
    pub en_passant: Option<Square>,
    pub quiet: u32,
    pub move_number: u32,
    /// What only [`Variant::Fairy`] has. Its castling rights are in here too.
    pub fairy: FairySetup,
}

impl Setup {
    /// Returns the start position that a definition describes.
    pub fn start(definition: &Definition) -> Setup {
        let pieces: Vec<_> = definition.grid.pieces().collect();
        let mut castling = CastlingRights::NONE;
        let mut fairy = FairySetup::default();
        if definition.variant == Variant::Fairy {
            fairy = FairySetup::start(definition);
        } else if definition.variant != Variant::OtherChess {
            let all = |kind| pieces.iter().filter(move |(_, piece)| piece.kind == kind);
            for (king, _) in all(Kind::King) {
                for (rook, _) in all(Kind::Rook).filter(|(rook, _)| rook.rank() == king.rank()) {
                    castling.grant(*king, *rook);
                }
            }
        }
        let turn = definition.turn_order[0];
        Setup { pieces, turn, castling, en_passant: None, quiet: 0, move_number: 1, fairy }
    }
}

/// What a move changes besides the pieces. Unmaking the move restores a copy of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct State {
    /// The hash of the pieces alone.
    pieces_key: u64,
    pub castling: CastlingRights,
    pub quiet: u32,
    pub move_number: u32,
    /// The seats that have not been eliminated.
    pub remaining: SeatSet,
    /// The square that a pawn has just passed, if a capture there is legal.
    pub en_passant: Option<Square>,
    /// As `en_passant`, but even if the capture is illegal, so that the error can say why.
    skipped: Option<Square>,
    pub turn: Seat,
    /// Set when an elimination or extinction has ended the game, so that no move is legal.
    is_won: bool,
}

impl State {
    const EMPTY: State = State {
        pieces_key: 0,
        castling: CastlingRights::NONE,
        quiet: 0,
        move_number: 1,
        remaining: SeatSet::NONE,
        en_passant: None,
        skipped: None,
        turn: Seat::WHITE,
        is_won: false,
    };

    fn key(&self) -> u64 {
        let en_passant = self.en_passant.map_or(0, Square::to_bits);
        let rest = 1 << 32 | u64::from(en_passant) << 4 | self.turn.index() as u64;
        self.pieces_key ^ splitmix64(splitmix64(rest) ^ self.castling.squares())
    }
}

#[derive(Clone)]
pub(crate) struct Board<const N: usize> {
    tables: Arc<Tables<N>>,
    occupied: Bitboard<N>,
    /// Only the kinds of chess occur. With eight entries, a remainder spares the bounds check.
    by_kind: [Bitboard<N>; 8],
    by_seat: [Bitboard<N>; MAX_SEATS],
    by_square: [[Option<Piece>; 64]; N],
    pub state: State,
    /// By seat, 1 for the first to be eliminated, 2 for the second, and so on. Seats that had no
    /// pieces at the start have 0, and count as eliminated before all others.
    exit_order: [u8; MAX_SEATS],
    /// The pieces of eliminated seats, which unmaking a move puts back.
    removed: Vec<(u16, Piece)>,
}

impl<const N: usize> Board<N> {
    /// Returns the approximate memory use of the board and its tables.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.tables.bytes()
    }

    fn empty(definition: &Definition, cpu: Cpu) -> Box<Self> {
        Box::new(Board {
            tables: Arc::new(Tables::new(definition, cpu)),
            occupied: Bitboard::EMPTY,
            by_kind: [Bitboard::EMPTY; _],
            by_seat: [Bitboard::EMPTY; MAX_SEATS],
            by_square: [[None; 64]; N],
            state: State::EMPTY,
            exit_order: [0; MAX_SEATS],
            removed: Vec::new(),
        })
    }

    /// Fills an empty board. Call [`Board::find_next_mover`] afterwards, before generating moves.
    pub fn set_up(&mut self, setup: &Setup) {
        for &(square, piece) in &setup.pieces {
            self.add(self.tables.index(square), piece);
        }
        self.state.remaining = match self.tables.is_chess_family() {
            true => Seat::first(2).collect(),
            false => setup.pieces.iter().map(|(_, piece)| piece.seat).collect(),
        };
        self.state.turn = setup.turn;
        self.state.castling = setup.castling;
        self.state.quiet = setup.quiet;
        self.state.move_number = setup.move_number;
        self.state.is_won =
            self.tables.is_won_by(self.state.remaining) || self.extinct_seat().is_some();
        if let Some(square) = setup.en_passant {
            self.set_en_passant(self.tables.index(square));
        }
    }

    pub fn tables(&self) -> &Tables<N> {
        &self.tables
    }

    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        self.at(self.tables.checked_index(square)?)
    }

    /// Finds the first piece from `index` on. Returns the next index, its square and the piece.
    #[inline]
    pub fn piece_from(&self, index: usize) -> Option<(usize, Square, Piece)> {
        let index = self.occupied.first_from(index)?;
        Some((index + 1, self.tables.squares[index], self.at(index)?))
    }

    /// Returns the Zobrist key, which covers everything that matters for repetition.
    pub fn key(&self) -> u64 {
        self.state.key()
    }

    #[inline(always)]
    fn at(&self, index: usize) -> Option<Piece> {
        self.by_square.as_flattened()[index]
    }

    #[inline(always)]
    fn kind(&self, kind: Kind) -> Bitboard<N> {
        self.by_kind[kind as usize % 8]
    }

    #[inline(always)]
    fn seat(&self, seat: Seat) -> Bitboard<N> {
        self.by_seat[seat.index()]
    }

    /// Returns the pieces of a seat and of its allies.
    #[inline(always)]
    fn friends(&self, seat: Seat) -> Bitboard<N> {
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
    fn clear_square(&mut self, index: usize, piece: Piece) {
        self.toggle(index, piece);
        self.by_square.as_flattened_mut()[index] = None;
    }

    #[inline(always)]
    fn toggle(&mut self, index: usize, piece: Piece) {
        self.occupied.toggle(index);
        self.by_kind[piece.kind as usize % 8].toggle(index);
        self.by_seat[piece.seat.index()].toggle(index);
    }

    /// Moves a piece to an empty square, leaving the hash alone.
    #[inline(always)]
    fn move_piece(&mut self, from: usize, to: usize, piece: Piece) {
        let sets = [
            &mut self.occupied,
            &mut self.by_kind[piece.kind as usize % 8],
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
        self.clear_square(index, piece);
        self.state.pieces_key ^= piece_key(index, piece);
    }
}

/// Returns a Zobrist key: the folded product of random numbers for the square and for the piece. A
/// table of every pair, for 26×26 squares and 16 seats, would crowd the cache.
#[inline(always)]
fn piece_key(index: usize, piece: Piece) -> u64 {
    const PIECES: usize = MAX_SEATS * 8;
    static FACTORS: [u64; PIECES + 11 * 64] = {
        let mut factors = [0; _];
        let mut at = 0;
        while at < factors.len() {
            factors[at] = splitmix64(at as u64 + 1) | 1;
            at += 1;
        }
        factors
    };
    let of_piece = FACTORS[piece.seat.index() * 8 + piece.kind as usize];
    let product = u128::from(of_piece) * u128::from(FACTORS[PIECES + index]);
    product as u64 ^ (product >> 64) as u64
}

/// Returns the output of SplitMix64 after `n` steps from zero.
#[inline(always)]
const fn splitmix64(n: u64) -> u64 {
    let n = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let n = (n ^ n >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let n = (n ^ n >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    n ^ n >> 31
}
