//! What a rating fit needs to know of a schedule: its boards' teams, and how it pairs engines.

use rookery_rules::Configuration;
use rookery_stats::{JobTally, Ratings, TeamLayout};

type Rate = fn(usize, &[TeamLayout], &[JobTally]) -> Ratings;

/// Returns the function that fits ratings. Pairing by rating stretches the scale, which takes a stronger prior to undo.
pub fn rating_for(paired_by_rating: bool) -> Rate {
    if paired_by_rating { rookery_stats::rate_adaptive } else { rookery_stats::rate }
}

pub fn layout(board: &Configuration) -> TeamLayout {
    TeamLayout { team_sizes: board.teams().iter().map(Vec::len).collect() }
}
