//! A slow, simple implementation of the rules, against which the move generator is tested.

use std::collections::BTreeMap;

use rookery_rules::Kind::{self, Bishop, King, Knight, Pawn, Queen, Rook};
use rookery_rules::{
    Configuration, EndCondition, Knights, Move, Piece, Riders, Seat, Square, Variant,
};

type Step = (isize, isize);

const STRAIGHT: [Step; 4] = [(1, 0), (-1, 0), (0, 1), (0, -1)];
const DIAGONAL: [Step; 4] = [(1, 1), (-1, 1), (1, -1), (-1, -1)];
const LEAPS: [Step; 8] = [(1, 2), (-1, 2), (1, -2), (-1, -2), (2, 1), (2, -1), (-2, 1), (-2, -1)];

/// A position of any game but Chess960.
#[derive(Clone)]
pub struct ReferencePosition {
    rules: Configuration,
    pub pieces: BTreeMap<Square, Piece>,
    pub turn: Seat,
    /// The squares that no move has left or entered.
    untouched: Vec<Square>,
    passed: Option<Square>,
}

impl ReferencePosition {
    pub fn start(rules: &Configuration) -> ReferencePosition {
        let pieces: BTreeMap<_, _> = rules.start().pieces().collect();
        let untouched = pieces.keys().copied().filter(|_| is_chess_family(rules)).collect();
        let turn = rules.turn_order()[0];
        let mut start =
            ReferencePosition { rules: rules.clone(), pieces, turn, untouched, passed: None };
        start.find_next_mover();
        start
    }

    pub fn legal_moves(&self) -> Vec<Move> {
        let vital = Vec::from_iter(self.rules.vital_kinds());
        let lacks = |seat, kind| !self.pieces.values().any(|&piece| piece == Piece { seat, kind });
        let is_short = |&seat: &Seat| vital.iter().any(|&kind| lacks(seat, kind));
        if self.rules.turn_order().iter().any(is_short) || self.is_won(&self.remaining()) {
            return Vec::new();
        }
        let mut moves = self.castlings();
        for (&from, piece) in self.pieces.iter().filter(|(_, piece)| piece.seat == self.turn) {
            for to in self.targets(from, *piece) {
                moves.extend(
                    self.promotions(*piece, to).into_iter().map(|p| Move::new(from, to, p)),
                );
            }
        }
        moves.retain(|&mv| !self.after(mv).is_in_check(self.turn));
        moves.sort_unstable();
        moves
    }

    pub fn play(&mut self, mv: Move) {
        *self = self.after(mv);
        self.pass();
        self.find_next_mover();
    }

    fn find_next_mover(&mut self) {
        let mut stuck = Vec::new();
        while !stuck.contains(&self.turn) && self.legal_moves().is_empty() {
            let (seat, mut remaining) = (self.turn, self.remaining());
            if remaining.len() <= 2 || self.is_won(&remaining) {
                return;
            }
            remaining.retain(|&other| other != seat);
            if !self.is_in_check(seat) {
                stuck.push(seat);
            } else if self.is_won(&remaining) {
                return;
            } else {
                self.pieces.retain(|_, piece| piece.seat != seat);
                stuck.clear();
            }
            self.pass();
        }
    }

    fn remaining(&self) -> Vec<Seat> {
        let is_in = |seat: &Seat| self.pieces.values().any(|piece| piece.seat == *seat);
        self.rules.turn_order().iter().copied().filter(is_in).collect()
    }

    fn is_won(&self, remaining: &[Seat]) -> bool {
        self.rules.ending() == EndCondition::FirstOut && remaining.len() < self.rules.seats()
            || remaining.iter().all(|&seat| self.are_allies(seat, remaining[0]))
    }

    fn are_allies(&self, a: Seat, b: Seat) -> bool {
        self.rules.team_of(a) == self.rules.team_of(b)
    }

    fn pass(&mut self) {
        let remaining = self.remaining();
        let onward = self.rules.turn_order().iter().cycle().skip_while(|&&seat| seat != self.turn);
        self.turn = *onward.skip(1).find(|seat| remaining.contains(seat)).expect("one is left");
    }

    /// Returns the position after a move, with the turn not yet passed.
    fn after(&self, mv: Move) -> ReferencePosition {
        let (from, to) = (mv.from(), mv.to());
        let beside = |file| Square::new(file, from.rank()).expect("on the board");
        let mut next = self.clone();
        let piece = next.pieces.remove(&from).expect("a piece to move");
        let placed = Piece { kind: mv.promotion().unwrap_or(piece.kind), ..piece };
        if let Some(Piece { seat, kind: King }) = next.pieces.insert(to, placed)
            && self.rules.royal_kind().is_some()
        {
            next.pieces.retain(|_, piece| piece.seat != seat);
        }
        if piece.kind == Pawn && Some(to) == self.passed {
            next.pieces.remove(&beside(to.file()));
        }
        if piece.kind == King && from.file().abs_diff(to.file()) == 2 {
            let rook = next.pieces.remove(&beside(if to > from { 7 } else { 0 })).expect("a rook");
            next.pieces.insert(beside(from.file().midpoint(to.file())), rook);
        }
        let doubled = piece.kind == Pawn && from.rank().abs_diff(to.rank()) == 2;
        next.passed = Square::new(to.file(), from.rank().midpoint(to.rank())).filter(|_| doubled);
        next.untouched.retain(|&square| square != from && square != to);
        next
    }

    fn is_in_check(&self, seat: Seat) -> bool {
        let is_king =
            |square: &Square| self.pieces.get(square) == Some(&Piece { seat, kind: King });
        let mut enemies =
            self.pieces.iter().filter(|(_, piece)| !self.are_allies(piece.seat, seat));
        self.rules.royal_kind().is_some()
            && enemies.any(|(&from, &piece)| self.targets(from, piece).iter().any(is_king))
    }

    fn castlings(&self) -> Vec<Move> {
        let at = |file| Square::new(file, self.turn.index() % 2 * 7).expect("on the board");
        let sides = [(7, &[5, 6][..]), (0, &[3, 2, 1])].into_iter().filter(|&(rook, between)| {
            [at(4), at(rook)].iter().all(|square| self.untouched.contains(square))
                && between.iter().all(|&file| !self.pieces.contains_key(&at(file)))
                && !self.is_in_check(self.turn)
                && !self.after(Move::new(at(4), at(between[0]), None)).is_in_check(self.turn)
        });
        sides.map(|(_, between)| Move::new(at(4), at(between[1]), None)).collect()
    }

    fn promotions(&self, piece: Piece, to: Square) -> Vec<Option<Kind>> {
        let kinds = match self.rules.vital_kinds().count() {
            _ if piece.kind == Pawn && self.rules.is_upgrade(to) => vec![Queen],
            _ if piece.kind != Pawn || !is_chess_family(&self.rules) => return vec![None],
            _ if !matches!(to.rank(), 0 | 7) => return vec![None],
            0 => vec![Queen, Rook, Bishop, Knight],
            1 => vec![King],
            _ => vec![Queen, Rook, Bishop, Knight, King],
        };
        kinds.into_iter().map(Some).collect()
    }

    fn offset(&self, from: Square, (x, y): Step) -> Option<Square> {
        let file = from.file().checked_add_signed(x).filter(|&f| f < self.rules.width())?;
        let rank = from.rank().checked_add_signed(y).filter(|&r| r < self.rules.height())?;
        Square::new(file, rank)
    }

    fn floor(&self, from: Square, step: Step) -> Option<Square> {
        self.offset(from, step).filter(|&square| !self.rules.is_wall(square))
    }

    fn targets(&self, from: Square, piece: Piece) -> Vec<Square> {
        let around = [STRAIGHT, DIAGONAL].concat();
        let ride = |steps: &[Step]| steps.iter().flat_map(|&s| self.ray(from, piece, s)).collect();
        let mut targets: Vec<Square> = match piece.kind {
            Pawn => self.pawn_targets(from, piece),
            Knight => LEAPS.iter().filter_map(|&leap| self.leap(from, piece, leap)).collect(),
            Bishop => ride(&DIAGONAL),
            Rook => ride(&STRAIGHT),
            Queen => ride(&around),
            _ => around.iter().filter_map(|&step| self.floor(from, step)).collect(),
        };
        targets.retain(|to| !self.is_friend_on(to, piece));
        targets
    }

    fn is_friend_on(&self, square: &Square, piece: Piece) -> bool {
        self.pieces.get(square).is_some_and(|other| self.are_allies(other.seat, piece.seat))
    }

    fn ray(&self, from: Square, piece: Piece, (x, y): Step) -> Vec<Square> {
        let to_edge = (1..).map_while(|k| self.offset(from, (k * x, k * y))).count();
        let range = if self.rules.riders() == Riders::Halfling { to_edge.div_ceil(2) } else { 26 };
        let mut stops = Vec::new();
        for to in (1..).map_while(|k| self.floor(from, (k * x, k * y))).take(range) {
            stops.extend(Some(to).filter(|to| !self.is_friend_on(to, piece)));
            if self.pieces.contains_key(&to) {
                break;
            }
        }
        if self.rules.riders() == Riders::AllTheWay { Vec::from_iter(stops.pop()) } else { stops }
    }

    fn leap(&self, from: Square, piece: Piece, (x, y): Step) -> Option<Square> {
        let is_crab_leap = (y * forward(piece) > 0) == (x.abs() == 1);
        let files_first = (1..=x.abs()).map(|k| (k * x.signum(), 0));
        let then_ranks = (1..=y.abs()).map(|k| (x, k * y.signum()));
        let ranks_first = (1..=y.abs()).map(|k| (0, k * y.signum()));
        let then_files = (1..=x.abs()).map(|k| (k * x.signum(), y));
        let is_open = self.rules.knights() == Knights::Jump
            || files_first.chain(then_ranks).all(|step| self.floor(from, step).is_some())
            || ranks_first.chain(then_files).all(|step| self.floor(from, step).is_some());
        let is_allowed = self.rules.variant() != Variant::HalfChess || is_crab_leap;
        self.floor(from, (x, y)).filter(|_| is_open && is_allowed)
    }

    fn pawn_targets(&self, from: Square, piece: Piece) -> Vec<Square> {
        let empty = |step| self.floor(from, step).filter(|to| !self.pieces.contains_key(to));
        let prey = |step| {
            self.floor(from, step)
                .filter(|to| self.pieces.contains_key(to) || Some(*to) == self.passed)
        };
        if !is_chess_family(&self.rules) {
            return [STRAIGHT.map(empty), DIAGONAL.map(prey)]
                .concat()
                .into_iter()
                .flatten()
                .collect();
        }
        let ahead = forward(piece);
        let is_home = from.rank() == if ahead > 0 { 1 } else { 6 };
        let two = empty((0, ahead)).and(empty((0, 2 * ahead))).filter(|_| is_home);
        let must_double = two.is_some() && self.rules.riders() == Riders::AllTheWay;
        let one = empty((0, ahead)).filter(|_| !must_double);
        [one, two, prey((-1, ahead)), prey((1, ahead))].into_iter().flatten().collect()
    }
}

fn forward(piece: Piece) -> isize {
    if piece.seat.number() == 1 { 1 } else { -1 }
}

fn is_chess_family(rules: &Configuration) -> bool {
    rules.variant() != Variant::OtherChess
}
