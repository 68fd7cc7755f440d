//! Tuning an engine's parameters from games between two perturbed copies of it.
//!
//! A [`Step`] gives each parameter a low and a high value, its probes. In each pair of games, chance decides for
//! each parameter which side gets the high probe. A result counts for the step that it was played under, so it
//! may arrive at any time. `docs/statistics.md` gives the formulas.

mod adaptive;
mod crashes;
mod curve;
mod noise;
mod posterior;
mod probes;
mod spsa;
mod step;

use serde::{Deserialize, Serialize};

use self::adaptive::Adaptive;
pub use self::adaptive::expected_loss;
pub use self::crashes::Crashes;
use self::noise::Noise;
use self::spsa::Spsa;
pub use self::spsa::{Gains, SpsaSchedule};
pub use self::step::{Perturbation, Probes, Step};

const CRASHES_TO_HALVE: u32 = 200;
const HALVINGS_TO_GIVE_UP: i32 = 4;

/// The values that a parameter may take.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub start: f64,
    pub min: f64,
    pub max: f64,
    pub is_integer: bool,
}

impl Parameter {
    /// Returns the allowed value that is nearest to `value`.
    pub fn nearest(&self, value: f64) -> f64 {
        // Adding zero turns -0 into 0.
        if self.is_integer { value.round() } else { value }.clamp(self.min, self.max) + 0.0
    }
}

/// How a game ended for the first side of its pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GameOutcome {
    /// 1 for a win, 0 for a draw and -1 for a loss.
    Score(i8),
    /// This side, 0 or 1, crashed. That says nothing about how well its values play.
    Crash(usize),
}

/// All that has been learned from a tune's games.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tuner {
    parameters: Vec<Parameter>,
    seed: u64,
    budget: u64,
    games: u64,
    noise: Noise,
    crashes: Vec<Crashes>,
    /// How many games in a row have had a crash, without a parameter being blamed.
    unexplained_crashes: u32,
    /// How often all probes have been halved for that reason.
    halvings: i32,
    /// The number of the first step made since the last change for a crash. Earlier steps' crashes are expected.
    first_cautious_step: u32,
    next_number: u32,
    method: Method,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Method {
    Adaptive(Adaptive),
    Spsa(Spsa),
}

impl Tuner {
    /// Starts a tune of `budget` games. Without `spsa`, the tuner chooses its own probes.
    pub fn new(
        parameters: Vec<Parameter>,
        budget: u64,
        seed: u64,
        spsa: Option<(SpsaSchedule, Vec<Gains>)>,
    ) -> Self {
        let method = match spsa {
            Some((schedule, gains)) => {
                Method::Spsa(Spsa::new(schedule, &gains, &parameters, budget))
            }
            None => Method::Adaptive(Adaptive::new(&parameters, seed)),
        };
        let crashes = parameters.iter().map(Crashes::new).collect();
        Self {
            parameters,
            seed,
            budget,
            games: 0,
            noise: Noise::default(),
            crashes,
            unexplained_crashes: 0,
            halvings: 0,
            first_cautious_step: 0,
            next_number: 0,
            method,
        }
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// How many games have been recorded.
    pub fn games(&self) -> u64 {
        self.games
    }

    /// For each parameter, the values at which the engine has been found to crash.
    pub fn crashes(&self) -> &[Crashes] {
        &self.crashes
    }

    /// Records one game of the pair with this number, which was played under `step`.
    pub fn record(&mut self, step: &Step, pair: u64, outcome: GameOutcome) {
        let perturbation = step.perturbation(&self.parameters, self.seed, pair);
        self.games += 1;
        match outcome {
            GameOutcome::Crash(side) => {
                self.noise.record(pair, None);
                self.record_crash(
                    step,
                    [side, 1 - side].map(|side| &perturbation.values[side][..]),
                );
            }
            GameOutcome::Score(score) => {
                self.noise.record(pair, Some(score));
                self.unexplained_crashes = 0;
                for (index, crashes) in self.crashes.iter_mut().enumerate() {
                    perturbation.values.iter().for_each(|side| crashes.record_safe(side[index]));
                }
                let for_high = perturbation
                    .first_is_high
                    .iter()
                    .map(|&is_high| f64::from(if is_high { score } else { -score }));
                match &mut self.method {
                    Method::Adaptive(adaptive) => adaptive.record(step, for_high),
                    Method::Spsa(spsa) => spsa.record(step, for_high, &self.parameters),
                }
            }
        }
    }

    fn record_crash(&mut self, step: &Step, [crashed, opponent]: [&[f64]; 2]) {
        let mut is_explained = false;
        for (index, crashes) in self.crashes.iter_mut().enumerate() {
            is_explained |= crashes.record_crash([crashed[index], opponent[index]], crashed.len());
        }
        self.unexplained_crashes += u32::from(step.number >= self.first_cautious_step);
        // If several parameters crash at once, none stands out. Nearer probes leave fewer of them.
        if is_explained || self.unexplained_crashes == CRASHES_TO_HALVE {
            self.halvings =
                if is_explained { (self.halvings - 1).max(0) } else { self.halvings + 1 };
            (self.unexplained_crashes, self.first_cautious_step) = (0, self.next_number);
        }
    }

    /// Whether the engine crashes so near to its best values that no more can be learned.
    pub fn has_given_up(&self) -> bool {
        self.halvings >= HALVINGS_TO_GIVE_UP
            || self.games >= self.budget && self.noise.has_no_results()
    }

    /// Returns how many games should be recorded before the next call of [`Self::next_step`].
    pub fn games_per_step(&self) -> u64 {
        match &self.method {
            Method::Adaptive(_) => adaptive::games_per_step(self.games, self.budget),
            Method::Spsa(_) => spsa::games_per_step(self.budget),
        }
    }

    /// Returns the best values so far, and the probes to play next.
    pub fn next_step(&mut self, number: u32) -> Step {
        let limits = || self.crashes.iter().zip(&self.parameters);
        let allowed =
            Vec::from_iter(limits().map(|(crashes, parameter)| crashes.narrow(parameter)));
        let (games, variance) = (self.games, self.noise.variance());
        let mut probes = match &mut self.method {
            Method::Adaptive(adaptive) => {
                adaptive.probes(&self.parameters, &allowed, variance, games, self.budget)
            }
            Method::Spsa(spsa) => spsa.probes(&allowed, variance, games),
        };
        for (probes, (crashes, parameter)) in probes.iter_mut().zip(limits()) {
            probes.best = if self.noise.has_no_results() {
                parameter.start
            } else {
                crashes.nearest_safe(probes.best)
            };
            if self.halvings > 0 {
                let nearer =
                    |probe: f64| probes.best + (probe - probes.best) * 0.5_f64.powi(self.halvings);
                (probes.low, probes.high) = (nearer(probes.low), nearer(probes.high));
            }
        }
        self.next_number = number + 1;
        Step { number, games, probes }
    }
}
