//! `rookery engine`: commands for an engine's author.

mod check;
mod copy;
mod packages;
mod registry;
mod show;

pub use self::copy::EngineCopy;
use tracing::Level;

use crate::runtime::block_on;
use crate::{Output, Result};

pub use self::check::{CheckSettings, check};

#[derive(clap::Subcommand)]
pub enum EngineCommand {
    /// Try an engine's protocol, and say what to fix
    #[command(after_help = "Examples:\n  rookery engine check ./my-engine --option Hash=64\n  \
                            rookery engine check my-bot --sandbox\n  \
        rookery engine check -- python3 -u bot.py")]
    Check {
        /// A bot's folder or archive, or a program and its arguments; put `--` first if any begins with a hyphen
        #[arg(required = true, value_name = "PATH")]
        command: Vec<String>,
        #[command(flatten)]
        settings: CheckSettings,
    },
    #[command(flatten)]
    Registry(registry::RegistryCommand),
}

pub fn run(command: EngineCommand, out: Output) -> Result<()> {
    match command {
        EngineCommand::Check { command, settings } => check(&command, settings, out),
        EngineCommand::Registry(action) => block_on(Level::WARN, registry::run(action, out)),
    }
}
