//! The input and output of a search.

use std::time::{Duration, Instant};

use rookery_rules::Move;

use crate::{budget::TimeBudget, score::Score};

/// The moves to choose among, and the limits of the search.
pub struct SearchTask {
    /// The legal moves to consider, sorted. There is at least one.
    pub moves: Vec<Move>,
    pub seed: u64,
    pub started: Instant,
    pub budget: TimeBudget,
    pub depth: u32,
    pub nodes: u64,
}

/// The best line that a search has found so far.
#[derive(Clone)]
pub struct SearchResult {
    pub depth: u32,
    pub score: Score,
    pub nodes: u64,
    pub time: Duration,
    /// The principal variation, which starts with the chosen move.
    pub line: Vec<Move>,
}
