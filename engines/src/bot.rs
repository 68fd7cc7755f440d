//! The list of built-in bots.

/// A built-in engine. Each plays every configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bot {
    /// Plays any legal move.
    Random,
    /// Looks one move ahead.
    Greedy,
    /// Searches as deep as its time allows.
    AlphaBeta,
    /// Searches a tree of playouts, with every team for itself.
    Mcts,
}

impl Bot {
    pub const ALL: &'static [Self] = &[Self::Random, Self::Greedy, Self::AlphaBeta, Self::Mcts];

    /// Returns the bot's name on the command line and in tournament files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Greedy => "greedy",
            Self::AlphaBeta => "alphabeta",
            Self::Mcts => "mcts",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|bot| bot.name() == name)
    }

    /// Returns a number that rises when the bot's play changes, so that ratings start afresh.
    pub fn version(self) -> u32 {
        match self {
            Self::Random | Self::Mcts => 1,
            Self::Greedy | Self::AlphaBeta => 2,
        }
    }

    /// Returns whether the bot searches, and therefore accepts [`Values`](crate::Values).
    pub fn searches(self) -> bool {
        matches!(self, Self::AlphaBeta | Self::Mcts)
    }
}
