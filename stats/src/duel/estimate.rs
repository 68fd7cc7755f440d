//! The difference in strength that a sample suggests.

use std::f64::consts::SQRT_2;

use super::{EMPTY_CELL, NORMALIZED_SCALE, Repeats, Sample, repeats::Cluster};
use crate::repeats::few_clusters_allowance;

/// Standard deviations to each side that hold 95% of a normal distribution.
const Z_95: f64 = 1.959_963_984_540_054;
/// Scores are kept this far from 0 and 1, where Elo is infinite.
const SCORE_MARGIN: f64 = 1e-3;
/// The greatest variance that one game's score can have.
const MAX_GAME_VARIANCE: f64 = 0.25;

/// One engine's lead over another. Every number is finite, whatever the sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// In logistic Elo, at most about 1,200 either way.
    pub elo: f64,
    /// Half the width of its 95% interval.
    pub elo_error: f64,
    /// In normalized Elo.
    pub normalized_elo: f64,
    /// Half the width of its 95% interval.
    pub normalized_elo_error: f64,
    /// The likelihood that the lead is above zero, from 0 to 1.
    pub superiority: f64,
}

impl Estimate {
    /// By the normal approximation to the sample's mean.
    pub fn of(sample: Sample) -> Self {
        Self::with_repeats(sample, &Repeats::default())
    }

    /// As [`Self::of`], with each cluster of `repeats` as one observation in the errors.
    pub fn with_repeats(sample: Sample, repeats: &Repeats) -> Self {
        let kinds_seen = sample.counts().iter().filter(|&&count| count > 0).count();
        let (size, seen) = sample.spread(if kinds_seen < 2 { EMPTY_CELL } else { 0.0 });
        let (mean, variance) = seen.mean_and_variance();

        // `coarseness` is one over the number of different games that the clusters are worth.
        let (mut spread, mut clustered, mut coarseness) = (size * variance, 0.0, 0.0);
        for cluster in repeats.clusters() {
            spread += added_spread(cluster, mean, size, sample.games_each());
            clustered += cluster.size / size;
            coarseness += (cluster.size / size).powi(2) / sample.games_each();
        }
        if kinds_seen < 2 {
            // Identical results have no variance, so the number of games sets the interval.
            (clustered, coarseness) =
                (1.0, coarseness.max(1.0 / (size * sample.games_each()).max(1.0)));
        }
        let error = spread.max(size * variance).sqrt() / size;

        let [low, high] = wilson_interval(mean, error, coarseness).map(elo);
        // Repeats can make an interval so wide that the estimate is far from its middle.
        let off_centre = (low.midpoint(high) - elo(mean)).abs() * clustered;
        let lead = mean - 0.5;
        let error_if_equal = (error * error + coarseness * lead * lead).sqrt();
        let per_deviation = NORMALIZED_SCALE / (variance * sample.games_each()).sqrt();
        Self {
            elo: elo(mean),
            elo_error: (high - low) / 2.0 + off_centre,
            normalized_elo: lead * per_deviation,
            normalized_elo_error: Z_95 * error * per_deviation,
            superiority: (1.0 + libm::erf(lead / error_if_equal / SQRT_2)) / 2.0,
        }
    }
}

/// How much the sum of squared deviations from `mean` grows when a cluster counts as one
/// observation. The sample has `observations` of `games_each` games.
fn added_spread(cluster: Cluster, mean: f64, observations: f64, games_each: f64) -> f64 {
    let Cluster { size, scores, squared_scores } = cluster;
    let taken_apart = squared_scores - 2.0 * mean * scores + size * mean * mean;
    let share = size / observations;
    let taken_together = (scores - size * mean).powi(2) * few_clusters_allowance(share);
    // The mean follows the cluster by its share of the sample, which hides that share of its spread.
    let hidden = share * size * size * MAX_GAME_VARIANCE / games_each;
    taken_together + hidden - taken_apart
}

/// Unlike `mean ± 1.96 error`, this interval stays wide when a few games all went the same way. With
/// a `coarseness` of 0 the two are equal.
fn wilson_interval(mean: f64, error: f64, coarseness: f64) -> [f64; 2] {
    let pull = Z_95 * Z_95 * coarseness;
    let margin = (Z_95 * error).hypot(pull / 2.0);
    [-margin, margin].map(|margin| (mean + pull / 2.0 + margin) / (1.0 + pull))
}

fn elo(score: f64) -> f64 {
    let score = score.clamp(SCORE_MARGIN, 1.0 - SCORE_MARGIN);
    400.0 * (score / (1.0 - score)).log10()
}
