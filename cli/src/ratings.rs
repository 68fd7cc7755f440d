//! `rookery ratings`: engines and boards, over all stored tournaments.

use std::path::PathBuf;

use rookery_arbiter::Role;
use rookery_client::Client;
use rookery_proto::v1::{GetRatingsRequest, GetRatingsResponse};
use serde_json::json;

use crate::connection::{Connection, open_stored};
use crate::status::{boards, standings};
use crate::{Output, Result, bad_input};

/// Rate engines and boards over all stored tournaments
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rookery ratings --board chess\n  rookery ratings --data rookery-data"
)]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    /// Read this data folder of `rookery run`, instead of asking an arbiter
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Only the games on boards with this signature, or its first 12 digits or more
    #[arg(long)]
    signature: Option<String>,
    /// Only the games on boards with the same signature as this board: a built-in name, or the path of a board file
    #[arg(long, conflicts_with = "signature")]
    board: Option<String>,
    /// Only the games of this tournament: its name, its id, or the start of its id
    #[arg(long)]
    tournament: Option<String>,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let Arguments { connection, data, signature, board, tournament } = arguments;
    let board = board.map(|board| rookery_files::load_board(&board, "".as_ref())).transpose();
    let signature =
        signature.or(board.map_err(bad_input)?.map(|board| board.signature().to_owned()));
    let ask = async |client: &Client| {
        let tournament = match &tournament {
            Some(typed) => Some(client.find_tournament(typed).await?),
            None => None,
        };
        client.ratings(GetRatingsRequest { signature, tournament }).await
    };
    let ratings = match data {
        None => ask(&connection.client(Role::Admin)?).await?,
        Some(data) => {
            let lab = open_stored(&data).await?;
            let ratings = ask(lab.client()).await?;
            lab.close().await?;
            ratings
        }
    };
    print(ratings, out)
}

fn print(ratings: GetRatingsResponse, out: Output) -> Result<()> {
    if out.json {
        return out.json(&json!({
            "standings": standings::json(&ratings.standings),
            "configurations": boards::json(&ratings.configurations),
        }));
    }
    if ratings.standings.is_empty() {
        return out.text("No such games are stored.");
    }
    let standings = standings::text_crossing(&ratings.standings, 0);
    out.text(format_args!("{standings}\n\n{}", boards::text(&ratings.configurations)))
}
