//! The options, and the configuration that they select.

use std::ops::RangeInclusive;

use rookery_rules::{Configuration, Variant};

use super::{FileAccess, error::CommandError, split_at_word};
use crate::{Bot, Values, ValuesError, alphabeta::FULL_SKILL, player::Player, values::Source};

const HASH_MB: RangeInclusive<usize> = 1..=4_096;
const THREADS: RangeInclusive<usize> = 1..=256;
const SKILL: RangeInclusive<usize> = 0..=FULL_SKILL as usize;
/// Other match runners limit `spin` options to 32 bits. Any 64-bit seed is still accepted.
const MAX_DECLARED_SEED: i32 = i32::MAX;

/// Returns the reply to `uci`.
pub fn handshake(bot: Bot) -> String {
    let variants: String =
        Configuration::rules_names().map(|name| format!(" var {name}")).collect();
    let spin = |name: &str, default: usize, range: RangeInclusive<usize>| {
        let (min, max) = range.into_inner();
        format!("option name {name} type spin default {default} min {min} max {max}\n")
    };
    let mut own = String::new();
    if bot.searches() {
        own += &spin("Hash", Player::default_megabytes(bot), HASH_MB);
        own += &format!("option name {} type string default builtin\n", Values::OPTION);
    }
    if bot == Bot::AlphaBeta {
        own += &spin("Threads", 1, THREADS);
        own += &spin("Skill Level", *SKILL.end(), SKILL);
        own += "option name Without type string default <empty>\n";
    }
    format!(
        "id name Rookery {name} {version}\n\
         id author the Rookery project\n\
         option name UCI_Variant type combo default chess{variants}\n\
         option name UCI_Chess960 type check default false\n\
         option name Board type string default <empty>\n\
         option name Seed type spin default 0 min 0 max {MAX_DECLARED_SEED}\n\
         {own}uciok\n",
        name = bot.name(),
        version = bot.version(),
    )
}

pub struct Options {
    bot: Bot,
    files: FileAccess,
    variant: &'static str,
    chess960: bool,
    board: Option<Configuration>,
    pub seed: u64,
}

impl Options {
    pub fn new(bot: Bot, files: FileAccess) -> Self {
        Self { bot, files, variant: Variant::Chess.name(), chess960: false, board: None, seed: 0 }
    }

    /// Applies the text after `setoption`. Returns true if the option selects the game.
    pub fn set(&mut self, player: &mut Player, text: &str) -> Result<bool, CommandError> {
        let (_, named) = split_at_word(text, "name").ok_or(CommandError::OptionSyntax)?;
        let (name, value) = split_at_word(named, "value").unwrap_or((named, ""));
        let (name, value) =
            (name.trim(), Some(value.trim()).filter(|&v| v != "<empty>").unwrap_or(""));
        let bad = |name| CommandError::OptionValue { name, value: value.to_owned() };
        let within = |name, range: RangeInclusive<usize>| {
            value.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| bad(name))
        };
        let (searches, is_alphabeta) = (self.bot.searches(), self.bot == Bot::AlphaBeta);
        let key = name.to_ascii_lowercase();
        match key.as_str() {
            "uci_variant" => {
                let known =
                    Configuration::rules_names().find(|name| name.eq_ignore_ascii_case(value));
                self.variant = known.ok_or_else(|| bad("UCI_Variant"))?;
            }
            "uci_chess960" => {
                let value = value.to_ascii_lowercase();
                self.chess960 = value.parse().map_err(|_| bad("UCI_Chess960"))?;
            }
            "board" if value.is_empty() => self.board = None,
            "board" => self.board = Some(Configuration::from_json(value)?),
            "seed" => self.seed = value.parse().map_err(|_| bad("Seed"))?,
            "hash" if searches => {
                let size = within("Hash", HASH_MB)?;
                player.resize(size).ok_or(CommandError::OutOfMemory(size))?;
            }
            "values" if searches => match Source::parse(value).map_err(ValuesError::from)? {
                Source::Path(_) if self.files == FileAccess::Refused => {
                    return Err(CommandError::NoFiles);
                }
                source => player.values = source,
            },
            "threads" if is_alphabeta => player.settings.threads = within("Threads", THREADS)?,
            "skill level" if is_alphabeta => {
                player.settings.skill = within("Skill Level", SKILL)? as u32;
            }
            "without" if is_alphabeta => player.settings.without = value.parse()?,
            _ => return Err(CommandError::UnknownOption(name.to_owned())),
        }
        let selects_game = matches!(key.as_str(), "uci_variant" | "uci_chess960" | "board");
        if !selects_game && key != "seed" {
            player.evaluator = None;
        }
        Ok(selects_game)
    }

    pub fn configuration(&self) -> Result<Configuration, CommandError> {
        let is_960 = self.chess960 && self.variant == Variant::Chess.name();
        let name = if is_960 { Variant::Chess960.name() } else { self.variant };
        Configuration::builtin(name).or_else(|| self.board.clone()).ok_or(CommandError::NoBoard)
    }
}
