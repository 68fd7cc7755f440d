//! The board for games whose pieces and rules a board file sets.
//!
//! Each rule has its own module. [`generate`] finds legal moves with check and pin masks, and asks
//! [`safety`] about the single moves for which masks are not enough.

mod activity;
mod attacks;
mod castling;
mod counting;
mod drops;
mod en_passant;
mod generate;
mod goals;
mod horde;
mod legality;
mod make;
mod material;
mod promotion;
mod safety;
mod sink;
mod tables;
mod walk;

use std::sync::Arc;

pub use castling::Castle;
pub use counting::Count;
pub use make::Undo;
use tables::FairyTables;

use super::{Cpu, Setup, State, bitboard::Bitboard, splitmix64, tables::Tables};
use crate::ruleset::{Ruleset, setting::Pockets};
use crate::{Kind, MAX_SEATS, Piece, Seat, Square, definition::Definition};
use crate::{piece::KindSet, seat::SeatSet};

/// The part of a [`Setup`] that only these games have.
#[derive(Clone, Default)]
pub struct FairySetup {
    pub pockets: Pockets,
    /// The pieces that a FEN marks with `~`.
    pub former_pawns: Vec<Square>,
    pub castles: Vec<Castle>,
    /// Where the pawn stands that has passed the en passant square.
    pub en_passant_victim: Option<Square>,
    /// By seat, the checks that it has given.
    pub checks: [u8; MAX_SEATS],
    pub count: Count,
}

impl FairySetup {
    pub fn start(definition: &Definition) -> FairySetup {
        let (pockets, castles) = (definition.rules.pocket.clone(), Castle::at_start(definition));
        FairySetup { pockets, castles, ..FairySetup::default() }
    }
}

/// What stands on a square.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupant {
    piece: Piece,
    /// Whether the piece goes to a pocket as a pawn.
    was_pawn: bool,
}

/// What a move changes besides the pieces and the [`State`].
#[derive(Clone, Copy, Debug, Default)]
struct Counters {
    checks: [u8; MAX_SEATS],
    count: Count,
    /// The index of the pawn that an en passant capture would remove.
    en_passant_victim: u16,
    verdict: Option<goals::Verdict>,
}

#[derive(Clone)]
pub struct FairyBoard<const N: usize> {
    tables: Arc<FairyTables<N>>,
    occupied: Bitboard<N>,
    by_kind: [Bitboard<N>; Kind::COUNT],
    by_seat: [Bitboard<N>; MAX_SEATS],
    by_square: [[Option<Occupant>; 64]; N],
    /// By seat, the kinds in its pocket, and how many of each.
    pocketed: [KindSet; MAX_SEATS],
    pockets: [[u16; Kind::COUNT / 2]; MAX_SEATS],
    /// The castling moves that the position's set-up allowed. `state.castling` says which remain.
    castles: Vec<Castle>,
    /// The squares of their kings and rooks.
    castlers: Bitboard<N>,
    pub state: State,
    counters: Counters,
    /// By seat, 1 for the first to be eliminated, 2 for the second, and so on.
    exit_order: [u8; MAX_SEATS],
    /// The pieces that explosions and eliminations have removed, which unmaking puts back.
    removed: Vec<make::Removed>,
}

impl<const N: usize> FairyBoard<N> {
    pub(super) fn empty(definition: &Definition, cpu: Cpu) -> Box<Self> {
        Box::new(FairyBoard {
            tables: Arc::new(FairyTables::new(definition, cpu)),
            occupied: Bitboard::EMPTY,
            by_kind: [Bitboard::EMPTY; _],
            by_seat: [Bitboard::EMPTY; _],
            by_square: [[None; 64]; N],
            pocketed: Default::default(),
            pockets: Default::default(),
            castles: Vec::new(),
            castlers: Bitboard::EMPTY,
            state: State::EMPTY,
            counters: Counters::default(),
            exit_order: [0; _],
            removed: Vec::new(),
        })
    }

    /// Returns the approximate memory use of the board and its tables.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.tables.bytes()
    }

    /// Fills an empty board. Call [`Self::find_next_mover`] afterwards, before generating moves.
    pub fn set_up(&mut self, setup: &Setup) {
        let FairySetup { pockets, former_pawns, castles, en_passant_victim, checks, count } =
            &setup.fairy;
        for &(square, piece) in &setup.pieces {
            let occupant = Occupant { piece, was_pawn: former_pawns.contains(&square) };
            self.replace(self.tables().index(square), Some(occupant));
        }
        pockets.0.iter().for_each(|&piece| self.change_pocket(piece, 1));
        self.state.remaining = match self.tables().seats {
            2 => Seat::first(2).collect(),
            _ => setup
                .pieces
                .iter()
                .map(|(_, piece)| piece)
                .chain(&pockets.0)
                .map(|piece| piece.seat)
                .collect(),
        };
        (self.state.turn, self.state.quiet) = (setup.turn, setup.quiet);
        self.state.move_number = setup.move_number;
        self.state.is_won = self.tables().is_won_by(self.state.remaining);
        (self.counters.checks, self.counters.count) = (*checks, *count);
        self.grant_castling(castles);
        if let Some((skipped, en_passant_victim)) = setup.en_passant.zip(*en_passant_victim) {
            self.offer_en_passant(
                self.tables().index(skipped),
                self.tables().index(en_passant_victim),
            );
        }
        let last_mover =
            self.state.remaining.iter().find(|seat| self.tables().next[seat.index()] == setup.turn);
        self.apply_end_rules(last_mover.unwrap_or(setup.turn));
        self.removed.clear();
    }

    /// Returns what a FEN says of the position besides the pieces and the [`State`].
    pub fn fairy_setup(&self) -> FairySetup {
        let squares = &self.tables().squares;
        let was_pawn = |&index: &usize| self.occupant(index).is_some_and(|it| it.was_pawn);
        FairySetup {
            pockets: self.pockets(),
            former_pawns: self
                .occupied
                .into_iter()
                .filter(was_pawn)
                .map(|at| squares[at])
                .collect(),
            castles: self.remaining_castles().collect(),
            en_passant_victim: self
                .state
                .en_passant
                .map(|_| squares[usize::from(self.counters.en_passant_victim)]),
            checks: self.counters.checks,
            count: self.counters.count,
        }
    }

    #[inline(always)]
    pub fn tables(&self) -> &Tables<N> {
        &self.tables.shared
    }

    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        self.at(self.tables().checked_index(square)?)
    }

    /// Finds the first piece from `index` on. Returns the next index, its square and the piece.
    pub fn piece_from(&self, index: usize) -> Option<(usize, Square, Piece)> {
        let index = self.occupied.first_from(index)?;
        Some((index + 1, self.tables().squares[index], self.at(index)?))
    }

    /// Returns the Zobrist key, which covers everything that matters for repetition.
    pub fn key(&self) -> u64 {
        let checks = u128::from_le_bytes(self.counters.checks);
        let en_passant_victim =
            self.state.en_passant.map_or(0, |_| u64::from(self.counters.en_passant_victim));
        let rest = splitmix64(checks as u64)
            ^ splitmix64((checks >> 64) as u64 ^ en_passant_victim << 48).rotate_left(1);
        self.state.key() ^ rest
    }

    pub fn checks_given(&self, seat: Seat) -> u8 {
        self.counters.checks[seat.index()]
    }

    #[inline(always)]
    fn rules(&self) -> &Ruleset {
        &self.tables.rules
    }

    #[inline(always)]
    fn occupant(&self, index: usize) -> Option<Occupant> {
        self.by_square.as_flattened()[index]
    }

    #[inline(always)]
    fn at(&self, index: usize) -> Option<Piece> {
        Some(self.occupant(index)?.piece)
    }

    #[inline(always)]
    fn kind(&self, kind: Kind) -> Bitboard<N> {
        self.by_kind[kind as usize]
    }

    #[inline(always)]
    fn kinds(&self, kinds: KindSet) -> Bitboard<N> {
        let mut all = Bitboard::EMPTY;
        for kind in kinds {
            all |= self.kind(kind);
        }
        all
    }

    #[inline(always)]
    fn royals(&self) -> Bitboard<N> {
        self.tables.royal.map_or(Bitboard::EMPTY, |kind| self.kind(kind))
    }

    #[inline(always)]
    fn seat(&self, seat: Seat) -> Bitboard<N> {
        self.by_seat[seat.index()]
    }

    /// Returns the pieces of a seat and of its allies.
    #[inline(always)]
    fn friends(&self, seat: Seat) -> Bitboard<N> {
        let mut friends = self.seat(seat);
        for ally in self.tables().team[seat.index()].without(seat) {
            friends |= self.seat(ally);
        }
        friends
    }

    /// Returns the remaining seats that are not in `seat`'s team.
    fn enemy_seats(&self, seat: Seat) -> SeatSet {
        self.state
            .remaining
            .filter(|&other| !self.tables().team[seat.index()].contains(other))
            .collect()
    }

    /// Changes what stands on a square, leaving the hash alone. Returns what stood there.
    #[inline(always)]
    fn swap(&mut self, index: usize, new: Option<Occupant>) -> Option<Occupant> {
        let old = std::mem::replace(&mut self.by_square.as_flattened_mut()[index], new);
        let mut toggle = |occupant: Option<Occupant>| {
            let Some(Occupant { piece, .. }) = occupant else { return };
            self.occupied.toggle(index);
            self.by_kind[piece.kind as usize].toggle(index);
            self.by_seat[piece.seat.index()].toggle(index);
        };
        toggle(old);
        toggle(new);
        old
    }

    /// As [`Self::swap`], and updates the hash.
    #[inline(always)]
    fn replace(&mut self, index: usize, new: Option<Occupant>) -> Option<Occupant> {
        let old = self.swap(index, new);
        let key = |it: Occupant| piece_key(it.piece, index << 1 | usize::from(it.was_pawn));
        self.state.pieces_key ^= old.map_or(0, key) ^ new.map_or(0, key);
        old
    }
}

/// Returns the Zobrist key of a piece in a place: on a square, or as one of a number in a pocket.
#[inline(always)]
fn piece_key(piece: Piece, place: usize) -> u64 {
    splitmix64((place << 10 | piece.seat.index() << 6 | piece.kind as usize) as u64 + 1)
}
