//! What `rookery engine check` found.

use crate::Protocol;

/// What a check of an engine found. Its text has no control characters but the newlines and
/// tabs of standard error.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckReport {
    /// The protocol that was checked.
    pub protocol: Protocol,
    /// What the engine calls itself.
    pub name: Option<String>,
    /// Whether it moves legally only when it is offered the moves, as `legal_moves = true` does.
    pub needs_legal_moves: bool,
    /// In order. They stop early after a failure that leaves nothing more to try.
    pub steps: Vec<CheckStep>,
}

impl CheckReport {
    /// The worst of its steps' verdicts.
    pub fn verdict(&self) -> CheckVerdict {
        self.steps.iter().map(|step| step.verdict).max().unwrap_or(CheckVerdict::Pass)
    }
}

/// One thing that was tried.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckStep {
    /// A few words, the same in every run.
    pub name: String,
    /// How it went.
    pub verdict: CheckVerdict,
    /// What the engine did.
    pub finding: String,
    /// How to fix it, unless it passed.
    pub hint: Option<String>,
    /// The lines sent, marked `> `, and the last that came back after each, marked `< `.
    pub exchange: Vec<String>,
    /// The tail of standard error, if the engine crashed or had to be ended.
    pub stderr: String,
}

/// How a step went, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckVerdict {
    /// As the protocol asks.
    Pass,
    /// Wrong or missing, but ordinary timed games can do without it.
    Warn,
    /// The engine would forfeit ordinary timed games.
    Fail,
}

impl CheckVerdict {
    /// `pass`, `warn` or `fail`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
        }
    }
}
