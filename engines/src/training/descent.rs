//! Finding the weights with the least error, by Adam's gradient descent.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::sample::{Sample, TERM_WEIGHTS};
use crate::Values;
use crate::eval::geometry::Paths;
use crate::values::MAX_WEIGHT;

/// The lead, in thousandths of a pawn, that multiplies the odds of winning by e.
const ODDS_SCALE: f32 = 3_000.0;
const STEPS: usize = 1_200;
const BATCH: usize = 1_024;
/// The first step's size, as a share of a weight's spread.
const FIRST_STEP: f32 = 0.12;
/// This many positions of one game tell about as much as one that stands alone.
const ALIKE_POSITIONS: f32 = 4.0;
/// How far a term that counts 1 is expected to lie from its untrained weight, a square from 0, and
/// a square from its neighbour. Without these, a rare square would learn its few games by heart.
const TERM_SPREAD: f32 = 500.0;
const SQUARE_SPREAD: f32 = 250.0;
const NEIGHBOUR_SPREAD: f32 = 180.0;

type Weight = [f32; 2];

/// The score that a lead is expected to bring.
pub fn expectation(lead: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-lead / ODDS_SCALE))
}

/// Starts from `prior`, and leaves it as far as the samples justify.
pub fn fit(mut prior: Values, mut samples: Vec<&Sample>) -> Values {
    if samples.is_empty() {
        return prior;
    }
    let all = prior.weights.0.iter().flatten().chain(&prior.squares);
    let start: Vec<Weight> = all.map(|pair| pair.map(|weight| weight as f32)).collect();
    let belief = Belief {
        spreads: spreads(&samples, start.len()),
        paths: Paths::straight(&prior.board),
        strength: ALIKE_POSITIONS / samples.len() as f32,
        start,
    };
    samples.shuffle(&mut ChaCha8Rng::seed_from_u64(0));

    let mut weights = belief.start.clone();
    let [mut slope, mut mean, mut square] = [(); 3].map(|()| vec![[0.0; 2]; weights.len()]);
    let mut batches = samples.iter().cycle();
    let mut warmth = 0.0;
    for step in 0..STEPS {
        belief.pull(&weights, &mut slope);
        batches.by_ref().take(BATCH).for_each(|sample| push(sample, &weights, &mut slope));
        warmth += 0.01 * (1.0 - warmth);
        let size = FIRST_STEP * (1.0 - step as f32 / STEPS as f32).powi(2);
        for (at, phase) in (0..weights.len()).flat_map(|at| [(at, 0), (at, 1)]) {
            // In units of the weight's spread, in which all slopes are of a size.
            let slope = slope[at][phase] * belief.spreads[at];
            let (mean, square) = (&mut mean[at][phase], &mut square[at][phase]);
            *mean += 0.1 * (slope - *mean);
            *square += 0.01 * (slope * slope - *square);
            weights[at][phase] -=
                size * belief.spreads[at] * *mean / ((*square / warmth).sqrt() + 1e-6);
        }
    }
    let stored = prior.weights.0.iter_mut().flatten().chain(&mut prior.squares);
    for (pair, weight) in stored.zip(weights) {
        *pair = weight.map(|weight| (weight.round() as i32).clamp(-MAX_WEIGHT, MAX_WEIGHT));
    }
    prior
}

/// Adds one sample's share of the slope of the cross-entropy.
fn push(sample: &Sample, weights: &[Weight], slope: &mut [Weight]) {
    let blend = [sample.phase, 1.0 - sample.phase];
    let sums = sample.counts.iter().fold([0.0; 2], |sums, &(at, count)| {
        [0, 1].map(|phase| sums[phase] + weights[at as usize][phase] * count)
    });
    let error = expectation(sums[0] * blend[0] + sums[1] * blend[1]) - sample.target;
    let error = blend.map(|share| share * error / (ODDS_SCALE * BATCH as f32));
    for &(at, count) in &sample.counts {
        let slope = &mut slope[at as usize];
        *slope = [0, 1].map(|phase| slope[phase] + error[phase] * count);
    }
}

/// By weight, how far it is expected to move. That of a term is less the more the term counts.
fn spreads(samples: &[&Sample], weights: usize) -> Vec<f32> {
    let mut totals = [(1.0, 1.0); TERM_WEIGHTS];
    for &(at, count) in samples.iter().flat_map(|sample| &sample.counts) {
        if let Some((sum, uses)) = totals.get_mut(at as usize) {
            (*sum, *uses) = (*sum + f64::from(count.abs()), *uses + 1.0);
        }
    }
    let terms = totals.map(|(sum, uses)| TERM_SPREAD / ((sum / uses) as f32).max(1.0));
    terms.into_iter().chain(std::iter::repeat(SQUARE_SPREAD)).take(weights).collect()
}

/// What is believed of the weights before any game.
struct Belief {
    start: Vec<Weight>,
    spreads: Vec<f32>,
    paths: Paths,
    /// What it counts for beside the mean sample.
    strength: f32,
}

impl Belief {
    /// Sets `slope` to that of the weights' unlikeliness.
    fn pull(&self, weights: &[Weight], slope: &mut [Weight]) {
        for (at, slope) in slope.iter_mut().enumerate() {
            let firmness = self.strength / self.spreads[at].powi(2);
            *slope = [0, 1].map(|phase| (weights[at][phase] - self.start[at][phase]) * firmness);
        }
        let (size, firmness) = (self.paths.0.len(), self.strength / NEIGHBOUR_SPREAD.powi(2));
        let tables = weights[TERM_WEIGHTS..].chunks(size);
        for (table, slopes) in tables.zip(slope[TERM_WEIGHTS..].chunks_mut(size)) {
            for ((own, slope), neighbours) in table.iter().zip(slopes).zip(&self.paths.0) {
                for &other in neighbours {
                    *slope = [0, 1].map(|at| slope[at] + (own[at] - table[other][at]) * firmness);
                }
            }
        }
    }
}
