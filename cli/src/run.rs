//! `rookery run`: playing a tournament file on this machine.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use rookery_lab::Lab;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::Tournament;
use rookery_worker::WorkerSettings;
use tokio_util::sync::CancellationToken;

use crate::{
    connection::DEFAULT_DATA,
    entry::{Entry, Site},
    export::{Backup, Export, Format, Reserved},
    failure::Failure,
    machine::{Machine, default_slots, slot_count, warn_if_crowded},
    open_files,
    output::{Output, note},
    output_files,
    progress::Progress,
    runtime::StopSignals,
    serving::{DASHBOARD, listen_locally},
    status,
};

const EXPORT_EVERY: Duration = Duration::from_millis(250);

/// Play a tournament on this machine, or the rest of one that was stopped
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery run tournament.toml --pgn games.pgn")]
pub struct Arguments {
    /// The tournament file
    file: PathBuf,
    /// The folder that keeps the games
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
    /// Start another tournament of this name, and keep the old one
    #[arg(long)]
    fresh: bool,
    /// Check the file and its engines, and say what would be played
    #[arg(long)]
    dry_run: bool,
    /// How many games to play at once [default: as many as the cores have room for]
    #[arg(long, value_name = "N", value_parser = slot_count())]
    concurrency: Option<usize>,
    /// Write every game to this file, as PGN
    #[arg(long, value_name = "FILE")]
    pgn: Option<PathBuf>,
    /// Write every game to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    games: Option<PathBuf>,
    /// Serve the dashboard, also after the last game, until Ctrl-C [default: 127.0.0.1:7400]
    #[arg(long, value_name = "ADDR")]
    serve: Option<Option<String>>,
    /// Let --serve listen beyond this machine, without TLS
    #[arg(long, requires = "serve")]
    insecure: bool,
    /// Confine each program as a worker would, with a copy of its own files
    #[arg(long)]
    sandbox: bool,
    #[command(flatten)]
    machine: Machine,
}

pub async fn run(mut arguments: Arguments, out: Output) -> Result<(), Failure> {
    let site = if arguments.sandbox { Site::Sandbox { data: &arguments.data } } else { Site::Here };
    let mut entry = Entry::read(&arguments.file, site)?;
    let tournament = &entry.loaded.tournament;
    let slots = arguments.concurrency.unwrap_or_else(|| default_slots(tournament));
    let slots = open_files::slots_within_limit(slots, open_files::engines_per_slot(tournament));
    warn_if_crowded(tournament, slots);
    if arguments.dry_run {
        return entry.dry_run(slots, out);
    }
    entry.check()?;
    arguments.machine.syzygy = arguments.machine.syzygy.take().or(entry.loaded.syzygy.clone());
    if tournament.conditions.adjudication.syzygy.is_some() && arguments.machine.syzygy.is_none() {
        return Err(Failure::input(
            "the tournament adjudicates by Syzygy tables; name their folder in its `syzygy` key, or with --syzygy",
        ));
    }
    let paths = [(&arguments.pgn, Format::Pgn), (&arguments.games, Format::Jsonl)];
    let mut taken: Vec<_> = entry.loaded.sources.values().chain([&arguments.file]).collect();
    taken.extend(&entry.loaded.board_files);
    if let Some(log) = &arguments.machine.engine_log {
        output_files::check(log, &taken)?;
        taken.push(log);
    }
    let settings = arguments.machine.settings("local".to_owned(), slots, entry.programs.clone())?;
    let mut files = Vec::new();
    for (path, format) in
        paths.into_iter().filter_map(|(path, format)| Some((path.as_ref()?, format)))
    {
        files.push(Reserved::open(path, format, &taken)?);
        taken.push(path);
    }

    let (listener, site) = match arguments.serve {
        Some(address) => Some(listen_locally("--serve", address, arguments.insecure).await?),
        None => None,
    }
    .unzip();
    let visitors = listener.map(|listener| (listener, DASHBOARD));
    let mut lab = Lab::open_to(&arguments.data, entry.loaded.books.clone(), visitors).await?;
    let stored = lab.stored(&tournament.name).await?.filter(|_| !arguments.fresh);
    entry.check_options(stored.as_ref())?;
    let mut status = match stored {
        Some(stored) => resume(&lab, &stored, &mut entry, &arguments.file).await?,
        None => lab.client().submit(tournament).await?,
    };
    if let Some(site) = &site {
        note(format_args!("The dashboard is at {site}/tournaments/{}", status.id));
    }
    let backup = if status.games == 0 { Backup::Always } else { Backup::UnlessRewritten };
    let sinks = files.into_iter().map(|file| file.into_sink(backup)).collect::<Result<_, _>>()?;
    let mut export = Export::new(lab.client().clone(), status.id.clone(), sinks);

    match (status.games, status.games_planned - status.games) {
        (stored, _) if status.state() == State::Finished => note(format_args!(
            "Nothing is left to play: all {stored} games are stored. --fresh starts another tournament."
        )),
        (0, _) | (_, 0) => {}
        (stored, left) => {
            note(format_args!("Resuming: {stored} games are stored, and {left} are left to play."))
        }
    }
    if status.state() != State::Finished {
        status = play(&mut lab, &status, settings.clone(), &mut export).await?;
    }
    export.finish().await?;
    let lingers = site.is_some() && status.state() != State::Paused;
    let mut signals = lingers.then(StopSignals::listen).transpose()?;
    let concluded = status::conclude(&status, out);
    if let Some(signals) = &mut signals {
        note("The dashboard stays up until Ctrl-C.");
        lab.work_until(settings, signals.next()).await?;
    }
    lab.close().await?;
    concluded
}

async fn resume(
    lab: &Lab,
    stored: &TournamentStatus,
    entry: &mut Entry,
    file: &Path,
) -> Result<TournamentStatus, Failure> {
    let go_on = async |edit: &Tournament| lab.client().go_on(&stored.id, edit).await;
    let resumed = entry.edit(stored.seed(), go_on).await;
    resumed.map_err(|error| match error.into() {
        Failure::Input(cause) => Failure::input(format_args!(
            "{}: {cause}; --fresh starts another, and keeps the old one",
            file.display()
        )),
        other => other,
    })
}

/// Plays until the end or a signal, and keeps the exported files up with the games.
async fn play(
    lab: &mut Lab,
    status: &TournamentStatus,
    settings: WorkerSettings,
    export: &mut Export,
) -> Result<TournamentStatus, Failure> {
    let (mut signals, mut progress, over) =
        (StopSignals::listen()?, Progress::new(status), CancellationToken::new());
    let playing = async {
        let _over = over.drop_guard_ref();
        lab.play(&status.id, settings, over.run_until_cancelled(signals.next()), |status| {
            progress.show(status)
        })
        .await
    };
    let exporting = async {
        let _over = over.drop_guard_ref();
        while tokio::time::timeout(EXPORT_EVERY, over.cancelled()).await.is_err() {
            export.catch_up().await?;
        }
        Ok::<_, Failure>(())
    };
    let (status, exported) = tokio::join!(playing, exporting);
    let status = status?;
    exported.map(|()| status)
}
