//! A survey is an ordinary tournament, made to tell how boards play.

use rookery_arbiter::TooManyGames;
use rookery_proto::v1::{ConfigurationStatus, Fairness};
use rookery_rules::Configuration;
use rookery_stats::Skew;
use rookery_tournament::Tournament;

use crate::self_play::SelfPlay;

/// How many games a survey usually plays on a board: enough to call a fair one so.
pub const SURVEY_GAMES: u32 = 1_000;
/// Nodes for each move. Being unequal shows whether skill tells, and being close lets a seat's
/// advantage show.
const NODES: [u64; 2] = [1_200, 800];

/// At least so many games of `alphabeta` against itself on each board, from random openings.
pub fn survey(boards: Vec<(Configuration, u32)>, seed: u64) -> Result<Tournament, TooManyGames> {
    // Untrained, so that a built-in board is measured as any other is.
    let (name, values) = ("survey".to_owned(), "none");
    SelfPlay { name, seed, nodes: NODES, random_moves_per_seat: 2, values }.on(boards)
}

/// Widens a board's interval for skew, and takes back a verdict that the wider one does not bear
/// out. A survey that may stop at any of three looks has three chances to be wrong.
pub fn allow_for_three_looks(board: &mut ConfigurationStatus) {
    let (Some(value), Some(low), Some(high)) = (board.skew, board.skew_low, board.skew_high) else {
        return;
    };
    let skew = Skew { value, low, high }.for_three_looks();
    (board.skew_low, board.skew_high) = (Some(skew.low), Some(skew.high));
    if skew.is_fair(Tournament::DEFAULT_TOLERANCE).is_none() {
        board.set_verdict(Fairness::Undecided);
    }
}
