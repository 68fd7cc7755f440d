//! Why a worker cannot play a job. None of these errors counts as an engine's loss.

use std::{error::Error, io, path::PathBuf};

use rookery_files::BookError;
use rookery_os::sandbox::Refusal;
use rookery_proto::BadMessage;
use rookery_rules::Seat;
use rookery_tournament::{
    BuildReport, Builtin, FailureKind, JobFailure, JobKey, UnmetRequirement, WrongBench,
};

use crate::build::BuildError;
use crate::cache::FetchError;
use crate::genfens::GenfensError;
use crate::protocol::{Mismatch, OptionProblem};

/// Why this worker cannot play a job. Its text is one line that anyone may be shown.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error("cannot read the job: {0}")]
    BadJob(BadMessage),
    #[error("it needs a worker that {0}")]
    Unsuited(UnmetRequirement),
    #[error("engine {engine:?}: {cause}")]
    NoProgram { engine: String, cause: NoProgram },
    #[error("engine {engine:?}: {cause}")]
    Fetch { engine: String, cause: Box<FetchError> },
    #[error(
        "engine {engine:?}: cannot run {program} in {dir}: {cause}; check its command, and that the \
         program is executable, is built for this machine and has its interpreter or libraries"
    )]
    CannotRun { engine: String, program: PathBuf, dir: PathBuf, cause: Box<RunFailure> },
    #[error("engine {engine:?}: {cause}")]
    Build { engine: String, cause: BuildError },
    #[error("engine {engine:?}: {cause}")]
    Bench { engine: String, cause: WrongBench, builds: Vec<BuildReport> },
    #[error("engine {engine:?}: {cause}")]
    Genfens { engine: String, cause: GenfensError },
    #[error("cannot run an engine's bench: {0}")]
    BenchNotRun(io::Error),
    #[error("the sandbox refuses engine {engine:?}")]
    SandboxRefuses { engine: String, stderr: String },
    #[error(transparent)]
    Mismatch(Box<Mismatch>),
    #[error("engine {engine:?} does not take its options")]
    Options { engine: String, problems: Vec<OptionProblem> },
    #[error("engine {engine:?} cannot use its book")]
    Book { engine: String, cause: BookError },
    #[error(
        "engine {engine:?}: its file {path} has changed or was rebuilt during the run; put the old \
         one back to go on, or enter the new one under another name"
    )]
    FileChanged { engine: String, path: PathBuf },
    #[error("game {} was refused: {reason}", index + 1)]
    Refused { index: u64, reason: String },
    #[error("the pattern {pattern:?} is not a valid regular expression: {cause}")]
    BadPattern { pattern: String, cause: regex_lite::Error },
    #[error("cannot write the rules of {configuration} to a temporary file: {cause}")]
    RulesFile { configuration: String, cause: io::Error },
    #[error("cannot pin to cores {cores:?}: {cause}; name cores that this process may use")]
    Pin { cores: Vec<usize>, cause: io::Error },
    #[error("cannot read from an engine: {0}")]
    Pipe(io::Error),
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    #[error("cannot referee the game: {0}")]
    Referee(Box<dyn Error + Send + Sync>),
    #[error("cannot referee the game: seat {0} has no engine")]
    EmptySeat(Seat),
    #[error("the worker panicked; its log says where")]
    Panic,
}

/// Why this worker has no program for an engine.
#[derive(Debug, thiserror::Error)]
pub enum NoProgram {
    #[error("its program is not known here; add the engine to the tournament file")]
    Unknown,
    #[error("its files are not on this machine")]
    NotDownloaded,
    #[error("a `registered` engine needs a cluster; use `rookery tournament submit`")]
    Registered,
    #[error(
        "this worker cannot sandbox uploaded programs, and its log says why; --no-sandbox runs them \
         unconfined"
    )]
    NoSandbox,
    #[error(
        "this rookery has no version {} of the bot {:?}; use the release that the tournament was made with",
        .0.version, .0.name
    )]
    Builtin(Builtin),
}

/// Why a program did not run.
#[derive(Debug, thiserror::Error)]
pub enum RunFailure {
    /// The file is missing, or is not a program.
    #[error(transparent)]
    Program(io::Error),
    /// The machine is out of memory, processes or space, or the sandbox's launcher did not start.
    #[error(transparent)]
    Machine(io::Error),
    /// The program exited at once, as it does when a library or an instruction is missing.
    #[error("it {how}")]
    Ended { how: String, stderr: String, refusals: Box<[Refusal]> },
}

impl JobError {
    /// Returns the lines that follow the error's text. They may quote an engine or its options.
    pub(crate) fn detail(&self) -> String {
        let lines = match self {
            Self::CannotRun { cause, .. }
                if let RunFailure::Ended { stderr, refusals, .. } = &**cause =>
            {
                let last = stderr
                    .lines()
                    .last()
                    .map(|line| format!("its standard error ends with: {line}"));
                last.into_iter().chain(refusals.iter().map(ToString::to_string)).collect()
            }
            Self::Build { cause, .. } => cause.log().lines().map(String::from).collect(),
            Self::SandboxRefuses { stderr, .. } => stderr.lines().map(String::from).collect(),
            Self::Options { problems, .. } => problems.iter().map(ToString::to_string).collect(),
            Self::Book { cause, .. } => vec![cause.to_string()],
            _ => Vec::new(),
        };
        Vec::from_iter(lines.iter().map(|line| format!("  {line}"))).join("\n")
    }

    /// Returns the failure to report to the arbiter. It names an engine only if that one is at fault.
    pub(crate) fn to_failure(&self, job: JobKey) -> JobFailure {
        let (kind, engine) = match self {
            Self::CannotRun { engine, cause, .. } => (
                FailureKind::Start,
                Some(engine).filter(|_| !matches!(**cause, RunFailure::Machine(_))),
            ),
            Self::Build { engine, cause } => {
                (FailureKind::Build, Some(engine).filter(|_| cause.is_the_engines_fault()))
            }
            Self::Bench { engine, .. } => (FailureKind::Bench, Some(engine)),
            Self::Genfens { engine, .. } => (FailureKind::Genfens, Some(engine)),
            Self::Mismatch(mismatch) => (FailureKind::Mismatch, Some(&mismatch.engine)),
            Self::Options { engine, .. } => (FailureKind::Options, Some(engine)),
            Self::Book { engine, .. } => (FailureKind::Book, Some(engine)),
            Self::FileChanged { engine, .. } => (FailureKind::FileChanged, Some(engine)),
            Self::Unsuited(_) | Self::NoProgram { .. } | Self::SandboxRefuses { .. } => {
                (FailureKind::Unsuited, None)
            }
            Self::Fetch { .. } => (FailureKind::Download, None),
            Self::Refused { .. } => (FailureKind::Refused, None),
            _ => (FailureKind::Worker, None),
        };
        let (engine, cause) = (engine.cloned(), self.to_string());
        let builds =
            if let Self::Bench { builds, .. } = self { builds.clone() } else { Vec::new() };
        JobFailure { job, kind, engine, cause, detail: self.detail(), builds }
    }
}
