//! `rookery ratings`: engines and boards over all stored tournaments, saved lists, and the edits of entries.

use std::path::PathBuf;

use rookery_client::Client;
use rookery_proto::v1::{
    EditEntriesRequest, GetRatingsRequest, GetRatingsResponse, RatingFilter, RatingList,
};
use rookery_web::{documents::List, rating_export};
use serde_json::json;

use crate::connection::Connection;
use crate::output::table;
use crate::status::{boards, standings};
use crate::{Output, Result, bad_input, parsers};

/// Rate engines and boards over all stored and imported games, and keep rating lists
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rookery ratings --board chess\n  rookery ratings --data rookery-data --anchor toga=2800 --min-games 100 --format csv"
)]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    /// Use this data folder of `rookery run` or `rookery import`, instead of asking an arbiter
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    filter: Filter,
    /// Only the games of this tournament: its name, its id, or the start of its id
    #[arg(long)]
    tournament: Option<String>,
    /// Print this saved list, with its own settings
    #[arg(long, value_name = "NAME", conflicts_with_all = ["Filter", "tournament"])]
    list: Option<String>,
    /// The output; the HTML is one page that needs no other file
    #[arg(long, default_value = "table", conflicts_with = "json")]
    format: Format,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Html,
}

#[derive(Default, PartialEq, clap::Args)]
struct Filter {
    /// Only the games on boards with this signature, or its first 12 digits or more
    #[arg(long)]
    signature: Option<String>,
    /// Only the games on boards with the same signature as this board: a built-in name, or the path of a board file
    #[arg(long, conflicts_with = "signature")]
    board: Option<String>,
    /// Hold an entry at this rating; may be repeated. Without any, the mean is 0
    #[arg(long = "anchor", value_name = "NAME=ELO", value_parser = parsers::anchor)]
    anchors: Vec<(String, f64)>,
    /// Only the games at this time control
    #[arg(long, value_name = "TC")]
    time_control: Option<String>,
    /// Show only the entries with at least this many games; the games of the others still count
    #[arg(long, value_name = "N")]
    min_games: Option<u64>,
    /// Show only the best entry of each family
    #[arg(long)]
    best_of_family: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Save these settings as a list with a page, a history and metrics, or replace the settings of that list
    #[command(
        after_help = "Example:\n  rookery ratings save Blitz --time-control 120+1 --anchor toga=2800 --min-games 100"
    )]
    Save {
        /// The list's name
        name: String,
        #[command(flatten)]
        filter: Filter,
        /// On a cluster, play each engine of the list until its 95% error is at most this
        #[arg(long, value_name = "ELO")]
        target_error: Option<f64>,
    },
    /// Show the saved lists
    #[command(after_help = "Example:\n  rookery ratings lists")]
    Lists,
    /// Remove a saved list and its history, and no game
    #[command(after_help = "Example:\n  rookery ratings delete Blitz")]
    Delete {
        /// The list's name
        name: String,
    },
    /// Show an entry under another name
    #[command(after_help = "Example:\n  rookery ratings rename sf-dev 'Stockfish 18'")]
    Rename {
        /// The entry's name
        entry: String,
        /// Its new name
        name: String,
    },
    /// Count an entry's games as another's
    #[command(after_help = "Example:\n  rookery ratings same toga 'Toga II 3.0'")]
    Same {
        /// The entry that is no longer shown
        entry: String,
        /// The entry that gets its games
        other: String,
    },
    /// Put entries in a family, as versions of one engine
    #[command(after_help = "Example:\n  rookery ratings family Toga 'Toga II 3.0' 'Toga II 4.0'")]
    Family {
        /// The family's name
        family: String,
        /// The entries' names
        #[arg(required = true, value_name = "ENTRY")]
        entries: Vec<String>,
    },
    /// Leave out all games of these entries
    #[command(after_help = "Example:\n  rookery ratings exclude 'Broken 0.1'")]
    Exclude {
        /// The entries' names
        #[arg(required = true, value_name = "ENTRY")]
        entries: Vec<String>,
    },
    /// Undo an entry's edits
    #[command(after_help = "Example:\n  rookery ratings undo 'Broken 0.1' exclude")]
    Undo {
        /// The entry's name, before or after its edits
        entry: String,
        /// Only this edit
        #[arg(value_parser = ["rename", "same", "family", "exclude"])]
        edit: Option<String>,
    },
    /// Show the edits of entries
    #[command(after_help = "Example:\n  rookery ratings edits")]
    Edits,
}

impl Filter {
    fn into_request(self) -> Result<(Option<String>, Option<RatingFilter>)> {
        let Self { signature, board, anchors, time_control, min_games, best_of_family } = self;
        let board = board
            .map(|board| rookery_files::load_board(&board, "".as_ref()))
            .transpose()
            .map_err(bad_input)?;
        let anchors = anchors.iter().map(|(name, elo)| format!("{name}={elo}")).collect();
        let filter = RatingFilter {
            anchors,
            time_control,
            min_games: min_games.unwrap_or(0),
            best_of_family,
        };
        Ok((signature.or(board.map(|board| board.signature().to_owned())), Some(filter)))
    }
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let Arguments { connection, data, filter, tournament, list, format, action } = arguments;
    if action.is_some() && (filter != Filter::default() || tournament.is_some() || list.is_some()) {
        return Err(bad_input(
            "these flags choose what `rookery ratings` prints; for a saved list, put them after `save NAME`",
        ));
    }
    let (signature, filter) = filter.into_request()?;
    let work = async |client: &Client| {
        let ratings = match (action, &list, &tournament) {
            (Some(action), ..) => return act(client, action, out).await,
            (_, Some(name), _) => client.list_ratings(name).await?,
            (.., Some(typed)) => {
                client
                    .ratings(GetRatingsRequest {
                        signature,
                        tournament: Some(client.find_tournament(typed).await?),
                        filter,
                    })
                    .await?
            }
            _ => client.ratings(GetRatingsRequest { signature, tournament: None, filter }).await?,
        };
        print(&ratings, list.as_deref().unwrap_or("Ratings"), format, out)
    };
    connection.with_client(data.as_deref(), work).await
}

async fn act(client: &Client, action: Action, out: Output) -> Result<()> {
    let of = |entries| EditEntriesRequest { entries, ..Default::default() };
    let edit = match action {
        Action::Save { name, filter, target_error } => {
            let (signature, filter) = filter.into_request()?;
            let name = client
                .save_list(RatingList {
                    name,
                    signature,
                    filter,
                    target_error,
                    ..Default::default()
                })
                .await?;
            return print(&client.list_ratings(&name).await?, &name, Format::Table, out);
        }
        Action::Delete { name } => {
            client.delete_list(&name).await?;
            return out.either(
                &json!({"name": name, "deleted": true}),
                format!("The list {name} is deleted."),
            );
        }
        Action::Lists => {
            let (lists, mut rows) = (client.rating_lists().await?, table(["List", "Settings"]));
            rows.add_rows(
                lists.iter().map(|list| [list.name.clone(), rating_export::settings(list)]),
            );
            return out.either(&List::whole(lists), rows.trim_fmt());
        }
        Action::Edits => None,
        Action::Rename { entry, name } => {
            Some(EditEntriesRequest { name: Some(name), ..of(vec![entry]) })
        }
        Action::Same { entry, other } => {
            Some(EditEntriesRequest { same_as: Some(other), ..of(vec![entry]) })
        }
        Action::Family { family, entries } => {
            Some(EditEntriesRequest { family: Some(family), ..of(entries) })
        }
        Action::Exclude { entries } => {
            Some(EditEntriesRequest { excluded: Some(true), ..of(entries) })
        }
        Action::Undo { entry, edit } => {
            let undone = |kind| edit.as_deref().is_none_or(|edit| edit == kind).then(String::new);
            let [name, same_as, family, excluded] =
                ["rename", "same", "family", "exclude"].map(undone);
            Some(EditEntriesRequest {
                entries: vec![entry],
                name,
                same_as,
                family,
                excluded: excluded.map(|_| false),
            })
        }
    };
    if let Some(edit) = edit {
        client.edit_entries(edit).await?;
    }
    let (edits, mut rows) =
        (client.entry_edits().await?, table(["Entry", "Renamed", "Same as", "Family", "Excluded"]));
    rows.add_rows(edits.iter().map(|it| {
        [&*it.entry, it.name(), it.same_as(), it.family(), if it.excluded { "yes" } else { "" }]
    }));
    let text = if edits.is_empty() { "No entry is edited.".into() } else { rows.trim_fmt() };
    out.either(&List::whole(edits), text)
}

fn print(ratings: &GetRatingsResponse, title: &str, format: Format, out: Output) -> Result<()> {
    ratings.problem.iter().for_each(|problem| warn!("{problem}"));
    match format {
        _ if out.json => out.json(&json!({
            "standings": standings::json(&ratings.standings),
            "configurations": boards::json(&ratings.configurations),
        })),
        Format::Csv => {
            out.text(rating_export::csv(&ratings.standings).replace("\r\n", "\n").trim_end())
        }
        Format::Html => out.text(rating_export::page(title, &ratings.standings)),
        Format::Table if ratings.standings.is_empty() => {
            out.text(if ratings.configurations.iter().any(|board| board.games > 0) {
                "No entry has enough games."
            } else {
                "No such games are stored."
            })
        }
        Format::Table => out.text(format_args!(
            "{}\n\n{}",
            standings::text_crossing(&ratings.standings, 0),
            boards::text(&ratings.configurations)
        )),
    }
}
