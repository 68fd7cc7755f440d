//! Finding a tune's parameters among an engine's options.

mod lines;

use std::path::PathBuf;

use rookery_rules::nearest_name;
use rookery_tournament::{EngineOption, Format, InvalidParameter, TuneMethod, TunedParameter};
use wildmatch::WildMatch;

use crate::{LoadError, LoadedTournament, error::Result};

/// Options that set an engine up or weaken it. A pattern passes over them, but they can be named.
const NOT_FOR_PATTERNS: [&str; 12] = [
    "Hash",
    "Threads",
    "cores",
    "memory",
    "MultiPV",
    "Move*Overhead",
    "Skill*Level",
    "UCI_*",
    "Syzygy*",
    "nodestime",
    "Seed",
    "Noob*",
];

/// The parameters of a tune as a user names them.
#[derive(Clone, Debug, PartialEq)]
pub enum ParameterRequest {
    /// Names of spin options, in which `*` stands for any text and `?` for any one character.
    Patterns(Vec<String>),
    /// OpenBench's or Fishtest's lines, each with its line number.
    Lines { file: PathBuf, method: TuneMethod, lines: Vec<(usize, TunedParameter)> },
}

#[derive(Debug, thiserror::Error)]
pub enum ParameterError {
    #[error("the engine has no spin option {pattern:?} to tune; {}", hint(pattern, known))]
    NoMatch { pattern: String, known: Vec<String> },
    #[error(
        "the option {0:?} is not a spin option with a default, a min and a max; give its range in a file of OpenBench's lines"
    )]
    NotSpin(String),
    #[error(
        "the engine takes {name:?} only from {min} to {max}, so narrow the range here or widen it in the engine"
    )]
    OutsideOption { name: String, min: f64, max: f64 },
    #[error("parameter {name:?}: {cause}")]
    Invalid { name: String, cause: InvalidParameter },
    #[error(
        "the line has {0} fields; write `name, start, min, max`, OpenBench's `name, int, start, min, max, c_end, r_end` or Fishtest's \
         `name, start, min, max, c_end, r_end`, with commas between the fields and a point in decimals"
    )]
    FieldCount(usize),
    #[error(
        "OpenBench's lines and Fishtest's and plain ranges are each tuned in another way, so use only one kind"
    )]
    MixedLines,
    #[error("the second of seven fields must be `int` or `float`, and is {0:?}")]
    Kind(String),
    #[error("its {field} must be a number, and is {typed:?}")]
    NotANumber { field: &'static str, typed: String },
    #[error("it lists no parameters")]
    Empty,
    #[error(transparent)]
    Csv(#[from] csv::Error),
}

fn hint(pattern: &str, known: &[String]) -> String {
    match nearest_name(pattern, known) {
        Some(nearest) => format!("did you mean {nearest:?}?"),
        None if known.is_empty() => "it declares none, so build it with its tuning options".into(),
        None => format!(
            "it has {}{}",
            known[..known.len().min(20)].join(", "),
            if known.len() > 20 { " and more" } else { "" }
        ),
    }
}

impl ParameterRequest {
    pub(crate) fn method(&self) -> TuneMethod {
        match self {
            Self::Patterns(_) => TuneMethod::Adaptive,
            Self::Lines { method, .. } => *method,
        }
    }
}

impl LoadedTournament {
    /// Fills in a tune's parameters from its lines alone, where the engine cannot be started to list its options.
    pub fn take_listed_parameters(&mut self) -> Result<()> {
        let Some(ParameterRequest::Lines { lines, .. }) = &self.parameter_request else {
            return Ok(());
        };
        let option = |(_, parameter): &(_, TunedParameter)| EngineOption {
            name: parameter.name.clone(),
            ..Default::default()
        };
        self.find_parameters(&Vec::from_iter(lines.iter().map(option)))
    }

    /// Fills in a tune's parameters, given the options that its engine declares.
    pub fn find_parameters(&mut self, declared: &[EngineOption]) -> Result<()> {
        let (Some(request), Format::Tune(tune)) =
            (&self.parameter_request, &mut self.tournament.format)
        else {
            return Ok(());
        };
        tune.parameters = match request {
            ParameterRequest::Patterns(patterns) => {
                matching(patterns, declared, &self.tournament.engines[0].settings.options)
                    .map_err(|it| LoadError::from(crate::LoadCause::from(it)))?
            }
            ParameterRequest::Lines { file, lines, .. } => {
                let check = |(line, parameter): &(usize, TunedParameter)| {
                    check_declared(parameter, declared)
                        .map_err(|cause| LoadError::at(*line, cause.into()).in_file(file))?;
                    Ok(parameter.clone())
                };
                lines.iter().map(check).collect::<Result<_>>()?
            }
        };
        self.tournament.check().map_err(|cause| crate::LoadCause::from(cause).into())
    }
}

fn no_match(pattern: &str, declared: &[EngineOption]) -> ParameterError {
    let known = declared.iter().filter(|it| it.is_spin).map(|it| it.name.clone()).collect();
    ParameterError::NoMatch { pattern: pattern.to_owned(), known }
}

/// A parameter starts from its value in `set`, if it has one there.
fn matching(
    patterns: &[String],
    declared: &[EngineOption],
    set: &[(String, String)],
) -> Result<Vec<TunedParameter>, ParameterError> {
    let matches =
        |pattern: &str, name: &str| WildMatch::new_case_insensitive(pattern.trim()).matches(name);
    let mut parameters = Vec::<TunedParameter>::new();
    for pattern in patterns {
        let is_meant = |option: &&EngineOption| {
            let is_for_patterns = || {
                option.is_spin
                    && option.min < option.max
                    && !NOT_FOR_PATTERNS.iter().any(|it| matches(it, &option.name))
            };
            option.name.eq_ignore_ascii_case(pattern.trim())
                || matches(pattern, &option.name) && is_for_patterns()
        };
        let meant = Vec::from_iter(declared.iter().filter(is_meant));
        if meant.is_empty() {
            return Err(no_match(pattern, declared));
        }
        for option in meant {
            let EngineOption {
                ref name,
                is_spin: true,
                default: Some(default),
                min: Some(min),
                max: Some(max),
            } = *option
            else {
                return Err(ParameterError::NotSpin(option.name.clone()));
            };
            let own = set
                .iter()
                .rfind(|(set, _)| set.eq_ignore_ascii_case(name))
                .and_then(|(_, value)| value.parse().ok());
            let is_integer = [default, min, max].iter().all(|number| number.fract() == 0.0);
            if parameters.iter().all(|known| known.name != *name) {
                parameters.push(TunedParameter {
                    name: name.clone(),
                    start: own.unwrap_or(default),
                    min,
                    max,
                    is_integer,
                    ..Default::default()
                });
            }
        }
    }
    Ok(parameters)
}

fn check_declared(
    parameter: &TunedParameter,
    declared: &[EngineOption],
) -> Result<(), ParameterError> {
    let option = declared.iter().find(|it| it.name.eq_ignore_ascii_case(&parameter.name));
    let option = option.ok_or_else(|| no_match(&parameter.name, declared))?;
    let (min, max) = (option.min.unwrap_or(f64::NEG_INFINITY), option.max.unwrap_or(f64::INFINITY));
    if option.is_spin && (parameter.min < min || parameter.max > max) {
        return Err(ParameterError::OutsideOption { name: option.name.clone(), min, max });
    }
    Ok(())
}

#[test]
fn a_pattern_takes_each_spin_option_once_and_passes_over_settings() {
    let spin = |name: &str, max| EngineOption {
        name: name.into(),
        is_spin: true,
        default: Some(1.0),
        min: Some(1.0),
        max: Some(max),
    };
    let declared = [
        spin("Hash", 99.0),
        spin("LmrBase", 9.0),
        spin("LmrFixed", 1.0),
        spin("Delta", 9.0),
        EngineOption { name: "LmrOn".into(), ..Default::default() },
    ];
    let found = |patterns: &[&str]| {
        let found = matching(
            &Vec::from_iter(patterns.iter().map(|&it| it.into())),
            &declared,
            &[("delta".into(), "4".into())],
        );
        found.map_or_else(
            |error| error.to_string(),
            |all| all.iter().map(|it| format!("{}={} ", it.name, it.start)).collect(),
        )
    };
    assert_eq!(found(&["lmr*", "*"]), "LmrBase=1 Delta=4 ");
    assert_eq!(found(&["hash"]), "Hash=1 ");
    assert!(found(&["Detla"]).ends_with("did you mean \"Delta\"?"));
    assert!(found(&["LmrOn"]).contains("not a spin option"));
}
