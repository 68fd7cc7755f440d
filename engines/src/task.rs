//! What a bot is asked, and what it answers.

use std::time::{Duration, Instant};

use rookery_rules::Move;

use crate::budget::Budget;
use crate::score::Score;

/// One move to find.
pub struct Task {
    /// The legal moves to choose among, in order. There is at least one.
    pub moves: Vec<Move>,
    pub seed: u64,
    pub started: Instant,
    pub budget: Budget,
    pub depth: u32,
    pub nodes: u64,
}

/// The best that a bot has found.
#[derive(Clone)]
pub struct Finding {
    pub depth: u32,
    pub score: Score,
    pub nodes: u64,
    pub time: Duration,
    /// The move, then those expected to follow it.
    pub line: Vec<Move>,
}
