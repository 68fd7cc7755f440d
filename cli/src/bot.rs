//! `rookery bot`: a built-in engine on stdin and stdout.

use std::io::{self, BufReader};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rookery_engines::{Bot, FileAccess};

use crate::{failure::Failure, output::write_failure};

/// Be a built-in engine, speaking UCI on stdin and stdout
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  printf 'position startpos\\ngo depth 5\\n' | rookery bot alphabeta"
)]
pub struct Arguments {
    /// Which one
    #[arg(value_parser = PossibleValuesParser::new(Bot::ALL.iter().map(|bot| bot.name()))
        .try_map(|name| Bot::from_name(&name).ok_or("no such bot")))]
    bot: Bot,
    /// Refuse options that name a file, as a worker's bots do
    #[arg(long)]
    no_files: bool,
}

pub fn run(Arguments { bot, no_files }: Arguments) -> Result<(), Failure> {
    let files = if no_files { FileAccess::Refused } else { FileAccess::Allowed };
    rookery_engines::serve(bot, files, BufReader::new(io::stdin()), io::stdout())
        .map_err(|cause| write_failure("the bot's answer", &cause))
}
