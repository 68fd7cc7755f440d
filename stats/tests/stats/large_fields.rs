//! Fields that are too large for dense matrices.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{JobTally, Ratings, rate, rate_anchored};

use crate::{game, jobs, layout};

/// A pair of games between equals, with no draws.
fn random_pair(a: usize, b: usize, rng: &mut ChaCha8Rng) -> JobTally {
    let mut places = || if rng.random() { [1, 2] } else { [2, 1] };
    jobs(1, [game(&[a, b], &places()), game(&[b, a], &places())])
}

fn ring(engines: usize, pairs_per_link: usize, rng: &mut ChaCha8Rng) -> Vec<JobTally> {
    let links = (0..engines * pairs_per_link).map(|pair| pair % engines);
    links.map(|engine| random_pair(engine, (engine + 1) % engines, rng)).collect()
}

fn errors(ratings: &Ratings) -> impl Iterator<Item = f64> {
    ratings.engines.iter().map(|rating| rating.error.unwrap())
}

#[test]
fn the_intervals_of_3000_equal_engines_in_a_ring_cover_the_truth() {
    // The errors of one ring move together, so it takes many rings to measure coverage.
    let (mut rng, mut covered) = (ChaCha8Rng::seed_from_u64(1), 0);
    for _ in 0..40 {
        let ratings = rate(3_000, &[layout(&[1, 1])], &ring(3_000, 5, &mut rng));
        let covers = |own: &&rookery_stats::Rating| own.elo.unwrap().abs() <= own.error.unwrap();
        covered += ratings.engines.iter().filter(covers).count();
    }
    assert!((111_600..119_400).contains(&covered), "{covered} of 120,000");
}

#[test]
fn the_sparse_solver_gives_the_errors_of_the_dense_one() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mixed = (0..30_000).map(|pair| {
        let (a, offset) = (pair % 300, rng.random_range(1..300));
        random_pair(a, (a + offset) % 300, &mut rng)
    });
    let mixed: Vec<_> = mixed.collect();
    let cases = [
        (ring(300, 5, &mut rng), &[][..], 0.12),
        (mixed.clone(), &[], 0.02),
        (mixed, &[(7, 100.0)], 0.12),
    ];
    for (mut tallies, anchors, tolerance) in cases {
        let small = rate_anchored(300, &[layout(&[1, 1])], &tallies, anchors);
        let drawn = |a| jobs(1, [game(&[a, a + 1], &[1, 1]), game(&[a + 1, a], &[1, 1])]);
        tallies.extend((300..1_300).step_by(2).map(drawn));
        let large = rate_anchored(1_300, &[layout(&[1, 1])], &tallies, anchors);

        for (engine, (exact, drawn)) in errors(&small).zip(errors(&large)).enumerate() {
            assert!((drawn - exact).abs() <= tolerance * exact, "{engine}: {drawn} for {exact}");
            let elo = |ratings: &Ratings| ratings.engines[engine].elo.unwrap();
            assert!((elo(&small) - elo(&large)).abs() < 0.1, "{engine}");
        }
        let gap = |ratings: &Ratings| ratings.gap_error(20, 21).unwrap();
        assert!((gap(&large) / gap(&small) - 1.0).abs() <= 0.12);
    }
}

#[test]
fn sharing_a_fit_between_threads_splits_no_cluster() {
    let pair = |first: [u8; 2], count, cluster| rookery_stats::JobTally {
        layout: 0,
        games: vec![crate::game(&[0, 1], &first), crate::game(&[1, 0], &[1, 1])],
        count,
        cluster,
    };
    let merged =
        [pair([1, 2], 10_000, None), pair([2, 1], 30_000, Some(0)), pair([1, 1], 20_000, Some(1))];
    let apart = merged.iter().flat_map(|tally| {
        vec![rookery_stats::JobTally { count: 1, ..tally.clone() }; tally.count as usize]
    });
    let chess = [rookery_stats::TeamLayout { team_sizes: vec![1, 1] }];
    let [few, many] = [merged.to_vec(), apart.collect()]
        .map(|tallies| rookery_stats::rate(2, &chess, &tallies).gap_error(0, 1).unwrap());
    assert!((few / many - 1.0).abs() < 1e-6, "{few} and {many}");
}
