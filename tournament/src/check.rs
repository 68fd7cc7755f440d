//! The report of `rookery engine check`.

use crate::Protocol;

/// The result of checking an engine. Control characters are removed from all text, except for
/// newlines and tabs in standard error.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckReport {
    pub protocol: Protocol,
    /// The name that the engine reported.
    pub name: Option<String>,
    /// Whether the engine moves legally only if it is sent the legal moves (`legal_moves = true`).
    pub needs_legal_moves: bool,
    /// The steps in order. The list ends early after a failure that prevents further steps.
    pub steps: Vec<CheckStep>,
}

impl CheckReport {
    /// Returns the worst verdict of any step.
    pub fn verdict(&self) -> CheckVerdict {
        self.steps.iter().map(|step| step.verdict).max().unwrap_or(CheckVerdict::Pass)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CheckStep {
    /// A short title, the same in every run.
    pub name: String,
    pub verdict: CheckVerdict,
    /// What the engine did.
    pub finding: String,
    /// How to fix the problem. Absent if the step passed.
    pub hint: Option<String>,
    /// The lines sent, marked `> `, and the last replies to each, marked `< `.
    pub exchange: Vec<String>,
    /// The tail of standard error, if the engine crashed or had to be ended.
    pub stderr: String,
}

/// The result of a step, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckVerdict {
    /// The engine follows the protocol.
    Pass,
    /// Wrong or missing, but ordinary timed games can do without it.
    Warn,
    /// The engine would forfeit ordinary timed games.
    Fail,
}

impl CheckVerdict {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
        }
    }
}
