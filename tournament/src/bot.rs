//! Bots in an arbiter's registry: what one may be, and how it enters a tournament.

use std::{collections::HashSet, path::Path};

use crate::{Bundle, Engine, EngineSettings, Format, InvalidEngine, Program};

const MAX_PATH_BYTES: usize = 255;
/// The most configurations that a bot may list, since each is played at its admission.
pub const MAX_BOT_CONFIGURATIONS: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum InvalidBot {
    #[error("a bot is a program with its files")]
    NotABundle,
    #[error("a bot has only the settings of a bot.toml, and may not ponder")]
    ForbiddenSetting,
    #[error(
        "a bot lists at most {MAX_BOT_CONFIGURATIONS} `configurations`; list none to play them all"
    )]
    TooManyConfigurations,
    #[error(
        "the path {0:?} is not one line of at most {MAX_PATH_BYTES} bytes that ends in a name; rename the file"
    )]
    BadPath(String),
    #[error("the path {0:?} leads through another of its files")]
    PathThroughFile(String),
    #[error(transparent)]
    Engine(#[from] InvalidEngine),
}

impl Engine {
    /// Returns the engine's bundle, if the engine is what a `bot.toml` could describe.
    pub fn as_bot(&self) -> Result<&Bundle, InvalidBot> {
        let Program::Bundle(bundle) = &self.program else { return Err(InvalidBot::NotABundle) };
        let is_plain = bundle.bench.is_none()
            && self.builds.is_empty()
            && self.owner.is_none()
            && self.version.is_none();
        if !is_plain || self.settings != EngineSettings::default().over(&self.settings) {
            return Err(InvalidBot::ForbiddenSetting);
        }
        if self.settings.configurations.len() > MAX_BOT_CONFIGURATIONS {
            return Err(InvalidBot::TooManyConfigurations);
        }
        self.check_settings()?;
        let paths: HashSet<_> = bundle.files.iter().map(|file| Path::new(&file.path)).collect();
        for path in bundle.files.iter().map(|file| &file.path) {
            let is_one_line = path.len() <= MAX_PATH_BYTES && !path.contains(char::is_control);
            if !is_one_line || path.ends_with(['/', '.']) {
                return Err(InvalidBot::BadPath(path.chars().take(80).collect()));
            }
            if Path::new(path).ancestors().skip(1).any(|folder| paths.contains(folder)) {
                return Err(InvalidBot::PathThroughFile(path.clone()));
            }
        }
        Ok(bundle)
    }

    /// Returns the registered `bot` as it plays for this entry of a tournament. The entry's settings
    /// win over the format's, and those over the bot's own.
    pub fn with_registered_bot(&self, mut bot: Self, format: &Format) -> Self {
        let (own, (threads, memory_mb)) = (&self.settings, format.bot_resources());
        bot.set_resources(own.threads.or(threads), own.memory_mb.or(memory_mb));
        if !matches!(&self.program, Program::Registered(it) if it.provisional_name() == self.name) {
            bot.name.clone_from(&self.name);
        }
        Self { settings: own.over(&bot.settings), ..bot }
    }
}
