//! `rookery bot`: a built-in engine on stdin and stdout.

use std::io::{self, BufReader};

use rookery_engines::{Bot, FileAccess};

use crate::output::write_failure;
use crate::{Result, parsers};

/// Be a built-in engine, speaking UCI on stdin and stdout
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  printf 'position startpos\\ngo depth 5\\n' | rookery bot alphabeta"
)]
pub struct Arguments {
    /// The bot to run
    #[arg(value_parser = parsers::bot())]
    bot: Bot,
    /// Refuse options that name a file, as a worker's bots do
    #[arg(long)]
    no_files: bool,
}

pub fn run(Arguments { bot, no_files }: Arguments) -> Result<()> {
    let files = if no_files { FileAccess::Refused } else { FileAccess::Allowed };
    rookery_engines::serve(bot, files, BufReader::new(io::stdin()), io::stdout())
        .map_err(|cause| write_failure("the bot's answer", &cause))
}
