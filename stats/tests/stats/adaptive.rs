//! Choosing games by their results so far.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{JobTally, Matchmaker, rate, rate_adaptive};

use crate::{field::Field, game, jobs, layout};

fn level(a: usize, b: usize) -> JobTally {
    jobs(50, [game(&[a, b], &[1, 2]), game(&[b, a], &[1, 2])])
}

fn next_pairs(engines: usize, tallies: &[JobTally], count: usize) -> Vec<Vec<usize>> {
    let ratings = rate(engines, &[layout(&[1, 1])], tallies);
    Matchmaker::new(&ratings, tallies).choose(&Vec::from_iter(0..engines), 2, count, 1)
}

#[test]
fn every_engine_plays_once_before_any_plays_twice() {
    let mut chosen = next_pairs(8, &[], 4).concat();
    chosen.sort_unstable();
    assert_eq!(chosen, [0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn engines_that_no_games_connect_come_first() {
    let across = next_pairs(4, &[level(0, 1), level(2, 3)], 4);
    assert!(across.iter().all(|pair| pair[0] / 2 != pair[1] / 2), "{across:?}");
    let late = next_pairs(3, &[level(0, 1)], 4);
    assert!(late.iter().all(|pair| pair.contains(&2)), "{late:?}");
}

#[test]
fn an_engine_that_loses_every_game_gets_few_of_the_next() {
    let beaten_by = |winner| jobs(50, [game(&[winner, 2], &[1, 2]), game(&[2, winner], &[2, 1])]);
    let chosen = next_pairs(3, &[level(0, 1), beaten_by(0), beaten_by(1)], 20);
    assert!(chosen.iter().filter(|pair| pair.contains(&2)).count() <= 5, "{chosen:?}");
}

#[test]
fn adaptive_pairing_matches_a_round_robin_with_half_the_games() {
    let (mut round_robin_error, mut adaptive_error, mut covered) = (0.0, 0.0, 0);
    for seed in 0..64 {
        let (mut round_robin, mut adaptive) = (Field::new(seed), Field::new(seed));
        round_robin.play_round_robin(4);
        adaptive.play_adaptive(1_984);
        round_robin_error += round_robin.squared_gap_error();
        adaptive_error += adaptive.squared_gap_error();
        for (rating, strength) in adaptive.ratings().engines.iter().zip(&adaptive.strengths) {
            covered += usize::from((rating.elo.unwrap() - strength).abs() <= rating.error.unwrap());
        }
    }
    assert!(adaptive_error < round_robin_error, "{adaptive_error} against {round_robin_error}");
    assert!((1_905..=1_986).contains(&covered), "{covered} of 2,048");
}

#[test]
fn intervals_hold_where_adaptive_pairing_has_only_mismatches() {
    for (gap, pairs) in [(300.0, 25), (600.0, 25), (900.0, 25), (600.0, 100), (900.0, 400)] {
        let (mut rng, upset) =
            (ChaCha8Rng::seed_from_u64(1), 1.0 / (1.0 + 10_f64.powf(gap / 400.0)));
        let is_covered = |_: &u32| {
            let mut pair = |strong: usize| {
                let [first, second] = [(); 2].map(|()| if rng.random_bool(upset) { 3 } else { 1 });
                jobs(
                    1,
                    [
                        game(&[strong, strong + 1], &[first, 2]),
                        game(&[strong + 1, strong], &[2, second]),
                    ],
                )
            };
            let tallies = Vec::from_iter((0..2 * pairs).map(|job| pair(job % 2)));
            let best = &rate_adaptive(3, &[layout(&[1, 1])], &tallies).engines[0];
            (best.elo.unwrap() - gap).abs() <= best.error.unwrap()
        };
        let covered = (0..200).filter(is_covered).count();
        assert!(covered >= 184, "{covered} of 200, with {pairs} pairs across gaps of {gap}");
    }
}
