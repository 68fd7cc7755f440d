//! The formats of a tournament, and the settings that each allows.

use serde::{Deserialize, Serialize};

use crate::{Datagen, Tune};

/// How a tournament decides who plays next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Every game is known from the start. Gauntlets and SPRTs are round-robins too.
    #[default]
    RoundRobin,
    /// Each round pairs engines that have similar scores and have not met.
    Swiss,
    /// The loser of a match is out. Engines are seeded in their order.
    Knockout {
        /// The most sudden-death rounds that a tied match gets before the higher seed advances.
        tiebreak_rounds: u32,
    },
    /// Plays the games that tell most about the ranking. With neither limit, the tournament has as
    /// many games as a round-robin.
    Adaptive {
        /// The tournament ends once every engine's 95% error is at most this, in Elo.
        target_error: Option<f64>,
        max_games: Option<u64>,
    },
    /// An endless tournament. Engines come and go, and each plays until its rating has settled.
    Ladder {
        /// A rating has settled once its 95% error is at most this, in Elo.
        target_error: f64,
        /// A rating also counts as settled once the engine has played this many games.
        max_games: u64,
        /// The threads of each registered bot, whatever its own settings say.
        #[serde(default = "Format::ladder_threads")]
        threads: u32,
        /// The memory of each registered bot, in MiB.
        #[serde(default = "Format::ladder_memory_mb")]
        memory_mb: u64,
    },
    /// One engine plays itself with different values of its parameters, to find the best.
    Tune(Box<Tune>),
    /// One engine plays itself, each opening once, for training data.
    Datagen(Box<Datagen>),
}

impl Format {
    pub const DEFAULT_TIEBREAK_ROUNDS: u32 = 2;

    /// The format's name in a tournament file.
    pub fn name(&self) -> &'static str {
        match self {
            Self::RoundRobin => "round-robin",
            Self::Swiss => "swiss",
            Self::Knockout { .. } => "knockout",
            Self::Adaptive { .. } => "adaptive",
            Self::Ladder { .. } => "ladder",
            Self::Tune(_) => "tune",
            Self::Datagen(_) => "datagen",
        }
    }

    /// Returns whether engines meet those whose ratings so far are near their own.
    pub fn pairs_by_rating(&self) -> bool {
        matches!(self, Self::Adaptive { .. } | Self::Ladder { .. })
    }

    /// Returns whether engines may come and go for ever.
    pub fn is_ladder(&self) -> bool {
        matches!(self, Self::Ladder { .. })
    }

    /// Returns whether the tournament has one engine, which takes every seat.
    pub fn is_self_play(&self) -> bool {
        matches!(self, Self::Tune(_) | Self::Datagen(_))
    }

    pub const fn ladder_threads() -> u32 {
        1
    }

    pub const fn ladder_memory_mb() -> u64 {
        1_024
    }

    /// Returns the threads and the MiB that each registered bot gets, if the format fixes them.
    pub fn bot_resources(&self) -> (Option<u32>, Option<u64>) {
        match *self {
            Self::Ladder { threads, memory_mb, .. } => (Some(threads), Some(memory_mb)),
            _ => (None, None),
        }
    }
}
