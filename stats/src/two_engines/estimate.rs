//! The Elo difference between two engines, with its error.

use std::{collections::BTreeMap, f64::consts::SQRT_2};

use super::{EMPTY_CELL, NORMALIZED_SCALE, Sample};
use crate::repeats::{RepeatFinder, few_clusters_factor};

/// Standard deviations to each side that hold 95% of a normal distribution.
const Z_95: f64 = 1.959_963_984_540_054;
/// Scores are kept this far from 0 and 1, where Elo is infinite.
const SCORE_MARGIN: f64 = 1e-3;
/// The greatest variance that one game's score can have.
const MAX_GAME_VARIANCE: f64 = 0.25;

/// One engine's lead over another. Every number is finite, whatever the sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EloEstimate {
    /// The lead in logistic Elo, at most about 1,200 either way.
    pub elo: f64,
    /// Half the width of the 95% interval of `elo`.
    pub elo_error: f64,
    pub normalized_elo: f64,
    /// Half the width of the 95% interval of `normalized_elo`.
    pub normalized_elo_error: f64,
    /// The likelihood of superiority (LOS): the chance that the lead is above zero.
    pub superiority: f64,
}

impl EloEstimate {
    /// Estimates the lead by the normal approximation to the sample's mean.
    pub fn of(sample: Sample) -> Self {
        Self::with_repeats(sample, &RepeatClusters::default())
    }

    /// As [`Self::of`], with each cluster of `repeats` as one observation in the errors.
    pub fn with_repeats(sample: Sample, repeats: &RepeatClusters) -> Self {
        let kinds_seen = sample.counts().iter().filter(|&&count| count > 0).count();
        let (size, observed) = sample.distribution(if kinds_seen < 2 { EMPTY_CELL } else { 0.0 });
        let (mean, variance) = observed.mean_and_variance();

        // `inverse_games` is 1 over the effective number of distinct games in the clusters.
        let (mut spread, mut clustered, mut inverse_games) = (size * variance, 0.0, 0.0);
        for &cluster in repeats.clusters.values() {
            spread += added_squares(cluster, mean, size, sample.games_each());
            clustered += cluster.size / size;
            inverse_games += (cluster.size / size).powi(2) / sample.games_each();
        }
        if kinds_seen < 2 {
            // Identical results have no variance, so the number of games sets the interval.
            (clustered, inverse_games) =
                (1.0, inverse_games.max(1.0 / (size * sample.games_each()).max(1.0)));
        }
        let error = spread.max(size * variance).sqrt() / size;

        let [low, high] = wilson_interval(mean, error, inverse_games).map(elo);
        // Repeats can make an interval so wide that the estimate is far from its middle.
        let off_centre = (low.midpoint(high) - elo(mean)).abs() * clustered;
        let lead = mean - 0.5;
        let error_if_equal = (error * error + inverse_games * lead * lead).sqrt();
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

/// One engine's observations (games or game pairs), clustered by the games that they repeat.
#[derive(Clone, Debug, Default)]
pub struct RepeatClusters {
    finder: RepeatFinder,
    scores: Vec<f32>,
    /// The clusters, keyed by their first observation.
    clusters: BTreeMap<usize, Cluster>,
}

/// Sums over two or more observations that share games.
#[derive(Clone, Copy, Debug)]
struct Cluster {
    size: f64,
    scores: f64,
    squared_scores: f64,
}

impl RepeatClusters {
    /// Adds an observation with its score from 0 to 1, and its games' fingerprints as
    /// [`RepeatFinder::add_job`] takes them.
    pub fn add(&mut self, score: f32, fingerprints: impl IntoIterator<Item = u64>) {
        let Self { finder, scores, clusters } = self;
        scores.push(score);
        finder.add_job_with(fingerprints, |earlier, later| {
            let [kept, joined] = [earlier, later].map(|first| {
                let score = f64::from(scores[first]);
                let alone = Cluster { size: 1.0, scores: score, squared_scores: score * score };
                clusters.remove(&first).unwrap_or(alone)
            });
            let both = Cluster {
                size: kept.size + joined.size,
                scores: kept.scores + joined.scores,
                squared_scores: kept.squared_scores + joined.squared_scores,
            };
            clusters.insert(earlier, both);
        });
    }
}

/// Returns how much the sum of squared deviations from `mean` grows when a cluster counts as one
/// observation. The sample has `observations` observations of `games_each` games.
fn added_squares(cluster: Cluster, mean: f64, observations: f64, games_each: f64) -> f64 {
    let Cluster { size, scores, squared_scores } = cluster;
    let taken_apart = squared_scores - 2.0 * mean * scores + size * mean * mean;
    let share = size / observations;
    let taken_together = (scores - size * mean).powi(2) * few_clusters_factor(share);
    // The cluster pulls the mean towards itself, which hides `share` of its variance.
    let hidden = share * size * size * MAX_GAME_VARIANCE / games_each;
    taken_together + hidden - taken_apart
}

/// Returns Wilson's interval, which stays wide when a few games all went the same way. If
/// `inverse_games` is 0, it equals `mean ± 1.96 error`.
fn wilson_interval(mean: f64, error: f64, inverse_games: f64) -> [f64; 2] {
    let pull = Z_95 * Z_95 * inverse_games;
    let margin = (Z_95 * error).hypot(pull / 2.0);
    [-margin, margin].map(|margin| (mean + pull / 2.0 + margin) / (1.0 + pull))
}

fn elo(score: f64) -> f64 {
    let score = score.clamp(SCORE_MARGIN, 1.0 - SCORE_MARGIN);
    400.0 * (score / (1.0 - score)).log10()
}
