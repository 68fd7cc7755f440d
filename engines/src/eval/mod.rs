//! Static evaluation: for each seat, a tapered sum of weighted terms. Training fits the weights.

mod endings;
pub mod features;
pub mod geometry;
mod roles;
pub mod terms;

use rookery_rules::{
    Configuration, Kind, MAX_SEATS, Move, Piece, PieceActivity, Position, Seat, Square,
};

use crate::score::{MAX_EVALUATION, Score};
use features::{OPENING, TermCounter, TermSink, square_terms};
use geometry::{Geometry, by_kind};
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
    /// By seat and kind, where its table begins.
    tables: [[usize; Kind::COUNT]; MAX_SEATS],
    /// By piece kind, its material value, which is always positive.
    pub values: [Score; Kind::COUNT],
    knows_endings: bool,
}

impl Evaluator {
    /// `learned` returns the trained piece-square bonus of a piece of chess, which is added to its terms.
    pub fn new(
        geometry: Geometry,
        weights: Weights,
        learned: impl Fn(Piece, Square) -> Tapered,
    ) -> Self {
        let board = geometry.board.clone();
        let value = |kind: Kind| {
            let role = geometry.roles[kind as usize];
            let surplus = mean(weights[Term::Surplus][0].map(|weight| weight * role.surplus));
            let value = mean(weights[Term::Material][role.like as usize]) + surplus;
            if board.is_won_by_losing() { value.abs() } else { value }.max(1)
        };
        let has_goal = board.kinds().any(|kind| board.is_goal_piece(kind));
        let mut evaluator = Self {
            placements: vec![[0; 2]; board.seats() * board.kinds().count() * geometry.squares],
            tables: [[0; _]; _],
            values: by_kind(&board, 1, value),
            knows_endings: is_won_by_mate(&board) && !has_goal && !board.has_pockets(),
            counter: TermCounter::new(geometry),
            weights,
        };
        let geometry = &evaluator.counter.geometry;
        let pieces_of = |&seat| board.kinds().map(move |kind| Piece { seat, kind });
        for (table, piece) in board.turn_order().iter().flat_map(pieces_of).enumerate() {
            evaluator.tables[piece.seat.index()][piece.kind as usize] = table * geometry.squares;
            for &square in &geometry.floor {
                let mut worth = learned(Piece { kind: geometry.like(piece.kind), ..piece }, square);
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
        self.tables[piece.seat.index()][piece.kind as usize] + at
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
        let promoted = mv.is_promotion().then(|| mv.promote(position.mover(mv).kind));
        let taken = position.captured(mv).map(|piece| piece.kind);
        taken.into_iter().chain(promoted).map(|kind| self.values[kind as usize]).sum()
    }

    /// Evaluates a position for each seat. `scratch` is a buffer to reuse.
    pub fn strengths(&self, position: &Position, scratch: &mut Vec<PieceActivity>) -> SeatScores {
        position.activity_into(scratch);
        let mut sums = Sums { evaluator: self, by_seat: [[0; 2]; MAX_SEATS] };
        let armies = self.counter.count(position, scratch, &mut sums);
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

/// Returns whether games are won by mate, and never by a single capture.
#[inline]
pub fn is_won_by_mate(board: &Configuration) -> bool {
    board.royal_kind().is_some()
        && board.vital_kinds().next().is_none()
        && !board.has_explosions()
        && !board.is_won_by_losing()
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
