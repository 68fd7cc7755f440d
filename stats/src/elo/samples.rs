//! Estimating the covariance by random sampling, for too many engines for dense matrices.
//!
//! Let `B` be a sum of outer products `u uᵀ`. If each `u` gets a random sign, `H⁻¹ Σ ±u` has the
//! covariance `H⁻¹ B H⁻¹`. The mean square over many such samples gives any variance that is wanted.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::model::RatingModel;
use super::sparse::{Entries, SparseSolver};

/// With this many samples, the estimate of an error has a standard deviation of at most 4%, and far
/// less where engines meet many opponents.
const SAMPLES: usize = 256;
const SAMPLES_SOLVED_AT_ONCE: usize = 16;

/// By parameter, its value in each sample.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Samples(Vec<[f32; SAMPLES]>);

impl Samples {
    pub fn variance(&self, a: usize) -> f64 {
        mean_square(self.0[a].iter().copied())
    }

    pub fn gap_variance(&self, a: usize, b: usize) -> f64 {
        mean_square(self.0[a].iter().zip(&self.0[b]).map(|(a, b)| a - b))
    }
}

fn mean_square(values: impl Iterator<Item = f32>) -> f64 {
    values.map(|value| f64::from(value).powi(2)).sum::<f64>() / SAMPLES as f64
}

/// The sums `Σ ±u`.
pub(super) struct SignedSums {
    sums: Samples,
    /// By parameter, the exact variance of its sum, which the samples only approximate.
    exact_variances: Vec<f64>,
    /// Seeded, so that the same games give the same errors.
    random: ChaCha8Rng,
}

impl SignedSums {
    pub fn new(parameters: usize) -> Self {
        Self {
            sums: Samples(vec![[0.0; SAMPLES]; parameters]),
            exact_variances: vec![0.0; parameters],
            random: ChaCha8Rng::seed_from_u64(0),
        }
    }

    /// Adds `scale · u uᵀ` to `B`, where `u` has these entries.
    pub fn add(&mut self, entries: impl Iterator<Item = (usize, f64)>, scale: f64) {
        let mut signs = [0.0; SAMPLES];
        for chunk in signs.as_chunks_mut::<32>().0 {
            let bits = self.random.next_u32();
            *chunk = std::array::from_fn(|bit| if bits & 1 << bit == 0 { 1.0 } else { -1.0 });
        }
        for (parameter, entry) in entries {
            let value = (scale.sqrt() * entry) as f32;
            let sums = self.sums.0[parameter].iter_mut().zip(signs);
            sums.for_each(|(sum, sign): (_, f32)| *sum += sign * value);
            self.exact_variances[parameter] += scale * entry * entry;
        }
    }

    /// Returns the samples `H⁻¹ Σ ±u`.
    pub fn solve(self, model: &RatingModel, information: &SparseSolver) -> Samples {
        let mut samples = self.sums.clone();
        for first in (0..SAMPLES).step_by(SAMPLES_SOLVED_AT_ONCE) {
            let entries = |sums: &[f32; SAMPLES]| {
                Entries::<SAMPLES_SOLVED_AT_ONCE>::from_fn(|offset, _| sums[first + offset].into())
            };
            let solutions = information.solve(self.sums.0.iter().map(entries).collect());
            for offset in 0..SAMPLES_SOLVED_AT_ONCE {
                let mut sample: Vec<_> = solutions.iter().map(|entries| entries[offset]).collect();
                model.centre(&mut sample);
                let rows = samples.0.iter_mut().zip(sample);
                rows.for_each(|(row, x)| row[first + offset] = x as f32);
            }
        }
        self.correct(&mut samples, &information.diagonal);
        model.anchored().for_each(|anchor| samples.0[anchor].fill(0.0));
        samples
    }

    /// Reduces sampling noise. Where engines meet many opponents, a parameter's sample is mostly
    /// its own sum divided by its diagonal entry of `H`. That part is scaled to its exact variance.
    fn correct(&self, samples: &mut Samples, diagonal: &[f64]) {
        for (parameter, (row, sums)) in samples.0.iter_mut().zip(&self.sums.0).enumerate() {
            let scale = (self.exact_variances[parameter] / self.sums.variance(parameter)).sqrt();
            let correction = ((scale - 1.0) / diagonal[parameter]) as f32;
            if correction.is_finite() {
                row.iter_mut().zip(sums).for_each(|(sample, sum)| *sample += correction * sum);
            }
        }
    }
}
