//! Simultaneous perturbation stochastic approximation (SPSA), with the schedules of OpenBench and Fishtest.

use serde::{Deserialize, Serialize};

use super::{Parameter, Probes, Step};

/// The exponents by which the learning rate and the probes shrink. These are both tools' defaults.
const ALPHA: f64 = 0.602;
const GAMMA: f64 = 0.101;
/// The share of the iterations by which the learning rate's schedule is advanced.
const A_RATIO: f64 = 0.1;
const OPENBENCH_PAIRS_PER_ITERATION: f64 = 8.0;
/// Each step is stored, so a long tune takes longer steps.
const MAX_STEPS: u64 = 4_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SpsaSchedule {
    /// An iteration is eight pairs, and an integer's probes are at least one apart.
    OpenBench,
    /// An iteration is one pair.
    Fishtest,
}

/// What a line of OpenBench or Fishtest says about a parameter's last iteration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gains {
    /// How far each probe is from the value.
    pub c_end: f64,
    /// The share of `c_end` by which one win moves the value.
    pub r_end: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Spsa {
    schedule: SpsaSchedule,
    budget: u64,
    paths: Vec<Path>,
}

/// How one parameter has moved.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Path {
    gains: Gains,
    value: f64,
    /// The sums of the squared moves that a win would have made, in each half of the tune.
    squared_moves: [f64; 2],
    /// The value at the end of the first half, and the lowest and highest since.
    halfway: f64,
    late_range: [f64; 2],
}

pub(super) fn games_per_step(budget: u64) -> u64 {
    (budget / MAX_STEPS).max(2)
}

impl Spsa {
    pub fn new(
        schedule: SpsaSchedule,
        gains: &[Gains],
        parameters: &[Parameter],
        budget: u64,
    ) -> Self {
        let path = |(&gains, &Parameter { start, .. })| Path {
            gains,
            value: start,
            squared_moves: [0.0; 2],
            halfway: start,
            late_range: [start; 2],
        };
        Self { schedule, budget, paths: gains.iter().zip(parameters).map(path).collect() }
    }

    /// Returns a function that gives a parameter's `c`, and the move that one win makes, after `games` games.
    fn sizes(&self, games: u64) -> impl Fn(Gains, &Parameter) -> (f64, f64) + use<> {
        let is_openbench = self.schedule == SpsaSchedule::OpenBench;
        let games_each = if is_openbench { 2.0 * OPENBENCH_PAIRS_PER_ITERATION } else { 2.0 };
        let (iterations, iteration) =
            (self.budget as f64 / games_each, 1.0 + games as f64 / games_each);
        let offset =
            if is_openbench { A_RATIO * iterations } else { (A_RATIO * iterations).floor() };
        let c_factor = (iterations / iteration).powf(GAMMA);
        let a_factor = ((offset + iterations) / (offset + iteration)).powf(ALPHA);
        move |Gains { c_end, r_end }, parameter| {
            let c = (c_end * c_factor).max(if is_openbench && parameter.is_integer {
                0.5
            } else {
                0.0
            });
            (c, r_end * c_end * c_end * a_factor / c)
        }
    }

    /// `scores` has, for each parameter, the score of the side with its high probe.
    pub fn record(
        &mut self,
        step: &Step,
        scores: impl Iterator<Item = f64>,
        parameters: &[Parameter],
    ) {
        let (sizes, is_late) = (self.sizes(step.games), 2 * step.games >= self.budget);
        for (((path, score), parameter), probes) in
            self.paths.iter_mut().zip(scores).zip(parameters).zip(&step.probes)
        {
            let (_, distance) = sizes(path.gains, parameter);
            // A pair says nothing of the values beyond its probes, so however many come late, they move the value no further.
            let reach = [probes.low.min(path.value), probes.high.max(path.value)];
            path.value = (path.value + distance * score)
                .clamp(reach[0], reach[1])
                .clamp(parameter.min, parameter.max);
            path.squared_moves[usize::from(is_late)] += distance * distance;
            if path.squared_moves[1] == 0.0 {
                (path.halfway, path.late_range) = (path.value, [path.value; 2]);
            }
            path.late_range =
                [path.late_range[0].min(path.value), path.late_range[1].max(path.value)];
        }
    }

    pub fn probes(&mut self, parameters: &[Parameter], variance: f64, games: u64) -> Vec<Probes> {
        let (sizes, is_late) = (self.sizes(games), 4 * games >= 3 * self.budget);
        let probes = |(path, parameter): (&mut Path, &Parameter)| {
            let (c, _) = sizes(path.gains, parameter);
            let allowed = |value: f64| value.clamp(parameter.min, parameter.max);
            path.value = allowed(path.value);
            let is_settled = is_late && path.is_settled(parameter.start, variance);
            Probes {
                best: path.value,
                low: allowed(path.value - c),
                high: allowed(path.value + c),
                is_settled,
            }
        };
        self.paths.iter_mut().zip(parameters).map(probes).collect()
    }
}

impl Path {
    /// A parameter with no effect takes a random walk. One that has settled has either gone further than
    /// such a walk and then stopped, or stayed closer to one value than such a walk would.
    fn is_settled(&self, start: f64, variance: f64) -> bool {
        let [early, late] = self.squared_moves.map(|squares| (squares * variance).sqrt());
        let has_arrived = (self.value - start).abs() > 3.0 * early.hypot(late)
            && (self.value - self.halfway).abs() < 2.0 * late;
        has_arrived || self.late_range[1] - self.late_range[0] < 0.8 * late
    }
}
