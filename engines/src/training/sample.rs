//! A training position, reduced to the counts that the evaluation multiplies by its weights.

use rookery_rules::{MAX_SEATS, Piece, Position, Seat, Square};

use crate::eval::features::{OPENING, TermCounter, TermSink, square_terms};
use crate::eval::terms::{SLOTS, TERMS, Term};
use crate::perspective::teams_in;
use crate::values::{TableLayout, turn_of};

/// The number of term weights. In the weight vector, the piece-square bonuses follow them.
pub const TERM_WEIGHTS: usize = TERMS.len() * SLOTS;

pub struct TrainingPosition {
    /// Pairs of a weight's index and its count: the mover's team's minus the mean enemy team's.
    pub counts: Box<[(u32, f32)]>,
    /// The game phase, from 1 in the opening to 0 in the endgame.
    pub phase: f32,
    /// The game score that the evaluation should predict for the mover's team.
    pub target: f32,
}

impl TrainingPosition {
    pub fn new(counter: &TermCounter, layout: &TableLayout, position: &Position) -> Self {
        let enemy = -1.0 / teams_in(position).saturating_sub(1).max(1) as f32;
        let mut shares = [0.0; MAX_SEATS];
        for &seat in position.configuration().turn_order() {
            let is_enemy = counter.are_enemies(seat, position.turn());
            shares[seat.index()] = if is_enemy { enemy } else { 1.0 };
        }
        let mut sink =
            Counts { counter, layout, shares, terms: [0.0; TERM_WEIGHTS], squares: Vec::new() };
        let mut activity = Vec::new();
        position.activity_into(&mut activity);
        let armies = counter.count(position, &activity, &mut sink);
        let terms = (0..).zip(sink.terms).filter(|(_, count)| count.abs() > 1e-4);
        Self {
            counts: terms.chain(sink.squares).collect(),
            phase: counter.phase(position, &armies) as f32 / OPENING as f32,
            target: 0.5,
        }
    }
}

struct Counts<'a> {
    counter: &'a TermCounter,
    layout: &'a TableLayout,
    /// By seat, the factor on its counts: 1 for the mover's team, negative for enemies.
    shares: [f32; MAX_SEATS],
    terms: [f32; TERM_WEIGHTS],
    squares: Vec<(u32, f32)>,
}

impl TermSink for Counts<'_> {
    fn add(&mut self, seat: Seat, term: Term, slot: usize, count: i32) {
        self.terms[term as usize * SLOTS + slot] += self.shares[seat.index()] * count as f32;
    }

    fn place(&mut self, piece: Piece, square: Square, _: usize) {
        let geometry = &self.counter.geometry;
        let cell =
            self.layout.cell(turn_of(&geometry.board, piece), geometry.like(piece.kind), square);
        self.squares.push(((TERM_WEIGHTS + cell) as u32, self.shares[piece.seat.index()]));
        square_terms(geometry, piece, square, |term, slot, count| {
            self.add(piece.seat, term, slot, count);
        });
    }
}
