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
    /// Every bot.
    pub const ALL: &'static [Self] = &[Self::Random, Self::Greedy, Self::AlphaBeta, Self::Mcts];

    /// Its name on the command line and in tournament files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Greedy => "greedy",
            Self::AlphaBeta => "alphabeta",
            Self::Mcts => "mcts",
        }
    }

    /// The bot with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|bot| bot.name() == name)
    }

    /// Rises when its play changes, so that ratings do not mix its old games with its new.
    pub fn version(self) -> u32 {
        match self {
            Self::Random | Self::Mcts => 1,
            Self::Greedy | Self::AlphaBeta => 2,
        }
    }

    /// Whether it searches, and so takes [`Values`](crate::Values).
    pub fn searches(self) -> bool {
        matches!(self, Self::AlphaBeta | Self::Mcts)
    }
}
