//! Playing a match to its end, here or on a cluster.

use std::time::{Duration, Instant};

use rookery_arbiter::Role;
use rookery_client::{Client, GameStream};
use rookery_lab::Lab;
use rookery_proto::v1::{SprtStatus, State as TournamentState, TournamentStatus};
use rookery_tournament::Tournament;
use rookery_web::documents;
use rookery_worker::{Tablebases, WorkerSettings};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::Level;

use super::console::Console;
use super::flags::Flags;
use super::pgn::hours;
use super::reporter::MatchReporter;
use super::state::MatchState;
use super::{hints, records, results, setup, warnings};
use crate::connection::Connection;
use crate::machine::warn_if_oversubscribed;
use crate::prepare::{Location, PreparedTournament, fail_with};
use crate::runtime::stop_signals;
use crate::{CommandError, Output, Result, bad_input, failed, note, open_files};

/// How often newly started games are announced.
const ANNOUNCE_EVERY: Duration = Duration::from_millis(100);
/// How long to wait for the last games' records once play has stopped.
const LAST_GAMES_TIMEOUT: Duration = Duration::from_secs(10);

/// Where the match's games are played: in this process, or on a cluster.
enum Executor {
    Here(Lab, Box<WorkerSettings>),
    Cluster(Client),
}

pub async fn run(mut flags: Flags, mut state: MatchState) -> Result<()> {
    let began = Instant::now();
    records::check_outputs(&flags)?;
    let mut console = Console::open(&flags)?;
    let mut prepared = prepare(&flags, &state, &mut console)?;
    if let Some(slots) = flags.concurrency.as_mut().filter(|_| flags.arbiter.is_none()) {
        *slots = open_files::slots_for(&prepared.loaded.tournament, *slots);
        console.slots = *slots;
    }
    let mut signals = stop_signals()?;
    let mut executor = Executor::open(&flags, &mut state, &prepared, &console).await?;
    let client = executor.client();
    // A refused change must leave the files as they are, and a bad path must start no tournament.
    let resumed = match &state.saved.tournament {
        Some(id) => {
            let update_and_resume =
                async |edit: &Tournament| client.update_and_resume(id, edit).await;
            Some(prepared.edit(state.saved.seed, update_and_resume).await?)
        }
        None => None,
    };
    let tournament = &prepared.loaded.tournament;
    let teams = tournament.boards[0].configuration.teams().len();
    let mut reporter = MatchReporter::new(&flags, state, console, teams)?;
    let status = match resumed {
        Some(status) => status,
        None => client.submit(tournament).await?,
    };
    reporter.begin(&status)?;

    let (stop, stopped) = (CancellationToken::new(), CancellationToken::new());
    let (tell_test, test) = watch::channel(None);
    let playing = async {
        let _stopped = stopped.drop_guard_ref();
        let watch = |status: &TournamentStatus| drop(tell_test.send_replace(status.sprt.clone()));
        executor.play(&status.id, stop.run_until_cancelled(signals.next()), watch).await
    };
    let following = async {
        let followed = follow(client.watch_games(&status.id), test, &mut reporter, &stopped).await;
        if followed.is_err() || reporter.is_halted {
            stop.cancel();
        }
        followed
    };
    let (ended, followed) = tokio::join!(playing, following);
    let ended = ended?;
    followed?;
    ended.sprt.iter().try_for_each(|test| reporter.follow_test(test.clone()))?;
    if let Executor::Here(lab, _) = executor {
        lab.close().await?;
    }

    let finished = !reporter.is_halted && ended.state() == TournamentState::Finished;
    warn_of_repeats(&ended, &mut reporter.console)?;
    conclude(&flags, &mut reporter, &ended, finished, began)?;
    if flags.json {
        Output { json: true }.json(&documents::Tournament::from(&ended))?;
    }
    match ended.error {
        _ if finished => Ok(()),
        _ if reporter.is_halted => Err(failed("-strict: stopped at a warning")),
        Some(error) => {
            reporter.console.log.write(Level::ERROR, &error);
            Err(CommandError::Failed(error))
        }
        None => Err(CommandError::Silent),
    }
}

fn warn_of_repeats(ended: &TournamentStatus, console: &mut Console) -> Result<()> {
    let TournamentStatus { repeated_games, games, remark, .. } = ended;
    if *repeated_games > 0 {
        console.warn(&format!(
            "{repeated_games} of the {games} games repeat an earlier one move for move, and add no \
             evidence; vary the games with -openings file=BOOK"
        ))?;
    }
    remark.iter().try_for_each(|remark| console.warn(remark))
}

/// Builds the tournament from the flags, and starts each engine once to check it.
fn prepare(flags: &Flags, state: &MatchState, console: &mut Console) -> Result<PreparedTournament> {
    let loaded = setup::load(flags, state.saved.seed)?;
    loaded.warnings.iter().try_for_each(|warning| console.warn(&hints::of_openings(warning)))?;
    let location = if flags.arbiter.is_some() { Location::Cluster } else { Location::Here };
    match (location, flags.concurrency) {
        (Location::Cluster, Some(_)) => {
            note("On a cluster, the workers' slots replace -concurrency.")
        }
        (Location::Here, slots) if !flags.force_concurrency => {
            warn_if_oversubscribed(&loaded.tournament, slots.unwrap_or(1));
        }
        _ => {}
    }
    let prepared = PreparedTournament::probe_engines(loaded, location)?;
    let problems = prepared.findings.option_problems.iter().map(warnings::of_option);
    let others = prepared.findings.warnings.iter().map(ToString::to_string);
    let warnings: Vec<_> = problems.chain(others).collect();
    warnings.iter().try_for_each(|warning| console.warn(warning))?;
    fail_with(prepared.findings.errors.iter().map(hints::of_engine))?;
    match prepared.findings.overridden_options.first().map(warnings::of_option) {
        // A resumed match was played without the option so far, and its options cannot be edited.
        Some(problem) if state.is_resumed() => console.warn(&problem)?,
        Some(problem) => return Err(bad_input(problem)),
        None => {}
    }
    if flags.strict && !warnings.is_empty() {
        return Err(failed("-strict: stopped at a warning"));
    }
    Ok(prepared)
}

/// Passes every stored game to the reporter, until the games end or the reporter halts.
async fn follow(
    mut games: GameStream,
    mut test: watch::Receiver<Option<SprtStatus>>,
    reporter: &mut MatchReporter<'_>,
    stopped: &CancellationToken,
) -> Result<()> {
    let mut silence = Duration::ZERO;
    while !reporter.is_halted && silence < LAST_GAMES_TIMEOUT {
        if test.has_changed().unwrap_or(false) {
            let latest = test.borrow_and_update().clone();
            latest.into_iter().try_for_each(|test| reporter.follow_test(test))?;
        }
        match tokio::time::timeout(ANNOUNCE_EVERY, games.next()).await {
            Ok(next) => {
                let Some(games) = next? else { break };
                silence = Duration::ZERO;
                reporter.receive(games)?;
            }
            Err(_) if stopped.is_cancelled() => silence += ANNOUNCE_EVERY,
            Err(_) => reporter.flush()?,
        }
    }
    Ok(())
}

fn conclude(
    flags: &Flags,
    reporter: &mut MatchReporter,
    status: &TournamentStatus,
    finished: bool,
    began: Instant,
) -> Result<()> {
    reporter.conclude()?;
    let console = &mut reporter.console;
    results::places(status).into_iter().for_each(|line| console.line(line));
    match reporter.state.resume_flags() {
        _ if finished => reporter.state.finish(flags),
        Some(flag) => console.line(format_args!(
            "Tournament was interrupted. To resume the tournament, run: rookery match {flag}"
        )),
        None => console.line("Tournament was interrupted."),
    }
    console.line("Finished match");
    console.line(format_args!("Total Time: {} (hours:minutes:seconds)\n", hours(began.elapsed())));
    console.flush()
}

impl Executor {
    async fn open(
        flags: &Flags,
        state: &mut MatchState,
        prepared: &PreparedTournament,
        console: &Console,
    ) -> Result<Self> {
        if let Some(arbiter) = flags.arbiter.clone() {
            let (token_file, tls_ca) = (flags.token_file.clone(), flags.tls_ca.clone());
            let client = Connection { arbiter, token_file, tls_ca }.client(Role::Admin)?;
            state.use_folders(flags)?;
            client.upload(&prepared.loaded.tournament, &prepared.loaded.sources).await?;
            return Ok(Self::Cluster(client));
        }
        let tables = flags.tablebases.as_deref().map(Tablebases::open).transpose();
        let slots = flags.concurrency.unwrap_or(1);
        let mut settings = WorkerSettings::new("local".into(), slots, prepared.programs.clone());
        settings.tablebases = tables.map_err(|cause| bad_input!("-tb: {cause}"))?;
        settings.pin = flags.affinity.clone().map(|cores| cores.0);
        settings.traffic = console.log.traffic(flags);
        settings.rest = flags.wait;
        settings.on_start = Some(console.on_start());
        let lab = Lab::open(&state.open_store(flags)?, prepared.loaded.books.clone()).await?;
        Ok(Self::Here(lab, settings.into()))
    }

    fn client(&self) -> Client {
        match self {
            Self::Here(lab, _) => lab.client().clone(),
            Self::Cluster(client) => client.clone(),
        }
    }

    /// Plays until the tournament ends, or pauses it when `interrupt` completes.
    async fn play(
        &mut self,
        id: &str,
        interrupt: impl Future,
        mut watch: impl FnMut(&TournamentStatus),
    ) -> Result<TournamentStatus> {
        let client = match self {
            Self::Here(lab, settings) => {
                return Ok(lab.play(id, WorkerSettings::clone(settings), interrupt, watch).await?);
            }
            Self::Cluster(client) => client,
        };
        note!("The match is tournament {id} of the cluster.");
        let mut said = None;
        let watch = |status: &TournamentStatus| {
            if let Some(reason) = status.waiting.as_ref().filter(|_| status.waiting != said) {
                note!("Waiting: {reason}");
            }
            said.clone_from(&status.waiting);
            watch(status);
        };
        tokio::select! {
            ended = client.wait(id, watch) => Ok(ended?),
            _ = interrupt => Ok(client.pause_or_cancel(id, TournamentState::Paused).await?),
        }
    }
}
