//! How an engine is set up to play. `docs/contributing.md` shows how to add a setting.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{EngineBook, TimeControl};

/// An engine's settings. Each field has the name of its key in an `[[engines]]` table.
// A tournament file's keys are read straight into the fields, and the comments are shown in editors.
// A field marked `schemars(skip)` is written in another form, which `rookery-files` converts.
//
// The arbiter recognises a bot's version by the hash of its JSON. So fields keep their order, and a
// new one goes last, with a `skip_serializing_if` that leaves out its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EngineSettings {
    #[schemars(skip)]
    pub protocol: Protocol,
    /// The names and values of the engine's options, which are set in this order.
    #[schemars(skip)]
    pub options: Vec<(String, String)>,
    /// Whether every `go` lists the legal moves, so that the engine can play any board.
    pub legal_moves: bool,
    /// The engine's own time control, for odds games.
    #[schemars(skip)]
    pub time_control: Option<TimeControl>,
    /// The names of the configurations that the engine plays. Empty means all.
    #[schemars(skip)]
    pub configurations: Vec<String>,
    /// Whether the engine plays no more games.
    pub withdrawn: bool,
    /// Whether the engine may think on its opponent's time.
    pub ponder: bool,
    /// How many threads the engine is told to use, unless its options say.
    #[schemars(skip)]
    pub threads: Option<u32>,
    /// The memory that the engine needs, in MiB.
    #[schemars(skip)]
    pub memory_mb: Option<u64>,
    /// Whether each game gets a new process.
    pub restart: bool,
    /// How far the engine's moves may overrun, instead of the tournament's margin.
    #[schemars(skip)]
    pub time_margin: Option<Duration>,
    /// Lines to send to the engine before any other.
    pub init: Vec<String>,
    /// Whether the engine's scores are from White's side, whoever moves.
    pub white_pov: bool,
    /// A book that makes the engine's first moves for it.
    #[schemars(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub book: Option<EngineBook>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    #[default]
    Uci,
    /// The XBoard protocol, version 2.
    Xboard,
    /// The Universal Shogi Interface.
    Usi,
}

impl EngineSettings {
    /// Returns these settings, completed from those that `bot` was submitted with. Only the fields
    /// named below are taken from a bot, and a bot never ponders.
    pub fn over(&self, bot: &Self) -> Self {
        let is_set =
            |name: &str| self.options.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
        let kept = bot.options.iter().filter(|(name, _)| !is_set(name));
        let chooser = if self.configurations.is_empty() { bot } else { self };
        Self {
            protocol: bot.protocol,
            options: kept.chain(&self.options).cloned().collect(),
            legal_moves: self.legal_moves || bot.legal_moves,
            configurations: chooser.configurations.clone(),
            threads: self.threads.or(bot.threads),
            memory_mb: self.memory_mb.or(bot.memory_mb),
            ponder: false,
            ..self.clone()
        }
    }

    /// Returns the key of the first setting that differs between the two.
    pub(crate) fn changed_key(&self, other: &Self) -> Option<String> {
        if self == other {
            return None;
        }
        let [old, new] = [self, other].map(|settings| serde_json::json!(settings));
        let mut keys = old.as_object()?.keys().chain(new.as_object()?.keys());
        keys.find(|key| old[key] != new[key]).cloned()
    }
}
