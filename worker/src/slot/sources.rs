//! Making sure that an engine which is run in place is still the one that was entered.

use std::{collections::HashSet, path::PathBuf};

use parking_lot::Mutex;
use rookery_tournament::{FileKind, Job, SourceFile};

use crate::{
    Programs,
    engine::{
        ProcessSpec,
        watch::{Failure, Watch},
    },
    probe::{Purpose, trial_run_of},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    /// A new process has read its files.
    AfterAStart,
    /// A script or its data may have been read again. A program may be rebuilt meanwhile.
    AfterAGame,
}

/// The files that engines have been found to write themselves.
#[derive(Default)]
pub(super) struct WrittenFiles(Mutex<HashSet<PathBuf>>);

impl WrittenFiles {
    /// Fails if a file has changed that the engine does not write itself.
    pub fn check_unchanged(
        &self,
        spec: &ProcessSpec,
        moment: Moment,
        job: &Job,
        programs: &Programs,
        watch: Watch,
    ) -> Result<(), Failure> {
        let engine_writes = |file: &SourceFile| {
            let (board, rookery) = (job.opening.start.configuration(), &programs.rookery);
            let trial_run = || {
                trial_run_of(spec, board, &job.conditions, rookery, Purpose::FilesWritten, watch)
            };
            file.kind == FileKind::Data
                && (file.is_named_for_learning() || trial_run().files.written.contains(&file.path))
        };
        for file in &spec.launch.sources {
            let is_in_use = moment == Moment::AfterAStart || file.kind != FileKind::Binary;
            if !is_in_use || self.0.lock().contains(&file.path) || !file.has_changed() {
                continue;
            }
            if !engine_writes(file) {
                let (name, path) = (&spec.engine.name, file.path.display());
                let reason = format!(
                    "engine {name:?}: its file {path} has changed or was rebuilt during the run; put \
                     the old one back to go on, or enter the new one under another name"
                );
                return Err(Failure::of_engine(&spec.engine, reason));
            }
            self.0.lock().insert(file.path.clone());
        }
        Ok(())
    }
}
