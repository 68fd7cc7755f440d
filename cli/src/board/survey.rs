//! `rookery board survey`.

use std::{collections::HashSet, path::Path};

use rookery_lab::Lab;
use rookery_proto::v1::State;
use rookery_rules::Configuration;
use rookery_tournament::load_board;
use serde_json::json;

use super::bench::{SelfPlay, scratch};
use crate::{
    failure::Failure, output::Output, progress::Progress, runtime::StopSignals, status::boards,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Built-in names, or the paths of board files
    #[arg(value_name = "BOARD", required = true)]
    boards: Vec<String>,
    /// How many games to play on each, rounded up to whole rounds
    #[arg(long, value_name = "N", default_value_t = rookery_lab::SURVEY_GAMES, value_parser = clap::value_parser!(u32).range(1..))]
    games: u32,
    #[command(flatten)]
    self_play: SelfPlay,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<(), Failure> {
    let boards = load(&arguments.boards)?.into_iter().map(|board| (board, arguments.games));
    let survey =
        rookery_lab::survey(boards.collect(), arguments.self_play.seed).map_err(Failure::input)?;
    let (settings, data) = (arguments.self_play.settings()?, scratch()?);

    let mut signals = StopSignals::listen()?;
    let mut lab = Lab::open(data.path(), Default::default()).await?;
    let status = lab.client().submit(&survey).await?;
    let mut progress = Progress::new(&status);
    let status =
        lab.play(&status.id, settings, signals.next(), move |status| progress.show(status)).await?;
    lab.close().await?;

    let mut ranked = status.configurations.clone();
    ranked.sort_by(|a, b| b.playability.unwrap_or(-1.0).total_cmp(&a.playability.unwrap_or(-1.0)));
    if out.json {
        out.json(&json!({"configurations": boards::json(&ranked)}))?;
    } else {
        out.text(format_args!("{}\n\n{}", boards::text(&ranked), boards::parts_text(&ranked)))?;
    }
    match status.state() {
        State::Finished => Ok(()),
        _ => Err(Failure::running(
            status.error.as_deref().unwrap_or("interrupted; these are the games so far"),
        )),
    }
}

/// A board that is named twice is surveyed once.
fn load(typed: &[String]) -> Result<Vec<Configuration>, Failure> {
    let boards = typed.iter().map(|board| load_board(board, Path::new("")).map_err(Failure::input));
    let (mut boards, mut seen) = (boards.collect::<Result<Vec<_>, _>>()?, HashSet::new());
    boards.retain(|board| seen.insert((board.name().to_owned(), board.exact_hash().to_owned())));
    Ok(boards)
}
