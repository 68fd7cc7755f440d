//! The options, and the configuration that they select.

use std::ops::RangeInclusive;

use rookery_rules::{Configuration, Variant};

use super::error::BadCommand;
use super::{Files, split_at_word};
use crate::alphabeta::FULL_SKILL;
use crate::player::Player;
use crate::values::Source;
use crate::{Bot, Values};

const HASH_MB: RangeInclusive<usize> = 1..=4_096;
const THREADS: RangeInclusive<usize> = 1..=256;
const SKILL: RangeInclusive<usize> = 0..=FULL_SKILL as usize;
/// The most that other runners' `spin` options hold. Any 64-bit seed is accepted.
const MAX_DECLARED_SEED: i32 = i32::MAX;

/// The games of the chess family are named by their variant.
fn variant_names() -> impl Iterator<Item = &'static str> {
    // The family comes first, so only one board has to be built to find its end.
    let is_game =
        |name: &&str| Configuration::builtin(name).is_some_and(|c| c.variant().name() == *name);
    Configuration::builtin_names().take_while(is_game).chain([Variant::OtherChess.name()])
}

/// The reply to `uci`.
pub fn handshake(bot: Bot) -> String {
    let variants: String = variant_names().map(|name| format!(" var {name}")).collect();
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

/// What a `setoption` asks the session to do.
pub enum Effect {
    None,
    NewRules,
}

pub struct Options {
    bot: Bot,
    files: Files,
    variant: &'static str,
    chess960: bool,
    board: Option<Configuration>,
    pub seed: u64,
}

impl Options {
    pub fn new(bot: Bot, files: Files) -> Self {
        Self { bot, files, variant: Variant::Chess.name(), chess960: false, board: None, seed: 0 }
    }

    /// Applies the text after `setoption`.
    pub fn set(&mut self, player: &mut Player, text: &str) -> Result<Effect, BadCommand> {
        let (_, named) = split_at_word(text, "name").ok_or(BadCommand::OptionSyntax)?;
        let (name, value) = split_at_word(named, "value").unwrap_or((named, ""));
        let (name, value) =
            (name.trim(), Some(value.trim()).filter(|&v| v != "<empty>").unwrap_or(""));
        let bad = |name| BadCommand::OptionValue { name, value: value.to_owned() };
        match name.to_ascii_lowercase().as_str() {
            "uci_variant" => {
                let known = variant_names().find(|name| name.eq_ignore_ascii_case(value));
                self.variant = known.ok_or_else(|| bad("UCI_Variant"))?;
            }
            "uci_chess960" => {
                let value = value.to_ascii_lowercase();
                self.chess960 = value.parse().map_err(|_| bad("UCI_Chess960"))?;
            }
            "board" if value.is_empty() => self.board = None,
            "board" => self.board = Some(Configuration::from_json(value)?),
            "seed" => {
                self.seed = value.parse().map_err(|_| bad("Seed"))?;
                return Ok(Effect::None);
            }
            _ => return self.tune(player, name, value).map(|()| Effect::None),
        }
        Ok(Effect::NewRules)
    }

    /// Applies an option that only some bots have.
    fn tune(&self, player: &mut Player, name: &str, value: &str) -> Result<(), BadCommand> {
        let within = |name, range: RangeInclusive<usize>| {
            let number = value.parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| BadCommand::OptionValue { name, value: value.to_owned() })
        };
        let (searches, is_alphabeta) = (self.bot.searches(), self.bot == Bot::AlphaBeta);
        match name.to_ascii_lowercase().as_str() {
            "hash" if searches => {
                let size = within("Hash", HASH_MB)?;
                player.resize(size).ok_or(BadCommand::Memory(size))?;
            }
            "values" if searches => match Source::parse(value)? {
                Source::Path(_) if self.files == Files::Refused => return Err(BadCommand::NoFiles),
                source => player.values = source,
            },
            "threads" if is_alphabeta => player.settings.threads = within("Threads", THREADS)?,
            "skill level" if is_alphabeta => {
                player.settings.skill = within("Skill Level", SKILL)? as u32;
            }
            "without" if is_alphabeta => player.settings.without = value.parse()?,
            _ => return Err(BadCommand::UnknownOption(name.to_owned())),
        }
        player.reconsider();
        Ok(())
    }

    pub fn configuration(&self) -> Result<Configuration, BadCommand> {
        let is_960 = self.chess960 && self.variant == Variant::Chess.name();
        let name = if is_960 { Variant::Chess960.name() } else { self.variant };
        Configuration::builtin(name).or_else(|| self.board.clone()).ok_or(BadCommand::NoBoard)
    }
}
