//! Building an engine from its source, in a folder that holds the engine's files.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rookery_os::command::{CommandFailure, Outcome, Task, TimedCommand};
use rookery_os::file::remove_special_files;
use rookery_os::sandbox::Sandbox;
use rookery_tournament::BuildReport;

/// The same on every worker, so that a build which passes on one passes on all.
const CORES: u32 = 2;

#[derive(Clone, Debug)]
pub struct Builder {
    /// `None` runs builds with all the rights of this user.
    pub sandbox: Option<Sandbox>,
    pub time_limit: Duration,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum BuildError {
    #[error("its build {failure}")]
    Failed { failure: CommandFailure, log: String },
    #[error("cannot start its build: {0}")]
    Machine(Arc<io::Error>),
}

impl From<io::Error> for BuildError {
    fn from(cause: io::Error) -> Self {
        Self::Machine(cause.into())
    }
}

impl BuildError {
    /// The end of what the build printed, and then anything that the sandbox refused it.
    pub fn log(&self) -> &str {
        match self {
            Self::Failed { log, .. } => log,
            Self::Machine(_) => "",
        }
    }

    pub(crate) fn is_the_engines_fault(&self) -> bool {
        matches!(self, Self::Failed { failure, .. } if *failure != CommandFailure::Stopped)
    }
}

impl Builder {
    pub const TIME_LIMIT: Duration = Duration::from_secs(900);

    /// Runs a shell command in `folder`, and returns the end of what it printed. Blocks until the command ends or `is_stopped`.
    pub fn build(
        &self,
        script: &str,
        folder: &Path,
        is_stopped: impl Fn() -> bool,
    ) -> Result<String, BuildError> {
        let confinement = self.sandbox.as_ref().map(|sandbox| sandbox.build_confinement(CORES));
        let command = TimedCommand {
            task: Task::Script(script),
            kept_prefix: "",
            folder,
            confinement: confinement.as_ref(),
            time_limit: self.time_limit,
        };
        let outcome = command.run(is_stopped)?;
        remove_special_files(folder)?;
        match outcome.failure {
            None => Ok(end_of_log(&Outcome { refusals: Vec::new(), ..outcome })),
            Some(failure) => Err(BuildError::Failed { failure, log: end_of_log(&outcome) }),
        }
    }
}

fn end_of_log(Outcome { output, refusals, .. }: &Outcome) -> String {
    let refusals = refusals.iter().map(|refusal| format!("\n{refusal}."));
    let log = output.trim_end().to_owned() + &String::from_iter(refusals);
    log[log.ceil_char_boundary(log.len().saturating_sub(BuildReport::MAX_LOG_BYTES))..].to_owned()
}
