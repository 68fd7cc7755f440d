//! Statistics of a match between two engines.

mod estimate;
mod likelihood;
mod repeats;
mod sprt;

pub use estimate::Estimate;
pub use repeats::Repeats;
pub use sprt::{BadSprt, Model, Sprt, Verdict};

/// Normalized Elo for each standard deviation by which a game's mean score exceeds a half.
const NORMALIZED_SCALE: f64 = 800.0 / std::f64::consts::LN_10;
/// What an empty cell counts as, so that no result is thought impossible.
const EMPTY_CELL: f64 = 1e-3;

/// How often one engine got each result against another, the worst first.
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

    /// How many games make one observation.
    fn games_each(&self) -> f64 {
        (self.counts().len() / 2) as f64
    }

    /// The number of observations and their distribution, with empty cells counted as `empty`.
    fn spread(&self, empty: f64) -> (f64, Distribution) {
        let cells = || self.counts().iter().map(|&count| (count as f64).max(empty));
        let total: f64 = cells().sum();
        (total, Distribution(cells().map(|cell| cell / total).collect()))
    }
}

/// The chances of scores that are evenly spaced from 0 to 1.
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

/// The score that a lead of `elo` is expected to make.
fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + 10f64.powf(-elo / 400.0))
}
