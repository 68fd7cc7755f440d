//! Simulated tournaments between engines of known strength.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{JobTally, Matchmaker, Ratings, TeamLayout, rate, rate_adaptive, step_games};

use crate::{game, jobs, layout};

const STRENGTHS: [f64; 8] = [-70.0, -50.0, -30.0, -10.0, 10.0, 30.0, 50.0, 70.0];
const FIRST_SEAT_ADVANTAGE: f64 = 40.0;
/// A draw comes regardless of strength, so it shrinks gaps this small in proportion.
const DRAW_RATE: f64 = 0.3;
/// How often an opening fixes a seat's luck for all the games of a job.
const BIAS_RATE: f64 = 0.7;
const TOURNAMENTS: usize = 250;

/// Gumbel noise, in Elo: the difference of two is logistic.
fn luck(rng: &mut ChaCha8Rng) -> f64 {
    -400.0 * (-rng.random::<f64>().ln()).log10()
}

fn play_job(seats: usize, rng: &mut ChaCha8Rng) -> JobTally {
    let mut engines: Vec<_> = (0..STRENGTHS.len()).collect();
    engines.shuffle(rng);
    engines.truncate(seats);
    play_group(engines, rng)
}

fn play_group(mut engines: Vec<usize>, rng: &mut ChaCha8Rng) -> JobTally {
    let seats = engines.len();
    let opening: Vec<_> =
        (0..seats).map(|_| rng.random_bool(BIAS_RATE).then(|| luck(rng))).collect();
    let play = |_| {
        engines.rotate_left(1);
        if rng.random_bool(DRAW_RATE) {
            return game(&engines, &vec![1; seats]);
        }
        let mut forms: Vec<_> = (0..seats)
            .map(|seat| STRENGTHS[engines[seat]] + opening[seat].unwrap_or_else(|| luck(rng)))
            .collect();
        forms[0] += FIRST_SEAT_ADVANTAGE;
        let place = |own| 1 + forms.iter().filter(|&other| other > own).count() as u8;
        game(&engines, &forms.iter().map(place).collect::<Vec<_>>())
    };
    jobs(1, (0..seats).map(play).collect::<Vec<_>>())
}

/// `play` returns a tournament's tallies from its numbers of seats and jobs.
fn assert_coverage(
    rate: fn(usize, &[TeamLayout], &[JobTally]) -> Ratings,
    play: impl Fn(usize, usize, &mut ChaCha8Rng) -> Vec<JobTally>,
) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (seats, job_count) in [(2, 224), (4, 100), (8, 40)] {
        let mut covered = 0;
        for _ in 0..TOURNAMENTS {
            let ratings = rate(
                STRENGTHS.len(),
                &[layout(&vec![1; seats])],
                &play(seats, job_count, &mut rng),
            );
            for (rating, strength) in ratings.engines.iter().zip(STRENGTHS) {
                let miss = rating.elo.unwrap() - strength * (1.0 - DRAW_RATE);
                covered += usize::from(miss.abs() <= rating.error.unwrap());
            }
        }
        assert!((1_860..=1_940).contains(&covered), "{seats} seats: {covered} of 2,000");
    }
}

#[test]
fn the_intervals_cover_the_truth_93_to_97_percent_of_the_time() {
    assert_coverage(rate, |seats, job_count, rng| {
        (0..job_count).map(|_| play_job(seats, rng)).collect()
    });
}

#[test]
fn the_intervals_also_cover_the_truth_under_adaptive_pairing() {
    assert_coverage(rate_adaptive, |seats, job_count, rng| {
        let (mut tallies, all) = (Vec::new(), Vec::from_iter(0..STRENGTHS.len()));
        while tallies.len() < job_count {
            let games = step_games(all.len(), seats, (tallies.len() * seats) as u64) as usize;
            let count = (games / seats).min(job_count - tallies.len());
            let ratings = rate_adaptive(all.len(), &[layout(&vec![1; seats])], &tallies);
            for mut group in Matchmaker::new(&ratings, &tallies).choose(&all, seats, count, 1) {
                group.shuffle(rng);
                tallies.push(play_group(group, rng));
            }
        }
        tallies
    });
}
