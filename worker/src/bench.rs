//! Running the benches of a job's engines, in turn, so that their speeds can be compared.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rookery_files::Launch;
use rookery_os::command::{CommandFailure, Outcome, Task, TimedCommand};
use rookery_tournament::{BenchRun, BuildReport};
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

const MIN_RUNS: usize = 3;
/// Benches that are quick are run until they have taken this long together, for a narrower interval.
const TIME_TO_SPEND: Duration = Duration::from_secs(10);
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A machine's speed changes with its load, so the benches are run again after this long.
const RESULT_LASTS: Duration = Duration::from_secs(3_600);

/// Each engine's runs.
type Runs = Vec<Vec<BenchRun>>;
type Measurement = (Instant, Arc<OnceCell<Runs>>);

/// The benches that have been run, by the programs that were compared.
#[derive(Clone, Default)]
pub(crate) struct Benches(Arc<Mutex<HashMap<Vec<PathBuf>, Measurement>>>);

impl Benches {
    /// Dropping the future stops the benches.
    pub async fn get(&self, launches: Vec<Launch>) -> io::Result<Runs> {
        let cell = {
            let mut known = self.0.lock();
            known.retain(|_, (at, _)| at.elapsed() < RESULT_LASTS);
            let key = launches.iter().map(|launch| launch.program.clone()).collect();
            known.entry(key).or_insert_with(|| (Instant::now(), Arc::default())).1.clone()
        };
        let measure = async || {
            let stop = CancellationToken::new();
            let _stop_if_dropped = stop.clone().drop_guard();
            spawn_blocking(move || run_in_turn(&launches, &stop)).await.map_err(io::Error::other)?
        };
        cell.get_or_try_init(measure).await.cloned()
    }
}

fn run_in_turn(launches: &[Launch], stop: &CancellationToken) -> io::Result<Runs> {
    let (began, mut runs) = (Instant::now(), vec![Vec::new(); launches.len()]);
    for round in (0..BuildReport::MAX_RUNS)
        .take_while(|&round| round < MIN_RUNS || began.elapsed() < TIME_TO_SPEND)
    {
        // An engine whose last run gave no count is not run again.
        let mut turns =
            Vec::from_iter(launches.iter().zip(&mut runs).filter(|(_, runs)| runs.len() == round));
        // Going first may be an advantage, as on a processor that is heating up.
        if round % 2 == 1 {
            turns.reverse();
        }
        for (launch, runs) in turns {
            runs.extend(run_once(launch, stop)?);
        }
    }
    Ok(runs)
}

/// Runs an engine's program to its end, with `more` arguments. Keeps the lines that start with `kept_prefix`.
pub(crate) fn run_with_arguments(
    launch: &Launch,
    more: &[&str],
    kept_prefix: &'static str,
    time_limit: Duration,
    stop: &CancellationToken,
) -> io::Result<Outcome> {
    let Launch { program, arguments, dir: folder, confinement, .. } = launch;
    let arguments =
        Vec::from_iter(arguments.iter().cloned().chain(more.iter().map(|&it| it.into())));
    let (task, confinement) = (Task::Program(program, &arguments), confinement.as_ref());
    TimedCommand { task, folder, confinement, time_limit, kept_prefix }.run(|| stop.is_cancelled())
}

fn run_once(launch: &Launch, stop: &CancellationToken) -> io::Result<Option<BenchRun>> {
    let outcome = match run_with_arguments(launch, &["bench"], "", TIME_LIMIT, stop) {
        // The engine's first game reports this.
        Err(error) if rookery_os::process::is_bad_program(&error) => return Ok(None),
        outcome => outcome?,
    };
    // Some engines exit with a status of their own after a bench, but a bench that is cut short has no total.
    let has_ended = outcome.failure.is_none_or(
        |failure| matches!(failure, CommandFailure::Status(status) if rookery_os::process::has_exited_by_itself(status)),
    );
    Ok(BenchRun::parse(&outcome.output).filter(|_| has_ended))
}
