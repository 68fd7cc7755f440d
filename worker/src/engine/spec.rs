//! What an engine is started from, which also decides whether a process can be used again.

use rookery_files::Launch;
use rookery_tournament::{Engine, TournamentId};

use crate::cache::CacheLock;
use crate::error::{JobError, RunFailure};

/// An engine as it is started: its settings from the job, and its program on this machine. A process
/// is used again only for an equal spec.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ProcessSpec {
    pub engine: Engine,
    pub launch: Launch,
    /// Keeps a downloaded program in the cache while a job or a process has this.
    pub cache_lock: Option<CacheLock>,
    /// A tune leaves its values set in a process, which must therefore play in no other tournament.
    pub tuned_by: Option<TournamentId>,
}

impl ProcessSpec {
    pub fn new(engine: &Engine, launch: Launch) -> Self {
        Self { engine: engine.clone(), launch, cache_lock: None, tuned_by: None }
    }

    pub fn is_threaded(&self) -> bool {
        self.engine.cores() > 1
    }

    pub(super) fn cannot_run(&self, cause: RunFailure) -> JobError {
        let Launch { program, dir, .. } = self.launch.clone();
        JobError::CannotRun { engine: self.engine.name.clone(), program, dir, cause: cause.into() }
    }
}
