//! `rookery board survey`.

use std::{collections::HashSet, path::Path};

use rookery_files::load_board;
use rookery_lab::{Lab, SURVEY_GAMES, allow_for_three_looks, survey};
use rookery_proto::v1::{ConfigurationStatus, Fairness, State};
use rookery_rules::Configuration;
use serde_json::json;

use super::self_play::{SelfPlayArguments, temporary_data_folder};
use crate::progress::Progress;
use crate::runtime::stop_token;
use crate::status::boards;
use crate::{Output, Result, bad_input, failed};

/// How many times an undecided board's games are doubled. `allow_for_three_looks` assumes two.
const MAX_DOUBLINGS: u32 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// Built-in names, or the paths of board files
    #[arg(value_name = "BOARD", required = true)]
    boards: Vec<String>,
    /// How many games to play on each, rounded up to whole rounds [default: 1000, and up to 4000 while undecided]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    games: Option<u32>,
    #[command(flatten)]
    self_play: SelfPlayArguments,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let games = arguments.games.unwrap_or(SURVEY_GAMES);
    let mut boards: Vec<_> = load(&arguments.boards)?.into_iter().map(|one| (one, games)).collect();
    let (settings, data) = (arguments.self_play.settings()?, temporary_data_folder()?);

    let stop = stop_token()?;
    let mut lab = Lab::open(data.path(), Default::default()).await?;
    let mut doublings = if arguments.games.is_some() { 0 } else { MAX_DOUBLINGS };
    let status = loop {
        let survey = survey(boards.clone(), arguments.self_play.seed).map_err(bad_input)?;
        let status = lab.enter(&survey).await?;
        let mut progress = Progress::new(&status);
        let watch = move |status: &_| progress.show(status);
        let mut status = lab.play(&status.id, settings.clone(), stop.cancelled(), watch).await?;
        if arguments.games.is_none() {
            status.configurations.iter_mut().for_each(allow_for_three_looks);
        }

        let is_open = |figures: &&ConfigurationStatus| figures.verdict() == Fairness::Undecided;
        let open: Vec<_> =
            status.configurations.iter().filter(is_open).map(|one| &one.name).collect();
        if status.state() != State::Finished || open.is_empty() || doublings == 0 {
            break status;
        }
        let boards = boards.iter_mut().filter(|(board, _)| open.iter().any(|&n| n == board.name()));
        boards.for_each(|(_, games)| *games *= 2);
        doublings -= 1;
    };
    lab.close().await?;

    let mut ranked = status.configurations.clone();
    ranked.sort_by(|a, b| b.playability.unwrap_or(-1.0).total_cmp(&a.playability.unwrap_or(-1.0)));
    if out.json {
        out.json(&json!({"configurations": boards::json(&ranked)}))?;
    } else {
        out.text(format_args!("{}\n\n{}", boards::text(&ranked), boards::parts_text(&ranked)))?;
    }
    let cause = status.error.as_deref().unwrap_or("interrupted; these are the games so far");
    if status.state() == State::Finished { Ok(()) } else { Err(failed(cause)) }
}

/// Loads the named boards, without duplicates.
fn load(typed: &[String]) -> Result<Vec<Configuration>> {
    let boards = typed.iter().map(|board| load_board(board, Path::new("")).map_err(bad_input));
    let (mut boards, mut seen) = (boards.collect::<Result<Vec<_>, _>>()?, HashSet::new());
    boards.retain(|board| seen.insert((board.name().to_owned(), board.exact_hash().to_owned())));
    Ok(boards)
}
