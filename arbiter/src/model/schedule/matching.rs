//! Pairing ranked engines with as few rematches as possible.

use std::collections::VecDeque;

/// Pairs each of the ranks `0..count` with a nearby rank. `count` must be even. Two ranks that have met more
/// often than the minimum are paired only if no complete pairing avoids that.
pub fn pair(count: usize, meetings: impl Fn(usize, usize) -> u32) -> Vec<[usize; 2]> {
    let mut mates = vec![None; count];
    let mut most = fewest_meetings(count, &meetings);
    while mates.contains(&None) {
        let may_meet = |a, b| meetings(a, b) <= most;
        for a in 0..count {
            if mates[a].is_none()
                && let Some(b) = (a + 1..count).find(|&b| mates[b].is_none() && may_meet(a, b))
            {
                (mates[a], mates[b]) = (Some(b), Some(a));
            }
        }
        for root in (0..count).rev() {
            if mates[root].is_none() {
                BlossomSearch::new(&mut mates, root).augment(may_meet);
            }
        }
        most += 1;
    }
    (0..count).filter_map(|a| Some([a, mates[a].filter(|&b| a < b)?])).collect()
}

/// Returns the smallest number of meetings of any two ranks.
pub fn fewest_meetings(count: usize, meetings: impl Fn(usize, usize) -> u32) -> u32 {
    let all = || (0..count).flat_map(|a| (0..a).map(move |b| (a, b))).map(|(a, b)| meetings(a, b));
    all().find(|&times| times == 0).or_else(|| all().min()).unwrap_or(0)
}

/// Edmonds' blossom search for an augmenting path from an unpaired rank.
struct BlossomSearch<'a> {
    mates: &'a mut [Option<usize>],
    /// For each rank, the rank from which the search reached it over an unmatched edge.
    parents: Vec<Option<usize>>,
    /// For each rank, the base of its blossom. A blossom is an odd cycle that is treated as one vertex.
    bases: Vec<usize>,
    /// For each rank, whether an even number of edges leads to it from the root.
    even: Vec<bool>,
    queue: VecDeque<usize>,
}

impl<'a> BlossomSearch<'a> {
    fn new(mates: &'a mut [Option<usize>], root: usize) -> Self {
        let ranks = 0..mates.len();
        Self {
            parents: vec![None; mates.len()],
            bases: ranks.clone().collect(),
            even: ranks.map(|rank| rank == root).collect(),
            queue: [root].into(),
            mates,
        }
    }

    /// Makes one more pair, if any change of partners allows it.
    fn augment(mut self, may_meet: impl Fn(usize, usize) -> bool) {
        let count = self.mates.len();
        while let Some(from) = self.queue.pop_front() {
            // The nearest first, so that partners stay close in rank.
            let outwards = (1..count).flat_map(|by| [from.checked_sub(by), Some(from + by)]);
            for to in outwards.flatten().filter(|&to| to < count) {
                let inside = self.bases[from] == self.bases[to] || self.mates[from] == Some(to);
                if inside || !may_meet(from, to) {
                    continue;
                }
                if self.even[to] {
                    self.contract(from, to);
                } else if self.parents[to].is_none() {
                    self.parents[to] = Some(from);
                    match self.mates[to] {
                        Some(mate) => self.reach(mate),
                        None => return self.flip(to),
                    }
                }
            }
        }
    }

    fn reach(&mut self, rank: usize) {
        if !std::mem::replace(&mut self.even[rank], true) {
            self.queue.push_back(rank);
        }
    }

    fn bases_to_root(&self, rank: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.bases[rank]), |&base| {
            Some(self.bases[self.parents[self.mates[base]?]?])
        })
    }

    /// Makes a blossom of the cycle that an edge between two even ranks closes.
    fn contract(&mut self, a: usize, b: usize) {
        let above_a: Vec<_> = self.bases_to_root(a).collect();
        let Some(base) = self.bases_to_root(b).find(|base| above_a.contains(base)) else { return };
        let mut in_blossom = vec![false; self.mates.len()];
        for (mut rank, mut across) in [(a, b), (b, a)] {
            while self.bases[rank] != base
                && let Some(mate) = self.mates[rank]
                && let Some(next) = self.parents[mate]
            {
                in_blossom[self.bases[rank]] = true;
                in_blossom[self.bases[mate]] = true;
                self.parents[rank] = Some(across);
                (rank, across) = (next, mate);
            }
        }
        for rank in 0..self.mates.len() {
            if in_blossom[self.bases[rank]] {
                self.bases[rank] = base;
                self.reach(rank);
            }
        }
    }

    /// Changes partners along the path from `end` to the root.
    fn flip(&mut self, end: usize) {
        let mut next = Some(end);
        while let Some(rank) = next
            && let Some(parent) = self.parents[rank]
        {
            next = self.mates[parent].replace(rank);
            self.mates[rank] = Some(parent);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn fewest_rematches(left: &[usize], met: &impl Fn(usize, usize) -> u32) -> u32 {
        let Some((&first, others)) = left.split_first() else { return 0 };
        let with = |&other: &usize| {
            let rest: Vec<_> = others.iter().copied().filter(|&rank| rank != other).collect();
            met(first, other) + fewest_rematches(&rest, met)
        };
        others.iter().map(with).min().unwrap()
    }

    #[test]
    fn neighbours_are_paired_unless_that_forces_a_rematch() {
        assert_eq!(pair(6, |_, _| 0), [[0, 1], [2, 3], [4, 5]]);
        assert_eq!(pair(6, |a, b| u32::from(a + b == 9)), [[0, 1], [2, 4], [3, 5]]);
    }

    #[test]
    fn no_search_of_all_pairings_finds_fewer_rematches() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let (count, density) = (2 * rng.random_range(1..=5), rng.random_range(0.4..0.9));
            let table: Vec<_> = (0..100).map(|_| u32::from(rng.random_bool(density))).collect();
            let met = |a: usize, b: usize| table[a.min(b) * 10 + a.max(b)];
            let (pairs, all) = (pair(count, met), Vec::from_iter(0..count));

            let mut paired = pairs.concat();
            paired.sort_unstable();
            assert_eq!(paired, all);
            let rematches: u32 = pairs.iter().map(|&[a, b]| met(a, b)).sum();
            assert_eq!(rematches, fewest_rematches(&all, &met), "{table:?}");
        }
    }
}
