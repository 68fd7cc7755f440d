//! Statistics of a match between two engines.

mod estimate;
mod likelihood;
mod overshoot;
mod sprt;

pub use estimate::{EloEstimate, RepeatClusters};
pub use overshoot::{Extremes, Overshoot};
pub use sprt::{EloModel, Sprt, SprtError, SprtVerdict};

/// Normalized Elo for each standard deviation by which a game's mean score exceeds a half.
const NORMALIZED_SCALE: f64 = 800.0 / std::f64::consts::LN_10;
/// What an empty cell counts as, so that no result is thought impossible.
const EMPTY_CELL: f64 = 1e-3;

/// One engine's result counts against another, from the worst result to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    /// Losses, draws and wins.
    Games([u64; 3]),
    /// Pairs of games on one opening, with 0, ½, 1, 1½ and 2 points.
    Pairs([u64; 5]),
}

impl Sample {
    fn counts(&self) -> &[u64] {
        match self {
            Self::Games(counts) => counts,
            Self::Pairs(counts) => counts,
        }
    }

    /// Returns the number of games in one observation: 1 or 2.
    fn games_each(&self) -> f64 {
        (self.counts().len() / 2) as f64
    }

    /// Returns the number of observations and their distribution. Empty cells count as `empty`.
    fn distribution(&self, empty: f64) -> (f64, Distribution) {
        let cells = || self.counts().iter().map(|&count| (count as f64).max(empty));
        let total: f64 = cells().sum();
        (total, Distribution(cells().map(|cell| cell / total).collect()))
    }
}

/// The probability of each score. Of n entries, entry i is for the score i / (n − 1).
#[derive(Clone)]
struct Distribution(Vec<f64>);

impl Distribution {
    fn scores(&self) -> impl Iterator<Item = f64> + use<> {
        let last = self.0.len() - 1;
        (0..=last).map(move |cell| cell as f64 / last as f64)
    }

    fn mean_and_variance(&self) -> (f64, f64) {
        let cells = || self.scores().zip(&self.0);
        let mean: f64 = cells().map(|(score, chance)| score * chance).sum();
        (mean, cells().map(|(score, chance)| (score - mean).powi(2) * chance).sum())
    }
}

fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + 10f64.powf(-elo / 400.0))
}
