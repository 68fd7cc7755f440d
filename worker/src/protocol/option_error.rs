//! Why an engine does not get an option that a user gave it.

/// Why an engine does not get an option. Its text follows the engine's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum OptionError {
    #[error("has no option {option:?}; {}", unknown_option_hint(nearest.as_deref()))]
    Unknown { option: String, nearest: Option<String> },
    #[error("does not take {value:?} for {option:?}, which needs a number; give {accepted}")]
    NotANumber { option: String, value: String, accepted: Accepted },
    #[error("does not take {value:?} for {option:?}; give {accepted}")]
    BadValue { option: String, value: String, accepted: Accepted },
    /// Rookery must set the option to another value, to play this configuration.
    #[error(
        "has the option {setting}, but is to play {configuration}; remove it from `options`, and choose the game with `configurations`"
    )]
    Overridden { setting: String, configuration: String },
}

/// The values that an option takes.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Accepted {
    #[error("one line of text")]
    OneLine,
    #[error("true or false")]
    Boolean,
    #[error("true to press the button, or false")]
    Button,
    #[error("one of {}", .0.join(", "))]
    OneOf(Vec<String>),
    #[error("a number{}", match (min, max) {
        (Some(min), Some(max)) => format!(" from {min} to {max}"),
        (Some(min), None) => format!(" of {min} or more"),
        (None, Some(max)) => format!(" of {max} or less"),
        (None, None) => String::new(),
    })]
    Number { min: Option<f64>, max: Option<f64> },
}

fn unknown_option_hint(nearest: Option<&str>) -> String {
    nearest.map_or("remove it from `options`".into(), |name| format!("did you mean {name:?}?"))
}

/// An [`OptionError`], with the engine that it is about.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("engine {engine:?} {cause}")]
pub struct OptionProblem {
    pub engine: String,
    pub cause: OptionError,
}

impl OptionProblem {
    /// Whether the problem is that the engine has no option of one of these names.
    pub(crate) fn is_lack_of(&self, names: &[String]) -> bool {
        matches!(&self.cause, OptionError::Unknown { option, .. } if names.contains(option))
    }
}
