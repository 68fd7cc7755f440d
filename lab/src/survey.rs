//! A survey is an ordinary tournament, made to measure how fair and playable boards are.

use rookery_arbiter::TooManyGames;
use rookery_proto::v1::{ConfigurationStatus, Fairness};
use rookery_rules::Configuration;
use rookery_stats::Skew;
use rookery_tournament::Tournament;

use crate::self_play::SelfPlay;

/// The default number of games on a board, which is enough to show that a fair board is fair.
pub const SURVEY_GAMES: u32 = 1_000;
/// The two bots' nodes for each move. They differ, to show whether skill matters on the board, but
/// only a little, so that a seat's advantage still shows.
const NODES: [u64; 2] = [1_200, 800];

/// Returns a tournament of `alphabeta` against itself from random openings, with at least the given
/// number of games on each board.
pub fn survey(boards: Vec<(Configuration, u32)>, seed: u64) -> Result<Tournament, TooManyGames> {
    // Untrained, so that a built-in board is measured as any other is.
    let (name, values) = ("survey".to_owned(), "none");
    SelfPlay { name, seed, nodes: NODES, random_moves_per_seat: 2, values }.on(boards)
}

/// Widens a board's interval for skew, and withdraws a verdict that the wider interval does not
/// support. A survey that may stop at any of three interim analyses has three chances to be wrong.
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
