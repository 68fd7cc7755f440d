//! Fitting a board's values to the games that were played on it.
//!
//! The evaluation is a sum of weights, so this is a logistic regression. A position's target blends
//! the scores that its team went on to give with the result, and leans on the nearest: the result
//! alone is too noisy for a few minutes of games.

mod descent;
mod sample;

use std::collections::VecDeque;

use rookery_rules::{Configuration, Game, Seat};

use crate::Values;
use crate::eval::features::Counter;
use crate::eval::geometry::Geometry;
use crate::values::Layout;
use sample::Sample;

/// The newest positions are kept, up to this many counts in all: about 200 MB.
const MAX_COUNTS: usize = 24_000_000;
/// The share of a position's target that comes from later moves, and not from its own score.
const HINDSIGHT: f32 = 0.85;

/// Gathers games on one board, and learns [`Values`] from them.
pub struct Trainer {
    counter: Counter,
    layout: Layout,
    samples: VecDeque<Sample>,
    counts: usize,
    games: u64,
}

impl Trainer {
    /// One that has seen no game.
    pub fn new(board: &Configuration) -> Self {
        let (counter, layout) = (Counter::new(Geometry::new(board)), Layout::new(board));
        Self { counter, layout, samples: VecDeque::new(), counts: 0, games: 0 }
    }

    /// Takes in a finished game on its board. `score` gives, by ply, the mover's score in
    /// hundredths of a pawn. Other games, and those with a forfeit, teach nothing and are left out.
    pub fn add(&mut self, game: &Game, score: impl Fn(usize) -> Option<i32>) {
        let board = &self.counter.geometry.board;
        let teaches = game.start().configuration() == board && game.forfeits().is_empty();
        let Some(outcome) = game.outcome().filter(|_| teaches) else { return };
        let mut position = game.start().clone();
        let mut turns = Vec::new();
        for (ply, &mv) in game.moves().iter().enumerate() {
            let is_calm = !position.in_check()
                && mv.promotion().is_none()
                && position.piece_at(mv.to()).is_none();
            if let Some(score) = score(ply) {
                let sample = is_calm.then(|| Sample::new(&self.counter, &self.layout, &position));
                turns.push((board.team_of(position.turn()), score, sample));
            }
            position.make(mv);
        }

        // A team that is out has lost to all who were left, whatever its place.
        let result = |team: &Vec<Seat>| match outcome.places[team[0].index()] {
            1 if outcome.places.iter().filter(|&&place| place == 1).count() == team.len() => 1.0,
            1 => 0.5,
            _ => 0.0,
        };
        let mut targets: Vec<f32> = board.teams().iter().map(result).collect();
        for (team, score, sample) in turns.into_iter().rev() {
            let expected = descent::expectation(10.0 * score as f32);
            targets[team] += (1.0 - HINDSIGHT) * (expected - targets[team]);
            if let Some(sample) = sample {
                self.counts += sample.counts.len();
                self.samples.push_back(Sample { target: targets[team], ..sample });
            }
        }
        while self.counts > MAX_COUNTS
            && let Some(oldest) = self.samples.pop_front()
        {
            self.counts -= oldest.counts.len();
        }
        self.games += 1;
    }

    /// The values that best explain the games so far. The same games give the same values.
    pub fn fit(&self) -> Values {
        let prior = Values::untrained(&self.counter.geometry.board);
        let samples: Vec<_> = self.samples.iter().collect();
        Values { games: self.games, ..descent::fit(prior, samples) }
    }
}
