//! `rookery tune`, and what a dry run says of a tune.

use std::fmt;
use std::path::PathBuf;

use rookery_files::{ParameterRequest, SelfPlay};
use rookery_stats::tuning::expected_loss;
use rookery_tournament::{Tune, TuneMethod, TunedParameter};
use serde::Serialize;

use super::engines::open_project;
use super::self_play::{SelfPlayArguments, SelfPlayJob};
use crate::output::table;
use crate::{Output, Result, bad_input, parsers};

/// Tune the parameters of the engine in this Git repository, and check the result against the start
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rookery tune 'Lmr*' AspirationDelta --games 200k\n  rookery tune --file params.csv --games 400k"
)]
pub struct Arguments {
    /// The engine's spin options to tune: names, or patterns with * and ?
    #[arg(value_name = "PARAMETER", required_unless_present = "file")]
    parameters: Vec<String>,
    /// Tune these lines of OpenBench or Fishtest instead, on that tool's schedule
    #[arg(long, value_name = "FILE", conflicts_with = "parameters")]
    file: Option<PathBuf>,
    /// The budget, without the closing check
    #[arg(long, value_name = "N", value_parser = parsers::large_count)]
    games: u64,
    /// The hypotheses of the closing check, in normalised Elo [default: 0,5]
    #[arg(long, value_name = "ELO0,ELO1", allow_hyphen_values = true, value_parser = parsers::bounds)]
    bounds: Option<[f64; 2]>,
    /// End the closing check as undecided after this many games [default: the budget, and at least 2000]
    #[arg(long, value_name = "N", value_parser = parsers::large_count)]
    check_games: Option<u64>,
    #[command(flatten)]
    pub common: SelfPlayArguments,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let Arguments { parameters, file, games, bounds, check_games, common } = arguments;
    let parameters = file
        .map_or(Ok(ParameterRequest::Patterns(parameters)), |file| ParameterRequest::read(&file));
    let kind = SelfPlay::Tune { parameters: parameters.map_err(bad_input)?, games };
    let job = SelfPlayJob {
        name: "tune",
        kind,
        openings: None,
        bounds,
        max_games: check_games.map(|games| games.try_into().unwrap_or(u32::MAX)),
        out: None,
    };
    common.run(&open_project()?, job, out).await
}

/// What a tune's budget can resolve.
#[derive(Serialize)]
pub struct TuneOutlook<'a> {
    parameters: &'a [TunedParameter],
    method: TuneMethod,
    /// Roughly the Elo by which noise leaves each parameter short of its best, and all of them together.
    elo_each: f64,
    elo_in_all: f64,
    check_games: u64,
}

impl<'a> TuneOutlook<'a> {
    pub fn of(Tune { parameters, method, games, check_games, .. }: &'a Tune) -> Self {
        let elo_each = expected_loss(*games);
        Self {
            parameters,
            method: *method,
            elo_each,
            elo_in_all: elo_each * parameters.len() as f64,
            check_games: *check_games,
        }
    }
}

impl fmt::Display for TuneOutlook<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parameters, method, elo_each, elo_in_all, check_games } = self;
        let mut table = table(["Parameter", "Start", "Min", "Max"]);
        for it in *parameters {
            table.add_row([
                it.name.clone(),
                it.start.to_string(),
                it.min.to_string(),
                it.max.to_string(),
            ]);
        }
        let caveat = if *method == TuneMethod::Adaptive {
            ""
        } else {
            " That needs step sizes that suit the engine; names or patterns, in place of a file, let Rookery choose them."
        };
        write!(
            f,
            "{}\n\nThis budget can bring each parameter to within roughly {elo_each:.2} Elo of its best, and all of them to \
             within {elo_in_all:.1}. Expect a gain only if the start is further off than that.{caveat}\n\
             The closing check takes up to {check_games} more games.",
            table.trim_fmt()
        )
    }
}
