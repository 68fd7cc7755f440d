//! One position, as the counts that its evaluation weighs.

use rookery_rules::{MAX_SEATS, Piece, Position, Seat, Square};

use crate::eval::features::{Counter, OPENING, Tally, standing_terms};
use crate::eval::terms::{SLOTS, Term};
use crate::stakes::teams_in;
use crate::values::{Layout, turn_of};

/// The terms' weights come first among all weights, and then the squares'.
pub const TERM_WEIGHTS: usize = Term::ALL.len() * SLOTS;

pub struct Sample {
    /// A weight's index, and its count for the mover's team less that for the mean enemy team.
    pub counts: Box<[(u32, f32)]>,
    /// From 1 in the opening to 0 in the ending.
    pub phase: f32,
    /// What the mover's team is expected to score.
    pub target: f32,
}

impl Sample {
    pub fn new(counter: &Counter, layout: &Layout, position: &Position) -> Self {
        let enemy = -1.0 / teams_in(position).saturating_sub(1).max(1) as f32;
        let mut shares = [0.0; MAX_SEATS];
        for &seat in position.configuration().turn_order() {
            let is_enemy = counter.are_enemies(seat, position.turn());
            shares[seat.index()] = if is_enemy { enemy } else { 1.0 };
        }
        let mut tally =
            Counts { counter, layout, shares, terms: [0.0; TERM_WEIGHTS], squares: Vec::new() };
        let mut activity = Vec::new();
        position.activity_into(&mut activity);
        let armies = counter.count(position.turn(), &activity, &mut tally);
        let terms = (0..).zip(tally.terms).filter(|(_, count)| count.abs() > 1e-4);
        Self {
            counts: terms.chain(tally.squares).collect(),
            phase: counter.phase(position, &armies) as f32 / OPENING as f32,
            target: 0.5,
        }
    }
}

struct Counts<'a> {
    counter: &'a Counter,
    layout: &'a Layout,
    /// By seat, what its counts are multiplied by.
    shares: [f32; MAX_SEATS],
    terms: [f32; TERM_WEIGHTS],
    squares: Vec<(u32, f32)>,
}

impl Tally for Counts<'_> {
    fn add(&mut self, seat: Seat, term: Term, slot: usize, count: i32) {
        self.terms[term as usize * SLOTS + slot] += self.shares[seat.index()] * count as f32;
    }

    fn place(&mut self, piece: Piece, square: Square, _: usize) {
        let geometry = &self.counter.geometry;
        let cell = self.layout.cell(turn_of(&geometry.board, piece), piece.kind, square);
        self.squares.push(((TERM_WEIGHTS + cell) as u32, self.shares[piece.seat.index()]));
        standing_terms(geometry, piece, square, |term, slot, count| {
            self.add(piece.seat, term, slot, count);
        });
    }
}
