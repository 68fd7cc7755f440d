//! `rookery tournament`: submitting, steering and reading a cluster's tournaments.

use std::path::PathBuf;

use rookery_arbiter::Role;
use rookery_client::Client;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::Tournament;
use rookery_web::documents;

use crate::{
    connection::Connection,
    entry::{Entry, Site},
    export::{Export, Format, Sink},
    failure::Failure,
    output::{Output, note, table},
    progress::Progress,
    status,
};

/// Submit, steer and read the tournaments of a cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery tournament submit open.toml --wait")]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Upload a tournament's programs, and start it
    #[command(after_help = "Example:\n  rookery tournament submit open.toml --wait")]
    Submit {
        /// The tournament file
        file: PathBuf,
        /// Follow it to its end
        #[arg(long)]
        wait: bool,
        /// Check the file and its engines, and say what would be played
        #[arg(long)]
        dry_run: bool,
    },
    /// Add engines, configurations or rounds, or withdraw an engine
    #[command(after_help = "Example:\n  rookery tournament update 5f0c2a9e41b7d386 open.toml")]
    Update {
        #[command(flatten)]
        which: Which,
        /// The edited tournament file
        file: PathBuf,
        /// Follow it to its end
        #[arg(long)]
        wait: bool,
    },
    /// List tournaments, newest first
    #[command(after_help = "Example:\n  rookery tournament list")]
    List,
    /// Show standings and seats' scores
    #[command(after_help = "Example:\n  rookery tournament show 5f0c2a9e41b7d386 --json")]
    Show(Which),
    /// Stop playing for now; games in progress are played again later
    #[command(after_help = "Example:\n  rookery tournament pause 5f0c2a9e41b7d386")]
    Pause(Which),
    /// Go on with a paused or failed tournament; on any other, lift its suspensions
    #[command(after_help = "Example:\n  rookery tournament resume 5f0c2a9e41b7d386")]
    Resume(Which),
    /// Stop for good, and keep the stored games
    #[command(after_help = "Example:\n  rookery tournament cancel 5f0c2a9e41b7d386")]
    Cancel(Which),
    /// Print the stored games in index order
    #[command(
        after_help = "Example:\n  rookery tournament games 5f0c2a9e41b7d386 --format pgn > open.pgn"
    )]
    Games {
        #[command(flatten)]
        which: Which,
        /// How to write them [default: jsonl, or with --json one list]
        #[arg(long)]
        format: Option<Format>,
    },
}

#[derive(clap::Args)]
struct Which {
    /// The tournament's id
    id: String,
}

pub async fn run(Arguments { connection, action }: Arguments, out: Output) -> Result<(), Failure> {
    if let Action::Submit { file, dry_run: true, .. } = &action {
        return Entry::read(file, Site::Cluster)?.dry_run(1, out);
    }
    let client = connection.client(Role::Admin)?;
    match action {
        Action::Submit { file, wait, .. } => {
            send(&client, None, Entry::read(&file, Site::Cluster)?, wait, out).await
        }
        Action::Update { which, file, wait } => {
            send(&client, Some(&which.id), Entry::read(&file, Site::Cluster)?, wait, out).await
        }
        Action::List => list(&client.tournaments(None).await?, out),
        Action::Show(which) => status::print(&client.status(&which.id).await?, out),
        Action::Pause(which) => {
            status::print(&client.set_state(&which.id, State::Paused).await?, out)
        }
        Action::Resume(which) => {
            status::print(&client.set_state(&which.id, State::Running).await?, out)
        }
        Action::Cancel(which) => {
            status::print(&client.set_state(&which.id, State::Cancelled).await?, out)
        }
        Action::Games { which, format } => {
            let format = format.unwrap_or(if out.json { Format::Json } else { Format::Jsonl });
            Export::new(client, which.id, vec![Sink::stdout(format)]).finish().await
        }
    }
}

/// Submits a tournament, or updates the one with this id.
async fn send(
    client: &Client,
    id: Option<&str>,
    mut entry: Entry,
    wait: bool,
    out: Output,
) -> Result<(), Failure> {
    entry.check()?;
    let stored = match id {
        Some(id) => Some(client.status(id).await?),
        None => None,
    };
    entry.check_options(stored.as_ref())?;
    client.upload(&entry.loaded.tournament, &entry.loaded.sources).await?;
    let status = match stored {
        Some(stored) => {
            let update = async |edit: &Tournament| client.update(&stored.id, edit).await;
            entry.edit(stored.seed(), update).await?
        }
        None => client.submit(&entry.loaded.tournament).await?,
    };
    if !wait {
        return status::print(&status, out);
    }
    note(format_args!(
        "Tournament {} has {} games. It goes on if you stop waiting.",
        status.id, status.games_planned
    ));
    let mut progress = Progress::new(&status);
    let ended = client.wait(&status.id, move |status| progress.show(status)).await?;
    status::conclude(&ended, out)
}

fn list(tournaments: &[TournamentStatus], out: Output) -> Result<(), Failure> {
    if out.json {
        let items: Vec<documents::Headline> = documents::all(tournaments);
        return out.json(&serde_json::json!({"items": items, "next": null}));
    }
    let mut table = table(["Id", "Name", "State", "Games"]);
    for status in tournaments {
        table.add_row([
            &status.id,
            &status.name,
            status.state().word(),
            &format!("{}/{}", status.games, status.games_planned),
        ]);
    }
    out.text(table.trim_fmt())
}
