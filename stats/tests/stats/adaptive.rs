//! Choosing games by their results so far.

use rookery_stats::{JobTally, Matchmaker, rate};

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
