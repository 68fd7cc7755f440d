//! The fault tests, in which every kind of fault comes in a seeded order.
//!
//! ROOKERY_TEST_SEED repeats an order, and ROOKERY_TEST_FAULTS says how many faults there are.

mod one_arbiter;
mod proxy;
#[cfg(target_os = "linux")]
mod three_arbiters;

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::support::{Process, indexes};

const LOG_LINES_SHOWN: usize = 20;

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} is not a number"));
    std::env::var(name).map_or(default, parse)
}

/// Returns the faults in their order, by default one of each kind, and the generator for all other choices.
fn seeded_faults<Fault: Copy>(kinds: &[Fault]) -> (Vec<Fault>, ChaCha8Rng) {
    let (seed, count) =
        (setting("ROOKERY_TEST_SEED", 1), setting("ROOKERY_TEST_FAULTS", kinds.len()));
    println!("ROOKERY_TEST_SEED={seed} ROOKERY_TEST_FAULTS={count}");
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut faults: Vec<_> = kinds.iter().copied().cycle().take(count).collect();
    faults.shuffle(&mut random);
    (faults, random)
}

/// The games of one tournament, each as it was when first exported.
#[derive(Default)]
struct ExportedGames(BTreeMap<u64, Value>);

impl ExportedGames {
    /// Checks that a new export has no game twice, and has all the earlier games unchanged.
    fn check(&mut self, games: &[Value]) {
        let now: BTreeMap<_, _> = indexes(games).into_iter().zip(games.to_vec()).collect();
        assert_eq!(now.len(), games.len(), "a game is there twice: {:?}", indexes(games));
        for (index, game) in &self.0 {
            assert_eq!(now.get(index), Some(game), "game {index} is lost or changed");
        }
        self.0 = now;
    }
}

/// Prints the end of each log if the test is failing.
fn show_logs_after_a_failure<'a>(processes: impl Iterator<Item = &'a Process>) {
    for process in processes.filter(|_| std::thread::panicking()) {
        let log = process.stderr();
        let lines: Vec<_> = log.lines().collect();
        println!("---\n{}", lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n"));
    }
}
