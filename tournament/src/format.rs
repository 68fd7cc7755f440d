//! The formats of a tournament, and the settings that each allows.

use serde::{Deserialize, Serialize};

/// How a tournament decides who plays next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Every game is known from the start. Gauntlets and SPRTs are kinds of this.
    #[default]
    RoundRobin,
    /// Each round pairs engines with like points that have not met.
    Swiss,
    /// The loser of a match is out. Engines are seeded in their order.
    Knockout {
        /// The most sudden-death rounds that a tied match gets before the higher seed goes on.
        tiebreak_rounds: u32,
    },
    /// Games go where they tell most about the ranking. With neither limit, it plays as many as a
    /// round-robin would.
    Adaptive {
        /// It ends once no entrant's 95% error is above this, in Elo.
        target_error: Option<f64>,
        /// It never plays more.
        max_games: Option<u64>,
    },
    /// It never ends. Engines come and go, and each plays until its rating has settled.
    Ladder {
        /// A rating has settled once its 95% error is at most this, in Elo.
        target_error: f64,
        /// Or once its engine has played this many games.
        max_games: u64,
        /// The threads of each registered bot, whatever its own settings say.
        #[serde(default = "Format::ladder_threads")]
        threads: u32,
        /// Its memory, in MiB.
        #[serde(default = "Format::ladder_memory_mb")]
        memory_mb: u64,
    },
}

impl Format {
    /// Whether engines meet those whose ratings so far are near their own.
    pub fn pairs_by_rating(self) -> bool {
        matches!(self, Self::Adaptive { .. } | Self::Ladder { .. })
    }

    /// Whether engines may come and go for ever.
    pub fn is_ladder(self) -> bool {
        matches!(self, Self::Ladder { .. })
    }

    /// A ladder's `threads`, unless it is told otherwise.
    pub const fn ladder_threads() -> u32 {
        1
    }

    /// A ladder's `memory_mb`, unless it is told otherwise.
    pub const fn ladder_memory_mb() -> u64 {
        1_024
    }

    /// The threads and the MiB that it gives each registered bot, where it sets them.
    pub fn allotment(self) -> (Option<u32>, Option<u64>) {
        match self {
            Self::Ladder { threads, memory_mb, .. } => (Some(threads), Some(memory_mb)),
            _ => (None, None),
        }
    }
}
