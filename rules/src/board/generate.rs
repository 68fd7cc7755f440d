//! The legal moves of a position, found with pins and check masks.

use super::Board;
use super::attacks::Duties;
use super::bits::Bits;
use super::sink::{Sink, Tally};
use crate::{Kind, Move, Riders, Seat};

const THIRD_RANK: u64 = 0xff << 16;
const SIXTH_RANK: u64 = 0xff << 40;

/// Which legal moves to generate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    All,
    /// Captures and promotions.
    Captures,
}

/// The squares on which some pawns may end a step, and a capture.
#[derive(Clone, Copy)]
struct PawnTargets<const N: usize> {
    steps: Bits<N>,
    captures: Bits<N>,
}

impl<const N: usize> Board<N> {
    /// Appends the legal moves.
    pub fn list_moves(&self, wanted: Wanted, moves: &mut Vec<Move>) {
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
                let mut tally = Tally { moves: 0, enough };
                self.generate(Wanted::All, &mut tally);
                tally.moves
            },
        )
    }

    pub fn has_move(&self) -> bool {
        self.count_moves(1) > 0
    }

    /// Counts the move sequences of a length. `stack` holds the moves of every level.
    pub fn perft(&mut self, depth: u32, stack: &mut Vec<Move>) -> u64 {
        match depth {
            0 => return 1,
            1 => return self.count_moves(u32::MAX).into(),
            _ => {}
        }
        let base = stack.len();
        self.list_moves(Wanted::All, stack);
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
    fn generate(&self, wanted: Wanted, sink: &mut impl Sink<N>) {
        if self.state.decided {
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
        let (duties, prey) = match king {
            // Taking a king clears its whole army, which no mask foresees: see `king_captures`.
            Some(king) => (self.duties(king, &threats), enemies & !self.kind(Kind::King)),
            None => (Duties { targets: Bits::FULL, pinned: Bits::EMPTY }, enemies),
        };
        let (open, pawn_steps) = match wanted {
            Wanted::All => (prey | empty, empty),
            Wanted::Captures => (prey, empty & tables.promoting),
        };

        // First all the free pieces together, then each pinned piece along its own line.
        let mut group = own & !duties.pinned;
        let mut pinned = (own & duties.pinned).into_iter();
        let mut allowed = duties.targets;
        loop {
            let targets = PawnTargets { steps: pawn_steps & allowed, captures: prey & allowed };
            self.pawn_moves(group & self.kind(Kind::Pawn), empty, targets, sink);
            if sink.has_enough() {
                return;
            }
            self.officer_moves(group, friends, open & allowed, sink);
            let (Some(piece), Some(king)) = (pinned.next(), king) else { break };
            group = Bits::single(piece);
            allowed = duties.targets & tables.ray_through(king, piece);
        }
        if sink.has_enough() {
            return;
        }

        for from in own & self.kind(Kind::King) {
            let mut targets = tables.reach[from].king & open;
            if king.is_some() {
                let occupied = self.occupied ^ Bits::single(from);
                for to in targets {
                    if self.is_attacked(to, occupied, &threats) {
                        targets ^= Bits::single(to);
                    }
                }
            }
            sink.piece(tables, from, targets);
        }
        if tables.is_chess_family() {
            self.chess_specials(wanted, sink);
        } else if tables.seats > 2 {
            self.king_captures(enemies & self.kind(Kind::King), sink);
        }
    }

    #[inline(always)]
    fn officer_moves(
        &self,
        group: Bits<N>,
        friends: Bits<N>,
        targets: Bits<N>,
        sink: &mut impl Sink<N>,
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
                let stops = self.ride(&lines[0], friends) | self.ride(&lines[1], friends);
                sink.piece(tables, from, stops & targets);
            }
        }
    }

    /// The squares next to one of these along a rank or file, and along a diagonal. A rider on
    /// any other is hemmed in, and on a small board it is cheaper to know that than to trace it.
    #[inline(always)]
    fn beside(&self, squares: Bits<N>) -> [Bits<N>; 2] {
        if N > 2 {
            return [Bits::FULL; 2];
        }
        let (width, sideways) = (self.tables.width, self.sideways(squares));
        [
            sideways | squares.up(width) | squares.down(width),
            sideways.up(width) | sideways.down(width),
        ]
    }

    #[inline(always)]
    fn pawn_moves(
        &self,
        pawns: Bits<N>,
        empty: Bits<N>,
        PawnTargets { steps, captures }: PawnTargets<N>,
        sink: &mut impl Sink<N>,
    ) {
        let tables = &*self.tables;
        let west = (pawns & !tables.west_edge).down(1);
        let east = (pawns & !tables.east_edge).up(1);
        if tables.is_chess_family() {
            let white = self.state.turn == Seat::WHITE;
            let (ahead, relay) = if white { (8, THIRD_RANK) } else { (-8, SIXTH_RANK) };
            let forward = |set: Bits<N>| if white { set.up(8) } else { set.down(8) };
            let mut single = forward(pawns) & empty;
            let double = forward(single & Bits::from_word(relay)) & empty;
            if tables.riders == Riders::AllTheWay {
                single ^= if white { double.down(8) } else { double.up(8) };
            }
            sink.pawns(tables, ahead, single & steps);
            sink.pawns(tables, 2 * ahead, double & steps);
            sink.pawns(tables, ahead - 1, forward(west) & captures);
            sink.pawns(tables, ahead + 1, forward(east) & captures);
            return;
        }
        let (width, north) = (tables.width, tables.width as isize);
        sink.pawns(tables, north, pawns.up(width) & steps);
        sink.pawns(tables, -north, pawns.down(width) & steps);
        for (side, step) in [(west, -1), (east, 1)] {
            sink.pawns(tables, step, side & steps);
            sink.pawns(tables, step + north, side.up(width) & captures);
            sink.pawns(tables, step - north, side.down(width) & captures);
        }
    }

    /// En passant and castling.
    #[inline(always)]
    fn chess_specials(&self, wanted: Wanted, sink: &mut impl Sink<N>) {
        let tables = &*self.tables;
        if let Some(square) = self.state.en_passant {
            let to = tables.index(square);
            for from in self.en_passant_capturers(to) {
                sink.pawns(tables, to as isize - from as isize, Bits::single(to));
            }
        }
        if wanted == Wanted::All {
            for castle in self.open_castles() {
                if self.is_safe_castle(castle) {
                    sink.piece(tables, castle.king, Bits::single(self.written_target(castle)));
                }
            }
        }
    }

    /// The mover's pawns that can legally capture onto the square that a pawn has just passed.
    #[inline(always)]
    pub(super) fn en_passant_capturers(&self, to: usize) -> Bits<N> {
        let mover = self.state.turn;
        let pawns = self.kind(Kind::Pawn) & self.seat(mover);
        let mut capturers = pawns & self.tables.reach[to].pawn_captures[1 - mover.index() % 2];
        for from in capturers {
            if !self.is_safe(from, to, passed_pawn(to)) {
                capturers.toggle(from);
            }
        }
        capturers
    }

    /// Captures of kings that another seat's move has exposed.
    #[inline(always)]
    fn king_captures(&self, kings: Bits<N>, sink: &mut impl Sink<N>) {
        let tables = &*self.tables;
        let own = self.threats(self.state.turn, self.seat(self.state.turn));
        for to in kings {
            for from in self.aimed_at(to, &own) {
                if !self.can_capture(from, to) || !self.is_safe(from, to, to) {
                    continue;
                }
                if self.kind(Kind::Pawn).contains(from) {
                    sink.pawns(tables, to as isize - from as isize, Bits::single(to));
                } else {
                    sink.piece(tables, from, Bits::single(to));
                }
            }
        }
    }
}

/// Where the pawn stands that an en passant capture onto `target` takes.
pub(super) fn passed_pawn(target: usize) -> usize {
    // The third rank and the fourth differ in one bit, and so do the sixth and the fifth.
    target ^ 8
}
