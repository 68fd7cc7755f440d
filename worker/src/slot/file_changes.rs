//! Detecting that the files of an engine which runs in place have changed during the tournament.

use std::{collections::HashSet, path::PathBuf};

use parking_lot::Mutex;
use rookery_files::{FileKind, SourceFile, is_named_for_learning};
use rookery_tournament::Job;

use crate::engine::{ProcessSpec, waiter::Waiter};
use crate::probe::{TrialPurpose, trial_run_of};
use crate::{JobError, Programs};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CheckTime {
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
        moment: CheckTime,
        job: &Job,
        programs: &Programs,
        waiter: Waiter,
    ) -> Result<(), JobError> {
        let engine_writes = |file: &SourceFile| {
            let (board, rookery) = (job.opening.start.configuration(), &programs.rookery);
            let purpose = TrialPurpose::FilesWritten;
            let trial_run = || trial_run_of(spec, board, &job.conditions, rookery, purpose, waiter);
            file.kind == FileKind::Data
                && (is_named_for_learning(&file.path)
                    || trial_run().files.written.contains(&file.path))
        };
        for file in &spec.launch.sources {
            let is_in_use = moment == CheckTime::AfterAStart || file.kind != FileKind::Binary;
            if !is_in_use || self.0.lock().contains(&file.path) || !file.has_changed() {
                continue;
            }
            if !engine_writes(file) {
                let (engine, path) = (spec.engine.name.clone(), file.path.clone());
                return Err(JobError::FileChanged { engine, path });
            }
            self.0.lock().insert(file.path.clone());
        }
        Ok(())
    }
}
