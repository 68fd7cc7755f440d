//! The circle method, which splits all pairs into rounds in which no engine plays twice.
//!
//! An odd number of engines stand in a circle. In round `r`, engine `r` rests, and each of the others meets the engine
//! that is as far from `r` on the other side. With an even number, the last engine stays out of the circle, and meets
//! the one that would rest.

/// Returns the pair of this rank among all pairs of `engines`, the lower engine first.
pub(super) fn pair(engines: u64, rank: u64) -> [u64; 2] {
    let (circle, per_round) = ((engines - 1) | 1, engines / 2);
    let (round, distance) = (rank / per_round, rank % per_round + engines % 2);
    let one = (round + distance) % circle;
    let other = if distance == 0 { circle } else { (round + circle - distance) % circle };
    [one.min(other), one.max(other)]
}

/// The inverse of [`pair`].
pub(super) fn rank(engines: u64, [low, high]: [u64; 2]) -> u64 {
    let (circle, per_round) = ((engines - 1) | 1, engines / 2);
    // The round is half of the pair's sum, in arithmetic around the circle.
    let round = if high == circle { low } else { (low + high) * circle.div_ceil(2) % circle };
    let ahead = (low + circle - round) % circle;
    round * per_round + ahead.min(circle - ahead) - engines % 2
}

#[test]
fn every_pair_meets_once_and_nobody_plays_twice_in_a_round() {
    use std::collections::HashSet;

    for engines in 2..40 {
        let all = Vec::from_iter((0..engines * (engines - 1) / 2).map(|at| pair(engines, at)));
        assert!(all.iter().all(|[low, high]| low < high && *high < engines));
        assert!(all.iter().map(|&own| rank(engines, own)).eq(0..all.len() as u64));
        for round in all.chunks(engines as usize / 2) {
            assert_eq!(HashSet::<&u64>::from_iter(round.as_flattened()).len(), 2 * round.len());
        }
    }
}
