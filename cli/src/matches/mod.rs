//! `rookery match`: a tournament from the flags of fastchess and cutechess-cli, with their output.

mod alias;
mod console;
mod dialect;
mod engine_flags;
mod engines_json;
mod file_flags;
mod flags;
mod game;
mod hints;
mod json;
mod log;
mod pgn;
mod play;
mod records;
mod reporter;
mod results;
mod rule_flags;
mod saved_file;
mod schedule_flags;
mod score;
mod setup;
mod state;
mod summary;
mod syntax;
mod warnings;

use tracing::Level;

use self::state::MatchState;
use crate::engine::{self, CheckSettings};
use crate::runtime::block_on;
use crate::{Output, Result};

pub use self::alias::run_if_aliased;

const HELP: &str = include_str!("help.txt");

/// Play a match, with the flags of fastchess and cutechess-cli
#[derive(clap::Args)]
// The manual page shows `after_help`, and `--help` the other.
#[command(disable_help_flag = true, override_help = HELP, after_help = HELP)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

pub fn run(Arguments { words }: Arguments, out: Output) -> Result<()> {
    if let [flag, command @ ..] = &words[..]
        && flag.trim_start_matches('-') == "compliance"
    {
        return engine::check(command, CheckSettings::default(), out);
    }
    let words = syntax::separate(words);
    for flag in syntax::flags(&words)? {
        match flag.name() {
            "help" | "h" => return out.text(HELP.trim_end()),
            "version" | "v" => return out.text(concat!("rookery ", env!("CARGO_PKG_VERSION"))),
            "engines" => return engines_json::names()?.iter().try_for_each(|name| out.text(name)),
            _ => {}
        }
    }
    let (state, mut flags) = MatchState::read(&words)?;
    flags.json |= out.json;
    block_on(Level::WARN, play::run(flags, state))
}
