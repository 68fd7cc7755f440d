//! Legal move generation, with pin and check masks.

use super::Board;
use super::attacks::CheckMasks;
use super::bitboard::Bitboard;
use super::sink::{MoveCounter, MoveSink};
use crate::{Kind, Move, Riders, Seat};

const THIRD_RANK: u64 = 0xff << 16;
const SIXTH_RANK: u64 = 0xff << 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MoveFilter {
    All,
    /// Captures and promotions.
    Captures,
}

/// The squares on which a set of pawns may end a quiet move, and a capture.
#[derive(Clone, Copy)]
struct PawnTargets<const N: usize> {
    steps: Bitboard<N>,
    captures: Bitboard<N>,
}

impl<const N: usize> Board<N> {
    pub fn list_moves(&self, wanted: MoveFilter, moves: &mut Vec<Move>) {
        self.tables.cpu.run(
            #[inline(always)]
            || self.generate(wanted, moves),
        );
    }

    /// Counts the legal moves, but may stop once there are `enough`.
    #[inline]
    fn count_moves(&self, enough: u32) -> u32 {
        self.tables.cpu.run(
            #[inline(always)]
            move || {
                let mut counter = MoveCounter { moves: 0, enough };
                self.generate(MoveFilter::All, &mut counter);
                counter.moves
            },
        )
    }

    pub fn has_move(&self) -> bool {
        self.count_moves(1) > 0
    }

    /// Counts the move sequences of length `depth`. `stack` holds the moves of every ply.
    pub fn perft(&mut self, depth: u32, stack: &mut Vec<Move>) -> u64 {
        match depth {
            0 => return 1,
            1 => return self.count_moves(u32::MAX).into(),
            _ => {}
        }
        let base = stack.len();
        self.list_moves(MoveFilter::All, stack);
        let mut nodes = 0;
        for at in base..stack.len() {
            let undo = self.make(stack[at]);
            nodes += match depth {
                2 => self.count_moves(u32::MAX).into(),
                _ => self.perft(depth - 1, stack),
            };
            self.unmake(undo);
        }
        stack.truncate(base);
        nodes
    }

    #[inline(always)]
    fn generate(&self, wanted: MoveFilter, sink: &mut impl MoveSink<N>) {
        if self.state.is_won {
            return;
        }
        let tables = &*self.tables;
        let mover = self.state.turn;
        let own = self.seat(mover);
        let friends = self.friends(mover);
        let enemies = self.occupied ^ friends;
        let empty = tables.floor ^ self.occupied;
        let threats = self.threats(mover, enemies);

        let king = self.royal_king(mover);
        let (masks, capturable) = match king {
            // Taking a king removes its whole army, so `king_captures` handles that separately.
            Some(king) => (self.check_masks(king, &threats), enemies & !self.kind(Kind::King)),
            None => (CheckMasks { targets: Bitboard::FULL, pinned: Bitboard::EMPTY }, enemies),
        };
        let (open, pawn_steps) = match wanted {
            MoveFilter::All => (capturable | empty, empty),
            MoveFilter::Captures => (capturable, empty & tables.promoting),
        };

        // First all unpinned pieces together, then each pinned piece along its own line.
        let mut group = own & !masks.pinned;
        let mut pinned = (own & masks.pinned).into_iter();
        let mut allowed = masks.targets;
        loop {
            let targets =
                PawnTargets { steps: pawn_steps & allowed, captures: capturable & allowed };
            self.pawn_moves(group & self.kind(Kind::Pawn), empty, targets, sink);
            if sink.has_enough() {
                return;
            }
            self.piece_moves(group, friends, open & allowed, sink);
            let (Some(piece), Some(king)) = (pinned.next(), king) else { break };
            group = Bitboard::single(piece);
            allowed = masks.targets & tables.ray_through(king, piece);
        }
        if sink.has_enough() {
            return;
        }

        for from in own & self.kind(Kind::King) {
            let mut targets = tables.reach[from].king & open;
            if king.is_some() {
                let occupied = self.occupied ^ Bitboard::single(from);
                for to in targets {
                    if self.is_attacked(to, occupied, &threats) {
                        targets ^= Bitboard::single(to);
                    }
                }
            }
            sink.piece(tables, from, targets);
        }
        if tables.is_chess_family() {
            self.special_moves(wanted, sink);
        } else if tables.seats > 2 {
            self.king_captures(enemies & self.kind(Kind::King), sink);
        }
    }

    #[inline(always)]
    fn piece_moves(
        &self,
        group: Bitboard<N>,
        friends: Bitboard<N>,
        targets: Bitboard<N>,
        sink: &mut impl MoveSink<N>,
    ) {
        let tables = &*self.tables;
        for from in group & self.kind(Kind::Knight) {
            sink.piece(
                tables,
                from,
                tables.reach[from].knight[self.state.turn.index() % 2] & targets,
            );
        }
        let mobile = self.beside(tables.floor & !friends);
        for (kind, first_line) in [(Kind::Rook, 0), (Kind::Bishop, 2)] {
            for from in group & mobile[first_line / 2] & (self.kind(kind) | self.kind(Kind::Queen))
            {
                let lines = &tables.reach[from].outward[first_line..];
                let stops =
                    self.rider_targets(&lines[0], friends) | self.rider_targets(&lines[1], friends);
                sink.piece(tables, from, stops & targets);
            }
        }
    }

    /// Returns the orthogonal, then the diagonal, neighbours of `squares`. A rider elsewhere cannot
    /// move, and on a small board this test is cheaper than tracing its rays.
    #[inline(always)]
    fn beside(&self, squares: Bitboard<N>) -> [Bitboard<N>; 2] {
        if N > 2 {
            return [Bitboard::FULL; 2];
        }
        let (width, sideways) = (self.tables.width, self.sideways(squares));
        [
            sideways | squares.shift_up(width) | squares.shift_down(width),
            sideways.shift_up(width) | sideways.shift_down(width),
        ]
    }

    #[inline(always)]
    fn pawn_moves(
        &self,
        pawns: Bitboard<N>,
        empty: Bitboard<N>,
        PawnTargets { steps, captures }: PawnTargets<N>,
        sink: &mut impl MoveSink<N>,
    ) {
        let tables = &*self.tables;
        let west = (pawns & !tables.west_edge).shift_down(1);
        let east = (pawns & !tables.east_edge).shift_up(1);
        if tables.is_chess_family() {
            let white = self.state.turn == Seat::WHITE;
            let (ahead, third_rank) = if white { (8, THIRD_RANK) } else { (-8, SIXTH_RANK) };
            let forward =
                |set: Bitboard<N>| if white { set.shift_up(8) } else { set.shift_down(8) };
            let mut single = forward(pawns) & empty;
            let double = forward(single & Bitboard::from_word(third_rank)) & empty;
            if tables.riders == Riders::AllTheWay {
                single ^= if white { double.shift_down(8) } else { double.shift_up(8) };
            }
            sink.pawns(tables, ahead, single & steps);
            sink.pawns(tables, 2 * ahead, double & steps);
            sink.pawns(tables, ahead - 1, forward(west) & captures);
            sink.pawns(tables, ahead + 1, forward(east) & captures);
            return;
        }
        let (width, north) = (tables.width, tables.width as isize);
        sink.pawns(tables, north, pawns.shift_up(width) & steps);
        sink.pawns(tables, -north, pawns.shift_down(width) & steps);
        for (side, step) in [(west, -1), (east, 1)] {
            sink.pawns(tables, step, side & steps);
            sink.pawns(tables, step + north, side.shift_up(width) & captures);
            sink.pawns(tables, step - north, side.shift_down(width) & captures);
        }
    }

    /// Generates en passant captures and castling.
    #[inline(always)]
    fn special_moves(&self, wanted: MoveFilter, sink: &mut impl MoveSink<N>) {
        let tables = &*self.tables;
        if let Some(square) = self.state.en_passant {
            let to = tables.index(square);
            for from in self.en_passant_capturers(to) {
                sink.pawns(tables, to as isize - from as isize, Bitboard::single(to));
            }
        }
        if wanted == MoveFilter::All {
            for castle in self.open_castles() {
                if self.is_safe_castle(castle) {
                    sink.piece(tables, castle.king, Bitboard::single(self.written_target(castle)));
                }
            }
        }
    }

    /// Returns the mover's pawns that can legally capture en passant on `to`.
    #[inline(always)]
    pub(super) fn en_passant_capturers(&self, to: usize) -> Bitboard<N> {
        let mover = self.state.turn;
        let pawns = self.kind(Kind::Pawn) & self.seat(mover);
        let mut capturers = pawns & self.tables.reach[to].pawn_captures[1 - mover.index() % 2];
        for from in capturers {
            if !self.is_safe(from, to, en_passant_victim(to)) {
                capturers.toggle(from);
            }
        }
        capturers
    }

    /// Generates captures of kings that a third seat's move has exposed.
    #[inline(always)]
    fn king_captures(&self, kings: Bitboard<N>, sink: &mut impl MoveSink<N>) {
        let tables = &*self.tables;
        let own = self.threats(self.state.turn, self.seat(self.state.turn));
        for to in kings {
            for from in self.xray_attackers(to, &own) {
                if !self.can_capture(from, to) || !self.is_safe(from, to, to) {
                    continue;
                }
                if self.kind(Kind::Pawn).contains(from) {
                    sink.pawns(tables, to as isize - from as isize, Bitboard::single(to));
                } else {
                    sink.piece(tables, from, Bitboard::single(to));
                }
            }
        }
    }
}

/// Returns the square of the pawn that an en passant capture on `target` removes.
pub(super) fn en_passant_victim(target: usize) -> usize {
    // The third rank and the fourth differ in one bit, and so do the sixth and the fifth.
    target ^ 8
}
