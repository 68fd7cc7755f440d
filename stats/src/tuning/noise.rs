//! How much the results of a tune's games vary.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Until games show otherwise, half of them are taken to be draws.
const ASSUMED_VARIANCE: f64 = 0.5;
const ASSUMED_GAMES: f64 = 50.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Noise {
    games: f64,
    /// The sum over the pairs of their squared scores. An opening's bias cancels within its pair.
    squares: f64,
    /// The score of each pair that has only one game so far.
    unpaired: BTreeMap<u64, i8>,
}

impl Noise {
    /// `score` is `None` for a game that does not count.
    pub fn record(&mut self, pair: u64, score: Option<i8>) {
        self.games += f64::from(score.is_some());
        let score = score.unwrap_or(0);
        self.squares += f64::from(score * score);
        match self.unpaired.remove(&pair) {
            Some(other) => self.squares += f64::from(2 * score * other),
            None => _ = self.unpaired.insert(pair, score),
        }
    }

    pub fn has_no_results(&self) -> bool {
        self.games == 0.0
    }

    /// The variance that each game adds to a sum of scores from -1 to 1.
    pub fn variance(&self) -> f64 {
        (self.squares + ASSUMED_VARIANCE * ASSUMED_GAMES) / (self.games + ASSUMED_GAMES)
    }
}
