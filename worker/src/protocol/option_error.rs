//! Why an engine does not get an option that a user gave it.

/// Why an engine does not get an option. Its text follows the engine's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum OptionError {
    /// The engine declares no option of this name.
    #[error("has no option {option:?}; {}", unknown_option_hint(nearest.as_deref()))]
    Unknown {
        /// The name that the user gave.
        option: String,
        /// A declared option whose name is much like it.
        nearest: Option<String>,
    },
    /// The option is a number, and the value is not.
    #[error("does not take {value:?} for {option:?}, which needs a number; give {accepted}")]
    NotANumber {
        /// The name that the engine declares.
        option: String,
        /// The value that the user gave.
        value: String,
        /// The values that the option takes.
        accepted: Accepted,
    },
    /// The value is out of the option's range, or is not one of its choices.
    #[error("does not take {value:?} for {option:?}; give {accepted}")]
    BadValue {
        /// The name that the engine declares.
        option: String,
        /// The value that the user gave.
        value: String,
        /// The values that the option takes.
        accepted: Accepted,
    },
    /// Rookery must set the option to another value, to play this configuration.
    #[error(
        "has the option {setting}, but is to play {configuration}; remove it from `options`, and choose the game with `configurations`"
    )]
    Overridden {
        /// The option's name with the user's value.
        setting: String,
        /// The configuration's name.
        configuration: String,
    },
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
    /// The engine's name.
    pub engine: String,
    /// What is wrong.
    pub cause: OptionError,
}
