//! Trying an engine before any game is played.

use std::{path::Path, time::Duration};

use rookery_files::Launch;
use rookery_os::trace::{FileUse, Trace};
use rookery_rules::{Configuration, Game};
use rookery_tournament::{Clock, Conditions, Engine, EngineOption, Program, TimeControl};
use tokio_util::sync::CancellationToken;

use crate::engine::waiter::{Interruption, NoAnswer, TimeLimit, Waiter};
use crate::engine::{EngineError, ProcessSpec, Recorder, RunningEngine};
use crate::error::{JobError, NoProgram};
use crate::pauses::PauseDetector;
use crate::programs::ProgramSource;
use crate::protocol::{Mismatch, OptionProblem, ThreadsProblem, Turn};
use crate::{Programs, StartError};

/// The time allowed for a trial run's search of depth 1. Files that are opened later are missed.
const TRIAL_RUN_TIMEOUT: Duration = Duration::from_secs(2);

/// What an engine's handshake showed.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ProbeReport {
    /// The configurations and time controls that the engine cannot play.
    pub mismatches: Vec<Mismatch>,
    /// The user's options that are unknown or have a bad value.
    pub option_problems: Vec<OptionProblem>,
    /// The user's options that a configuration would set to another value.
    pub overridden_options: Vec<OptionProblem>,
    /// Whether the user set `threads`, but the engine has no option for it.
    pub lacks_threads_option: bool,
    /// The options that the engine declares.
    pub options: Vec<EngineOption>,
    /// The files that the engine used. Empty for a built-in bot, or if tracing is not possible.
    pub files: FileUse,
}

/// What an engine did from its start to the end of a few short searches.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct TrialRun {
    /// Set if the engine did not start, or ended before it had moved.
    pub failure: Option<StartError>,
    /// The files that the engine used. Empty if tracing is not possible.
    pub files: FileUse,
}

/// What a trial run is to show.
#[derive(Clone, Copy, Debug)]
pub enum TrialPurpose {
    /// The files that an engine needs in order to move.
    FilesRead,
    /// The files that an engine writes. Some engines save a file only once they have played.
    FilesWritten,
}

/// Starts an engine, shakes hands, sets its options, and checks it against each configuration
/// and against its own time control, if it has one.
///
/// This blocks. It downloads nothing, so the engine must be built in or one of
/// [`BundlePolicy::Local`](crate::BundlePolicy::Local).
pub fn probe(
    engine: &Engine,
    configurations: &[Configuration],
    conditions: &Conditions,
    programs: &Programs,
) -> Result<ProbeReport, StartError> {
    Recorder::new(&conditions.recording)?;
    let (spec, pause_detector) =
        (spec_of(engine, programs)?, PauseDetector::start().map_err(JobError::Thread)?);
    let waiter = Waiter { pause_detector: &pause_detector, stop: &CancellationToken::new() };
    let (probed, files) = traced(&spec, &programs.rookery, |spec| {
        let (mut running, option_problems) = start(spec, conditions, waiter)?;
        let mut report = ProbeReport {
            option_problems,
            options: running.declared_options(),
            ..ProbeReport::default()
        };
        let threads_problem = running.threads_problem();
        report.lacks_threads_option = threads_problem == Some(ThreadsProblem::NoOption);
        if let Some(ThreadsProblem::OutOfRange(cause)) = threads_problem {
            report.option_problems.push(running.option_problem(cause));
        }
        let boards = configurations.iter().filter_map(|board| running.mismatch(board));
        let time = engine.settings.time_control.as_ref().and_then(|it| running.time_mismatch(it));
        report.mismatches = boards.chain(time).collect();
        report.overridden_options =
            configurations.iter().filter_map(|board| running.overridden_option(board)).collect();
        RunningEngine::quit_in_background([running]);
        Ok(report)
    });
    Ok(ProbeReport { files, ..probed? })
}

/// Like [`probe`], but also asks for a move, since some engines open files only when they search.
pub fn run_trial(
    engine: &Engine,
    configuration: &Configuration,
    conditions: &Conditions,
    programs: &Programs,
    purpose: TrialPurpose,
) -> TrialRun {
    let prepared = spec_of(engine, programs)
        .and_then(|spec| Ok((spec, PauseDetector::start().map_err(JobError::Thread)?)));
    let (spec, pause_detector) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => return TrialRun { failure: Some(error.into()), files: FileUse::default() },
    };
    let waiter = Waiter { pause_detector: &pause_detector, stop: &CancellationToken::new() };
    trial_run_of(&spec, configuration, conditions, &programs.rookery, purpose, waiter)
}

pub(crate) fn trial_run_of(
    spec: &ProcessSpec,
    configuration: &Configuration,
    conditions: &Conditions,
    rookery: &Path,
    purpose: TrialPurpose,
    waiter: Waiter,
) -> TrialRun {
    let (game, control) = (Game::new(configuration.start()), TimeControl::of_depth(1));
    let clocks = vec![Clock::new(&control, None); configuration.seats()];
    let turn = &Turn::new(&game, &clocks, &control);
    let brief = &Conditions { start_timeout: TRIAL_RUN_TIMEOUT, ..Conditions::default() };
    let games = match purpose {
        TrialPurpose::FilesRead => 1,
        TrialPurpose::FilesWritten => 3,
    };
    let search = |mut running: RunningEngine| {
        for _ in 0..games {
            running = running.new_game(turn, brief, waiter)?;
            running.ask(turn);
            let time_limit = TimeLimit::until(TRIAL_RUN_TIMEOUT, Duration::ZERO);
            match waiter.answer(&mut running, time_limit, |_| {}) {
                Err(NoAnswer::Closed(after)) => {
                    return Err(running.crashed(after, "at its first move"));
                }
                Err(_) => break,
                Ok(_) => {}
            }
            let Some(reusable) = running.end_game(None, TRIAL_RUN_TIMEOUT, waiter) else {
                return Ok(());
            };
            running = reusable;
        }
        running.quit();
        Ok(())
    };
    let (tried, files) = traced(spec, rookery, |spec| {
        let (running, _) = start(spec, conditions, waiter)?;
        let searched = search(running).map_err(|error| StartError::of(&spec.engine, error));
        searched.or_else(|error| {
            if error.is_stall() || error.is_spawn_failure() { Ok(()) } else { Err(error) }
        })
    });
    TrialRun { failure: tried.err(), files }
}

/// Calls `work` with a user's program under the tracer, and returns the files that it used. If
/// `work` fails, the tracer may be the cause, so `work` is called again without it.
fn traced<T>(
    spec: &ProcessSpec,
    rookery: &Path,
    work: impl Fn(&ProcessSpec) -> Result<T, StartError>,
) -> (Result<T, StartError>, FileUse) {
    let is_traceable =
        matches!(spec.engine.program, Program::Bundle(_)) && spec.launch.confinement.is_none();
    let mut under_tracer = spec.clone();
    let Launch { program, arguments, .. } = &mut under_tracer.launch;
    let Some(Ok(trace)) = is_traceable.then(|| Trace::wrap(program, arguments, rookery)) else {
        return (work(spec), FileUse::default());
    };
    match work(&under_tracer) {
        Err(error) if !error.is_stall() => (work(spec), trace.read()),
        done => (done, trace.read()),
    }
}

fn start(
    spec: &ProcessSpec,
    conditions: &Conditions,
    waiter: Waiter,
) -> Result<(RunningEngine, Vec<OptionProblem>), StartError> {
    loop {
        match RunningEngine::start(spec, conditions.start_timeout, waiter, None) {
            Err(EngineError::Interrupted(Interruption::Pause)) => {}
            started => return started.map_err(|error| StartError::of(&spec.engine, error)),
        }
    }
}

fn spec_of(engine: &Engine, programs: &Programs) -> Result<ProcessSpec, JobError> {
    match programs.source(engine)? {
        ProgramSource::Here(launch) => Ok(ProcessSpec::new(engine, *launch)),
        ProgramSource::Nowhere | ProgramSource::Cache { .. } => Err(JobError::NoProgram {
            engine: engine.name.clone(),
            cause: NoProgram::NotDownloaded,
        }),
    }
}
