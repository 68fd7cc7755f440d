//! Trying an engine before any game is played.

use std::{path::Path, time::Duration};

use rookery_rules::{Configuration, Game, Termination};
use rookery_tournament::{Clock, Conditions, Engine, Program, Protocol, TimeControl};
use tokio_util::sync::CancellationToken;

use crate::{
    Programs,
    engine::{
        EngineError, EngineFault, ProcessSpec, Recorder, Running,
        watch::{Interruption, NoAnswer, TimeLimit, Watch},
    },
    pauses::PauseDetector,
    programs::Source,
    protocol::{OptionProblem, ThreadsProblem, Turn},
    trace::{FileUse, Trace},
};

/// A trial run's search is of one ply, and what takes longer than this is left unseen.
const TRIAL_RUN_TIMEOUT: Duration = Duration::from_secs(2);

/// What an engine's handshake showed. Each entry names the engine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Probe {
    /// One for each configuration or time control that it cannot play.
    pub mismatches: Vec<String>,
    /// One for each of its options that is unknown or has a bad value.
    pub option_problems: Vec<OptionProblem>,
    /// One for each configuration that would set one of its options to something else.
    pub overridden_options: Vec<OptionProblem>,
    /// What is allowed but probably not meant.
    pub warning: Option<String>,
    /// The files that a user's own program used. Empty where it cannot be traced.
    pub files: FileUse,
}

/// What an engine did from its start to the end of a few short searches.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct TrialRun {
    /// Set if it did not start, or ended before it had moved.
    pub failure: Option<StartError>,
    /// Empty where it cannot be traced.
    pub files: FileUse,
}

/// What a trial run is to show.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// The files that an engine needs in order to move.
    FilesRead,
    /// The files that it writes. Some engines save one only once they have played.
    FilesWritten,
}

impl Purpose {
    fn games(self) -> usize {
        match self {
            Self::FilesRead => 1,
            Self::FilesWritten => 3,
        }
    }
}

/// Why an engine did not start.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct StartError {
    message: String,
    spawn_failure: bool,
    stalled: bool,
}

impl StartError {
    /// Whether its program could not be executed at all on this machine.
    pub fn is_spawn_failure(&self) -> bool {
        self.spawn_failure
    }

    fn cannot_run(message: String) -> Self {
        Self { message, spawn_failure: true, stalled: false }
    }

    fn fault(
        engine: &Engine,
        EngineFault { reason, detail, exit_report, .. }: EngineFault,
    ) -> Self {
        let speaks = match engine.protocol {
            Protocol::Uci => "speaks UCI",
            Protocol::Xboard => "speaks XBoard",
        };
        let hint = match reason {
            Termination::Stall => format!(
                "check that it {speaks}, as its `protocol` says, and flushes its output, or raise `start_timeout`"
            ),
            Termination::Memory => "raise its `memory_mb`, or lower its `Hash`".to_owned(),
            _ => format!("check its `command`, `files` and `options`, and that it {speaks}"),
        };
        let mut message = format!("engine {:?} {detail}; {hint}", engine.name);
        for (title, text) in [
            ("the last lines exchanged", exit_report.exchange.join("\n")),
            ("its standard error", exit_report.stderr),
        ] {
            if !text.is_empty() {
                message += &format!("\n  {title}:\n    {}", text.replace('\n', "\n    "));
            }
        }
        Self { message, spawn_failure: false, stalled: reason == Termination::Stall }
    }

    fn of(engine: &Engine, error: EngineError) -> Self {
        match error {
            EngineError::EngineFault(fault) => Self::fault(engine, fault),
            EngineError::Interruption(Interruption::Failure(failure)) => {
                Self::cannot_run(failure.reason)
            }
            EngineError::Interruption(Interruption::Pause | Interruption::Stopped) => Self {
                message: format!("engine {:?}: this machine stood still; try again", engine.name),
                spawn_failure: false,
                stalled: true,
            },
        }
    }
}

/// Starts an engine, shakes hands, sets its options, and checks it against each configuration
/// and against its own time control, if it has one.
///
/// This blocks. It downloads nothing, so the engine must be built in or one of
/// [`Bundles::Local`](crate::Bundles::Local).
pub fn probe(
    engine: &Engine,
    configurations: &[Configuration],
    conditions: &Conditions,
    programs: &Programs,
) -> Result<Probe, StartError> {
    Recorder::new(&conditions.recording).map_err(|message| StartError {
        message,
        spawn_failure: false,
        stalled: false,
    })?;
    let (spec, pause_detector) = (spec_of(engine, programs)?, start_pause_detector()?);
    let watch = Watch { pause_detector: &pause_detector, stop: &CancellationToken::new() };
    let (probed, files) = traced(&spec, &programs.rookery, |spec| {
        let (running, mut option_problems) = start(spec, conditions, watch)?;
        let (name, mut warning) = (&engine.name, None);
        match running.threads_problem() {
            Some(ThreadsProblem::OutOfRange(cause)) => {
                option_problems.push(running.option_problem(cause))
            }
            Some(ThreadsProblem::NoOption) => {
                warning = Some(format!(
                    "engine {name:?} has no option for its `threads`, so they only reserve cores"
                ));
            }
            None => {}
        }
        let mismatches = configurations
            .iter()
            .filter_map(|configuration| running.mismatch(configuration))
            .chain(engine.time_control.iter().filter_map(|control| running.time_mismatch(control)))
            .collect();
        let overridden_options =
            configurations.iter().filter_map(|board| running.overridden_option(board)).collect();
        Running::dismiss([running]);
        Ok(Probe {
            mismatches,
            option_problems,
            overridden_options,
            warning,
            files: FileUse::default(),
        })
    });
    Ok(Probe { files, ..probed? })
}

/// As [`probe`], and has the engine make the first move of a game or more, since some read or write files only then.
pub fn run_trial(
    engine: &Engine,
    configuration: &Configuration,
    conditions: &Conditions,
    programs: &Programs,
    purpose: Purpose,
) -> TrialRun {
    let prepared = spec_of(engine, programs).and_then(|spec| Ok((spec, start_pause_detector()?)));
    let (spec, pause_detector) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => return TrialRun { failure: Some(error), files: FileUse::default() },
    };
    let watch = Watch { pause_detector: &pause_detector, stop: &CancellationToken::new() };
    trial_run_of(&spec, configuration, conditions, &programs.rookery, purpose, watch)
}

pub(crate) fn trial_run_of(
    spec: &ProcessSpec,
    configuration: &Configuration,
    conditions: &Conditions,
    rookery: &Path,
    purpose: Purpose,
    watch: Watch,
) -> TrialRun {
    let (game, control) = (Game::new(configuration.start()), TimeControl::of_depth(1));
    let clocks = vec![Clock::new(&control, None); configuration.seats()];
    let turn = &Turn {
        game: &game,
        seat: game.turn(),
        clocks: &clocks,
        control: &control,
        detailed: false,
    };
    let brief = &Conditions { start_timeout: TRIAL_RUN_TIMEOUT, ..Conditions::default() };
    let search = |mut running: Running| {
        for _ in 0..purpose.games() {
            running = running.new_game(turn, brief, watch)?;
            running.ask(turn);
            let time_limit = TimeLimit::until(TRIAL_RUN_TIMEOUT, Duration::ZERO);
            match watch.answer(&mut running, time_limit, |_| {}) {
                Err(NoAnswer::Closed(after)) => {
                    return Err(running.crashed(after, "at its first move"));
                }
                Err(_) => break,
                Ok(_) => {}
            }
            let Some(reusable) = running.end_game(None, TRIAL_RUN_TIMEOUT, watch) else {
                return Ok(());
            };
            running = reusable;
        }
        running.quit();
        Ok(())
    };
    let (tried, files) = traced(spec, rookery, |spec| {
        let (running, _) = start(spec, conditions, watch)?;
        let searched = search(running).map_err(|error| StartError::of(&spec.engine, error));
        searched
            .or_else(|error| if error.stalled || error.spawn_failure { Ok(()) } else { Err(error) })
    });
    TrialRun { failure: tried.err(), files }
}

/// Does `work` with a user's own program under the tracer. If that fails, the tracer may be the
/// cause, so `work` is done again without it.
fn traced<T>(
    spec: &ProcessSpec,
    rookery: &Path,
    work: impl Fn(&ProcessSpec) -> Result<T, StartError>,
) -> (Result<T, StartError>, FileUse) {
    let is_traceable =
        matches!(spec.engine.program, Program::Bundle(_)) && spec.launch.confinement.is_none();
    let mut under_tracer = spec.clone();
    let Some(Ok(trace)) = is_traceable.then(|| Trace::of(&mut under_tracer.launch, rookery)) else {
        return (work(spec), FileUse::default());
    };
    match work(&under_tracer) {
        Err(error) if !error.stalled => (work(spec), trace.read()),
        done => (done, trace.read()),
    }
}

fn start(
    spec: &ProcessSpec,
    conditions: &Conditions,
    watch: Watch,
) -> Result<(Running, Vec<OptionProblem>), StartError> {
    loop {
        match Running::start(spec, conditions.start_timeout, watch, None) {
            Err(EngineError::Interruption(Interruption::Pause)) => {}
            started => return started.map_err(|error| StartError::of(&spec.engine, error)),
        }
    }
}

fn spec_of(engine: &Engine, programs: &Programs) -> Result<ProcessSpec, StartError> {
    match programs.source(engine).map_err(StartError::cannot_run)? {
        Source::Here(launch) => Ok(ProcessSpec::new(engine, launch)),
        Source::Nowhere | Source::Arbiter { .. } => Err(StartError::cannot_run(format!(
            "engine {:?}: its files are not on this machine",
            engine.name
        ))),
    }
}

fn start_pause_detector() -> Result<PauseDetector, StartError> {
    PauseDetector::start()
        .map_err(|error| StartError::cannot_run(format!("cannot start a thread: {error}")))
}
