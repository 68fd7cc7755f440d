//! Tests of the statistics, through the crate's public interface.

#![allow(clippy::unwrap_used, reason = "a failed step fails its test")]

mod adaptive;
mod bisection;
mod coverage;
mod fairness;
mod field;
mod landscapes;
mod large_fields;
mod outliers;
mod ratings;
mod repeats;
mod tie_breaks;
mod tuning;
mod two_engines;

use rookery_stats::{GameResult, JobTally, TeamLayout};

fn layout(team_sizes: &[usize]) -> TeamLayout {
    TeamLayout { team_sizes: team_sizes.to_vec() }
}

fn game(engines: &[usize], places: &[u8]) -> GameResult {
    GameResult { engines: engines.into(), places: places.into(), forfeited: false }
}

/// `count` jobs on the first layout.
fn jobs(count: u64, games: impl Into<Vec<GameResult>>) -> JobTally {
    JobTally { layout: 0, games: games.into(), count, cluster: None }
}
