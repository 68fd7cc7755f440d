//! A tune's schedule: one batch of pairs for its budget, and one for its closing check.
//!
//! A pair's values are not in the schedule. They are chosen when its job is leased, from the latest step.

use rookery_tournament::{Tournament, Tune};

use super::batch::{Batch, Groups, Part, rotated};

pub(super) fn tuning_batch(tournament: &Tournament, tune: &Tune) -> Batch {
    let [pairs, _] = tune.pairs_each(tournament.boards.len());
    batch(tournament, 0, 0..pairs)
}

/// The check has openings of its own, since the values were fitted to the tune's.
pub fn check_batch(tournament: &Tournament, tune: &Tune) -> Batch {
    let [tuning, check] = tune.pairs_each(tournament.boards.len());
    batch(tournament, tune.check_starts_at(tournament.boards.len()), tuning..tuning + check)
}

fn batch(tournament: &Tournament, first_index: u64, rounds: std::ops::Range<u32>) -> Batch {
    let pair = Groups::Listed { rows: vec![vec![0, 0]], laps: 1, byes: Vec::new() };
    let parts = (0..tournament.boards.len())
        .map(|board| Part::listed(board, rounds.start.into(), pair.clone()));
    Batch { first_index, parts: parts.collect(), rounds }
}

/// Returns the side, 0 or 1, that each team plays in the game of this index. In the check, side 0 has the tuned values.
pub fn sides_by_team(index: u64) -> Vec<usize> {
    rotated(&[0, 1], (index % 2) as usize)
}
