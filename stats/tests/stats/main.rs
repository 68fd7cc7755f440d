//! Tests of the statistics, through the crate's public interface.

#![allow(clippy::unwrap_used, reason = "a failed step fails its test")]

mod adaptive;
mod coverage;
mod duel;
mod fairness;
mod field;
mod large_fields;
mod outliers;
mod ratings;
mod repeats;

use rookery_stats::{GameResult, Layout, Tally};

fn layout(team_sizes: &[usize]) -> Layout {
    Layout { team_sizes: team_sizes.to_vec() }
}

fn game(engines: &[usize], places: &[u8]) -> GameResult {
    GameResult { engines: engines.to_vec(), places: places.to_vec(), forfeited: false }
}

/// `count` jobs on the first layout.
fn jobs(count: u64, games: impl Into<Vec<GameResult>>) -> Tally {
    Tally { layout: 0, games: games.into(), count, cluster: None }
}
