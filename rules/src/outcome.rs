//! Why a game ended, and each seat's place.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::named_enum::named_enum;

named_enum! {
    /// Why a game ended, or why a seat was eliminated.
    #[derive(PartialOrd, Ord, Serialize, Deserialize)]
    #[serde(rename_all = "kebab-case")]
    pub enum Termination {
        /// The seat to move is in check and has no legal move.
        Checkmate = "checkmate",
        /// A king was captured after a third seat's move had exposed it.
        KingCaptured = "king-captured",
        /// A king was blown up.
        Explosion = "explosion",
        /// A seat has lost every piece of a kind that the rules name, or all its pieces.
        Extinction = "extinction",
        /// A seat has only its king left, in a game where that loses.
        BareKing = "bare-king",
        /// A seat has given the number of checks that wins.
        Checks = "checks",
        /// A piece has reached a goal square.
        Goal = "goal",
        /// There is no legal move, and no check.
        Stalemate = "stalemate",
        /// The material is insufficient for mate.
        Material = "material",
        /// The same position has come up too often: in chess, three times.
        Repetition = "repetition",
        /// A seat has repeated the position by checking with every move, in a game where that loses.
        PerpetualCheck = "perpetual-check",
        /// The count of makruk has run out.
        Counting = "counting",
        /// The halfmove clock reached its limit: in chess, the fifty-move rule.
        QuietLimit = "quiet-limit",
        /// A seat ran out of time.
        Time = "time",
        /// An engine sent an illegal move.
        IllegalMove = "illegal-move",
        /// An engine's process ended.
        Crash = "crash",
        /// An engine stopped answering.
        Stall = "stall",
        /// An engine went over its memory limit.
        Memory = "memory",
        /// A seat resigned.
        Resignation = "resignation",
        /// The result was declared from outside the game.
        Adjudication = "adjudication",
    }
}

impl Termination {
    /// Returns the termination with exactly this name.
    pub fn from_name(name: &str) -> Option<Termination> {
        Self::ALL.iter().copied().find(|termination| termination.name() == name)
    }

    /// Returns whether this eliminates one seat for a reason off the board, such as time.
    pub fn is_forfeit(self) -> bool {
        (Self::Time..=Self::Resignation).contains(&self)
    }
}

impl fmt::Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The result of a finished game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// Why the game ended.
    pub termination: Termination,
    /// By seat, 1 + the number of teams that outlasted the seat's team. A win for White is
    /// `[1, 2]` and a draw `[1, 1]`.
    pub places: Vec<u8>,
}
