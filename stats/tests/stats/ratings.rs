use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{JobTally, Rating, Ratings, fairness, rate, rate_anchored};

use crate::{game, jobs, layout};

const WHITE_WINS: [u8; 2] = [1, 2];
const BLACK_WINS: [u8; 2] = [2, 1];
const DRAW: [u8; 2] = [1, 1];

/// `count` pairs of games, in the first of which `a` has White.
fn pairs(count: u64, [a, b]: [usize; 2], first: [u8; 2], second: [u8; 2]) -> JobTally {
    jobs(count, [game(&[a, b], &first), game(&[b, a], &second)])
}

/// The first engine wins three pairs in four 2-0, and loses the fourth 0-2: 190.85 Elo.
fn three_to_one(scale: u64, engines: [usize; 2]) -> [JobTally; 2] {
    [
        pairs(3 * scale, engines, WHITE_WINS, BLACK_WINS),
        pairs(scale, engines, BLACK_WINS, WHITE_WINS),
    ]
}

fn rate_chess(engines: usize, tallies: &[JobTally]) -> Ratings {
    rate(engines, &[layout(&[1, 1])], tallies)
}

#[track_caller]
fn assert_near(found: Option<f64>, expected: f64, tolerance: f64) {
    let near = found.is_some_and(|found| (found - expected).abs() <= tolerance);
    assert!(near, "{found:?} is not within {tolerance} of {expected}");
}

#[test]
fn a_score_of_75_percent_is_a_gap_of_191_elo() {
    let ratings = rate_chess(2, &three_to_one(100, [0, 1])).engines;
    assert_eq!((ratings[0].games, ratings[0].score, ratings[1].score), (800, 600.0, 200.0));
    assert_near(ratings[0].elo, 95.42, 0.03);
    assert_near(ratings[1].elo, -95.42, 0.03);
    // As for 400 coin tosses: 1.96 / sqrt(400 × 3/16) log-odds is 39.3 Elo, half of it each.
    assert_near(ratings[0].error, 19.66, 0.05);
}

#[test]
fn openings_that_decide_both_games_add_nothing_to_the_error() {
    let singles =
        [jobs(500, [game(&[0, 1], &WHITE_WINS)]), jobs(500, [game(&[0, 1], &BLACK_WINS)])];
    let mirrored =
        [jobs(500, [game(&[1, 0], &WHITE_WINS)]), jobs(500, [game(&[1, 0], &BLACK_WINS)])];
    assert_near(rate_chess(2, &[singles, mirrored].concat()).engines[0].error, 7.61, 0.01);

    // The same games, paired so that only a quarter of the pairs favour an engine.
    let paired = [
        pairs(375, [0, 1], WHITE_WINS, WHITE_WINS),
        pairs(375, [0, 1], BLACK_WINS, BLACK_WINS),
        pairs(125, [0, 1], WHITE_WINS, BLACK_WINS),
        pairs(125, [0, 1], BLACK_WINS, WHITE_WINS),
    ];
    assert_near(rate_chess(2, &paired).engines[0].error, 5.39, 0.01);
}

#[test]
fn having_white_more_often_earns_no_elo() {
    let tallies = [
        jobs(9_000, [game(&[0, 1], &WHITE_WINS), game(&[0, 1], &DRAW)]),
        jobs(1_000, [game(&[1, 0], &WHITE_WINS), game(&[1, 0], &DRAW)]),
    ];
    let ratings = rate_chess(2, &tallies);
    assert_near(ratings.engines[0].elo, 0.0, 0.02);
}

#[test]
fn gaps_add_up_along_a_long_chain() {
    let tallies: Vec<_> = (0..40).flat_map(|i| three_to_one(1_000, [i, i + 1])).collect();
    let ratings = rate_chess(41, &tallies).engines;
    assert_near(ratings[0].elo, 3_816.97, 0.1);
    assert_near(ratings[20].elo, 0.0, 0.01);
}

#[test]
fn groups_that_never_met_are_rated_apart() {
    let self_play = jobs(1, [game(&[5, 5], &WHITE_WINS)]);
    let tallies = [&three_to_one(500, [3, 0])[..], &three_to_one(500, [2, 4]), &[self_play]];
    let ratings = rate_chess(6, &tallies.concat()).engines;
    let column = |field: fn(&Rating) -> Option<f64>| -> Vec<_> {
        ratings.iter().map(|rating| field(rating).map(f64::round)).collect()
    };
    assert_eq!(ratings.iter().map(|rating| rating.group).collect::<Vec<_>>(), [0, 1, 2, 0, 2, 3]);
    let elo = [Some(-95.0), None, Some(95.0), Some(95.0), Some(-95.0), Some(0.0)];
    assert_eq!(column(|rating| rating.elo), elo);
    let errors = [Some(9.0), None, Some(9.0), Some(9.0), Some(9.0), None];
    assert_eq!(column(|rating| rating.error), errors);
}

#[test]
fn an_engine_with_several_teams_counts_the_game_once() {
    let played = jobs(2, [game(&[0, 1, 0], &[1, 2, 3])]);
    let ratings = rate(2, &[layout(&[2, 1, 2])], &[played]).engines;
    assert_eq!((ratings[0].games, ratings[0].score), (2, 1.0));
    assert_eq!((ratings[1].games, ratings[1].score), (2, 1.0));
}

#[test]
fn a_perfect_score_is_finite_and_uncertain() {
    // With the prior's tenth of a draw, the odds are 10.05 to 0.05 and 1,000.05 to 0.05.
    for (count, elo) in [(5, 460.6), (500, 860.2)] {
        let ratings = rate_chess(2, &[pairs(count, [0, 1], WHITE_WINS, BLACK_WINS)]).engines;
        assert_near(ratings[0].elo, elo, 0.1);
        assert_near(ratings[0].error, 480.0, 10.0);
    }
}

#[test]
fn nothing_but_draws_leaves_an_error_that_shrinks_with_the_games() {
    for (count, error) in [(1, 235.0), (10, 24.0), (100, 2.4)] {
        let ratings = rate_chess(2, &[pairs(count, [0, 1], DRAW, DRAW)]).engines;
        assert_near(ratings[0].elo, 0.0, 1e-9);
        assert_near(ratings[0].error, error, error / 100.0);
    }
}

#[test]
fn one_pair_between_two_pools_leaves_every_rating_uncertain() {
    let bridge = [pairs(1, [1, 2], DRAW, DRAW)];
    let tallies = [&three_to_one(1_000, [0, 1])[..], &three_to_one(1_000, [2, 3]), &bridge];
    for rating in rate_chess(4, &tallies.concat()).engines {
        assert_near(rating.error, 241.0, 1.0);
    }
}

#[test]
fn thousands_of_engines_get_the_ratings_that_a_few_would() {
    let tallies: Vec<_> = (1..5_000).flat_map(|i| three_to_one(100, [0, i])).collect();
    let ratings = rate_chess(5_000, &tallies).engines;
    assert_near(ratings[0].elo, 190.8, 0.05);
    assert_near(ratings[4_999].elo, -0.04, 0.01);
    assert_near(ratings[4_999].error, 39.3, 0.1);
}

#[test]
fn games_that_do_not_fit_their_layout_are_ignored() {
    let tallies = [
        jobs(1, [game(&[0, 2], &DRAW), game(&[0], &DRAW), game(&[0, 1], &[1]), game(&[], &[])]),
        jobs(0, [game(&[0, 1], &DRAW)]),
        JobTally { layout: 1, ..jobs(1, [game(&[0, 1], &DRAW)]) },
    ];
    let ratings = rate_chess(2, &tallies).engines;
    assert_eq!((ratings[0].games, ratings[0].elo, ratings[1].elo), (0, None, None));
}

#[test]
fn random_tallies_always_give_finite_numbers() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let layouts = [&[1, 1][..], &[2, 1, 1], &[1, 0], &[1]].map(layout);
    for _ in 0..500 {
        let engines = rng.random_range(0..7);
        let tallies: Vec<_> = (0..rng.random_range(0..12))
            .map(|_| {
                let layout = rng.random_range(0..4);
                let teams = 0..layouts[layout].team_sizes.len();
                let engines: Vec<_> = teams.clone().map(|_| rng.random_range(0..6)).collect();
                let places: Vec<_> = teams.map(|_| rng.random_range(1..4)).collect();
                let count = u64::MAX >> (9 * rng.random_range(0..8));
                JobTally { layout, ..jobs(count, [game(&engines, &places)]) }
            })
            .collect();
        let ratings = rate(engines, &layouts, &tallies);
        let standings = ratings.engines.iter().flat_map(|r| [Some(r.score), r.elo, r.error]);
        let seats = fairness(&layouts, &tallies, &ratings).into_iter().flat_map(|seats| {
            seats.scores.into_iter().map(Some).chain([seats.skew.map(|skew| skew.low + skew.high)])
        });
        let mut numbers = standings.chain(seats).flatten();
        assert!(numbers.all(f64::is_finite), "{tallies:?}");
    }
}

#[test]
fn an_anchor_takes_no_error_and_a_group_without_one_keeps_its_mean() {
    let tallies = [three_to_one(100, [0, 1]), three_to_one(100, [2, 3])].concat();
    let ratings = rate_anchored(4, &[layout(&[1, 1])], &tallies, &[(1, 3_000.0)]);
    assert_eq!((ratings.engines[1].elo, ratings.engines[1].error), (Some(3_000.0), Some(0.0)));
    assert_near(ratings.engines[0].elo, 3_190.85, 0.06);
    assert_near(ratings.engines[0].error, 39.32, 0.1);
    assert_near(ratings.gap_error(0, 1), 39.32, 0.1);
    assert_near(ratings.engines[2].elo, 95.42, 0.03);
    assert_near(ratings.engines[2].error, 19.66, 0.05);
}

#[test]
fn an_engine_between_two_anchors_is_placed_by_both() {
    let tallies = [three_to_one(100, [0, 1]), three_to_one(100, [1, 2])].concat();
    let between = |high, low| {
        rate_anchored(3, &[layout(&[1, 1])], &tallies, &[(0, high), (2, low)]).engines.remove(1)
    };
    assert_near(between(2_500.0, 2_400.0).elo, 2_450.0, 0.01);
    // Two matches halve the variance of one: 39.3 / √2.
    assert_near(between(190.85, -190.85).error, 27.80, 0.1);
    let absurd = between(-10_000.0, 10_000.0);
    assert!(absurd.elo.unwrap().is_finite() && absurd.error.unwrap().is_finite());
}

#[test]
fn errors_are_relative_to_the_anchor_in_fields_of_any_size() {
    // Equals, each of which wins and loses 10 pairs against 20 others: 400 coin tosses place it
    // within 34 Elo, and as many place the anchor. The larger field is too large to factor.
    for (engines, error) in [(201, 50.0), (1_301, 48.2)] {
        let mut tallies = Vec::new();
        for a in 0..engines {
            for b in [1, 3, 7, 12, 20, 31, 45, 62, 78, 97].map(|step| (a + step) % engines) {
                tallies.extend([[a, b], [b, a]].map(|two| pairs(10, two, WHITE_WINS, BLACK_WINS)));
            }
        }
        let ratings = rate_anchored(engines, &[layout(&[1, 1])], &tallies, &[(0, 2_000.0)]);
        assert_near(ratings.engines[100].elo, 2_000.0, 0.01);
        assert_near(ratings.engines[100].error, error, 1.0);
    }
}
