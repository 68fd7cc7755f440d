//! The ways in which an engine fails to get ready or to move.

use std::{os::unix::process::ExitStatusExt, time::Duration};

use rookery_rules::Termination;
use rustix::process::Signal;

use crate::{
    engine::watch::{Failure, Interruption},
    process::ExitReport,
};

/// Why an engine is not ready, or has not moved. Its process has gone.
#[derive(Debug)]
pub(crate) enum EngineError {
    EngineFault(EngineFault),
    Interruption(Interruption),
}

/// What an engine did wrong.
#[derive(Debug)]
pub(crate) struct EngineFault {
    pub reason: Termination,
    /// How long after the request.
    pub after: Duration,
    pub detail: String,
    pub exit_report: ExitReport,
}

impl From<Failure> for EngineError {
    fn from(failure: Failure) -> Self {
        Self::Interruption(Interruption::Failure(failure))
    }
}

impl EngineFault {
    /// Whether someone else may have ended the engine. A shell passes a signal on as 128 more.
    pub fn may_be_a_kill(&self) -> bool {
        let signal = self
            .exit_report
            .status
            .and_then(|status| status.signal().or(status.code().map(|code| code - 128)));
        self.exit_report.exceeded_limit.is_none()
            && [Signal::HUP, Signal::INT, Signal::KILL, Signal::TERM]
                .iter()
                .any(|kill| signal == Some(kill.as_raw()))
    }

    /// Shells and the dynamic loader exit with 126 or 127 when they cannot run a program.
    pub(super) fn shows_unfit_machine(&self) -> bool {
        self.exit_report.status.is_some_and(|status| {
            matches!(status.code(), Some(126 | 127))
                || status.signal() == Some(Signal::ILL.as_raw())
        })
    }
}
