//! Finding the jobs that have a game in common.
//!
//! A game that is played again adds no evidence. Jobs that share a game, directly or through other
//! jobs, form a cluster.

use foldhash::HashMap;

/// Returns the factor on the variance of a cluster whose leverage, from 0 to 1, is given. A few
/// clusters estimate variance only roughly, so their intervals must be about as wide as Student's.
pub(crate) fn few_clusters_factor(leverage: f64) -> f64 {
    1.0 + 3.0 * leverage
}

/// Joins jobs into clusters. Jobs are numbered from 0, in the order that they are added.
#[derive(Clone, Debug, Default)]
pub struct RepeatFinder {
    /// By a game's fingerprint, the first job that had it.
    first_jobs: HashMap<u64, u32>,
    /// A union-find forest of the jobs. Each tree's root is its first job.
    parents: Vec<u32>,
    /// By job, whether it shares a game with another.
    is_clustered: Vec<bool>,
}

impl RepeatFinder {
    /// Adds the next job, and returns how many of its games repeat an earlier game. Two games have
    /// the same fingerprint if their engines, seats, start, moves and result are equal.
    pub fn add_job(&mut self, fingerprints: impl IntoIterator<Item = u64>) -> usize {
        self.add_job_with(fingerprints, |_, _| {})
    }

    /// As [`Self::add_job`]. When two clusters become one, `on_join` gets the first job of each, the
    /// earlier one first.
    pub(crate) fn add_job_with(
        &mut self,
        fingerprints: impl IntoIterator<Item = u64>,
        mut on_join: impl FnMut(usize, usize),
    ) -> usize {
        let job = self.parents.len() as u32;
        self.parents.push(job);
        self.is_clustered.push(false);
        let mut repeats = 0;
        for fingerprint in fingerprints {
            let known_games = self.first_jobs.len();
            let first = *self.first_jobs.entry(fingerprint).or_insert(job);
            repeats += usize::from(self.first_jobs.len() == known_games);
            let [own, other] = [job, first].map(|job| root(&mut self.parents, job as usize));
            if own != other {
                let (earlier, later) = (own.min(other), own.max(other));
                self.parents[later] = earlier as u32;
                (self.is_clustered[earlier], self.is_clustered[later]) = (true, true);
                on_join(earlier, later);
            }
        }
        repeats
    }

    /// Returns the number of a job's cluster, or `None` if it shares no game with another job.
    pub fn cluster_of(&mut self, job: usize) -> Option<usize> {
        self.is_clustered.get(job)?.then(|| root(&mut self.parents, job))
    }
}

/// Returns the root of `node` in a union-find forest, and shortens the path to it.
pub(crate) fn root(parents: &mut [u32], mut node: usize) -> usize {
    while parents[node] as usize != node {
        parents[node] = parents[parents[node] as usize];
        node = parents[node] as usize;
    }
    node
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_that_share_a_game_through_a_third_are_one_cluster() {
        let mut finder = RepeatFinder::default();
        let repeats = [[1, 2], [3, 4], [5, 6], [1, 6], [7, 7]].map(|job| finder.add_job(job));
        assert_eq!(repeats, [0, 0, 0, 2, 1]);
        let clusters = [0, 1, 2, 3, 4].map(|job| finder.cluster_of(job));
        assert_eq!(clusters, [Some(0), None, Some(0), Some(0), None]);
    }
}
