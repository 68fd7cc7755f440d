//! `rookery tournament`: submitting, steering and reading a cluster's tournaments.

use std::path::{Path, PathBuf};

use rookery_arbiter::Role;
use rookery_client::Client;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::Tournament;
use rookery_web::documents;

use crate::connection::Connection;
use crate::export::{Export, ExportFormat, GameWriter};
use crate::output::table;
use crate::prepare::{Location, PreparedTournament};
use crate::progress::Progress;
use crate::{Output, Result, status};

/// Submit, steer and read the tournaments of a cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery tournament submit open.toml --wait")]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    /// Print the skew, fairness and playability of plain chess too
    #[arg(long, global = true)]
    fairness: bool,
    #[command(subcommand)]
    action: TournamentCommand,
}

#[derive(clap::Subcommand)]
enum TournamentCommand {
    /// Upload a tournament's programs, and start it
    #[command(after_help = "Example:\n  rookery tournament submit open.toml --wait")]
    Submit {
        /// The tournament file
        file: PathBuf,
        /// Wait for the tournament to end, showing its progress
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
        which: TournamentArgument,
        /// The edited tournament file
        file: PathBuf,
        /// Wait for the tournament to end, showing its progress
        #[arg(long)]
        wait: bool,
    },
    /// List tournaments, newest first
    #[command(after_help = "Example:\n  rookery tournament list")]
    List,
    /// Show the standings, and the score of each colour
    #[command(after_help = "Example:\n  rookery tournament show 5f0c2a9e41b7d386 --json")]
    Show(TournamentArgument),
    /// Stop playing for now; games in progress are played again later
    #[command(after_help = "Example:\n  rookery tournament pause 5f0c2a9e41b7d386")]
    Pause(TournamentArgument),
    /// Resume a paused or failed tournament; in any other, let suspended engines play again
    #[command(after_help = "Example:\n  rookery tournament resume 5f0c2a9e41b7d386")]
    Resume(TournamentArgument),
    /// Stop for good, and keep the stored games
    #[command(after_help = "Example:\n  rookery tournament cancel 5f0c2a9e41b7d386")]
    Cancel(TournamentArgument),
    /// Print the stored games in index order
    #[command(
        after_help = "Example:\n  rookery tournament games 5f0c2a9e41b7d386 --format pgn > open.pgn"
    )]
    Games {
        #[command(flatten)]
        which: TournamentArgument,
        /// The output format [default: jsonl, or with --json one list]
        #[arg(long)]
        format: Option<ExportFormat>,
    },
}

#[derive(clap::Args)]
struct TournamentArgument {
    /// The tournament's id
    id: String,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let Arguments { connection, fairness, action } = arguments;
    if let TournamentCommand::Submit { file, dry_run: true, .. } = &action {
        return PreparedTournament::read(file, Location::Cluster)?.dry_run(1, out);
    }
    let client = connection.client(Role::Admin)?;
    use TournamentCommand::{Submit, Update};
    let waits = matches!(action, Submit { wait: true, .. } | Update { wait: true, .. });
    let status = match action {
        Submit { file, .. } => send(&client, None, &file).await?,
        Update { which, file, .. } => send(&client, Some(&which.id), &file).await?,
        TournamentCommand::Show(which) => client.status(&which.id).await?,
        TournamentCommand::Pause(which) => client.set_state(&which.id, State::Paused).await?,
        TournamentCommand::Resume(which) => client.set_state(&which.id, State::Running).await?,
        TournamentCommand::Cancel(which) => client.set_state(&which.id, State::Cancelled).await?,
        TournamentCommand::List => return list(&client.tournaments(None).await?, out),
        TournamentCommand::Games { which, format } => {
            let format =
                format.unwrap_or(if out.json { ExportFormat::Json } else { ExportFormat::Jsonl });
            return Export::new(client, which.id, vec![GameWriter::stdout(format)]).finish().await;
        }
    };
    if !waits {
        return status::print(&status, fairness, out);
    }
    let TournamentStatus { id, games_planned, .. } = &status;
    note!("Tournament {id} has {games_planned} games. It goes on if you stop waiting.");
    let mut progress = Progress::new(&status);
    let ended = client.wait(id, move |status| progress.show(status)).await?;
    status::conclude(&ended, fairness, out)
}

/// Submits a tournament, or updates the one with this id.
async fn send(client: &Client, id: Option<&str>, file: &Path) -> Result<TournamentStatus> {
    let mut prepared = PreparedTournament::read(file, Location::Cluster)?;
    prepared.check()?;
    let stored = match id {
        Some(id) => Some(client.status(id).await?),
        None => None,
    };
    prepared.check_options(stored.as_ref())?;
    client.upload(&prepared.loaded.tournament, &prepared.loaded.sources).await?;
    Ok(match stored {
        Some(stored) => {
            let update = async |edit: &Tournament| client.update(&stored.id, edit).await;
            prepared.edit(stored.seed(), update).await?
        }
        None => client.submit(&prepared.loaded.tournament).await?,
    })
}

fn list(tournaments: &[TournamentStatus], out: Output) -> Result<()> {
    if out.json {
        let items: Vec<documents::Headline> = documents::all(tournaments);
        return out.json(&documents::List::whole(items));
    }
    let mut table = table(["Id", "Name", "State", "Games"]);
    for status in tournaments {
        let games = format!("{}/{}", status.games, status.games_planned);
        table.add_row([&status.id, &status.name, status.state().word(), &games]);
    }
    out.text(table.trim_fmt())
}
