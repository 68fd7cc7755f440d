//! Simulated matches in which games are played again.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{EloEstimate, JobTally, RepeatClusters, RepeatFinder, Sample, fairness, rate};

use crate::{game, jobs, layout};

const MATCHES: usize = 1_000;

/// For each game, its fingerprint and whether the first engine won. That engine is White first.
type Pair = [(u64, bool); 2];

fn tallies(pairs: &[Pair]) -> Vec<JobTally> {
    let mut finder = RepeatFinder::default();
    for pair in pairs {
        finder.add_job(pair.map(|(fingerprint, _)| fingerprint));
    }
    let places = |white_won| if white_won { [1, 2] } else { [2, 1] };
    let tally = |(job, &[(_, first), (_, second)]): (usize, &Pair)| JobTally {
        cluster: finder.cluster_of(job),
        ..jobs(1, [game(&[0, 1], &places(first)), game(&[1, 0], &places(!second))])
    };
    pairs.iter().enumerate().map(tally).collect()
}

fn estimate(pairs: &[Pair]) -> EloEstimate {
    let (mut counts, mut repeats) = ([0; 5], RepeatClusters::default());
    for pair in pairs {
        let wins = pair.iter().filter(|(_, won)| *won).count();
        counts[2 * wins] += 1;
        repeats.add(wins as f32 / 2.0, pair.map(|(fingerprint, _)| fingerprint));
    }
    EloEstimate::with_repeats(Sample::Pairs(counts), &repeats)
}

fn fresh_pair(score: f64, rng: &mut ChaCha8Rng) -> Pair {
    [(); 2].map(|()| (rng.random(), rng.random_bool(score)))
}

/// `play` returns a match in which the first engine is expected to make `score`, from either seat.
fn assert_coverage(score: f64, play: impl Fn(&mut ChaCha8Rng) -> Vec<Pair>) {
    let lead = 400.0 * (score / (1.0 - score)).log10();
    let (mut rng, mut covered) = (ChaCha8Rng::seed_from_u64(1), [0; 3]);
    for _ in 0..MATCHES {
        let pairs = play(&mut rng);
        let (layouts, tallies) = ([layout(&[1, 1])], tallies(&pairs));
        let (ratings, duel) = (rate(2, &layouts, &tallies), estimate(&pairs));
        let first = &ratings.engines[0];
        let hits = [
            (first.elo.unwrap() - lead / 2.0).abs() <= first.error.unwrap(),
            (duel.elo - lead).abs() <= duel.elo_error,
            fairness(&layouts, &tallies, &ratings)[0].skew.unwrap().low == 0.0,
        ];
        covered.iter_mut().zip(hits).for_each(|(count, hit)| *count += usize::from(hit));
    }
    assert!(covered.iter().all(|&count| count * 100 >= MATCHES * 93), "{covered:?} of {MATCHES}");
}

#[test]
fn intervals_cover_the_truth_when_a_short_book_is_played_many_times() {
    for (openings, score) in
        [(1, 0.5), (2, 0.6), (4, 0.5), (8, 0.6), (8, 0.85), (16, 0.7), (50, 0.5)]
    {
        assert_coverage(score, |rng| {
            let book: Vec<_> = (0..openings).map(|_| fresh_pair(score, rng)).collect();
            book.into_iter().cycle().take(200).collect()
        });
    }
}

#[test]
fn intervals_cover_the_truth_for_a_bot_that_wins_by_one_line_and_loses_in_many_ways() {
    for score in [0.6, 0.9, 0.98] {
        assert_coverage(score, |rng| {
            let mut play =
                |line| if rng.random_bool(score) { (line, true) } else { (rng.random(), false) };
            (0..100).map(|_| [play(1), play(2)]).collect()
        });
    }
}

#[test]
fn intervals_cover_the_truth_when_one_pair_among_fresh_ones_is_played_many_times() {
    assert_coverage(0.55, |rng| {
        let favourite = vec![fresh_pair(0.55, rng); 60];
        (0..140).map(|_| fresh_pair(0.55, rng)).chain(favourite).collect()
    });
}

#[test]
fn playing_the_same_games_four_times_leaves_the_errors_as_they_were() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let once: Vec<_> = (0..40).map(|_| fresh_pair(0.6, &mut rng)).collect();
    let figures = |pairs: &[Pair]| {
        let (layouts, tallies) = ([layout(&[1, 1])], tallies(pairs));
        let ratings = rate(2, &layouts, &tallies);
        let skew = fairness(&layouts, &tallies, &ratings)[0].skew.unwrap();
        let first = &ratings.engines[0];
        [first.elo.unwrap(), first.error.unwrap(), estimate(pairs).elo_error, skew.high]
    };
    for (plain, repeated) in figures(&once).into_iter().zip(figures(&once.repeat(4))) {
        assert!((repeated / plain - 1.0).abs() < 0.15, "{repeated} for {plain}");
    }
}
