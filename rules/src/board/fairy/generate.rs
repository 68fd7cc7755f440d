//! Legal move generation.

use super::{FairyBoard, attacks::Threats, sink::Sink};
use crate::board::{MoveFilter, attacks::CheckMasks, bitboard::Bitboard, sink::MoveCounter};
use crate::{Move, Piece};

/// What keeps the mover's king safe in one position.
pub struct KingSafety<const N: usize> {
    king: Option<usize>,
    threats: Threats<N>,
    masks: CheckMasks<N>,
    /// The squares from the king to each piece that pins.
    pin_lines: Bitboard<N>,
    /// Moves to these squares are tested one by one, with `check_safety`.
    needs_check: Bitboard<N>,
}

impl<const N: usize> KingSafety<N> {
    /// Returns the squares to which any piece but the king or a pinned one may go.
    #[inline(always)]
    pub fn candidate_targets(&self) -> Bitboard<N> {
        self.masks.targets | self.needs_check
    }
}

/// The squares on which moves are wanted.
#[derive(Clone, Copy)]
pub struct Wanted<const N: usize> {
    pub any_move: Bitboard<N>,
    /// A superset of `any_move`.
    pub promotions: Bitboard<N>,
}

impl<const N: usize> FairyBoard<N> {
    pub fn list_moves(&self, filter: MoveFilter, moves: &mut Vec<Move>) {
        self.tables().cpu.run(
            #[inline(always)]
            || self.generate(filter, Bitboard::FULL, moves),
        );
    }

    /// Lists the legal moves to one square, and perhaps castling and en passant captures.
    pub(super) fn moves_to(&self, to: usize) -> Vec<Move> {
        let mut moves = Vec::new();
        self.generate(MoveFilter::All, Bitboard::single(to), &mut moves);
        moves
    }

    /// Counts the legal moves, but may stop once there are `enough`.
    #[inline]
    fn count_moves(&self, enough: u32) -> u32 {
        self.tables().cpu.run(
            #[inline(always)]
            move || {
                let mut counter = MoveCounter { moves: 0, enough };
                self.generate(MoveFilter::All, Bitboard::FULL, &mut counter);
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

    /// Generates the moves that end on `squares`. Castling and en passant may end anywhere.
    #[inline(always)]
    fn generate(&self, filter: MoveFilter, squares: Bitboard<N>, sink: &mut impl Sink<N>) {
        if self.state.is_won {
            return;
        }
        let enemies = self.occupied ^ self.friends(self.state.turn);
        let safety = self.king_safety(enemies);
        let known = sink.received();
        self.en_passant_moves(&safety, sink);
        let is_forced = self.rules().must_capture
            && (sink.received() > known || self.can_capture(&safety, enemies));
        let wanted = match filter {
            _ if is_forced => Wanted { any_move: squares & enemies, promotions: squares & enemies },
            MoveFilter::Captures => Wanted { any_move: squares & enemies, promotions: squares },
            MoveFilter::All => Wanted { any_move: squares, promotions: squares },
        };
        self.board_moves(&safety, enemies, wanted, sink);
        if filter == MoveFilter::All && !is_forced && !sink.has_enough() {
            self.drop_moves(&safety, squares, sink);
            self.castling_moves(sink);
        }
    }

    #[inline(never)]
    fn can_capture(&self, safety: &KingSafety<N>, enemies: Bitboard<N>) -> bool {
        let mut counter = MoveCounter { moves: 0, enough: 1 };
        self.board_moves(
            safety,
            enemies,
            Wanted { any_move: enemies, promotions: enemies },
            &mut counter,
        );
        counter.moves > 0
    }

    #[inline(always)]
    fn king_safety(&self, enemies: Bitboard<N>) -> KingSafety<N> {
        let (rules, king, threats) =
            (self.rules(), self.king_of(self.state.turn), self.threats(enemies));
        let (masks, pin_lines) = match king {
            Some(king) => self.check_masks(king, &threats),
            None => {
                (CheckMasks { targets: Bitboard::FULL, pinned: Bitboard::EMPTY }, Bitboard::EMPTY)
            }
        };
        let needs_check = match king {
            _ if !rules.checking => Bitboard::FULL,
            Some(_) if threats.walkers.any() => Bitboard::FULL,
            _ if rules.explosions && self.tables.royal.is_some() => enemies,
            // Taking a third seat's king removes its whole army.
            _ => enemies & self.royals(),
        };
        KingSafety { king, threats, masks, pin_lines, needs_check }
    }

    #[inline(always)]
    fn board_moves(
        &self,
        safety: &KingSafety<N>,
        enemies: Bitboard<N>,
        wanted: Wanted<N>,
        sink: &mut impl Sink<N>,
    ) {
        let (tables, seat) = (self.tables(), self.state.turn);
        let (own, open) = (self.seat(seat), safety.candidate_targets());
        for mover in self.tables.movers(seat) {
            let pieces = own & self.kind(mover.kind);
            if pieces.is_empty() {
                continue;
            }
            let may_promote = self.tables.promotable.contains(mover.kind);
            let is_king = self.tables.royal == Some(mover.kind);
            let plain = wanted.any_move & !mover.dead_ends;
            for from in pieces {
                let mut targets = self.targets(mover, from, seat, enemies) & wanted.promotions;
                if is_king {
                    targets = self.safe_king_targets(from, targets, safety);
                } else {
                    targets &= open;
                    if let Some(king) = safety.king.filter(|_| safety.masks.pinned.contains(from)) {
                        targets &=
                            safety.pin_lines & tables.ray_through(king, from) | safety.needs_check;
                    }
                }
                let zone = self.tables.zones[seat.index()].promotion;
                if may_promote && ((targets | Bitboard::single(from)) & zone).any() {
                    targets &= self.add_promotions(
                        Piece { seat, kind: mover.kind },
                        from,
                        targets,
                        safety,
                        sink,
                    );
                }
                let square = tables.squares[from];
                self.add_if_safe(Move::new(square, square, None), targets & plain, safety, sink);
            }
            if sink.has_enough() {
                return;
            }
        }
    }

    #[inline(always)]
    fn safe_king_targets(
        &self,
        from: usize,
        mut targets: Bitboard<N>,
        safety: &KingSafety<N>,
    ) -> Bitboard<N> {
        let occupied = self.occupied ^ Bitboard::single(from);
        for to in targets & !safety.needs_check {
            if self.is_attacked(to, occupied, &safety.threats) {
                targets.toggle(to);
            }
        }
        targets
    }

    /// Passes moves like `pattern` to the sink, after trying those for which masks are not enough.
    #[inline(always)]
    pub(super) fn add_if_safe(
        &self,
        pattern: Move,
        mut targets: Bitboard<N>,
        safety: &KingSafety<N>,
        sink: &mut impl Sink<N>,
    ) {
        let squares = &self.tables().squares;
        for to in targets & safety.needs_check {
            if self.check_safety(pattern.with_to(squares[to])).is_err() {
                targets.toggle(to);
            }
        }
        sink.add(squares, pattern, targets);
    }
}
