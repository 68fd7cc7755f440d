//! The ways in which an engine fails to get ready or to move.

use std::time::Duration;

use rookery_os::process::may_have_been_killed;
use rookery_rules::Termination;

use crate::{JobError, engine::waiter::Interruption, process::ExitReport};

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

impl From<JobError> for EngineError {
    fn from(error: JobError) -> Self {
        Self::Interruption(Interruption::Failure(error))
    }
}

impl EngineFault {
    /// Returns true if someone else may have ended the engine.
    pub fn may_be_a_kill(&self) -> bool {
        let ExitReport { status, exceeded_limit, .. } = self.exit_report;
        exceeded_limit.is_none() && status.is_some_and(may_have_been_killed)
    }
}
