//! Why an engine cannot play a configuration or a time control.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("engine {engine:?} cannot play {game}: {cause}; {}", cause.hint())]
pub struct Mismatch {
    pub engine: String,
    /// The configuration's name, or the time control as in `at 10+0.1`.
    pub game: String,
    /// What the engine or its protocol lacks.
    pub cause: MismatchCause,
}

/// What an engine or its protocol lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MismatchCause {
    /// `fairy` says why Fairy-Stockfish cannot load the rules from a file either.
    #[error("{missing}{}", fairy.as_ref().map(|obstacle| format!(", and {obstacle}")).unwrap_or_default())]
    UciRules { missing: MissingOption, fairy: Option<CannotLoad> },
    #[error("XBoard has no way to describe the board")]
    XboardBoard,
    #[error("it does not list {0} under `feature variants`")]
    XboardVariant(&'static str),
    #[error("USI is only for shogi, and for its variants that the engine lists under USI_Variant")]
    UsiGame,
    #[error("XBoard limits nodes only with `feature nps=1`, which it does not declare")]
    XboardNodes,
    #[error("XBoard cannot limit both nodes and time")]
    XboardNodesAndTime,
    #[error("with `feature time=0` it can be told only whole seconds")]
    XboardWholeSeconds,
}

/// Why Fairy-Stockfish cannot load a game from a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CannotLoad {
    #[error(transparent)]
    Rules(#[from] rookery_rules::ini::Inexpressible),
    #[error("it is too old for the keys that a variants.ini needs")]
    TooOld,
    #[error(
        "it is built without largeboards=yes, so a variants.ini has at most 8 files and 8 ranks"
    )]
    SmallBoards,
}

/// The option by which a UCI engine would be told the rules, and which it lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MissingOption {
    #[error("it has no option UCI_Chess960")]
    Chess960,
    #[error("it does not list {0} under UCI_Variant")]
    Variant(&'static str),
    #[error("it has no string option Board")]
    Board,
}

impl MismatchCause {
    fn hint(&self) -> &'static str {
        match self {
            Self::UciRules { .. } => {
                "set legal_moves = true if it can choose among `searchmoves`, or leave this out of \
                 its `configurations`"
            }
            Self::XboardBoard | Self::XboardVariant(_) | Self::UsiGame => {
                "leave this out of its `configurations`"
            }
            Self::XboardNodes => "give it a `time_control` of time or depth",
            Self::XboardNodesAndTime => "give it a `time_control` with one of them",
            Self::XboardWholeSeconds => "give it a second or more",
        }
    }
}
