//! Why a worker gave a job back unplayed. Nothing is scored for it.

use std::fmt;

use crate::{BuildReport, JobKey};

#[derive(Clone, Debug, PartialEq)]
pub struct JobFailure {
    pub job: JobKey,
    pub kind: FailureKind,
    /// The name of the engine that is at fault, or `None` if the worker is.
    pub engine: Option<String>,
    /// One line that anyone may see.
    pub cause: String,
    /// More lines, which may quote an engine or its options, and so are only for the engine's owner.
    pub detail: String,
    /// Set for [`FailureKind::Bench`].
    pub builds: Vec<BuildReport>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The worker itself failed, or did not say what did.
    Worker,
    /// The worker lacks the platform, cores, memory, built-in bot or sandbox that the job needs.
    Unsuited,
    /// An engine's files could not be fetched or kept.
    Download,
    /// An engine could not be built.
    Build,
    /// An engine's bench gives the wrong count of nodes.
    Bench,
    /// An engine's `genfens` gave no usable position.
    Genfens,
    /// An engine's program could not be executed.
    Start,
    /// An engine cannot play the configuration or the time control.
    Mismatch,
    /// An engine lacks one of its options, or refuses the value.
    Options,
    /// An engine's own book cannot be used.
    Book,
    /// One of an engine's files changed during the run.
    FileChanged,
    /// The arbiter refused the report of a game.
    Refused,
}

/// Writes the cause, and then any detail.
impl fmt::Display for JobFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.detail.lines().try_for_each(|line| write!(f, "\n{line}"))
    }
}
