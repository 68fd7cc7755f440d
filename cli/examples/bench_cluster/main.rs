//! Drives an arbiter with simulated slots; `scripts/bench cluster` runs it.

mod bare;
mod cluster;
mod games;
mod slots;
mod spectators;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Parser;
use rookery_tournament::Transcript;

use crate::{cluster::Cluster, slots::Slots, spectators::Spectators};

/// How many games are stored before any timing, so that every slot is at work.
const WARM_UP: u64 = 20_000;
/// How many games one timing covers.
const STRETCH: u64 = 30_000;
const LEAST_OF_BARE: f64 = 0.25;
/// How much worse anything may be at a million games than at 100,000.
const MOST_DECAY: f64 = 1.2;
const SPECTATORS: u32 = 200;
const MOST_COST_OF_SPECTATORS: f64 = 0.1;
const MOST_MEGABYTES: f64 = 512.0;
const MOST_BYTES_A_GAME: f64 = 1_500.0;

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
    /// How often to time the arbiter and the bare loop
    #[arg(long, default_value = "5", value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Instead, compare the arbiter at 100,000 stored games and at a million
    #[arg(long)]
    million: bool,
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let holds = if arguments.million {
        million(&arguments).await?
    } else {
        against_bare(&arguments).await?
    };
    Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn start(arguments: &Arguments, ready_made: Arc<[Transcript]>) -> Result<(Cluster, Slots)> {
    let cluster = Cluster::start(&arguments.rookery, arguments.engines).await?;
    let slots =
        Slots::start(&cluster, arguments.workers, arguments.slots / arguments.workers, ready_made)?;
    Ok((cluster, slots))
}

async fn against_bare(arguments: &Arguments) -> Result<bool> {
    let (mut bare, mut arbiter) = (Vec::new(), Vec::new());
    // Made beforehand, so that the slots take little of the machine from the arbiter.
    let (chess, in_flight) = (games::chess()?, 2 * u64::from(arguments.slots));
    let played = (0..WARM_UP + STRETCH + in_flight).map(|seed| games::play(&chess, seed));
    let played: Arc<[_]> = played.collect::<Result<_>>()?;
    for _ in 0..arguments.runs {
        bare.push(bare::games_a_second(&played[..STRETCH as usize])?);
        let (_cluster, mut slots) = start(arguments, played.clone()).await?;
        arbiter.push(slots.rate(WARM_UP, STRETCH).await?);
    }
    for (name, rates) in [("bare loop", &mut bare), ("arbiter", &mut arbiter)] {
        println!("{name}: {:.0} games a second, of {rates:.0?}", median(rates));
    }
    let ratio = median(&mut arbiter) / median(&mut bare);
    println!("ratio: {ratio:.2}, and at least {LEAST_OF_BARE} is required");
    Ok(ratio >= LEAST_OF_BARE)
}

async fn million(arguments: &Arguments) -> Result<bool> {
    let (cluster, mut slots) = start(arguments, Arc::default()).await?;
    let mut marks = Vec::new();
    for games in [100_000, 1_000_000] {
        let rate = slots.rate(games - STRETCH, 2 * STRETCH).await?;
        // With the slots at rest, so that it is the read that is timed and not the wait for a core.
        slots.rest(true).await?;
        let read = time_standings(&cluster).await?;
        println!(
            "{games} games: {rate:.0} a second, standings in {:.3} ms, arbiter at most {:.0} MB, Redis {:.1} MB",
            read * 1e3,
            cluster.peak_megabytes()?,
            cluster.redis_megabytes()?,
        );
        marks.push((rate, read, cluster.redis_megabytes()?));
        slots.rest(false).await?;
    }
    let cost = cost_of_spectators(&cluster, &mut slots, arguments.runs).await?;
    let bytes = cluster.store_bytes()? as f64 / slots.stored() as f64;
    println!("{bytes:.0} bytes on disk for each game");
    let (early, late) = (marks[0], marks[1]);
    Ok([early.0 / late.0, late.1 / early.1, late.2 / early.2]
        .iter()
        .all(|&decay| decay <= MOST_DECAY)
        && cluster.peak_megabytes()? < MOST_MEGABYTES
        && bytes < MOST_BYTES_A_GAME
        && cost < MOST_COST_OF_SPECTATORS)
}

/// The share of the arbiter's rate that they take, from stretches with and without them in turn.
async fn cost_of_spectators(cluster: &Cluster, slots: &mut Slots, runs: u8) -> Result<f64> {
    let (mut alone, mut watched) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        alone.push(slots.rate(slots.stored() + STRETCH / 4, STRETCH).await?);
        let spectators = Spectators::start(cluster, SPECTATORS);
        watched.push(slots.rate(slots.stored() + STRETCH / 4, STRETCH).await?);
        spectators.check()?;
    }
    let (alone, watched) = (median(&mut alone), median(&mut watched));
    println!(
        "with {SPECTATORS} spectators: {watched:.0} games a second, against {alone:.0} without"
    );
    Ok(1.0 - watched / alone)
}

/// The median of a few seconds' reads.
async fn time_standings(cluster: &Cluster) -> Result<f64> {
    let (client, begun, mut times) = (cluster.client()?, Instant::now(), Vec::new());
    while begun.elapsed() < Duration::from_secs(3) {
        let started = Instant::now();
        client.status(&cluster.id).await?;
        times.push(started.elapsed().as_secs_f64());
    }
    Ok(median(&mut times))
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
