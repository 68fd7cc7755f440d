//! The ways in which an engine fails to get ready or to move.

use std::time::Duration;

use rookery_os::process::may_have_been_killed;
use rookery_rules::Termination;

use crate::{JobError, engine::waiter::Interruption, process::ExitReport};

pub(crate) type EngineResult<T = ()> = Result<T, EngineError>;

/// Why an engine did not get ready or did not move. The engine's process has ended.
#[derive(Debug)]
pub(crate) enum EngineError {
    Fault(Box<EngineFault>),
    Interrupted(Interruption),
}

/// What an engine did to forfeit a game.
#[derive(Debug)]
pub(crate) struct EngineFault {
    pub reason: Termination,
    /// The time from the request to the fault.
    pub after: Duration,
    pub detail: String,
    pub exit_report: ExitReport,
}

impl From<JobError> for EngineError {
    fn from(error: JobError) -> Self {
        Self::Interrupted(Interruption::Failure(error))
    }
}

impl EngineFault {
    /// Returns true if a user or a service manager may have killed the engine.
    pub fn may_be_external_kill(&self) -> bool {
        let ExitReport { status, exceeded_limit, .. } = self.exit_report;
        exceeded_limit.is_none() && status.is_some_and(may_have_been_killed)
    }
}
