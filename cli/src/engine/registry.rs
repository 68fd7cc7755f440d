//! The commands that deal with an arbiter's registry of bots.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use rookery_arbiter::{Role, is_part_of_a_store, read_token};
use rookery_client::Client;
use rookery_files::load_bot;
use rookery_os::sandbox::system_search_path;
use rookery_proto::v1::{Admission, EntryState, ListEnginesRequest};
use rookery_tournament::{EngineRef, EngineSettings, Protocol};

use super::{packages::add_packages, show};
use crate::connection::Connection;
use crate::runtime::stop_token;
use crate::{CommandError, Output, Result, bad_input, failed, note, parsers};

#[derive(clap::Subcommand)]
pub enum RegistryCommand {
    /// Upload a bot as a new version, and start its admission test
    #[command(
        after_help = "Examples:\n  rookery engine submit examples/bots/python --name mine --wait\n  \
                            rookery engine submit bot.py --name mine --legal-moves --enter 5f0c2a9e41b7d386"
    )]
    Submit(SubmitArguments),
    /// List the versions of all bots
    #[command(after_help = "Example:\n  rookery engine list --limit 20 --after mine@3")]
    List {
        /// The most versions to list
        #[arg(long, default_value_t = 1_000, value_parser = clap::value_parser!(u32).range(1..=1_000))]
        limit: u32,
        /// List only the versions after this one
        #[arg(long, value_name = "NAME@V")]
        after: Option<String>,
        #[command(flatten)]
        connection: Connection,
    },
    /// Show a version's admission and ratings
    #[command(after_help = "Example:\n  rookery engine show mine@3")]
    Show {
        /// The bot; without a version, its newest
        #[arg(value_name = "NAME[@V]")]
        engine: String,
        #[command(flatten)]
        connection: Connection,
    },
    /// Enter an admitted version on a ladder
    #[command(after_help = "Example:\n  rookery engine enter mine@3 5f0c2a9e41b7d386")]
    Enter(LadderArguments),
    /// Withdraw a version from a ladder; its games are kept
    #[command(after_help = "Example:\n  rookery engine retire mine@3 5f0c2a9e41b7d386")]
    Retire(LadderArguments),
}

#[derive(clap::Args)]
pub struct SubmitArguments {
    /// A program, a script, one file of C, C++, Rust or Java, or a folder or archive (tar, tar.gz, zip) with a bot.toml
    path: PathBuf,
    /// The bot's name: up to 32 of a-z, 0-9, `-`, `_` and `.`
    #[arg(long)]
    name: EngineRef,
    /// The ladder or contest to enter once the bot is admitted
    #[arg(long, value_name = "ID")]
    enter: Option<String>,
    /// Wait for the admission test, and fail if the bot is rejected
    #[arg(long)]
    wait: bool,
    /// End every `go` with `searchmoves` and all legal moves
    #[arg(long)]
    legal_moves: bool,
    /// The bot's protocol [default: uci]
    #[arg(long, value_parser = parsers::protocol())]
    protocol: Option<Protocol>,
    /// Set one of the bot's options; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = parsers::option)]
    options: Vec<(String, String)>,
    /// A configuration that the bot plays; may be repeated [default: all]
    #[arg(long = "configuration", value_name = "NAME")]
    configurations: Vec<String>,
    /// How many threads the bot uses
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU32>,
    /// The memory that the bot needs, in MiB
    #[arg(long, value_name = "MIB")]
    memory_mb: Option<NonZeroU32>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct LadderArguments {
    /// The bot and its version
    #[arg(value_name = "NAME@V")]
    engine: String,
    /// The ladder's name, its id, or the start of its id
    id: String,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(action: RegistryCommand, out: Output) -> Result<()> {
    let version = match action {
        RegistryCommand::Submit(arguments) => {
            // Catch signals, so that an unpacked archive is removed before the process exits.
            let stop = stop_token()?;
            let ended = stop.run_until_cancelled(submit(arguments, out)).await;
            return ended.unwrap_or_else(|| {
                Err(failed("interrupted; `rookery engine list` shows what is stored"))
            });
        }
        RegistryCommand::List { limit, after, connection } => {
            let client = connection.client(Role::Admin)?;
            let page = client.engines(ListEnginesRequest { after, limit, own: false }).await?;
            return show::list(&page, out);
        }
        RegistryCommand::Show { engine, connection } => {
            connection.client(Role::Admin)?.engine(&engine).await
        }
        RegistryCommand::Enter(LadderArguments { engine, id, connection }) => {
            let client = connection.client(Role::Admin)?;
            client.enter(&engine, &client.find_tournament(&id).await?).await
        }
        RegistryCommand::Retire(LadderArguments { engine, id, connection }) => {
            let client = connection.client(Role::Admin)?;
            client.retire(&engine, &client.find_tournament(&id).await?).await
        }
    };
    show::version(&version?, out)
}

async fn submit(arguments: SubmitArguments, out: Output) -> Result<()> {
    let SubmitArguments {
        legal_moves, protocol, options, configurations, threads, memory_mb, ..
    } = arguments;
    let (threads, memory_mb) = (threads.map(u32::from), memory_mb.map(|size| size.get().into()));
    let flags = EngineSettings {
        options,
        configurations,
        legal_moves,
        threads,
        memory_mb,
        ..Default::default()
    };
    let client = arguments.connection.client(Role::Admin)?;
    let mut bot = load_bot(&arguments.path, &arguments.name.to_string(), protocol, &flags)
        .map_err(bad_input)?;
    let is_secret = |file: &Path| is_part_of_a_store(file) || is_token_file(file, &client);
    for path in bot.leave_out(is_secret) {
        note!("{path} is not uploaded, since it is a token or part of a data folder.");
    }
    if bot.may_need_packages() {
        add_packages(&mut bot, &client.workers().await?, &system_search_path())?;
    }
    let ladder = match &arguments.enter {
        Some(name) => Some(client.find_tournament(name).await?),
        None => None,
    };
    let mut version = client.submit_engine(&bot.engine, &bot.sources, ladder.as_deref()).await?;
    drop(bot);
    if !arguments.wait {
        return show::version(&version, out);
    }
    if !version.is_settled() {
        let (label, mut said) = (version.label(), None);
        note!("{label} is stored. Its admission goes on if you stop waiting.");
        let verdict = client.wait_for_admission(&label, |version| {
            if said != version.waiting {
                said.clone_from(&version.waiting);
                said.iter().for_each(|cause| note(show::waiting(cause)));
            }
        });
        version = verdict.await?;
    }
    show::version(&version, out)?;
    let is_refused = version.ladders.iter().any(|entry| {
        entry.state() == EntryState::Refused && ladder.as_ref() == Some(&entry.tournament)
    });
    let has_failed = version.admission() == Admission::Rejected || is_refused;
    if has_failed { Err(CommandError::Silent) } else { Ok(()) }
}

/// Returns true if a file holds just a token, and is either named like one or the one in use.
fn is_token_file(file: &Path, client: &Client) -> bool {
    let is_a_token =
        |word: String| word.len() == 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    read_token(file).is_ok_and(is_a_token) && (name.contains("token") || client.token_is_in(file))
}
