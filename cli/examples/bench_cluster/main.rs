//! Drives arbiters with simulated slots; `scripts/bench cluster` runs it.

mod bare;
mod cluster;
mod formats;
mod games;
mod growth;
mod process;
mod slots;
mod spectators;
mod throughput;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use rookery_tournament::Transcript;

use crate::cluster::{Cluster, Setup, Store};
use crate::slots::Slots;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Parser)]
struct Arguments {
    rookery: PathBuf,
    /// How many slots play
    #[arg(long, default_value = "10000")]
    slots: u32,
    /// How many workers, each with its own connection, share them
    #[arg(long, default_value = "1000")]
    workers: u32,
    /// How many engines the round-robin has
    #[arg(long, default_value = "32")]
    engines: u32,
    /// How often to time each setup and the bare loop
    #[arg(long, default_value = "5", value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// How many games one timing covers
    #[arg(long, default_value = "30000", value_parser = clap::value_parser!(u64).range(1..))]
    stretch: u64,
    /// Instead, compare an arbiter at 100,000 stored games and at a million
    #[arg(long)]
    million: bool,
    /// Instead, measure how busy each format keeps 64 slots
    #[arg(long, conflicts_with = "million")]
    formats: bool,
    /// With --million, use only this store
    #[arg(long, requires = "million")]
    store: Option<Store>,
    /// With --million, compare a tenth of this many games and this many
    #[arg(long, default_value = "1000000", requires = "million")]
    games: u64,
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let (arguments, mut holds) = (Arguments::parse(), true);
    if arguments.formats {
        holds = formats::measure(&arguments.rookery).await?;
    } else if arguments.million {
        for store in arguments.store.map_or(vec![Store::Sqlite, Store::Postgres], |one| vec![one]) {
            holds &= growth::measure(&arguments, store).await?;
        }
    } else {
        holds = throughput::compare(&arguments).await?;
    }
    Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn start(
    arguments: &Arguments,
    setup: Setup,
    ready_made: Arc<[Transcript]>,
) -> Result<(Cluster, Slots)> {
    let cluster =
        Cluster::start(&arguments.rookery, setup, "rounds = 1000000", arguments.engines).await?;
    let slots =
        Slots::start(&cluster, arguments.workers, arguments.slots / arguments.workers, ready_made)?;
    Ok((cluster, slots))
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Prints a figure beside its floor, and returns whether it reaches the floor.
fn at_least(what: &str, value: f64, floor: f64) -> bool {
    let verdict = if value >= floor { "" } else { ": FAILED" };
    println!("{what}: {value:.2}, and at least {floor} is required{verdict}");
    value >= floor
}

/// Prints a figure beside its limit, and returns whether it is within the limit.
fn at_most(what: &str, value: f64, limit: f64) -> bool {
    let verdict = if value <= limit { "" } else { ": FAILED" };
    println!("{what}: {value:.2}, and at most {limit} is allowed{verdict}");
    value <= limit
}
