//! The results of anyone's PGN, as `rookery rate` and an import read them.

mod boards;
mod compact_moves;
mod files;
mod games;
mod jobs;

pub use self::files::{ParsedGame, read_pgn};
pub use self::games::{GameCollector, PgnGame, SkippedGames};
pub use self::jobs::{FinishedGames, MatchupKeys};
