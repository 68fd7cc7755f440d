//! Trying an engine before any game is played.

use std::{path::Path, time::Duration};

use rookery_rules::{Configuration, Game, Termination};
use rookery_tournament::{Clock, Conditions, Engine, Program, Protocol, TimeControl};
use tokio_util::sync::CancellationToken;

use crate::{
    Programs,
    engine::{Offence, Recipe, Recorder, Running, Setback},
    programs::Source,
    protocol::{ThreadsProblem, Turn},
    pulse::Pulse,
    trace::{FileUse, Trace},
    watch::{Lapse, Patience, Trouble, Watch},
};

/// A rehearsal's search is of one ply, and what takes longer than this is left unseen.
const REHEARSAL_PATIENCE: Duration = Duration::from_secs(2);

/// What an engine's handshake showed. Each entry is a sentence that names the engine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Probe {
    /// One for each configuration or time control that it cannot play.
    pub mismatches: Vec<String>,
    /// One for each of its options that is unknown or has a bad value.
    pub option_problems: Vec<String>,
    /// One for each configuration that would set one of its options to something else.
    pub overridden_options: Vec<String>,
    /// What is allowed but probably not meant.
    pub warning: Option<String>,
    /// The files that a user's own program used. Empty where it cannot be traced.
    pub files: FileUse,
}

/// What an engine did from its start to the end of a few short searches.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Rehearsal {
    /// Set if it did not start, or ended before it had moved.
    pub failure: Option<StartError>,
    /// Empty where it cannot be traced.
    pub files: FileUse,
}

/// What a rehearsal is to show.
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

    fn offence(engine: &Engine, Offence { reason, detail, remains, .. }: Offence) -> Self {
        let speaks = match engine.protocol {
            Protocol::Uci => "speaks UCI",
            Protocol::Xboard => "speaks XBoard",
        };
        let cure = match reason {
            Termination::Stall => format!(
                "check that it {speaks}, as its `protocol` says, and flushes its output, or raise `start_timeout`"
            ),
            Termination::Memory => "raise its `memory_mb`, or lower its `Hash`".to_owned(),
            _ => format!("check its `command`, `files` and `options`, and that it {speaks}"),
        };
        let mut message = format!("engine {:?} {detail}; {cure}", engine.name);
        for (title, text) in [
            ("the last lines exchanged", remains.exchange.join("\n")),
            ("its standard error", remains.stderr),
        ] {
            if !text.is_empty() {
                message += &format!("\n  {title}:\n    {}", text.replace('\n', "\n    "));
            }
        }
        Self { message, spawn_failure: false, stalled: reason == Termination::Stall }
    }

    fn of(engine: &Engine, setback: Setback) -> Self {
        match setback {
            Setback::Offence(offence) => Self::offence(engine, offence),
            Setback::Trouble(Trouble::Failure(failure)) => Self::cannot_run(failure.reason),
            Setback::Trouble(Trouble::Gap | Trouble::Stopped) => Self {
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
    let (recipe, pulse) = (recipe_of(engine, programs)?, start_pulse()?);
    let watch = Watch { pulse: &pulse, stop: &CancellationToken::new() };
    let (probed, files) = traced(&recipe, &programs.rookery, |recipe| {
        let (running, mut option_problems) = start(recipe, conditions, watch)?;
        let (name, mut warning) = (&engine.name, None);
        match running.threads_problem() {
            Some(ThreadsProblem::OutOfRange(words)) => {
                option_problems.push(format!("engine {name:?} {words}"))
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
pub fn rehearse(
    engine: &Engine,
    configuration: &Configuration,
    conditions: &Conditions,
    programs: &Programs,
    purpose: Purpose,
) -> Rehearsal {
    let prepared = recipe_of(engine, programs).and_then(|recipe| Ok((recipe, start_pulse()?)));
    let (recipe, pulse) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => return Rehearsal { failure: Some(error), files: FileUse::default() },
    };
    let watch = Watch { pulse: &pulse, stop: &CancellationToken::new() };
    rehearse_recipe(&recipe, configuration, conditions, &programs.rookery, purpose, watch)
}

pub(crate) fn rehearse_recipe(
    recipe: &Recipe,
    configuration: &Configuration,
    conditions: &Conditions,
    rookery: &Path,
    purpose: Purpose,
    watch: Watch,
) -> Rehearsal {
    let (game, control) = (Game::new(configuration.start()), TimeControl::of_depth(1));
    let clocks = vec![Clock::new(&control, None); configuration.seats()];
    let turn = &Turn {
        game: &game,
        seat: game.turn(),
        clocks: &clocks,
        control: &control,
        detailed: false,
    };
    let brief = &Conditions { start_timeout: REHEARSAL_PATIENCE, ..Conditions::default() };
    let search = |mut running: Running| {
        for _ in 0..purpose.games() {
            running = running.new_game(turn, brief, watch)?;
            running.ask(turn);
            let patience = Patience::until(REHEARSAL_PATIENCE, Duration::ZERO);
            match watch.answer(&mut running, patience, |_| {}) {
                Err(Lapse::Closed(after)) => {
                    return Err(running.crashed(after, "at its first move"));
                }
                Err(_) => break,
                Ok(_) => {}
            }
            let Some(reusable) = running.end_game(None, REHEARSAL_PATIENCE, watch) else {
                return Ok(());
            };
            running = reusable;
        }
        running.quit();
        Ok(())
    };
    let (rehearsed, files) = traced(recipe, rookery, |recipe| {
        let (running, _) = start(recipe, conditions, watch)?;
        let searched = search(running).map_err(|setback| StartError::of(&recipe.engine, setback));
        searched
            .or_else(|error| if error.stalled || error.spawn_failure { Ok(()) } else { Err(error) })
    });
    Rehearsal { failure: rehearsed.err(), files }
}

/// Does `work` with a user's own program under the tracer. If that fails, the tracer may be the
/// cause, so `work` is done again without it.
fn traced<T>(
    recipe: &Recipe,
    rookery: &Path,
    work: impl Fn(&Recipe) -> Result<T, StartError>,
) -> (Result<T, StartError>, FileUse) {
    let is_traceable =
        matches!(recipe.engine.program, Program::Bundle(_)) && recipe.launch.confinement.is_none();
    let mut under_tracer = recipe.clone();
    let Some(Ok(trace)) = is_traceable.then(|| Trace::of(&mut under_tracer.launch, rookery)) else {
        return (work(recipe), FileUse::default());
    };
    match work(&under_tracer) {
        Err(error) if !error.stalled => (work(recipe), trace.read()),
        done => (done, trace.read()),
    }
}

fn start(
    recipe: &Recipe,
    conditions: &Conditions,
    watch: Watch,
) -> Result<(Running, Vec<String>), StartError> {
    loop {
        match Running::start(recipe, conditions.start_timeout, watch, None) {
            Err(Setback::Trouble(Trouble::Gap)) => {}
            started => return started.map_err(|setback| StartError::of(&recipe.engine, setback)),
        }
    }
}

fn recipe_of(engine: &Engine, programs: &Programs) -> Result<Recipe, StartError> {
    match programs.source(engine).map_err(StartError::cannot_run)? {
        Source::Here(launch) => Ok(Recipe::new(engine, launch)),
        Source::Nowhere | Source::Arbiter { .. } => Err(StartError::cannot_run(format!(
            "engine {:?}: its files are not on this machine",
            engine.name
        ))),
    }
}

fn start_pulse() -> Result<Pulse, StartError> {
    Pulse::start()
        .map_err(|error| StartError::cannot_run(format!("cannot start a thread: {error}")))
}
