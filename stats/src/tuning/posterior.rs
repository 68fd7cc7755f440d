//! What the games say about one parameter, held as a sample of the curves that fit them.

use std::ops::RangeInclusive;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::curve::{Curve, Prior, expected_score};

const CURVES: usize = 96;
const MOVES_AT_START: usize = 100;
const MOVES_PER_UPDATE: usize = 8;
/// A comparison's squared error, in variances, counts in full up to about this.
const FULL_MISFIT: f32 = 30.0;

/// One step's games between two positions.
pub(super) struct Comparison {
    pub low: f32,
    pub high: f32,
    /// The mean score of the high side, from -1 to 1.
    pub score: f32,
    /// One over the variance of `score`.
    pub precision: f32,
}

/// All that decides how likely a curve is.
pub(super) struct Evidence<'a> {
    pub prior: &'a Prior,
    pub comparisons: &'a [Comparison],
    /// Where the peak may be.
    pub peaks: RangeInclusive<f32>,
}

impl Evidence<'_> {
    fn log_density(&self, curve: &Curve) -> f32 {
        if !self.peaks.contains(&curve.peak)
            || curve.steepness.abs() > 20.0
            || curve.skew.abs() > 3.0
        {
            return f32::MIN;
        }
        let loss = curve.loss();
        let misfit = |it: &Comparison| {
            let squared =
                it.precision * (it.score - expected_score(loss(it.low) - loss(it.high))).powi(2);
            // No curve is exactly right, so a large error counts for less than its square.
            squared / (1.0 + squared / FULL_MISFIT).sqrt()
        };
        self.prior.log_density(curve) - 0.5 * self.comparisons.iter().map(misfit).sum::<f32>()
    }
}

/// A particle filter: each curve is kept with its log density at the last update.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Posterior(Vec<(Curve, f32)>);

impl Posterior {
    pub fn new(evidence: &Evidence, random: &mut ChaCha8Rng) -> Self {
        let curve = Curve { steepness: evidence.prior.steepness, ..Curve::default() };
        let mut posterior = Self(vec![(curve, evidence.log_density(&curve)); CURVES]);
        posterior.wander(evidence, MOVES_AT_START, random);
        posterior
    }

    pub fn curves(&self) -> impl Iterator<Item = &Curve> {
        self.0.iter().map(|(curve, _)| curve)
    }

    /// The width of the interval that holds four peaks in five, with each peak first moved within `limits`.
    pub fn spread(&self, [low, high]: [f32; 2]) -> f32 {
        let mut peaks = Vec::from_iter(self.curves().map(|curve| curve.peak.clamp(low, high)));
        peaks.sort_by(f32::total_cmp);
        peaks[peaks.len() * 9 / 10] - peaks[peaks.len() / 10]
    }

    pub fn update(&mut self, evidence: &Evidence, random: &mut ChaCha8Rng) {
        self.resample(evidence, random);
        self.wander(evidence, MOVES_PER_UPDATE, random);
    }

    /// Draws the curves again, each in proportion to how much likelier it has become.
    fn resample(&mut self, evidence: &Evidence, random: &mut ChaCha8Rng) {
        let mut gains = Vec::new();
        for (curve, density) in &mut self.0 {
            let before = std::mem::replace(density, evidence.log_density(curve));
            gains.push(*density - before);
        }
        let most = gains.iter().copied().fold(f32::MIN, f32::max);
        let weights = Vec::from_iter(gains.iter().map(|gain| (gain - most).exp()));
        let (count, spacing) = (self.0.len(), weights.iter().sum::<f32>() / self.0.len() as f32);
        let (mut drawn, mut ahead) = (Vec::new(), -spacing * random.random::<f32>());
        for (particle, weight) in self.0.iter().zip(weights) {
            ahead += weight;
            while ahead > 0.0 {
                drawn.push(*particle);
                ahead -= spacing;
            }
        }
        // Rounding may give one curve too few or too many.
        self.0 = drawn.into_iter().cycle().take(count).collect();
    }

    /// Gives each curve some Metropolis moves, so that copies of one curve become different.
    fn wander(&mut self, evidence: &Evidence, moves: usize, random: &mut ChaCha8Rng) {
        let centre = evidence.comparisons.last().map_or(0.0, |last| last.low.midpoint(last.high));
        for index in (0..self.0.len()).cycle().take(moves * self.0.len()) {
            let (mut curve, density) = self.0[index];
            let (mut log_jacobian, change) = (0.0, random.random_range(-1.0..1.0_f32));
            let mut other = || self.0[random.random_range(..self.0.len())].0;
            let (one, another) = (other(), other());
            match random.random_range(0..8) {
                0 | 1 => {
                    curve.peak += change * (one.peak - another.peak);
                    curve.steepness += change * (one.steepness - another.steepness);
                    curve.skew += change * (one.skew - another.skew);
                }
                2 | 3 => curve.peak += change.powi(3) * curve.usual_distance().min(1.0),
                4 => curve.steepness += 3.0 * change * change.abs(),
                // A gentler curve with a further peak has the same slope here, so games hardly tell them apart.
                5 => {
                    log_jacobian = 2.0 * change;
                    curve.steepness -= change;
                    curve.peak = centre + (curve.peak - centre) * log_jacobian.exp();
                }
                6 => curve.skew += change * change.abs(),
                _ => curve.bends[usize::from(random.random::<bool>())] += 0.6 * change,
            }
            let moved = evidence.log_density(&curve);
            if random.random::<f32>().ln() < moved - density + log_jacobian {
                self.0[index] = (curve, moved);
            }
        }
    }
}
