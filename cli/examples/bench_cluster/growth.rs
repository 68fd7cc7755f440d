//! How one arbiter's speed and memory change as its store grows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::cluster::{Cluster, Setup, Store};
use crate::{Arguments, Result, at_most, median, start};
use crate::{slots::Slots, spectators::Spectators};

/// How much worse anything may be at a million games than at 100,000.
const MOST_DECAY: f64 = 1.2;
const SPECTATORS: u32 = 200;
const MOST_COST_OF_SPECTATORS: f64 = 0.1;
const MOST_MEGABYTES: f64 = 300.0;
const MOST_BYTES_A_GAME_IN_SQLITE: f64 = 1_500.0;

/// Returns whether every figure is within its limit.
pub async fn measure(arguments: &Arguments, store: Store) -> Result<bool> {
    let (setup, stretch) = (Setup { store, arbiters: 1 }, arguments.stretch);
    println!("{setup}");
    let (cluster, mut slots) = start(arguments, setup, Arc::default()).await?;
    let mut marks = Vec::new();
    for games in [arguments.games / 10, arguments.games] {
        let rate = slots.rate(games.saturating_sub(stretch), 2 * stretch).await?;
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
    let cost = cost_of_spectators(&cluster, &mut slots, arguments).await?;
    let bytes = cluster.store_bytes()? as f64 / slots.stored() as f64;
    println!("{bytes:.0} bytes on disk for each game");
    let (early, late) = (marks[0], marks[1]);
    Ok(at_most("growth of the time for a game", early.0 / late.0, MOST_DECAY)
        & at_most("growth of the time for the standings", late.1 / early.1, MOST_DECAY)
        & at_most("growth of Redis's memory", late.2 / early.2, MOST_DECAY)
        & at_most("the arbiter's peak memory in MB", cluster.peak_megabytes()?, MOST_MEGABYTES)
        & at_most("the spectators' share of the rate", cost, MOST_COST_OF_SPECTATORS)
        & (store != Store::Sqlite || at_most("bytes a game", bytes, MOST_BYTES_A_GAME_IN_SQLITE)))
}

/// The share of the arbiter's rate that spectators take, from stretches with and without them in turn.
async fn cost_of_spectators(
    cluster: &Cluster,
    slots: &mut Slots,
    &Arguments { runs, stretch, .. }: &Arguments,
) -> Result<f64> {
    let (mut alone, mut watched) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        alone.push(slots.rate(slots.stored() + stretch / 4, stretch).await?);
        let spectators = Spectators::start(cluster, SPECTATORS);
        watched.push(slots.rate(slots.stored() + stretch / 4, stretch).await?);
        spectators.check()?;
    }
    let (alone, watched) = (median(alone), median(watched));
    println!(
        "with {SPECTATORS} spectators: {watched:.0} games a second, against {alone:.0} without"
    );
    Ok(1.0 - watched / alone)
}

/// The median of a few seconds' reads.
async fn time_standings(cluster: &Cluster) -> Result<f64> {
    let (client, begun, mut times) = (cluster.client(0)?, Instant::now(), Vec::new());
    while begun.elapsed() < Duration::from_secs(3) {
        let started = Instant::now();
        client.status(&cluster.id).await?;
        times.push(started.elapsed().as_secs_f64());
    }
    Ok(median(times))
}
