//! The commands that deal with an arbiter's registry of bots.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use rookery_arbiter::{Role, is_part_of_a_store, read_token};
use rookery_client::Client;
use rookery_files::load_bot;
use rookery_proto::v1::{Admission, EntryState, ListEnginesRequest};
use rookery_tournament::{EngineRef, EngineSettings, Protocol};

use super::{
    check::{option, protocol},
    show,
};
use crate::{
    connection::Connection,
    failure::Failure,
    output::{Output, note},
    runtime::StopSignals,
};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Upload a bot as a new version, and have it tried for admission
    #[command(
        after_help = "Examples:\n  rookery engine submit examples/bots/python --name mine --wait\n  \
                            rookery engine submit bot.py --name mine --legal-moves --enter 5f0c2a9e41b7d386"
    )]
    Submit(Submit),
    /// List the versions of all bots
    #[command(after_help = "Example:\n  rookery engine list --limit 20 --after mine@3")]
    List {
        /// The most to list
        #[arg(long, default_value_t = 1_000, value_parser = clap::value_parser!(u32).range(1..=1_000))]
        limit: u32,
        /// The last version of the page before
        #[arg(long, value_name = "NAME@V")]
        after: Option<String>,
        #[command(flatten)]
        connection: Connection,
    },
    /// Show a version's admission and ratings
    #[command(after_help = "Example:\n  rookery engine show mine@3")]
    Show {
        /// Without a version, the newest
        #[arg(value_name = "NAME[@V]")]
        engine: String,
        #[command(flatten)]
        connection: Connection,
    },
    /// Enter an admitted version on a ladder
    #[command(after_help = "Example:\n  rookery engine enter mine@3 5f0c2a9e41b7d386")]
    Enter(Place),
    /// Have a version play no more on a ladder; its games are kept
    #[command(after_help = "Example:\n  rookery engine retire mine@3 5f0c2a9e41b7d386")]
    Retire(Place),
}

#[derive(clap::Args)]
pub struct Submit {
    /// A program, a script, or a folder or archive (tar, tar.gz, zip) with a bot.toml
    path: PathBuf,
    /// Up to 32 of a-z, 0-9, `-`, `_` and `.`
    #[arg(long)]
    name: EngineRef,
    /// The ladder to enter once it is admitted
    #[arg(long, value_name = "ID")]
    enter: Option<String>,
    /// Wait for the verdict, and fail if it is rejected
    #[arg(long)]
    wait: bool,
    /// End every `go` with `searchmoves` and all legal moves
    #[arg(long)]
    legal_moves: bool,
    /// What it speaks [default: uci]
    #[arg(long, value_parser = protocol())]
    protocol: Option<Protocol>,
    /// Set one of its options; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = option)]
    options: Vec<(String, String)>,
    /// A configuration that it plays; may be repeated [default: all]
    #[arg(long = "configuration", value_name = "NAME")]
    configurations: Vec<String>,
    /// How many threads it uses
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU32>,
    /// The memory that it needs, in MiB
    #[arg(long, value_name = "MIB")]
    memory_mb: Option<NonZeroU32>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Place {
    /// The version
    #[arg(value_name = "NAME@V")]
    engine: String,
    /// The ladder's id
    id: String,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(action: Action, out: Output) -> Result<(), Failure> {
    let version = match action {
        Action::Submit(arguments) => {
            // Caught, so that an unpacked archive is removed.
            let stop = StopSignals::listen()?.into_token();
            let ended = stop.run_until_cancelled(submit(arguments, out)).await;
            return ended.unwrap_or_else(|| {
                Err(Failure::running("interrupted; `rookery engine list` shows what is stored"))
            });
        }
        Action::List { limit, after, connection } => {
            let page = connection
                .client(Role::Admin)?
                .engines(ListEnginesRequest { after, limit })
                .await?;
            return show::list(&page, out);
        }
        Action::Show { engine, connection } => {
            connection.client(Role::Admin)?.engine(&engine).await
        }
        Action::Enter(Place { engine, id, connection }) => {
            connection.client(Role::Admin)?.enter(&engine, &id).await
        }
        Action::Retire(Place { engine, id, connection }) => {
            connection.client(Role::Admin)?.retire(&engine, &id).await
        }
    };
    show::version(&version?, out)
}

async fn submit(arguments: Submit, out: Output) -> Result<(), Failure> {
    let Submit { legal_moves, protocol, options, configurations, threads, memory_mb, .. } =
        arguments;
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
        .map_err(Failure::input)?;
    let is_secret = |file: &Path| is_part_of_a_store(file) || is_token_file(file, &client);
    for path in bot.leave_out(is_secret) {
        note(format_args!("{path} is not uploaded, since it is a token or part of a data folder."));
    }
    let mut version =
        client.submit_engine(&bot.engine, &bot.sources, arguments.enter.as_deref()).await?;
    drop(bot);
    if !arguments.wait {
        return show::version(&version, out);
    }
    if !version.is_settled() {
        let (label, mut said) = (version.label(), None);
        note(format_args!("{label} is stored. Its admission goes on if you stop waiting."));
        let verdict = client.wait_for_admission(&label, |version| {
            if said != version.waiting {
                said.clone_from(&version.waiting);
                said.iter().for_each(|cause| note(show::waiting(cause)));
            }
        });
        version = verdict.await?;
    }
    show::version(&version, out)?;
    let is_turned_away = version.ladders.iter().any(|entry| {
        entry.state() == EntryState::Refused && arguments.enter.as_ref() == Some(&entry.tournament)
    });
    if version.admission() == Admission::Rejected || is_turned_away {
        Err(Failure::Silent)
    } else {
        Ok(())
    }
}

/// Whether all that a file holds is a token: the one in use, or anyone's if its name says so.
fn is_token_file(file: &Path, client: &Client) -> bool {
    let is_a_token =
        |word: String| word.len() == 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    read_token(file).is_ok_and(is_a_token) && (name.contains("token") || client.holds_token(file))
}
