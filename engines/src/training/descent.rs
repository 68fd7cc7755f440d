//! Minimising the evaluation's cross-entropy on training positions, with the Adam optimizer.

use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::sample::{TERM_WEIGHTS, TrainingPosition};
use crate::{Values, eval::geometry::Neighbours, values::MAX_WEIGHT};

/// The lead, in thousandths of a pawn, that multiplies the odds of winning by e.
const ODDS_SCALE: f32 = 3_000.0;
const STEPS: usize = 1_200;
const BATCH: usize = 1_024;
/// The initial learning rate, as a fraction of a weight's prior standard deviation.
const FIRST_STEP: f32 = 0.12;
/// Positions from one game are correlated: about this many equal one independent position.
const ALIKE_POSITIONS: f32 = 4.0;
/// Prior standard deviations, against overfitting: of a term's weight from its untrained value, of
/// a piece-square bonus from 0, and of that bonus from the neighbouring square's.
const TERM_SPREAD: f32 = 500.0;
const SQUARE_SPREAD: f32 = 250.0;
const NEIGHBOUR_SPREAD: f32 = 180.0;

type Weight = [f32; 2];

/// Returns the expected game score, from 0 to 1, for a lead in thousandths of a pawn.
pub fn expectation(lead: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-lead / ODDS_SCALE))
}

/// Returns weights fitted to `samples`, regularised towards `prior`.
pub fn fit(mut prior: Values, mut samples: Vec<&TrainingPosition>) -> Values {
    if samples.is_empty() {
        return prior;
    }
    let all = prior.weights.0.iter().flatten().chain(&prior.squares);
    let start: Vec<Weight> = all.map(|pair| pair.map(|weight| weight as f32)).collect();
    let penalty = Prior {
        spreads: spreads(&samples, start.len()),
        paths: Neighbours::straight(&prior.board),
        strength: ALIKE_POSITIONS / samples.len() as f32,
        start,
    };
    samples.shuffle(&mut ChaCha8Rng::seed_from_u64(0));

    let mut weights = penalty.start.clone();
    let [mut gradient, mut mean, mut square] = [(); 3].map(|()| vec![[0.0; 2]; weights.len()]);
    let mut batches = samples.iter().cycle();
    let mut bias_correction = 0.0;
    for step in 0..STEPS {
        penalty.set_gradient(&weights, &mut gradient);
        for sample in batches.by_ref().take(BATCH) {
            add_gradient(sample, &weights, &mut gradient);
        }
        bias_correction += 0.01 * (1.0 - bias_correction);
        let size = FIRST_STEP * (1.0 - step as f32 / STEPS as f32).powi(2);
        for (at, phase) in (0..weights.len()).flat_map(|at| [(at, 0), (at, 1)]) {
            // Scaled by the weight's prior deviation, so that all gradients are comparable.
            let gradient = gradient[at][phase] * penalty.spreads[at];
            let (mean, square) = (&mut mean[at][phase], &mut square[at][phase]);
            *mean += 0.1 * (gradient - *mean);
            *square += 0.01 * (gradient * gradient - *square);
            weights[at][phase] -=
                size * penalty.spreads[at] * *mean / ((*square / bias_correction).sqrt() + 1e-6);
        }
    }
    let stored = prior.weights.0.iter_mut().flatten().chain(&mut prior.squares);
    for (pair, weight) in stored.zip(weights) {
        *pair = weight.map(|weight| (weight.round() as i32).clamp(-MAX_WEIGHT, MAX_WEIGHT));
    }
    prior
}

/// Adds one sample's part of the batch's cross-entropy gradient.
fn add_gradient(sample: &TrainingPosition, weights: &[Weight], gradient: &mut [Weight]) {
    let blend = [sample.phase, 1.0 - sample.phase];
    let sums = sample.counts.iter().fold([0.0; 2], |sums, &(at, count)| {
        [0, 1].map(|phase| sums[phase] + weights[at as usize][phase] * count)
    });
    let error = expectation(sums[0] * blend[0] + sums[1] * blend[1]) - sample.target;
    let error = blend.map(|share| share * error / (ODDS_SCALE * BATCH as f32));
    for &(at, count) in &sample.counts {
        let gradient = &mut gradient[at as usize];
        *gradient = [0, 1].map(|phase| gradient[phase] + error[phase] * count);
    }
}

/// Returns each weight's prior standard deviation, which is smaller for terms with large counts.
fn spreads(samples: &[&TrainingPosition], weights: usize) -> Vec<f32> {
    let mut totals = [(1.0, 1.0); TERM_WEIGHTS];
    for &(at, count) in samples.iter().flat_map(|sample| &sample.counts) {
        if let Some((sum, uses)) = totals.get_mut(at as usize) {
            (*sum, *uses) = (*sum + f64::from(count.abs()), *uses + 1.0);
        }
    }
    let terms = totals.map(|(sum, uses)| TERM_SPREAD / ((sum / uses) as f32).max(1.0));
    terms.into_iter().chain(std::iter::repeat(SQUARE_SPREAD)).take(weights).collect()
}

/// A Gaussian prior on the weights.
struct Prior {
    start: Vec<Weight>,
    spreads: Vec<f32>,
    paths: Neighbours,
    /// The prior's weight in the loss, relative to the mean loss of a sample.
    strength: f32,
}

impl Prior {
    /// Overwrites `gradient` with the gradient of the prior's negative log-density.
    fn set_gradient(&self, weights: &[Weight], gradient: &mut [Weight]) {
        for (at, gradient) in gradient.iter_mut().enumerate() {
            let precision = self.strength / self.spreads[at].powi(2);
            *gradient =
                [0, 1].map(|phase| (weights[at][phase] - self.start[at][phase]) * precision);
        }
        let (size, precision) = (self.paths.0.len(), self.strength / NEIGHBOUR_SPREAD.powi(2));
        let tables = weights[TERM_WEIGHTS..].chunks(size);
        for (table, gradients) in tables.zip(gradient[TERM_WEIGHTS..].chunks_mut(size)) {
            for ((own, gradient), neighbours) in table.iter().zip(gradients).zip(&self.paths.0) {
                for &other in neighbours {
                    *gradient =
                        [0, 1].map(|at| gradient[at] + (own[at] - table[other][at]) * precision);
                }
            }
        }
    }
}
