//! Simulated engines whose strength is a known function of their parameters, and tunes of them.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::tuning::{Gains, GameOutcome, Parameter, SpsaSchedule, Step, Tuner};

const DRAWS: f64 = 0.61;
/// How many pairs are being played at once, so that most results come late.
const PAIRS_IN_PLAY: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Quadratic,
    /// Each parameter loses nine times as much on one side of its best value.
    SteeperOnOneSide,
    /// The loss is a quadratic of random mixtures of the parameters.
    Coupled,
    /// Three parameters in four have no effect.
    DeadParameters,
    /// Each parameter has from 5 to 11 values.
    SmallIntegers,
    /// The loss grows exponentially on one side, and linearly on the other.
    Wall,
    /// The loss levels off away from the best value.
    Plateau,
    /// The loss is proportional to the distance from the best value.
    Cone,
    /// Each parameter's range is up to 100 times as wide as its useful values.
    WideRanges,
}

pub struct Landscape {
    shape: Shape,
    pub parameters: Vec<Parameter>,
    best: Vec<f64>,
    /// The distance from a best value that counts as 1. Its sign says which side is the steeper.
    units: Vec<f64>,
    weights: Vec<f64>,
    mixtures: Vec<Vec<f64>>,
}

impl Landscape {
    /// Returns a landscape whose start is `loss` Elo below its best.
    pub fn new(shape: Shape, count: usize, loss: f64, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (parameters, best, units, weights, mixtures) = Default::default();
        let mut landscape = Self { shape, parameters, best, units, weights, mixtures };
        for index in 0..count {
            let range = if shape == Shape::SmallIntegers {
                random.random_range(4..=10)
            } else {
                random.random_range(100..=1000)
            };
            let range = f64::from(range);
            let start = (range * random.random_range(0.35..0.65)).round();
            let width = if shape == Shape::WideRanges {
                10_f64.powf(random.random_range(0.0..2.0)).round()
            } else {
                1.0
            };
            landscape.parameters.push(Parameter {
                start,
                min: 0.0,
                max: range * width,
                is_integer: true,
            });
            landscape.best.push((start + range * random.random_range(-0.33..0.33)).round());
            landscape.units.push(if random.random() { range } else { -range });
            let is_dead = shape == Shape::DeadParameters && index % 4 != 0;
            landscape.weights.push(if is_dead {
                0.0
            } else {
                3_f64.powf(random.random_range(-1.0..1.0))
            });
            let mixture = (0..count).map(|other| {
                f64::from(other == index) + random.random_range(-1.7..1.7) / (count as f64).sqrt()
            });
            landscape.mixtures.push(mixture.collect());
        }
        let factor =
            loss / landscape.loss(&Vec::from_iter(landscape.parameters.iter().map(|it| it.start)));
        landscape.weights.iter_mut().for_each(|weight| *weight *= factor);
        landscape
    }

    /// The Elo by which these values are worse than the best.
    pub fn loss(&self, values: &[f64]) -> f64 {
        let distances = Vec::from_iter(
            values
                .iter()
                .zip(&self.best)
                .zip(&self.units)
                .map(|((value, best), unit)| (value - best) / unit),
        );
        let part = |(index, &distance): (usize, &f64)| {
            self.weights[index]
                * match self.shape {
                    Shape::SteeperOnOneSide if distance > 0.0 => 9.0 * distance * distance,
                    Shape::Coupled => self.mixtures[index]
                        .iter()
                        .zip(&distances)
                        .map(|(a, b)| a * b)
                        .sum::<f64>()
                        .powi(2),
                    Shape::Wall => (8.0 * distance).exp() - 8.0 * distance - 1.0,
                    Shape::Plateau => 1.0 - (-16.0 * distance * distance).exp(),
                    Shape::Cone => distance.abs(),
                    _ => distance * distance,
                }
        };
        distances.iter().enumerate().map(part).sum()
    }

    /// OpenBench's advice: `c_end` is a twentieth of the range, and `r_end` is 0.002.
    pub fn customary_spsa(&self) -> (SpsaSchedule, Vec<Gains>) {
        let gains =
            |it: &Parameter| Gains { c_end: ((it.max - it.min) / 20.0).max(0.5), r_end: 0.002 };
        (SpsaSchedule::OpenBench, self.parameters.iter().map(gains).collect())
    }

    /// Plays a tune of `games` games, in which a side crashes if `crashes` says so of its values. Returns the last step.
    pub fn tune(
        &self,
        tuner: &mut Tuner,
        games: u64,
        seed: u64,
        crashes: impl Fn(&[f64]) -> bool,
    ) -> Step {
        let mut random = ChaCha8Rng::seed_from_u64(!seed);
        let (mut steps, mut in_play) = (vec![tuner.next_step(0)], VecDeque::new());
        let (mut next_pair, mut next_step_at) = (0, tuner.games_per_step());
        loop {
            while in_play.len() < PAIRS_IN_PLAY && next_pair < games / 2 {
                in_play.push_back((next_pair, steps.len() - 1));
                next_pair += 1;
            }
            let ended = in_play.swap_remove_back(random.random_range(..in_play.len().max(1)));
            let Some((pair, step)) = ended else { return tuner.next_step(steps.len() as u32) };
            let [first, second] = steps[step].perturbation(&self.parameters, seed, pair).values;
            let lead =
                ((self.loss(&second) - self.loss(&first)) * std::f64::consts::LN_10 / 800.0).tanh();
            let decisive = (1.0 - DRAWS) + DRAWS * lead * lead;
            for _ in 0..2 {
                let (draw, wins) =
                    (random.random::<f64>(), decisive.max(lead.abs()).midpoint(lead));
                let score = if draw < wins { 1 } else { -i8::from(draw < 2.0 * wins - lead) };
                let crashed = [&first, &second].iter().position(|side| crashes(side));
                tuner.record(
                    &steps[step],
                    pair,
                    crashed.map_or(GameOutcome::Score(score), GameOutcome::Crash),
                );
            }
            if tuner.games() >= next_step_at {
                steps.push(tuner.next_step(steps.len() as u32));
                next_step_at = tuner.games() + tuner.games_per_step();
            }
        }
    }

    /// The Elo by which a step's best values are worse than the true best.
    pub fn loss_of(&self, step: &Step) -> f64 {
        self.loss(&Vec::from_iter(
            step.probes.iter().zip(&self.parameters).map(|(probes, it)| it.nearest(probes.best)),
        ))
    }
}
