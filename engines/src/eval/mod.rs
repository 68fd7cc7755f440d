//! How strong each seat stands: a sum of terms that follow from the board, with weights that
//! training can improve.

mod endings;
pub mod features;
pub mod geometry;
pub mod terms;

use rookery_rules::{Activity, Kind, MAX_SEATS, Move, Piece, Position, Seat, Square};

use crate::score::{MAX_EVALUATION, Score};
use features::{Counter, OPENING, Tally, standing_terms};
use geometry::Geometry;
use terms::{Pair, Term, Weights};

/// Weights are in tenths of a [`Score`].
const WEIGHT_SCALE: i32 = 10;

/// By seat. One that is out has none.
pub type Strengths = [Score; MAX_SEATS];

/// Judges positions on one board.
pub struct Evaluator {
    counter: Counter,
    weights: Weights,
    /// By seat, kind and square, all that a piece is worth for standing there.
    placements: Vec<Pair>,
    /// By kind, a piece's worth on the mean square.
    pub values: [Score; 6],
    knows_endings: bool,
}

impl Evaluator {
    /// `learned` is what a piece is worth on a square beyond its terms.
    pub fn new(
        geometry: Geometry,
        weights: Weights,
        learned: impl Fn(Piece, Square) -> Pair,
    ) -> Self {
        let board = geometry.board.clone();
        let mut evaluator = Self {
            placements: vec![[0; 2]; board.seats() * Kind::ALL.len() * geometry.squares],
            values: Kind::ALL.map(|kind| mean(weights[Term::Material][kind as usize]).max(1)),
            knows_endings: board.variant().vital_kinds().is_empty(),
            counter: Counter::new(geometry),
            weights,
        };
        let geometry = &evaluator.counter.geometry;
        for piece in board.turn_order().iter().flat_map(|&seat| pieces_of(seat)) {
            for &square in &geometry.floor {
                let mut worth = learned(piece, square);
                standing_terms(geometry, piece, square, |term, slot, count| {
                    let weight = evaluator.weights[term][slot];
                    worth = [0, 1].map(|phase| worth[phase] + weight[phase] * count);
                });
                let slot = evaluator.slot(piece, geometry.index(square));
                evaluator.placements[slot] = worth;
            }
        }
        evaluator
    }

    pub fn untrained(geometry: Geometry) -> Self {
        let weights = Weights::untrained(&geometry);
        Self::new(geometry, weights, |_, _| [0; 2])
    }

    /// Counts only material and pawns' progress.
    pub fn material(geometry: Geometry) -> Self {
        let weights = Weights::untrained(&geometry).material();
        Self { knows_endings: false, ..Self::new(geometry, weights, |_, _| [0; 2]) }
    }

    pub fn geometry(&self) -> &Geometry {
        &self.counter.geometry
    }

    #[inline]
    fn slot(&self, piece: Piece, at: usize) -> usize {
        (piece.seat.index() * Kind::ALL.len() + piece.kind as usize) * self.geometry().squares + at
    }

    /// What a piece is worth on a square, half way through the game.
    #[inline]
    pub fn worth(&self, piece: Piece, square: Square) -> Score {
        mean(self.placements[self.slot(piece, self.geometry().index(square))])
    }

    /// What a piece gains by its new square alone.
    #[inline]
    pub fn step_gain(&self, piece: Piece, mv: Move) -> Score {
        self.worth(piece, mv.to()) - self.worth(piece, mv.from())
    }

    /// The material that a legal move takes or makes. It is 0 just for a quiet move.
    #[inline]
    pub fn gain(&self, position: &Position, mv: Move) -> Score {
        let (from, to) = (mv.from(), mv.to());
        let taken = match position.piece_at(to) {
            // Castling in Chess960 is written as taking one's own rook.
            Some(piece) => Some(piece.kind).filter(|_| piece.seat != position.turn()),
            None if from.file() == to.file() || from.rank() == to.rank() => None,
            None => position.piece_at(from).map(|piece| piece.kind).filter(|&k| k == Kind::Pawn),
        };
        taken.into_iter().chain(mv.promotion()).map(|kind| self.values[kind as usize]).sum()
    }

    /// `scratch` spares an allocation.
    pub fn strengths(&self, position: &Position, scratch: &mut Vec<Activity>) -> Strengths {
        position.activity_into(scratch);
        let mut sums = Sums { evaluator: self, by_seat: [[0; 2]; MAX_SEATS] };
        let armies = self.counter.count(position.turn(), scratch, &mut sums);
        let phase = i64::from(self.counter.phase(position, &armies));
        let seats = self.geometry().board.seats();
        let limit = i64::from(MAX_EVALUATION) / seats as i64;
        let mut strengths = [0; MAX_SEATS];
        for (strength, [opening, ending]) in strengths.iter_mut().zip(sums.by_seat).take(seats) {
            let blend = opening * phase + ending * (i64::from(OPENING) - phase);
            *strength = (blend / i64::from(OPENING * WEIGHT_SCALE)).clamp(-limit, limit) as Score;
        }
        if self.knows_endings {
            endings::adjust(&self.counter, position, &armies, &mut strengths);
        }
        strengths
    }
}

pub fn pieces_of(seat: Seat) -> [Piece; 6] {
    Kind::ALL.map(|kind| Piece { seat, kind })
}

#[inline]
fn mean([opening, ending]: Pair) -> Score {
    (opening + ending) / (2 * WEIGHT_SCALE)
}

/// Weighs the counts as they come.
struct Sums<'a> {
    evaluator: &'a Evaluator,
    by_seat: [[i64; 2]; MAX_SEATS],
}

impl Sums<'_> {
    #[inline(always)]
    fn credit(&mut self, seat: Seat, [opening, ending]: Pair, count: i32) {
        let sum = &mut self.by_seat[seat.index()];
        sum[0] += i64::from(opening) * i64::from(count);
        sum[1] += i64::from(ending) * i64::from(count);
    }
}

impl Tally for Sums<'_> {
    #[inline(always)]
    fn add(&mut self, seat: Seat, term: Term, slot: usize, count: i32) {
        self.credit(seat, self.evaluator.weights[term][slot], count);
    }

    #[inline(always)]
    fn place(&mut self, piece: Piece, _: Square, at: usize) {
        self.credit(piece.seat, self.evaluator.placements[self.evaluator.slot(piece, at)], 1);
    }
}
