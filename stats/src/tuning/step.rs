//! The values that a tune tries at one time, and which of them each pair of games gets.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use super::Parameter;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// From 0.
    pub number: u32,
    /// How many games had been recorded when the step was made.
    pub games: u64,
    /// One for each parameter.
    pub probes: Vec<Probes>,
}

/// One parameter's part of a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probes {
    /// The value that the tune would end with.
    pub best: f64,
    pub low: f64,
    pub high: f64,
    /// Whether the games have shown where the best value is.
    pub is_settled: bool,
}

/// The values of one pair of games.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Perturbation {
    /// For each parameter, whether the first side has the high probe.
    pub first_is_high: Vec<bool>,
    /// For each side, the value of each parameter.
    pub values: [Vec<f64>; 2],
}

impl Step {
    /// Stored games name only their step, so the result must never change, and no library's sampling code is used.
    pub fn perturbation(&self, parameters: &[Parameter], seed: u64, pair: u64) -> Perturbation {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        let mut random = ChaCha8Rng::from_seed(key);
        random.set_stream(pair);
        let mut perturbation = Perturbation::default();
        for (probes, parameter) in self.probes.iter().zip(parameters) {
            let bits = random.next_u32();
            let first_is_high = bits & 1 == 1;
            // An integer is rounded up or down by chance, so that its mean is the probe.
            let fraction = f64::from(bits >> 16) / 65_536.0;
            let [low, high] = [probes.low, probes.high].map(|value| {
                parameter.nearest(if parameter.is_integer {
                    (value + fraction).floor()
                } else {
                    value
                })
            });
            perturbation.first_is_high.push(first_is_high);
            perturbation.values[usize::from(first_is_high)].push(low);
            perturbation.values[usize::from(!first_is_high)].push(high);
        }
        perturbation
    }
}
