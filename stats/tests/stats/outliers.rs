//! Which workers are flagged.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{OutlierMeasure, WorkerResults};

use crate::{game, layout};

const ELOS: [f64; 3] = [0.0, 100.0, 800.0];

/// A worker that plays engine 0 against `opponent`.
#[derive(Clone, Copy)]
struct Worker {
    games: usize,
    opponent: usize,
    /// The Elo that engine 0 gains there.
    favour: f64,
    /// The chance that engine 0 has a fault, in a game that it would have lost anyway.
    faults: f64,
}

const HONEST: Worker = Worker { games: 200, opponent: 1, favour: 0.0, faults: 0.01 };

fn flagged(seed: u64, workers: &[Worker]) -> Vec<(usize, OutlierMeasure, Option<usize>)> {
    let (mut random, mut results) = (ChaCha8Rng::seed_from_u64(seed), WorkerResults::default());
    let chess = layout(&[1, 1]);
    for (number, worker) in workers.iter().enumerate() {
        let chance = 1.0 / (1.0 + 10f64.powf((ELOS[worker.opponent] - worker.favour) / 400.0));
        for _ in 0..worker.games {
            let won = random.random_bool(chance);
            let fault = !won && random.random_bool(worker.faults / (1.0 - chance));
            let game = game(&[0, worker.opponent], if won { &[1, 2] } else { &[2, 1] });
            results.add((0, number), (&chess, &game), &ELOS, |team| fault && team == 0);
        }
    }
    let mut found: Vec<_> =
        results.outliers().iter().map(|found| (found.worker, found.measure, found.rival)).collect();
    found.sort_by_key(|found| found.0);
    found
}

#[test]
fn honest_workers_are_not_flagged_whatever_their_size_and_pairings() {
    let workers: Vec<_> = (0..40)
        .map(|number| Worker { games: 5 + 3 * number, opponent: 1 + number % 2, ..HONEST })
        .collect();
    for seed in 0..50 {
        assert_eq!(flagged(seed, &workers), [], "seed {seed}");
    }
}

#[test]
fn only_the_cheating_worker_is_flagged() {
    let cheat = Worker { games: 600, favour: 400.0, ..HONEST };
    for seed in 0..10 {
        assert_eq!(
            flagged(seed, &[HONEST, cheat, HONEST, HONEST]),
            [(1, OutlierMeasure::Score, None)]
        );
    }
}

#[test]
fn of_two_workers_that_differ_both_are_flagged() {
    let workers = [HONEST, Worker { favour: 400.0, ..HONEST }, Worker { games: 3, ..HONEST }];
    assert_eq!(
        flagged(1, &workers),
        [(0, OutlierMeasure::Score, Some(1)), (1, OutlierMeasure::Score, Some(0))]
    );
}

#[test]
fn only_a_higher_rate_of_faults_is_flagged() {
    let flaky = Worker { faults: 0.3, ..HONEST };
    assert_eq!(flagged(1, &[HONEST, flaky]), [(1, OutlierMeasure::Faults, None)]);
}

#[test]
fn nineteen_games_are_too_few_to_judge() {
    let usual = Worker { opponent: 2, faults: 0.0, ..HONEST };
    let with = |games| flagged(1, &[usual, usual, Worker { games, favour: 3_000.0, ..usual }]);
    assert_eq!((with(19), with(20)), (vec![], vec![(2, OutlierMeasure::Score, None)]));
}
