//! What trying a tournament's engines can show.

use std::{collections::HashMap, path::PathBuf};

use rookery_os::trace::FileUse;
use rookery_tournament::{EngineOption, UnmetRequirement};
use rookery_worker::{Mismatch, OptionProblem, StartError};

/// The results of starting each engine once. Each entry names its engine.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct PreflightReport {
    /// Engines that do not start, or cannot play a configuration.
    pub errors: Vec<EngineProblem>,
    /// Programs that cannot be executed on this machine, though they may be on another.
    pub foreign: Vec<EngineProblem>,
    pub option_problems: Vec<OptionProblem>,
    /// Options that a configuration would set to something else.
    pub overridden_options: Vec<OptionProblem>,
    pub warnings: Vec<EngineWarning>,
    /// The options that each engine declares, by its name.
    pub options: HashMap<String, Vec<EngineOption>>,
    /// Each engine's name, with the files that the engine used.
    pub(crate) files: Vec<(String, FileUse)>,
}

/// Why an engine cannot play, here or on a worker.
#[derive(Debug, thiserror::Error)]
pub enum EngineProblem {
    #[error(transparent)]
    Start(StartError),
    #[error(transparent)]
    Mismatch(Mismatch),
    #[error(
        "engine {engine:?}: none of its `builds` fits this {platform} machine; it needs one that {lack}"
    )]
    NoBuild { engine: String, platform: String, lack: UnmetRequirement },
    #[error(
        "engine {engine:?} opens {file} by its absolute path, which it would not find on a worker; \
         have it use a path from its `dir`, or name the file in one of its `options`"
    )]
    AbsolutePath { engine: String, file: PathBuf },
    #[error(
        "engine {engine:?} looks for {file}, which it would not find on a worker; keep that file \
         within its `dir`, and list it in `files`"
    )]
    FileLeftBehind { engine: String, file: PathBuf },
    #[error(
        "{0}\nIt plays here, but not with only what would be uploaded: add what it lacks to its `files`"
    )]
    CopyFails(StartError),
}

/// A setting of an engine that is allowed but probably unintended.
#[derive(Debug, thiserror::Error)]
pub enum EngineWarning {
    #[error("engine {0:?} has no option for its `threads`, so they only reserve cores")]
    NoThreadsOption(String),
    #[error("{0}. It is left to the workers")]
    LeftToWorkers(EngineProblem),
}
