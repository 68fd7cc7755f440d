//! What an engine is started from, which also decides whether a process can be used again.

use rookery_tournament::{Engine, Launch};

use crate::{cache::Hold, engine::watch::Failure};

/// All that tells one engine's processes from another's.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ProcessSpec {
    pub engine: Engine,
    pub launch: Launch,
    /// Keeps a downloaded program in the cache while a job or a process has this.
    pub hold: Option<Hold>,
}

impl ProcessSpec {
    pub fn new(engine: &Engine, launch: Launch) -> Self {
        Self { engine: engine.clone(), launch, hold: None }
    }

    pub fn is_threaded(&self) -> bool {
        self.engine.cores() > 1
    }

    pub(super) fn cannot_run(&self, cause: &str) -> Failure {
        let Launch { program, dir, .. } = &self.launch;
        Failure::of_engine(
            &self.engine,
            format!(
                "engine {:?}: cannot run {} in {}: {cause}; check its `command`, and that the program is \
             executable, is built for this machine and has its interpreter or libraries",
                self.engine.name,
                program.display(),
                dir.display(),
            ),
        )
    }
}
