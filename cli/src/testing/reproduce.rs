//! `rookery reproduce`: sending an engine the dialogue that led to its forfeit.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rookery_client::Client;
use rookery_files::{Launch, find_engine};
use rookery_rules::Termination;
use rookery_tournament::{Engine, Fault};
use rookery_worker::{BundlePolicy, Repetition, RepetitionEnd};
use serde_json::json;

use super::place::{Place, PlaceArguments, repository_data_folder};
use crate::connection::{DEFAULT_ADDRESS, DEFAULT_DATA};
use crate::engine::EngineCopy;
use crate::machine::{programs, sandbox};
use crate::{Output, Result, bad_input, failed, output_files, parsers};

/// Send an engine the dialogue that led to its crash or illegal move
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rookery reproduce my-branch/stc 17\n  \
    rookery reproduce 5f0c 17 -- ./engine-debug\n  rookery reproduce 5f0c 17 --write crash.txt")]
pub struct Arguments {
    /// The tournament's name, its id, or the start of its id
    tournament: String,
    /// The game's number, from 1, as on its page
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    game: u64,
    /// Run no engine, and write the lines that it was sent to this file, for a debugger
    #[arg(long, value_name = "FILE", conflicts_with = "command")]
    write: Option<PathBuf>,
    /// How long to wait for each answer [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = parsers::timeout)]
    timeout: Option<Duration>,
    /// Build and run a cluster's engine without the sandbox
    #[arg(long)]
    no_sandbox: bool,
    #[command(flatten)]
    place: PlaceArguments,
    /// The program to run, such as a build for debugging [default: the one that played]
    #[arg(last = true)]
    command: Vec<String>,
}

const TIMEOUT: Duration = Duration::from_secs(60);

pub async fn run(mut arguments: Arguments, out: Output) -> Result<()> {
    let (place, id) = find(&mut arguments.place, &arguments.tournament).await?;
    let (fault, engine) = place.client().forfeit(&id, arguments.game - 1).await?;
    note!("In game {}, {} {}.", arguments.game, engine.name, fault.detail);
    if let Some(path) = &arguments.write {
        output_files::check(path, None::<&Path>)?;
        let sent = fault.dialogue.lines().filter_map(|line| line.strip_prefix("> "));
        output_files::write(path, &String::from_iter(sent.map(|line| format!("{line}\n"))))?;
        return out.either(&json!({"file": path}), format_args!("Wrote {}", path.display()));
    }
    let is_on_a_cluster = matches!(place, Place::Cluster(_));
    // A cluster's command is someone else's, and could name any program of this machine with any argument.
    let own = if is_on_a_cluster && arguments.command.is_empty() {
        None
    } else {
        own_program(&arguments.command, &engine)?
    };
    let (launch, _copy) = match own {
        Some(launch) => (launch, None),
        None => {
            let is_confined = is_on_a_cluster && !arguments.no_sandbox;
            let copy = fetch(place.client(), &engine, is_confined).await?;
            (copy.launch.clone(), Some(copy))
        }
    };
    place.close().await?;
    let (dialogue, timeout) = (fault.dialogue.clone(), arguments.timeout.unwrap_or(TIMEOUT));
    let repeat = move || rookery_worker::repeat(&launch, &dialogue, timeout);
    let repetition = tokio::task::spawn_blocking(repeat).await.map_err(failed)?;
    print(&repetition.map_err(|cause| failed!("cannot start the engine: {cause}"))?, &fault, out)
}

/// Unless told where, looks in the repository's store, in that of `rookery run`, and then on this machine's arbiter.
async fn find(arguments: &mut PlaceArguments, typed: &str) -> Result<(Place, String)> {
    if arguments.cluster().is_some() || arguments.data.is_some() {
        let place = arguments.open(Default::default()).await?;
        let id = place.client().find_tournament(typed).await?;
        return Ok((place, id));
    }
    let mut first_error = None;
    let folders = repository_data_folder().into_iter().chain([DEFAULT_DATA.into()]);
    for folder in folders.filter(|it| rookery_arbiter::has_store(it)) {
        arguments.data = Some(folder);
        match find_in(arguments.open(Default::default()).await, typed).await {
            Ok(found) => return Ok(found),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    let arbiter = arguments.connect(DEFAULT_ADDRESS)?;
    find_in(Ok(arbiter), typed).await.map_err(|error| first_error.unwrap_or(error))
}

/// Also asks for the tournament's status, since `find_tournament` takes a whole id without checking it.
async fn find_in(place: Result<Place>, typed: &str) -> Result<(Place, String)> {
    let place = place?;
    let id = place.client().find_tournament(typed).await?;
    place.client().status(&id).await?;
    Ok((place, id))
}

/// Returns the program that the user names, or the one that played if it still lies where the tournament's file had it.
fn own_program(command: &[String], engine: &Engine) -> Result<Option<Launch>> {
    if !command.is_empty() {
        return Ok(Some(find_engine(command, &[]).map_err(bad_input)?.1));
    }
    let Some(bundle) = engine.bundles().next() else {
        return Err(bad_input!("{} is no program of its own; name one after --", engine.name));
    };
    // The file at that path may have been rebuilt since the game.
    let program = |engine: &Engine| {
        engine
            .bundles()
            .find_map(|it| Some(it.command.iter().find_map(|word| it.file_meant_by(word))?.hash))
    };
    let found = find_engine(&bundle.command, &[])
        .ok()
        .filter(|_| bundle.build.is_none() && bundle.command.len() <= 2);
    Ok(found
        .filter(|(own, _)| program(own).is_some() && program(own) == program(engine))
        .map(|(_, launch)| launch))
}

/// Downloads an engine, and builds it if it has a build.
async fn fetch(client: &Client, engine: &Engine, is_confined: bool) -> Result<EngineCopy> {
    let (downloads, mut sources) = (tempfile::tempdir().map_err(failed)?, HashMap::new());
    for file in engine.bundles().take(1).flat_map(|bundle| &bundle.files) {
        let path = downloads.path().join(file.hash.to_string());
        let fetched = client.fetch(file.hash, &path).await;
        fetched.map_err(|cause| {
            bad_input!("cannot get {} ({cause}); name the program to run after --", file.path)
        })?;
        sources.insert(file.hash, path);
    }
    let confine = || {
        sandbox(&programs(BundlePolicy::Refuse)?, &[], &[])
            .map_err(|cause| failed!("{cause}; for an engine that you trust, give --no-sandbox"))
    };
    if engine.is_built_by_workers() {
        note!("Building {}.", engine.name);
    }
    EngineCopy::new(engine.clone(), &sources, is_confined.then(confine).transpose()?)
}

/// Fails if the engine does not forfeit in the same way again.
fn print(repetition: &Repetition, fault: &Fault, out: Output) -> Result<()> {
    let Repetition { end, is_complete, exchange, stderr } = repetition;
    let original = fault.dialogue.lines().last().and_then(|line| line.strip_prefix("< "));
    let when = if *is_complete { "" } else { ", before the end of the dialogue" };
    let first_words =
        |line: &str| Vec::from_iter(line.split_whitespace().take(2).map(str::to_owned));
    let (is_the_same, ending) = match end {
        RepetitionEnd::Ended(status) => {
            let how =
                status.map_or("closed its pipes".to_owned(), |status| format!("ended ({status})"));
            (
                matches!(fault.forfeit.reason, Termination::Crash | Termination::Memory),
                format!("The engine {how}{when}."),
            )
        }
        RepetitionEnd::Silent => (
            fault.forfeit.reason == Termination::Stall,
            format!("The engine gave no answer{when}."),
        ),
        RepetitionEnd::Answered(answer) => {
            let is_the_same_move = original.map(first_words) == Some(first_words(answer));
            (
                is_the_same_move && fault.forfeit.reason == Termination::IllegalMove,
                format!("The engine answered `{answer}`."),
            )
        }
    };
    let is_reproduced = is_the_same && *is_complete;
    let verdict = if is_reproduced {
        "The fault is reproduced."
    } else {
        "The same fault did not happen at the same point. It may depend on timing, so try a few times."
    };
    let stderr_part = if stderr.is_empty() {
        String::new()
    } else {
        format!("\nIts standard error ends with:\n{}\n", stderr.trim_end())
    };
    let document = json!({"reproduced": is_reproduced, "ending": ending, "exchange": exchange, "stderr": stderr});
    out.either(
        &document,
        format_args!("{}\n{stderr_part}\n{ending} {verdict}", exchange.join("\n")),
    )?;
    if is_reproduced { Ok(()) } else { Err(crate::CommandError::Verdict(super::UNDECIDED)) }
}
