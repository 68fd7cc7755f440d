//! Playing a match to its end, here or on a cluster.

use std::time::{Duration, Instant};

use rookery_arbiter::Role;
use rookery_client::{Client, NewGames};
use rookery_lab::Lab;
use rookery_proto::v1::{SprtStatus, State as Stage, TournamentStatus};
use rookery_tournament::Tournament;
use rookery_web::documents;
use rookery_worker::{Tablebases, WorkerSettings};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::Level;

use super::{
    console::Console, flags::Flags, hints, pgn::hours, records, reporter::MatchReporter, results,
    setup, state::State, warnings,
};
use crate::{
    connection::Connection,
    entry::{Entry, Site, fail_with},
    failure::Failure,
    machine::warn_if_crowded,
    open_files,
    output::{Output, note},
    runtime::StopSignals,
};

/// How soon a game that has begun is announced.
const ANNOUNCE_EVERY: Duration = Duration::from_millis(100);
/// How long the last games are waited for, once play has stopped.
const LAST_GAMES_TIMEOUT: Duration = Duration::from_secs(10);

/// Who plays the games.
enum Host {
    Here(Lab, Box<WorkerSettings>),
    Cluster(Client),
}

pub async fn run(mut flags: Flags, mut state: State) -> Result<(), Failure> {
    let began = Instant::now();
    records::check_outputs(&flags)?;
    let mut console = Console::open(&flags)?;
    let mut entry = enter(&flags, &state, &mut console)?;
    if let Some(slots) = flags.concurrency.as_mut().filter(|_| flags.arbiter.is_none()) {
        *slots = open_files::slots_within_limit(
            *slots,
            open_files::engines_per_slot(&entry.loaded.tournament),
        );
        console.slots = *slots;
    }
    let mut signals = StopSignals::listen()?;
    let mut host = Host::open(&flags, &mut state, &entry, &console).await?;
    let client = host.client();
    // A refused change must leave the files as they are, and a bad path must start no tournament.
    let resumed = match &state.saved.tournament {
        Some(id) => {
            let go_on = async |edit: &Tournament| client.go_on(id, edit).await;
            Some(entry.edit(state.saved.seed, go_on).await?)
        }
        None => None,
    };
    let tournament = &entry.loaded.tournament;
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
        host.play(&status.id, stop.run_until_cancelled(signals.next()), watch).await
    };
    let following = async {
        let followed = follow(client.new_games(&status.id), test, &mut reporter, &stopped).await;
        if followed.is_err() || reporter.is_halted {
            stop.cancel();
        }
        followed
    };
    let (ended, followed) = tokio::join!(playing, following);
    let ended = ended?;
    followed?;
    ended.sprt.iter().try_for_each(|test| reporter.follow_test(test.clone()))?;
    if let Host::Here(lab, _) = host {
        lab.close().await?;
    }

    let finished = !reporter.is_halted && ended.state() == Stage::Finished;
    warn_of_repeats(&ended, &mut reporter.console)?;
    conclude(&flags, &mut reporter, &ended, finished, began)?;
    if flags.json {
        Output { json: true }.json(&documents::Tournament::from(&ended))?;
    }
    match ended.error {
        _ if finished => Ok(()),
        _ if reporter.is_halted => Err(Failure::running("-strict: stopped at a warning")),
        Some(error) => {
            reporter.console.log.write(Level::ERROR, &error);
            Err(Failure::Running(error))
        }
        None => Err(Failure::Silent),
    }
}

fn warn_of_repeats(ended: &TournamentStatus, console: &mut Console) -> Result<(), Failure> {
    let TournamentStatus { repeated_games, games, remark, .. } = ended;
    if *repeated_games > 0 {
        console.warn(&format!(
            "{repeated_games} of the {games} games repeat an earlier one move for move, and add no \
             evidence; vary the games with -openings file=BOOK"
        ))?;
    }
    remark.iter().try_for_each(|remark| console.warn(remark))
}

/// Makes the tournament, and tries its engines.
fn enter(flags: &Flags, state: &State, console: &mut Console) -> Result<Entry, Failure> {
    let loaded = setup::load(flags, state.saved.seed)?;
    loaded.warnings.iter().try_for_each(|warning| console.warn(&hints::of_openings(warning)))?;
    let site = if flags.arbiter.is_some() { Site::Cluster } else { Site::Here };
    match (site, flags.concurrency) {
        (Site::Cluster, Some(_)) => note("On a cluster, the workers' slots replace -concurrency."),
        (Site::Here, slots) if !flags.force_concurrency => {
            warn_if_crowded(&loaded.tournament, slots.unwrap_or(1));
        }
        _ => {}
    }
    let (entry, warnings) = Entry::try_out(loaded, site)?;
    let problems = entry.option_problems.iter().map(warnings::of_option);
    let warnings: Vec<_> = problems.chain(warnings.iter().map(ToString::to_string)).collect();
    warnings.iter().try_for_each(|warning| console.warn(warning))?;
    fail_with(entry.problems.iter().map(hints::of_engine))?;
    match entry.overridden_options.first().map(warnings::of_option) {
        // Its games so far were played without the option, and no edit may remove it.
        Some(problem) if state.is_resumed() => console.warn(&problem)?,
        Some(problem) => return Err(Failure::input(problem)),
        None => {}
    }
    if flags.strict && !warnings.is_empty() {
        return Err(Failure::running("-strict: stopped at a warning"));
    }
    Ok(entry)
}

/// Gives the reporter every game, until there are no more or it has had enough.
async fn follow(
    mut games: NewGames,
    mut test: watch::Receiver<Option<SprtStatus>>,
    reporter: &mut MatchReporter<'_>,
    stopped: &CancellationToken,
) -> Result<(), Failure> {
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
) -> Result<(), Failure> {
    reporter.conclude()?;
    let console = &mut reporter.console;
    results::places(status).into_iter().for_each(|line| console.line(line));
    match reporter.state.resumed_by() {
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

impl Host {
    async fn open(
        flags: &Flags,
        state: &mut State,
        entry: &Entry,
        console: &Console,
    ) -> Result<Self, Failure> {
        if let Some(arbiter) = flags.arbiter.clone() {
            let (token_file, tls_ca) = (flags.token_file.clone(), flags.tls_ca.clone());
            let client = Connection { arbiter, token_file, tls_ca }.client(Role::Admin)?;
            state.use_folders(flags)?;
            client.upload(&entry.loaded.tournament, &entry.loaded.sources).await?;
            return Ok(Self::Cluster(client));
        }
        let tables = flags.tablebases.as_deref().map(Tablebases::open).transpose();
        let mut settings = WorkerSettings::new(
            "local".into(),
            flags.concurrency.unwrap_or(1),
            entry.programs.clone(),
        );
        settings.tablebases =
            tables.map_err(|cause| Failure::input(format_args!("-tb: {cause}")))?;
        settings.pin = flags.affinity.clone().map(|cores| cores.0);
        settings.traffic = console.log.traffic(flags);
        settings.rest = flags.wait;
        settings.on_start = Some(console.on_start());
        let lab = Lab::open(&state.open_store(flags)?, entry.loaded.books.clone()).await?;
        Ok(Self::Here(lab, settings.into()))
    }

    fn client(&self) -> Client {
        match self {
            Self::Here(lab, _) => lab.client().clone(),
            Self::Cluster(client) => client.clone(),
        }
    }

    /// Until the tournament ends, or is paused by `interrupt`.
    async fn play(
        &mut self,
        id: &str,
        interrupt: impl Future,
        mut watch: impl FnMut(&TournamentStatus),
    ) -> Result<TournamentStatus, Failure> {
        let client = match self {
            Self::Here(lab, settings) => {
                return Ok(lab.play(id, WorkerSettings::clone(settings), interrupt, watch).await?);
            }
            Self::Cluster(client) => client,
        };
        note(format_args!("The match is tournament {id} of the cluster."));
        let mut said = None;
        let watch = |status: &TournamentStatus| {
            if let Some(reason) = status.waiting.as_ref().filter(|_| status.waiting != said) {
                note(format_args!("Waiting: {reason}"));
            }
            said.clone_from(&status.waiting);
            watch(status);
        };
        tokio::select! {
            ended = client.wait(id, watch) => Ok(ended?),
            _ = interrupt => Ok(client.halt(id, Stage::Paused).await?),
        }
    }
}
