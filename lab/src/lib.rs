//! A Rookery arbiter and worker in one process, and work that is made of many tournaments:
//! surveying boards, searching for better ones, and training the built-in bots.
//!
//! The arbiter and worker are those that a cluster runs, and speak the same gRPC, over a pipe
//! in memory. There is no second scheduler and no second game loop.

mod copies;
mod findings;
mod local;
mod preflight;
mod search;
mod self_play;
mod survey;
mod train;
mod values;

pub use copies::{CopyError, complete_bundles, lay_out};
pub use findings::{EngineProblem, EngineWarning, PreflightReport};
pub use local::{Lab, LabError};
pub use preflight::{add_used_files, mark_written_files, preflight};
use rookery_engines::Bot;
use rookery_tournament::Builtin;
pub use search::{Candidate, Search, SearchContext, SearchError, SearchOrigin, Symmetry};
pub use survey::{SURVEY_GAMES, allow_for_three_looks, survey};
pub use train::Training;
pub use values::{InlineError, inline_values};

/// Returns the bots in this build, with their versions.
pub fn builtins() -> Vec<Builtin> {
    Bot::ALL.iter().copied().map(builtin).collect()
}

fn builtin(bot: Bot) -> Builtin {
    Builtin { name: bot.name().to_owned(), version: bot.version() }
}
