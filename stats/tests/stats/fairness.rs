//! Seats' scores, skew and playability.

use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{Fairness, GameAverages, GameResult, JobTally, Playability, fairness, rate};

use crate::{game, jobs, layout};

fn fairness_of(team_sizes: &[usize], tallies: &[JobTally]) -> Fairness {
    let layouts = [layout(team_sizes)];
    fairness(&layouts, tallies, &rate(8, &layouts, tallies)).remove(0)
}

fn verdict(tallies: &[JobTally]) -> Option<bool> {
    fairness_of(&[1, 1], tallies).skew?.is_fair(0.15)
}

fn pairs(count: u64, first: [u8; 2], second: [u8; 2]) -> JobTally {
    jobs(count, [game(&[0, 1], &first), game(&[1, 0], &second)])
}

#[test]
fn a_seat_scores_its_mean_over_enemy_seats() {
    let seats = fairness_of(&[1, 3, 1], &[jobs(3, [game(&[0, 0, 0], &[2, 1, 3])])]);
    assert_eq!((seats.games, seats.scores), (3, vec![0.25, 1.0, 0.0]));
}

#[test]
fn over_whole_rotations_a_score_is_the_plain_mean() {
    let seats = fairness_of(&[1, 1], &[pairs(3, [1, 2], [2, 1]), pairs(1, [1, 2], [1, 1])]);
    assert!((seats.scores[0] - 4.5 / 8.0).abs() < 1e-12, "{seats:?}");
    assert_eq!((seats.decisive, seats.stronger_scores), (Some(0.875), Some(7.5 / 8.0)));
}

#[test]
fn forfeited_games_are_counted_but_not_scored() {
    let forfeit = GameResult { forfeited: true, ..game(&[0, 0], &[2, 1]) };
    let seats = fairness_of(
        &[1, 1],
        &[jobs(1, [game(&[0, 0], &[1, 2]), forfeit.clone()]), jobs(3, [game(&[0, 0], &[1, 1])])],
    );
    assert_eq!((seats.games, seats.forfeited, seats.scores), (5, 1, vec![0.625, 0.375]));
    let seats = fairness_of(&[1, 1], &[jobs(2, [forfeit])]);
    assert_eq!((seats.games, seats.forfeited, seats.skew), (2, 2, None));
}

#[test]
fn a_strong_engine_that_mostly_has_the_first_seat_does_not_make_it_look_better() {
    // Engine 0 takes three games in four from either seat.
    let from_first = |count, places: [u8; 2]| jobs(count, [game(&[0, 1], &places)]);
    let from_second = |count, places: [u8; 2]| jobs(count, [game(&[1, 0], &places)]);
    let tallies = [
        from_first(900, [1, 2]),
        from_first(300, [2, 1]),
        from_second(300, [2, 1]),
        from_second(100, [1, 2]),
    ];
    assert!(fairness_of(&[1, 1], &tallies).skew.unwrap().value < 0.001);
    assert_eq!(verdict(&tallies[..2]), None, "with fixed sides nothing is known");
}

#[test]
fn few_games_or_a_mismatch_prove_nothing() {
    assert_eq!(verdict(&[pairs(3, [1, 2], [1, 2])]), None);
    assert_eq!(verdict(&[pairs(20, [1, 2], [1, 2])]), Some(false));
    assert_eq!(verdict(&[pairs(10, [1, 1], [1, 1])]), None);
    assert_eq!(verdict(&[pairs(50, [1, 1], [1, 1])]), Some(true));
    assert_eq!(verdict(&[pairs(1_000, [1, 2], [2, 1])]), None);
}

/// Simulates a board on which a share `skew` of games is decided by seat order, and the rest by
/// strength, a biased opening, luck or a draw.
fn simulate(seats: usize, games: usize, skew: f64, rng: &mut ChaCha8Rng) -> Fairness {
    let mut engines: Vec<_> = (0..8).collect();
    let luck = |rng: &mut ChaCha8Rng| -400.0 * (-rng.random::<f64>().ln()).log10();
    let job = |_| {
        engines.shuffle(rng);
        let mut group = engines[..seats].to_vec();
        let opening: Vec<_> = (0..seats).map(|_| rng.random_bool(0.5).then(|| luck(rng))).collect();
        let play = |_| {
            group.rotate_left(1);
            if rng.random_bool(skew) {
                return game(&group, &(1..=seats as u8).collect::<Vec<_>>());
            }
            if rng.random_bool(0.3) {
                return game(&group, &vec![1; seats]);
            }
            let form = |seat: usize| {
                40.0 * group[seat] as f64 + opening[seat].unwrap_or_else(|| luck(rng))
            };
            let forms: Vec<_> = (0..seats).map(form).collect();
            let place = |own| 1 + forms.iter().filter(|&other| other > own).count() as u8;
            game(&group, &forms.iter().map(place).collect::<Vec<_>>())
        };
        jobs(1, (0..seats).map(play).collect::<Vec<_>>())
    };
    fairness_of(&vec![1; seats], &(0..games / seats).map(job).collect::<Vec<_>>())
}

#[test]
fn the_interval_for_skew_covers_the_truth_at_least_93_percent_of_the_time() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for seats in [2, 4, 8] {
        let mut covers = |truth| {
            let skew = simulate(seats, 160, truth, &mut rng).skew.unwrap();
            (skew.low..=skew.high).contains(&truth)
        };
        for truth in [0.0, 0.2] {
            let covered = (0..1_000).filter(|_| covers(truth)).count();
            assert!(covered >= 930, "{seats} seats, a skew of {truth}: {covered} of 1,000");
        }
    }
}

#[test]
fn two_thousand_games_tell_a_fair_board_from_a_skewed_one() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for (seats, truth) in [(2, 0.0), (2, 0.3), (4, 0.0), (4, 0.3)] {
        let mut verdict = || simulate(seats, 2_000, truth, &mut rng).skew.unwrap().is_fair(0.15);
        let right = (0..100).filter(|_| verdict() == Some(truth == 0.0)).count();
        assert!(right >= 90, "{seats} seats, a skew of {truth}: {right} of 100");
    }
}

#[test]
fn playability_is_the_harmonic_mean_of_its_parts() {
    let self_play = |count, places: [u8; 2]| jobs(count, [game(&[0, 0], &places)]);
    let averages = GameAverages { on_board: 1.0, moves_per_seat: 200.0, branching: 35.0 };
    let half_drawn =
        fairness_of(&[1, 1], &[self_play(1, [1, 2]), self_play(1, [2, 1]), self_play(2, [1, 1])]);
    let parts = Playability::new(&half_drawn, averages).unwrap();
    assert_eq!(
        (parts.balance, parts.decisiveness, parts.length, parts.choice, parts.skill),
        (1.0, 0.5, 0.5, 1.0, None)
    );
    assert_eq!(parts.total(), 5.0 / 7.0);

    let all_drawn = fairness_of(&[1, 1], &[self_play(9, [1, 1])]);
    assert_eq!(Playability::new(&all_drawn, averages).unwrap().total(), 0.0);
}

#[test]
fn an_engine_performs_above_its_rating_where_it_scores_more() {
    let layouts = [layout(&[1, 1]), layout(&[1, 1])];
    let tallies = [pairs(50, [1, 2], [1, 1]), JobTally { layout: 1, ..pairs(50, [1, 1], [1, 2]) }];
    let found = rookery_stats::performances(&layouts, &tallies, &rate(2, &layouts, &tallies));
    // 25 points more than 50, over an information of 25.5, is 0.98 in log-odds.
    let brief = |key| (found[&key].games, found[&key].score, found[&key].elo.round());
    assert_eq!([brief((0, 0)), brief((0, 1))], [(100, 75.0, 170.0), (100, 25.0, -170.0)]);
}
