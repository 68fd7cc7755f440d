//! Static evaluation: for each seat, a tapered sum of weighted terms. Training fits the weights.

mod endings;
pub mod features;
pub mod geometry;
pub mod terms;

use rookery_rules::{Kind, MAX_SEATS, Move, Piece, PieceActivity, Position, Seat, Square};

use crate::score::{MAX_EVALUATION, Score};
use features::{OPENING, TermCounter, TermSink, square_terms};
use geometry::Geometry;
use terms::{Tapered, Term, Weights};

/// Weights are in tenths of a [`Score`].
const WEIGHT_SCALE: i32 = 10;

/// Each seat's own evaluation, or "strength". A seat that is out has 0.
pub type SeatScores = [Score; MAX_SEATS];

/// Evaluates positions on one board.
pub struct Evaluator {
    counter: TermCounter,
    weights: Weights,
    /// Piece-square tables for each seat and kind, with material included.
    placements: Vec<Tapered>,
    /// By piece kind, its material value.
    pub values: [Score; 6],
    knows_endings: bool,
}

impl Evaluator {
    /// `learned` returns a piece's trained piece-square bonus, which is added to its terms.
    pub fn new(
        geometry: Geometry,
        weights: Weights,
        learned: impl Fn(Piece, Square) -> Tapered,
    ) -> Self {
        let board = geometry.board.clone();
        let mut evaluator = Self {
            placements: vec![[0; 2]; board.seats() * Kind::ALL.len() * geometry.squares],
            values: Kind::ALL.map(|kind| mean(weights[Term::Material][kind as usize]).max(1)),
            knows_endings: board.variant().vital_kinds().is_empty(),
            counter: TermCounter::new(geometry),
            weights,
        };
        let geometry = &evaluator.counter.geometry;
        let pieces_of = |&seat| Kind::ALL.map(|kind| Piece { seat, kind });
        for piece in board.turn_order().iter().flat_map(pieces_of) {
            for &square in &geometry.floor {
                let mut worth = learned(piece, square);
                square_terms(geometry, piece, square, |term, slot, count| {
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

    /// Returns an evaluator that counts only material and pawn progress.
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

    /// Returns a piece's value on a square, averaged over opening and endgame.
    #[inline]
    pub fn worth(&self, piece: Piece, square: Square) -> Score {
        mean(self.placements[self.slot(piece, self.geometry().index(square))])
    }

    /// Returns the change in piece-square value that a move makes.
    #[inline]
    pub fn square_gain(&self, piece: Piece, mv: Move) -> Score {
        self.worth(piece, mv.to()) - self.worth(piece, mv.from())
    }

    /// Returns the material that a legal move captures or promotes to: 0 only for a quiet move.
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

    /// Evaluates a position for each seat. `scratch` is a buffer to reuse.
    pub fn strengths(&self, position: &Position, scratch: &mut Vec<PieceActivity>) -> SeatScores {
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

#[inline]
fn mean([opening, ending]: Tapered) -> Score {
    (opening + ending) / (2 * WEIGHT_SCALE)
}

/// Sums each seat's weighted terms, for the opening and for the endgame.
struct Sums<'a> {
    evaluator: &'a Evaluator,
    by_seat: [[i64; 2]; MAX_SEATS],
}

impl Sums<'_> {
    #[inline(always)]
    fn credit(&mut self, seat: Seat, [opening, ending]: Tapered, count: i32) {
        let sum = &mut self.by_seat[seat.index()];
        sum[0] += i64::from(opening) * i64::from(count);
        sum[1] += i64::from(ending) * i64::from(count);
    }
}

impl TermSink for Sums<'_> {
    #[inline(always)]
    fn add(&mut self, seat: Seat, term: Term, slot: usize, count: i32) {
        self.credit(seat, self.evaluator.weights[term][slot], count);
    }

    #[inline(always)]
    fn place(&mut self, piece: Piece, _: Square, at: usize) {
        self.credit(piece.seat, self.evaluator.placements[self.evaluator.slot(piece, at)], 1);
    }
}
