//! Playability: a score from 0 to 1 for how good a configuration's games are.

use crate::Fairness;

/// The range of moves for each seat in a game that is neither too short nor too long.
const GOOD_LENGTH: (f64, f64) = (20.0, 100.0);
/// The branching factor that earns the full score: that of the start position of chess.
const AMPLE_CHOICE: f64 = 20.0;

/// Averages over a configuration's games that had no forfeit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GameAverages {
    /// The share of games that ended on the board, and not by repetition or a move limit.
    pub on_board: f64,
    pub moves_per_seat: f64,
    /// The mean number of legal moves in a position.
    pub branching: f64,
}

/// The parts of playability, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Playability {
    /// 1 minus the skew between the seats' scores.
    pub balance: f64,
    /// The share of games that are not drawn by all.
    pub decisiveness: f64,
    /// The share of games that end on the board, and not by repetition or a move limit.
    pub completion: f64,
    /// 1 for 20 to 100 moves a seat, and in proportion less for shorter or longer games.
    pub length: f64,
    /// 0 if every move is forced, and 1 from 20 legal moves a turn.
    pub choice: f64,
    /// The stronger engine's mean score, if unequal engines have met.
    pub skill: Option<f64>,
}

impl Playability {
    /// Computes the parts. Returns `None` until a game has ended without a forfeit.
    pub fn new(fairness: &Fairness, averages: GameAverages) -> Option<Self> {
        let (moves, (shortest, longest)) = (averages.moves_per_seat, GOOD_LENGTH);
        Some(Self {
            balance: 1.0 - fairness.skew?.value,
            decisiveness: fairness.decisive?,
            completion: averages.on_board,
            length: (moves / shortest).min(longest / moves).min(1.0),
            choice: averages.branching.clamp(1.0, AMPLE_CHOICE).log(AMPLE_CHOICE),
            skill: fairness.stronger_scores,
        })
    }

    /// Returns the harmonic mean of the parts, so that one part near 0 sinks the total.
    pub fn total(&self) -> f64 {
        let Self { balance, decisiveness, completion, length, choice, skill } = *self;
        let parts = || [balance, decisiveness, completion, length, choice].into_iter().chain(skill);
        parts().count() as f64 / parts().map(f64::recip).sum::<f64>()
    }
}
