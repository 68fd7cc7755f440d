//! The settings of a tune, in which one engine plays itself with different values of its parameters.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::SequentialTest;

pub const MAX_TUNED_PARAMETERS: usize = 1_000;
const MAX_GAMES: u64 = 1_000_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tune {
    /// Empty until the engine has declared its options.
    pub parameters: Vec<TunedParameter>,
    pub method: TuneMethod,
    /// The budget, without the closing check.
    pub games: u64,
    /// The closing check: an SPRT of the tuned values against the start.
    pub check: SequentialTest,
    /// The check ends undecided after this many games.
    pub check_games: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TuneMethod {
    /// The tuner chooses its own step sizes.
    #[default]
    Adaptive,
    /// SPSA on OpenBench's schedule.
    OpenBench,
    /// SPSA on Fishtest's schedule.
    Fishtest,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TunedParameter {
    /// The name of the engine's option.
    pub name: String,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    pub is_integer: bool,
    /// SPSA's last step size and learning rate. The adaptive tuner does not use them.
    pub c_end: f64,
    pub r_end: f64,
}

/// An option as an engine declares it, with the parts that are numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EngineOption {
    pub name: String,
    pub is_spin: bool,
    pub default: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

/// The values that the two sides of a tune's job play with.
#[derive(Clone, Debug, PartialEq)]
pub struct TuneValues {
    /// The number of the tune's step that they come from.
    pub step: u32,
    /// The options of the side that moves first in the job's first game, and of the other side.
    pub options: [Vec<(String, String)>; 2],
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidTune {
    #[error("a tune needs configurations of two teams")]
    Teams,
    #[error("a tune's `games`, and its check's `max_games`, must be from {0} to {MAX_GAMES}")]
    Games(u64),
    #[error("{0} parameters are past the limit of {MAX_TUNED_PARAMETERS} in a tune")]
    TooManyParameters(usize),
    #[error("parameter {name:?}: {cause}")]
    Parameter { name: String, cause: InvalidParameter },
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidParameter {
    #[error("its name must be one line of 1 to 200 bytes")]
    Name,
    #[error("it is listed twice")]
    Repeated,
    #[error("its min, {0}, must be below its max, {1}, and both within ±10^15")]
    Range(f64, f64),
    #[error("its start, {0}, is outside its range, {1} to {2}")]
    Start(f64, f64, f64),
    #[error("it is an integer, so its min and max must be whole numbers")]
    FractionalRange,
    #[error("its c_end and r_end must be above 0, and at most 10^15")]
    Gains,
}

impl Tune {
    /// Returns the pairs that each of `boards` configurations gets, for the tune and for its check.
    pub fn pairs_each(&self, boards: usize) -> [u32; 2] {
        [self.games, self.check_games].map(|games| (games / 2 / boards as u64) as u32)
    }

    /// Returns the index of the check's first game, which is also the number of games before it.
    pub fn check_starts_at(&self, boards: usize) -> u64 {
        2 * u64::from(self.pairs_each(boards)[0]) * boards as u64
    }

    pub(crate) fn check_settings(&self, boards: usize) -> Result<(), InvalidTune> {
        let fewest = 2 * boards as u64;
        if [self.games, self.check_games].iter().any(|games| !(fewest..=MAX_GAMES).contains(games))
        {
            return Err(InvalidTune::Games(fewest));
        } else if self.parameters.len() > MAX_TUNED_PARAMETERS {
            return Err(InvalidTune::TooManyParameters(self.parameters.len()));
        }
        let mut names = HashSet::new();
        self.parameters.iter().try_for_each(|parameter| {
            let is_new = names.insert(parameter.name.to_lowercase());
            let checked =
                if is_new { parameter.check(self.method) } else { Err(InvalidParameter::Repeated) };
            checked.map_err(|cause| InvalidTune::Parameter { name: parameter.name.clone(), cause })
        })
    }
}

impl TunedParameter {
    pub fn check(&self, method: TuneMethod) -> Result<(), InvalidParameter> {
        let Self { ref name, start, min, max, is_integer, c_end, r_end } = *self;
        let is_gain = |gain: f64| gain > 0.0 && gain <= 1e15;
        if !(1..=200).contains(&name.len()) || name.contains(char::is_control) {
            Err(InvalidParameter::Name)
        } else if !(-1e15 <= min && min < max && max <= 1e15) {
            Err(InvalidParameter::Range(min, max))
        } else if !(min..=max).contains(&start) {
            Err(InvalidParameter::Start(start, min, max))
        } else if is_integer && (min.fract() != 0.0 || max.fract() != 0.0) {
            Err(InvalidParameter::FractionalRange)
        } else if method != TuneMethod::Adaptive && !(is_gain(c_end) && is_gain(r_end)) {
            Err(InvalidParameter::Gains)
        } else {
            Ok(())
        }
    }

    /// Returns the value that the engine is given for `value`: a whole number, or one rounded to about a millionth
    /// of the range.
    pub fn rounded(&self, value: f64) -> f64 {
        let decimals = if self.is_integer {
            0.0
        } else {
            (6.0 - (self.max - self.min).log10().floor()).clamp(0.0, 15.0)
        };
        let scale = 10_f64.powi(decimals as i32);
        // Adding zero turns -0 into 0.
        ((value * scale).round() / scale).clamp(self.min, self.max) + 0.0
    }
}
