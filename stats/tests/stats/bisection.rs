//! Bisection, on simulated games.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{Bisection, EloModel, Sample, Sprt};

const COMMITS: usize = 16;
const LOSS: f64 = 50.0;
const DRAW_SHARE: f64 = 0.5;
const STEP_GAMES: u64 = 16;

/// Adds the result of one game to wins, draws and losses.
fn play(results: &mut [u64; 3], elo: f64, random: &mut ChaCha8Rng) {
    let wins = 1.0 / (1.0 + 10_f64.powf(-elo / 400.0)) - DRAW_SHARE / 2.0;
    let luck: f64 = random.random();
    results[usize::from(luck >= wins) + usize::from(luck >= wins + DRAW_SHARE)] += 1;
}

fn bisect(culprit: Option<usize>, random: &mut ChaCha8Rng) -> Bisection {
    let mut bisection = Bisection::new(COMMITS);
    while bisection.finding().confidence < Bisection::USUAL_CONFIDENCE {
        let commit = bisection.next_commit().unwrap();
        let elo = if culprit.is_some_and(|culprit| commit >= culprit) { -LOSS } else { 0.0 };
        (0..STEP_GAMES)
            .for_each(|_| play(bisection.results[commit].as_mut().unwrap(), elo, random));
    }
    bisection
}

/// The games of an SPRT of each commit against its parent. These tests are told the size of the loss, and
/// have error rates that make all 16 right in 19 cases of 20.
fn games_to_test_each_commit(culprit: usize, random: &mut ChaCha8Rng) -> u64 {
    let error_rate = 0.05 / COMMITS as f64;
    let sprt = Sprt::new(EloModel::Logistic, -LOSS, 0.0, error_rate, error_rate).unwrap();
    let test = |commit| {
        let mut results = [0; 3];
        while sprt.verdict(sprt.llr(Sample::Games([results[2], results[1], results[0]]))).is_none()
        {
            (0..STEP_GAMES).for_each(|_| {
                play(&mut results, if commit == culprit { -LOSS } else { 0.0 }, random)
            });
        }
        results.iter().sum::<u64>()
    };
    (0..COMMITS).map(test).sum()
}

#[test]
fn a_planted_loss_is_found_with_fewer_games_than_testing_each_commit_takes() {
    let (mut found, mut games, mut games_for_each) = (0, 0, 0);
    for seed in 0..200 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let culprit = random.random_range(0..COMMITS);
        let bisection = bisect(Some(culprit), &mut random);
        found += u32::from(bisection.finding().commits == Some(culprit..=culprit));
        games += bisection.results_from(0).iter().sum::<u64>();
        games_for_each += games_to_test_each_commit(culprit, &mut random);
    }
    println!(
        "{found} of 200 found, in {} games each against {}",
        games / 200,
        games_for_each / 200
    );
    assert!(found >= 190 && 2 * games < games_for_each, "{found}, {games}, {games_for_each}");
}

#[test]
fn a_history_with_no_loss_is_seldom_blamed_on_a_commit() {
    let is_cleared = |&seed: &u64| {
        bisect(None, &mut ChaCha8Rng::seed_from_u64(seed)).finding().commits.is_none()
    };
    assert!((0..20).filter(is_cleared).count() >= 17);
}

#[test]
fn newest_commits_that_cannot_be_played_are_not_cleared() {
    let finding = Bisection { results: vec![Some([5_000; 3]), None, None] }.finding();
    assert_eq!(finding.commits, Some(1..=2));
}

#[test]
fn the_size_of_a_loss_has_the_usual_interval() {
    // A score of 0.4 with a variance of 0.115 in 1,000 games.
    let [elo, error] = Bisection::elo_of([150, 500, 350]).unwrap();
    assert!((elo + 70.44).abs() < 0.01 && (error - 15.21).abs() < 0.01, "{elo} {error}");
    assert_eq!(Bisection::elo_of([0, 0, 5]), None);
}
