//! Why an engine did not start, when it was tried before any game.

use rookery_rules::Termination;
use rookery_tournament::{Engine, Protocol};

use crate::JobError;
use crate::engine::{EngineError, waiter::Interruption};

/// Why an engine did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The engine ran, but crashed or gave no answer.
    #[error("{}", .0.with_hint(&.0.hint()))]
    Fault(Box<StartFault>),
    /// The engine could not be run at all.
    #[error("{}", format!("{}\n{}", .0, .0.detail()).trim_end())]
    Failed(#[from] JobError),
    /// The worker was not running for a while, so the named engine's silence shows nothing.
    #[error("engine {0:?}: this machine was suspended or overloaded; try again")]
    Paused(String),
}

/// How an engine crashed or hung at its start.
#[derive(Debug)]
pub struct StartFault {
    /// The termination that the fault would have given a game.
    pub reason: Termination,
    /// The name of the protocol that was tried.
    pub protocol: &'static str,
    engine: String,
    detail: String,
    exchange: String,
    stderr: String,
}

impl StartError {
    /// Returns true if the program could not be executed on this machine, though it may be on another.
    pub fn is_spawn_failure(&self) -> bool {
        matches!(self, Self::Failed(error) if !matches!(error, JobError::BadPattern { .. }))
    }

    pub(crate) fn is_stall(&self) -> bool {
        match self {
            Self::Fault(fault) => fault.reason == Termination::Stall,
            other => matches!(other, Self::Paused(_)),
        }
    }

    pub(crate) fn of(engine: &Engine, error: EngineError) -> Self {
        match error {
            EngineError::Fault(fault) => Self::Fault(Box::new(StartFault {
                reason: fault.reason,
                protocol: match engine.settings.protocol {
                    Protocol::Uci => "UCI",
                    Protocol::Xboard => "XBoard",
                    Protocol::Usi => "USI",
                },
                engine: engine.name.clone(),
                detail: fault.exit_report.with_refusals(&fault.detail),
                exchange: fault.exit_report.exchange.join("\n"),
                stderr: fault.exit_report.stderr,
            })),
            EngineError::Interrupted(Interruption::Failure(error)) => Self::Failed(error),
            EngineError::Interrupted(_) => Self::Paused(engine.name.clone()),
        }
    }
}

impl StartFault {
    /// Returns what happened, then `hint`, then the engine's last lines.
    pub fn with_hint(&self, hint: &str) -> String {
        let mut message = format!("engine {:?} {}; {hint}", self.engine, self.detail);
        let quotes =
            [("the last lines exchanged", &self.exchange), ("its standard error", &self.stderr)];
        for (title, text) in quotes.into_iter().filter(|(_, text)| !text.is_empty()) {
            message += &format!("\n  {title}:\n    {}", text.replace('\n', "\n    "));
        }
        message
    }

    fn hint(&self) -> String {
        let protocol = self.protocol;
        match self.reason {
            Termination::Stall => format!(
                "check that it speaks {protocol}, as its `protocol` says, and flushes its output, or raise `start_timeout`"
            ),
            Termination::Memory => "raise its `memory_mb`, or lower its `Hash`".to_owned(),
            _ => {
                format!("check its `command`, `files` and `options`, and that it speaks {protocol}")
            }
        }
    }
}
