//! `rookery board train`.

mod data;
mod maps;

use std::{path::PathBuf, time::Duration};

use rookery_lab::Training;
use rookery_proto::v1::TournamentStatus;
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::{
    Named,
    bench::{SelfPlay, minutes},
    diagram::wants_colour,
};
use crate::{
    connection::DEFAULT_DATA,
    export::{Format, Reserved},
    failure::Failure,
    output::{Output, note},
    output_files,
    progress::Progress,
    runtime::StopSignals,
};
use maps::Maps;

const DEFAULT_TIME: Duration = Duration::from_secs(600);
/// Stands for no limit.
const AGES: Duration = Duration::from_secs(1 << 30);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    named: Named,
    /// How long to train; 0 only shows and exports what is stored [default: 10, unless --games is given]
    #[arg(long, value_name = "N", value_parser = minutes)]
    minutes: Option<Duration>,
    /// Stop once the board has had this many games in all
    #[arg(long, value_name = "N")]
    games: Option<u64>,
    /// The folder that keeps the games, and the values in its `values`
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
    /// Write every game to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Write every position to this file, as JSON Lines, with its move, score and result
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// Draw what each piece is worth on each square to this SVG file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    self_play: SelfPlay,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<(), Failure> {
    let board = arguments.named.configuration()?;
    let mut taken = vec![PathBuf::from(&arguments.named.board)];
    let mut reserve = |path: &Option<PathBuf>| {
        let Some(path) = path else { return Ok(None) };
        if Training::owns(&arguments.data, path) {
            let path = path.display();
            return Err(Failure::input(format_args!(
                "{path} is training's own; choose another path"
            )));
        }
        let reserved = Reserved::open(path, Format::Jsonl, &taken.iter().collect::<Vec<_>>());
        taken.push(path.clone());
        reserved.map(Some)
    };
    let (games, positions) = (reserve(&arguments.export)?, reserve(&arguments.positions)?);
    reserve(&arguments.svg)?;

    let mut training = Training::open(&arguments.data, &board).await?;
    if *training.values().board() != board {
        let first = training.values().board().name();
        note(format_args!(
            "Its games are played and exported as on {first}, which has its signature"
        ));
    }
    let is_whole = train(&mut training, &arguments).await?;
    data::export(&training, games, positions).await?;
    let (values, maps) = (training.values(), Maps::new(training.values(), &board));
    if let Some(path) = &arguments.svg {
        output_files::write(path, &maps.svg())?;
    }
    let file = (values.games() > 0).then(|| training.file().display().to_string());
    if out.json {
        out.json(&json!({
            "name": board.name(), "signature": board.signature(), "games": values.games(),
            "generations": training.generations(), "file": file, "pieces": maps.json(),
        }))?;
    } else {
        out.verbatim(maps.text(wants_colour()))?;
        out.text(match &file {
            Some(file) => format!(
                "Learned from {} games. Give a bot options = {{ Values = {} }}",
                values.games(),
                json!(file)
            ),
            None => "No game has been played, so these are the untrained values".to_owned(),
        })?;
    }
    training.close().await?;
    match is_whole {
        true => Ok(()),
        false => Err(Failure::running("interrupted; the same command goes on from here")),
    }
}

/// Plays generations up to a limit. It is `false` if a signal came first.
async fn train(training: &mut Training, arguments: &Arguments) -> Result<bool, Failure> {
    let stop = StopSignals::listen()?.into_token();
    let usual = if arguments.games.is_some() { AGES } else { DEFAULT_TIME };
    let deadline = Instant::now() + arguments.minutes.unwrap_or(usual);
    if training.values().games() > 0 {
        note(format_args!("Going on from {} games", training.values().games()));
    }
    loop {
        let missing = arguments.games.unwrap_or(u64::MAX).saturating_sub(training.values().games());
        if missing == 0 || Instant::now() >= deadline || stop.is_cancelled() {
            return Ok(!stop.is_cancelled());
        }
        let mut progress = None;
        let watch = move |status: &TournamentStatus| {
            progress.get_or_insert_with(|| Progress::new(status)).show(status);
        };
        let (plan, settings) =
            ((arguments.self_play.seed, missing), arguments.self_play.settings()?);
        let end = stop.run_until_cancelled(sleep_until(deadline));
        training.advance(plan, settings, end, watch).await?;
        let values = training.values();
        let pieces = Maps::new(values, values.board()).summary();
        note(format_args!(
            "generation {}, {} games: {pieces}",
            training.generations(),
            values.games()
        ));
    }
}
