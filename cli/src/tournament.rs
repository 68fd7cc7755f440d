//! `rookery tournament`: submitting, controlling and reading a cluster's tournaments.

use std::path::{Path, PathBuf};

use rookery_client::Client;
use rookery_proto::v1::{MakeRulingRequest, SearchGamesRequest, State, TournamentStatus};
use rookery_tournament::Tournament;
use rookery_web::documents;

use crate::connection::Connection;
use crate::export::{Export, ExportFormat, GameWriter};
use crate::output::table;
use crate::prepare::{Location, PreparedTournament};
use crate::progress::Progress;
use crate::training_data::{DataFolder, FileSizeArguments};
use crate::{Output, Result, bad_input, parsers, status};

/// Submit, control and read the tournaments of a cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery tournament submit open.toml --wait")]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    /// For list, show, games, delete and rulings: use this data folder of `rookery run` or `rookery test`, instead of asking an arbiter
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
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
    /// Remove a tournament and its games for good, after asking
    #[command(after_help = "Example:\n  rookery tournament delete 5f0c2a9e41b7d386")]
    Delete {
        #[command(flatten)]
        which: TournamentArgument,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Have one game played again, and keep the original
    #[command(
        after_help = "Example:\n  rookery tournament replay open 17 --reason 'The machine was swapping'"
    )]
    Replay {
        #[command(flatten)]
        ruling: RulingArguments,
        /// The game's number, from 1
        game: u64,
    },
    /// Change one game's result, and keep the original
    #[command(
        after_help = "Example:\n  rookery tournament override open 17 1/2-1/2 --reason 'A tablebase draw'"
    )]
    Override {
        #[command(flatten)]
        ruling: RulingArguments,
        /// The game's number, from 1
        game: u64,
        /// 1-0, 0-1 or 1/2-1/2; or each seat's place, as in 1,2,2,4
        result: String,
    },
    /// Take an engine out for good, and annul its games
    #[command(
        after_help = "Example:\n  rookery tournament disqualify open toga --reason 'A clone'"
    )]
    Disqualify {
        #[command(flatten)]
        ruling: RulingArguments,
        /// The engine's name
        engine: String,
    },
    /// Leave a tournament's games out of ratings across tournaments
    #[command(after_help = "Example:\n  rookery tournament unrated open")]
    Unrated {
        #[command(flatten)]
        which: TournamentArgument,
        /// Count them again
        #[arg(long)]
        undo: bool,
    },
    /// Change which tournaments are played first; a test's later stages get the priority too
    #[command(after_help = "Example:\n  rookery tournament priority my-branch -1")]
    Priority {
        #[command(flatten)]
        which: TournamentArgument,
        /// A higher one is played first
        #[arg(allow_negative_numbers = true)]
        priority: i32,
    },
    /// Print the stored games in index order, or write them to a folder as training data
    #[command(
        after_help = "Example:\n  rookery tournament games 5f0c2a9e41b7d386 --format pgn > open.pgn"
    )]
    Games {
        #[command(flatten)]
        which: TournamentArgument,
        /// The output format [default: jsonl; with --json, one list; with --out, a datagen's own, or viriformat for chess]
        #[arg(long)]
        format: Option<ExportFormat>,
        /// Write training data to this folder: numbered files of the games without their openings, and a manifest
        #[arg(long = "out", value_name = "DIR", conflicts_with_all = ["engine", "ending"])]
        folder: Option<PathBuf>,
        #[command(flatten)]
        file_size: FileSizeArguments,
        /// Only this engine's games
        #[arg(long, value_name = "NAME")]
        engine: Option<String>,
        /// Only the games with this termination, such as crash
        #[arg(long, value_name = "TERMINATION", value_parser = parsers::termination())]
        ending: Option<String>,
    },
}

#[derive(clap::Args)]
struct TournamentArgument {
    /// The tournament's name, its id, or the start of its id
    #[arg(value_name = "TOURNAMENT")]
    typed: String,
}

#[derive(clap::Args)]
struct RulingArguments {
    #[command(flatten)]
    which: TournamentArgument,
    /// Why, in one line that everyone sees
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let Arguments { connection, data, fairness, action } = arguments;
    if let TournamentCommand::Submit { file, dry_run: true, .. } = &action {
        return PreparedTournament::read(file, Location::Cluster)?.dry_run(1, out);
    }
    use TournamentCommand::{Cancel, Pause, Priority, Resume, Submit, Update};
    if data.is_some()
        && matches!(
            action,
            Submit { .. } | Update { .. } | Pause(_) | Resume(_) | Cancel(_) | Priority { .. }
        )
    {
        return Err(bad_input("--data is only for list, show, games, delete and rulings"));
    }
    connection
        .with_client(data.as_deref(), async |client| act(client, action, fairness, out).await)
        .await
}

async fn act(
    client: &Client,
    action: TournamentCommand,
    fairness: bool,
    out: Output,
) -> Result<()> {
    use TournamentCommand::{Submit, Update};
    let waits = matches!(action, Submit { wait: true, .. } | Update { wait: true, .. });
    let id = async |which: TournamentArgument| client.find_tournament(&which.typed).await;
    let rule = async |RulingArguments { which, reason }, kind: &str, request| {
        let id = id(which).await?;
        client
            .make_ruling(MakeRulingRequest { id: id.clone(), kind: kind.into(), reason, ..request })
            .await?;
        client.status(&id).await
    };
    let on_game =
        |game, result| MakeRulingRequest { game: Some(game), result, ..Default::default() };
    let status = match action {
        TournamentCommand::Replay { ruling, game } => {
            rule(ruling, "replay", on_game(game, None)).await?
        }
        TournamentCommand::Override { ruling, game, result } => {
            rule(ruling, "override", on_game(game, Some(result))).await?
        }
        TournamentCommand::Disqualify { ruling, engine } => {
            rule(
                ruling,
                "disqualify",
                MakeRulingRequest { engine: Some(engine), ..Default::default() },
            )
            .await?
        }
        TournamentCommand::Unrated { which, undo } => {
            let id = id(which).await?;
            client.set_rated(&id, undo).await?;
            client.status(&id).await?
        }
        Submit { file, .. } => send(client, None, &file).await?,
        Update { which, file, .. } => send(client, Some(&id(which).await?), &file).await?,
        TournamentCommand::Show(which) => client.status(&id(which).await?).await?,
        TournamentCommand::Pause(which) => {
            client.set_state(&id(which).await?, State::Paused).await?
        }
        TournamentCommand::Resume(which) => {
            client.set_state(&id(which).await?, State::Running).await?
        }
        TournamentCommand::Cancel(which) => {
            client.set_state(&id(which).await?, State::Cancelled).await?
        }
        TournamentCommand::Priority { which, priority } => {
            client.set_priority(&id(which).await?, priority).await?
        }
        TournamentCommand::Delete { which, yes } => {
            return delete(client, &id(which).await?, yes, out).await;
        }
        TournamentCommand::List => return list(&client.tournaments(None).await?, out),
        TournamentCommand::Games { which, format, folder: Some(folder), file_size, .. } => {
            let (status, format) = (
                client.status(&id(which).await?).await?,
                format.map(ExportFormat::as_training_data),
            );
            let manifest = DataFolder::open(&folder, &file_size)?
                .into_writer(client.clone(), status, format)?
                .finish()
                .await?;
            return if out.json { out.json(&manifest) } else { Ok(()) };
        }
        TournamentCommand::Games { which, format, engine, ending, .. } => {
            let id = id(which).await?;
            if client.status(&id).await?.imported {
                let is_whole_pgn = matches!(format, None | Some(ExportFormat::Pgn))
                    && !out.json
                    && engine.is_none()
                    && ending.is_none();
                return if is_whole_pgn {
                    print_import(client, &id, out).await
                } else {
                    Err(bad_input("an import is printed only whole, and as PGN"))
                };
            }
            let format =
                format.unwrap_or(if out.json { ExportFormat::Json } else { ExportFormat::Jsonl });
            let filter =
                SearchGamesRequest { id, engine, termination: ending, ..Default::default() };
            return print_games(client, filter, GameWriter::stdout(format)).await;
        }
    };
    if !waits {
        return status::print(&status, fairness, out);
    }
    let TournamentStatus { id, games_planned, .. } = &status;
    note!("Tournament {id} has {games_planned} games. It goes on if you stop waiting.");
    let mut status = status;
    loop {
        let mut progress = Progress::new(&status);
        let ended = client.wait(&status.id, move |status| progress.show(status)).await?;
        match status::next_stage(client, &ended, fairness, out).await? {
            Some(next) => status = next,
            None => return status::conclude(&ended, fairness, out),
        }
    }
}

async fn print_import(client: &Client, id: &str, out: Output) -> Result<()> {
    for part in 0.. {
        let Some(pgn) = client.imported_pgn(id, part).await? else { break };
        out.text(pgn.strip_suffix('\n').unwrap_or_default())?;
    }
    Ok(())
}

async fn print_games(
    client: &Client,
    mut filter: SearchGamesRequest,
    mut writer: GameWriter,
) -> Result<()> {
    if filter.engine.is_none() && filter.termination.is_none() {
        return Export::new(client.clone(), filter.id, vec![writer]).finish().await;
    }
    let engines =
        Vec::from_iter(client.status(&filter.id).await?.standings.into_iter().map(|it| it.engine));
    if let Some(unknown) = filter.engine.as_ref().filter(|name| !engines.contains(name)) {
        return Err(bad_input!(
            "the tournament has no engine {unknown:?}; it has {}",
            engines.join(", ")
        ));
    }
    loop {
        let (games, next) = client.search_games(filter.clone()).await?;
        games.iter().try_for_each(|game| writer.game(game))?;
        if next.is_none() {
            return writer.finish();
        }
        filter.after = next;
    }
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

async fn delete(client: &Client, id: &str, is_confirmed: bool, out: Output) -> Result<()> {
    let TournamentStatus { name, games, .. } = client.status(id).await?;
    if !is_confirmed {
        note!("Delete {name:?} and its {games} games for good? [y/N]");
        let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        if !["y", "yes", &name.to_lowercase()].contains(&&*answer.trim().to_lowercase()) {
            return Err(bad_input("nothing was deleted; answer yes, or add --yes"));
        }
    }
    client.delete(id, &name).await?;
    out.either(
        &serde_json::json!({"id": id, "name": name, "deleted": true}),
        format!("{name} is deleted."),
    )
}
