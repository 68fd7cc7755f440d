//! `rookery run`: playing a tournament file on this machine.

use std::path::{Path, PathBuf};

use rookery_lab::Lab;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::Tournament;
use rookery_worker::WorkerSettings;

use crate::connection::DEFAULT_DATA;
use crate::export::{Export, ExportFormat, KeepOldFile, ReservedFile};
use crate::machine::{
    MachineArguments, RuntimeArguments, default_slots, local_builds, warn_if_oversubscribed,
};
use crate::prepare::{Location, PreparedTournament};
use crate::progress::Progress;
use crate::runtime::stop_signals;
use crate::serving::{DASHBOARD, listen_for_browsers};
use crate::training_data::{DataFolder, FileSizeArguments};
use crate::{CommandError, Output, Result, note, open_files, output_files, parsers, status};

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
    #[arg(long, value_name = "N", value_parser = parsers::slot_count())]
    concurrency: Option<usize>,
    /// Write every game to this file, as PGN
    #[arg(long, value_name = "FILE")]
    pgn: Option<PathBuf>,
    /// Write every game to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    games: Option<PathBuf>,
    /// Write the games to this folder as training data, in numbered files with a manifest
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    file_size: FileSizeArguments,
    /// Serve the dashboard, also after the last game, until Ctrl-C [default: 127.0.0.1:7400]
    #[arg(long, value_name = "ADDR")]
    serve: Option<Option<String>>,
    /// Let --serve listen beyond this machine, without TLS
    #[arg(long, requires = "serve")]
    insecure: bool,
    /// Run each program in the sandbox, from a copy of its files, as a worker would
    #[arg(long)]
    sandbox: bool,
    #[command(flatten)]
    runtimes: RuntimeArguments,
    /// Print the skew, fairness and playability of plain chess too
    #[arg(long)]
    fairness: bool,
    #[command(flatten)]
    machine: MachineArguments,
}

pub async fn run(mut arguments: Arguments, out: Output) -> Result<()> {
    let (data, runtimes) = (&arguments.data, &arguments.runtimes.runtimes);
    let location =
        if arguments.sandbox { Location::Sandbox { data, runtimes } } else { Location::Here };
    let mut prepared = PreparedTournament::read(&arguments.file, location)?;
    let tournament = &prepared.loaded.tournament;
    let slots = arguments.concurrency.unwrap_or_else(|| default_slots(tournament));
    let slots = open_files::slots_for(tournament, slots);
    warn_if_oversubscribed(tournament, slots);
    if arguments.dry_run {
        return prepared.dry_run(slots, out);
    }
    prepared.check()?;
    arguments.machine.use_tables_of(tournament, prepared.loaded.syzygy.as_deref())?;
    let paths = [(&arguments.pgn, ExportFormat::Pgn), (&arguments.games, ExportFormat::Jsonl)];
    let mut taken: Vec<_> = prepared.loaded.sources.values().chain([&arguments.file]).collect();
    taken.extend(&prepared.loaded.board_files);
    if let Some(log) = &arguments.machine.engine_log {
        output_files::check(log, &taken)?;
        taken.push(log);
    }
    let settings = WorkerSettings::new("local".to_owned(), slots, prepared.programs.clone());
    let mut settings = arguments.machine.apply(settings)?;
    settings.local_builds = Some(local_builds(prepared.loaded.sources.clone()));
    let mut files = Vec::new();
    for (path, format) in paths {
        let Some(path) = path else { continue };
        files.push(ReservedFile::open(path, format, &taken)?);
        taken.push(path);
    }

    let folder = arguments
        .out
        .as_ref()
        .map(|path| DataFolder::open(path, &arguments.file_size))
        .transpose()?;
    let (listener, site) = match arguments.serve {
        Some(address) => Some(listen_for_browsers("--serve", address, arguments.insecure).await?),
        None => None,
    }
    .unzip();
    let dashboard = listener.map(|listener| (listener, DASHBOARD));
    let mut lab =
        Lab::open_with_dashboard(&arguments.data, prepared.loaded.books.clone(), dashboard).await?;
    let stored = lab.stored(&tournament.name).await?.filter(|_| !arguments.fresh);
    prepared.check_options(stored.as_ref())?;
    folder.iter().try_for_each(|folder| folder.check_is_for(stored.as_ref().map(|it| &*it.id)))?;
    let mut status = match stored {
        Some(stored) => resume(&lab, &stored, &mut prepared, &arguments.file).await?,
        None => lab.client().submit(tournament).await?,
    };
    if let Some(site) = &site {
        note!("The dashboard is at {site}/tournaments/{}", status.id);
        crate::serving::offer_sign_in(lab.client(), site, &format!("/tournaments/{}", status.id))
            .await?;
    }
    let backup = if status.games == 0 { KeepOldFile::Always } else { KeepOldFile::UnlessRewritten };
    let writers =
        files.into_iter().map(|file| file.into_writer(backup)).collect::<Result<_, _>>()?;
    let mut export = Export::new(lab.client().clone(), status.id.clone(), writers);
    export.training_data =
        folder.map(|it| it.into_writer(lab.client().clone(), status.clone(), None)).transpose()?;
    if status.datagen.is_some() && export.training_data.is_none() {
        note!(
            "The games are only stored. To write the training data, now or later, add --out DIR."
        );
    }

    match (status.games, status.games_planned - status.games) {
        _ if status.next_stage.is_some() => {}
        (stored, _) if status.state() == State::Finished => note!(
            "Nothing is left to play: all {stored} games are stored. --fresh starts another tournament."
        ),
        (0, _) | (_, 0) => {}
        (stored, left) => {
            note!("Resuming: {stored} games are stored, and {left} are left to play.")
        }
    }
    loop {
        if status.state() != State::Finished {
            status = play(&mut lab, &status, settings.clone(), &mut export).await?;
        }
        let Some(next) = status::next_stage(lab.client(), &status, arguments.fairness, out).await?
        else {
            break;
        };
        export.go_on_with(next.id.clone()).await?;
        status = if next.state() == State::Finished {
            next
        } else {
            lab.client().set_state(&next.id, State::Running).await?
        };
    }
    export.finish().await?;
    let keeps_serving = site.is_some() && status.state() != State::Paused;
    let mut signals = keeps_serving.then(stop_signals).transpose()?;
    let concluded = status::conclude(&status, arguments.fairness, out);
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
    prepared: &mut PreparedTournament,
    file: &Path,
) -> Result<TournamentStatus> {
    let update_and_resume =
        async |edit: &Tournament| lab.client().update_and_resume(&stored.id, edit).await;
    let resumed = prepared.edit(stored.seed(), update_and_resume).await;
    resumed.map_err(|error| match error.into() {
        CommandError::BadInput(cause) => {
            bad_input!("{}: {cause}; --fresh starts another, and keeps the old one", file.display())
        }
        other => other,
    })
}

/// Plays until the end or a signal, and keeps the exported files up with the games.
pub async fn play(
    lab: &mut Lab,
    status: &TournamentStatus,
    settings: WorkerSettings,
    export: &mut Export,
) -> Result<TournamentStatus> {
    let (mut signals, mut progress) = (stop_signals()?, Progress::new(status));
    let playing = export.keep_up_during(async |cannot_export| {
        let interrupt = cannot_export.run_until_cancelled(signals.next());
        lab.play(&status.id, settings, interrupt, |status| progress.show(status)).await
    });
    Ok(playing.await??)
}
