//! `rookery board train`.

mod data;
mod maps;

use std::{path::PathBuf, time::Duration};

use rookery_lab::Training;
use rookery_proto::v1::TournamentStatus;
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::diagram::wants_colour;
use super::self_play::SelfPlayArguments;
use super::{BoardArgument, load_configuration};
use crate::connection::DEFAULT_DATA;
use crate::export::{ExportFormat, ReservedFile};
use crate::progress::Progress;
use crate::runtime::stop_token;
use crate::{Output, Result, failed, output_files, parsers};
use maps::ValueMaps;

const DEFAULT_TIME: Duration = Duration::from_secs(600);
const NO_TIME_LIMIT: Duration = Duration::from_secs(1 << 30);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    argument: BoardArgument,
    /// How long to train; 0 only shows and exports what is stored [default: 10, unless --games is given]
    #[arg(long, value_name = "N", value_parser = parsers::minutes)]
    minutes: Option<Duration>,
    /// Stop once the board has had this many games in all
    #[arg(long, value_name = "N")]
    games: Option<u64>,
    /// The folder that keeps the games, and the learned values in its subfolder `values`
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
    self_play: SelfPlayArguments,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let board = load_configuration(&arguments.argument.board)?;
    let mut taken = vec![PathBuf::from(&arguments.argument.board)];
    let mut reserve = |path: &Option<PathBuf>| {
        let Some(path) = path else { return Ok(None) };
        if Training::owns(&arguments.data, path) {
            let path = path.display();
            return Err(bad_input!("{path} is training's own; choose another path"));
        }
        let reserved =
            ReservedFile::open(path, ExportFormat::Jsonl, &taken.iter().collect::<Vec<_>>());
        taken.push(path.clone());
        reserved.map(Some)
    };
    let (games, positions) = (reserve(&arguments.export)?, reserve(&arguments.positions)?);
    reserve(&arguments.svg)?;

    let mut training = Training::open(&arguments.data, &board).await?;
    if *training.values().board() != board {
        let first = training.values().board().name();
        note!("Its games are played and exported as on {first}, which has its signature");
    }
    let is_complete = train(&mut training, &arguments).await?;
    data::export(&training, games, positions).await?;
    let (values, maps) = (training.values(), ValueMaps::new(training.values(), &board));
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
    match is_complete {
        true => Ok(()),
        false => Err(failed("interrupted; the same command goes on from here")),
    }
}

/// Plays generations up to the limit of time or games. Returns false if a signal interrupts.
async fn train(training: &mut Training, arguments: &Arguments) -> Result<bool> {
    let stop = stop_token()?;
    let usual = if arguments.games.is_some() { NO_TIME_LIMIT } else { DEFAULT_TIME };
    let deadline = Instant::now() + arguments.minutes.unwrap_or(usual);
    if training.values().games() > 0 {
        note!("Going on from {} games", training.values().games());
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
        let pieces = ValueMaps::new(values, values.board()).summary();
        note!("generation {}, {} games: {pieces}", training.generations(), values.games());
    }
}
