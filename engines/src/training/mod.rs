//! Fitting a board's values to the games that were played on it.
//!
//! The evaluation is linear, so this is a logistic regression. A position's target is a TD(λ) blend
//! of the scores that its team reported later and the game's result, because the result alone is
//! too noisy for a few minutes of games.

mod descent;
mod sample;

use std::collections::VecDeque;

use rookery_rules::{Configuration, Game, Seat};

use crate::{Values, eval::features::TermCounter, eval::geometry::Geometry, values::TableLayout};
use sample::TrainingPosition;

/// The oldest positions are dropped beyond this many stored term counts, which take about 200 MB.
const MAX_COUNTS: usize = 24_000_000;
/// The share of a position's target that comes from later moves rather than its own score.
const TD_LAMBDA: f32 = 0.85;

/// Gathers games on one board, and learns [`Values`] from them.
pub struct Trainer {
    counter: TermCounter,
    layout: TableLayout,
    samples: VecDeque<TrainingPosition>,
    counts: usize,
    games: u64,
}

impl Trainer {
    /// Creates a trainer for `board`, with no games yet.
    pub fn new(board: &Configuration) -> Self {
        let (counter, layout) = (TermCounter::new(Geometry::new(board)), TableLayout::new(board));
        Self { counter, layout, samples: VecDeque::new(), counts: 0, games: 0 }
    }

    /// Adds a game. `score` returns the mover's score in centipawns at a ply. Games that are
    /// unfinished, have a forfeit or were played on another board are ignored.
    pub fn add(&mut self, game: &Game, score: impl Fn(usize) -> Option<i32>) {
        let board = &self.counter.geometry.board;
        let is_usable = game.start().configuration() == board && game.forfeits().is_empty();
        let Some(outcome) = game.outcome().filter(|_| is_usable) else { return };
        let mut position = game.start().clone();
        let mut turns = Vec::new();
        for (ply, &mv) in game.moves().iter().enumerate() {
            let is_quiet =
                !position.in_check() && !mv.is_promotion() && position.piece_at(mv.to()).is_none();
            if let Some(score) = score(ply) {
                let sample =
                    is_quiet.then(|| TrainingPosition::new(&self.counter, &self.layout, &position));
                turns.push((board.team_of(position.turn()), score, sample));
            }
            position.make(mv);
        }

        // Any place but the first counts as a loss.
        let result = |team: &Vec<Seat>| match outcome.places[team[0].index()] {
            1 if outcome.places.iter().filter(|&&place| place == 1).count() == team.len() => 1.0,
            1 => 0.5,
            _ => 0.0,
        };
        let mut targets: Vec<f32> = board.teams().iter().map(result).collect();
        for (team, score, sample) in turns.into_iter().rev() {
            let expected = descent::expectation(10.0 * score as f32);
            targets[team] += (1.0 - TD_LAMBDA) * (expected - targets[team]);
            if let Some(sample) = sample {
                self.counts += sample.counts.len();
                self.samples.push_back(TrainingPosition { target: targets[team], ..sample });
            }
        }
        while self.counts > MAX_COUNTS
            && let Some(oldest) = self.samples.pop_front()
        {
            self.counts -= oldest.counts.len();
        }
        self.games += 1;
    }

    /// Fits values to the games added so far. The same games always give the same values.
    pub fn fit(&self) -> Values {
        let prior = Values::untrained(&self.counter.geometry.board);
        let samples: Vec<_> = self.samples.iter().collect();
        Values { games: self.games, ..descent::fit(prior, samples) }
    }
}
