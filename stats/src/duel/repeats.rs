//! The observations of a [`Sample`](super::Sample) that repeat each other's games.

use std::collections::BTreeMap;

use crate::RepeatFinder;

/// The clusters among one engine's observations. An observation is a game, or a pair of games.
#[derive(Clone, Debug, Default)]
pub struct Repeats {
    finder: RepeatFinder,
    /// By observation.
    scores: Vec<f32>,
    /// By their first observations.
    clusters: BTreeMap<usize, Cluster>,
}

/// Sums over two or more observations that share games.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cluster {
    pub size: f64,
    pub scores: f64,
    pub squared_scores: f64,
}

impl Repeats {
    /// Adds an observation with its score from 0 to 1, and its games' fingerprints as
    /// [`RepeatFinder::add_job`] takes them.
    pub fn add(&mut self, score: f32, fingerprints: impl IntoIterator<Item = u64>) {
        let Self { finder, scores, clusters } = self;
        scores.push(score);
        finder.add_job_with(fingerprints, |earlier, later| {
            let [kept, joined] = [earlier, later].map(|first| {
                let score = f64::from(scores[first]);
                let alone = Cluster { size: 1.0, scores: score, squared_scores: score * score };
                clusters.remove(&first).unwrap_or(alone)
            });
            let both = Cluster {
                size: kept.size + joined.size,
                scores: kept.scores + joined.scores,
                squared_scores: kept.squared_scores + joined.squared_scores,
            };
            clusters.insert(earlier, both);
        });
    }

    pub(super) fn clusters(&self) -> impl Iterator<Item = Cluster> {
        self.clusters.values().copied()
    }
}
