//! Games a second and processor time for each game, on each store, beside the bare loop.

use std::sync::Arc;

use rookery_tournament::Transcript;

use crate::cluster::{Setup, Store};
use crate::{Arguments, Result, at_least, at_most, bare, games, median, start};

const SETUPS: [Setup; 3] = [
    Setup { store: Store::Sqlite, arbiters: 1 },
    Setup { store: Store::Postgres, arbiters: 1 },
    Setup { store: Store::Postgres, arbiters: 2 },
];
const LEAST_OF_BARE: f64 = 0.45;
const LEAST_OF_SQLITE: f64 = 0.4;
const MOST_TIME_WITH_TWO_ARBITERS: f64 = 1.15;

struct Timing {
    games_a_second: f64,
    /// The processor time for each game of the arbiters, of PostgreSQL and of Redis.
    microseconds: [f64; 3],
}

/// Returns whether every ratio is within its bound.
pub async fn compare(arguments: &Arguments) -> Result<bool> {
    // Made beforehand, so that the slots take little of the machine from the arbiters.
    let (chess, in_flight) = (games::chess()?, 2 * u64::from(arguments.slots));
    let played = (0..warm_up(arguments) + arguments.stretch + in_flight)
        .map(|seed| games::play(&chess, seed));
    let played: Arc<[_]> = played.collect::<Result<_>>()?;
    let (mut bare, mut timings) = (Vec::new(), SETUPS.map(|_| Vec::new()));
    for _ in 0..arguments.runs {
        bare.push(bare::games_a_second(&played[..arguments.stretch as usize])?);
        for (setup, timings) in SETUPS.into_iter().zip(&mut timings) {
            timings.push(time(arguments, setup, played.clone()).await?);
        }
    }

    println!("bare loop: {:.0} games a second, of {bare:.0?}", median(bare.clone()));
    let [(sqlite_rate, _), (postgres_rate, time_with_one), (_, time_with_two)] =
        std::array::from_fn(|at| report(SETUPS[at], &timings[at]));
    Ok(at_least("SQLite's rate over the bare loop's", sqlite_rate / median(bare), LEAST_OF_BARE)
        & at_least("PostgreSQL's rate over SQLite's", postgres_rate / sqlite_rate, LEAST_OF_SQLITE)
        & at_most(
            "processor time with two arbiters over that with one",
            time_with_two / time_with_one,
            MOST_TIME_WITH_TWO_ARBITERS,
        ))
}

/// How many games are stored before any timing, so that every slot is at work.
fn warm_up(arguments: &Arguments) -> u64 {
    2 * u64::from(arguments.slots)
}

async fn time(arguments: &Arguments, setup: Setup, played: Arc<[Transcript]>) -> Result<Timing> {
    let (cluster, mut slots) = start(arguments, setup, played).await?;
    slots.wait_for(warm_up(arguments)).await?;
    let (before, first) = (cluster.processor_seconds()?, slots.stored());
    let games_a_second = slots.rate(first, arguments.stretch).await?;
    let (after, games) = (cluster.processor_seconds()?, slots.stored() - first);
    let microseconds = std::array::from_fn(|at| (after[at] - before[at]) * 1e6 / games as f64);
    Ok(Timing { games_a_second, microseconds })
}

/// Prints a setup's medians, and returns those of its rate and of its total processor time.
fn report(setup: Setup, timings: &[Timing]) -> (f64, f64) {
    let rates: Vec<_> = timings.iter().map(|timing| timing.games_a_second).collect();
    let totals: Vec<f64> = timings.iter().map(|timing| timing.microseconds.iter().sum()).collect();
    let [arbiters, postgres, redis] =
        [0, 1, 2].map(|at| median(timings.iter().map(|timing| timing.microseconds[at])));
    let (rate, total) = (median(rates.clone()), median(totals.clone()));
    println!("{setup}: {rate:.0} games a second, of {rates:.0?}");
    println!(
        "  processor time for each game: arbiters {arbiters:.0} µs, PostgreSQL {postgres:.0} µs, \
         Redis {redis:.0} µs; in total {total:.0} µs, of {totals:.0?}"
    );
    (rate, total)
}
