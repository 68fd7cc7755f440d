//! A whole tournament.

use rookery_rules::{Configuration, MAX_SEATS};
use serde::{Deserialize, Serialize};

use crate::{Conditions, Engine, Format, OpeningPolicy, Openings, SequentialTest, TimeControl};

/// A tournament, free of any one machine's paths.
///
/// Engines and boards keep their positions for ever, since schedules and games refer to them so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tournament {
    /// What people call it. `rookery run` resumes by this name.
    pub name: String,
    /// Decides the openings.
    pub seed: u64,
    /// Higher goes first.
    pub priority: i32,
    /// What is played.
    #[serde(rename = "venues")]
    pub boards: Vec<BoardSettings>,
    /// Who plays.
    pub engines: Vec<Engine>,
    /// What holds for every game.
    pub conditions: Conditions,
    /// How it decides who plays next.
    #[serde(default)]
    pub format: Format,
    /// Who meets whom, and from which sides.
    pub pairing: Pairing,
    /// The test that may end it early.
    pub sprt: Option<SequentialTest>,
    /// The most skew that counts as fair.
    pub tolerance: f64,
    /// How many games in a row an engine may forfeit before it is suspended; 0 for any number.
    pub max_faults: u32,
}

/// Departures from a round-robin in which each pair plays each opening from both sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pairing {
    /// Only games with one of the first so many engines are played.
    pub challengers: Option<usize>,
    /// A pair plays each opening once, and sides change from one game to the next. For two teams only.
    pub single_games: bool,
    /// Sides never change. For two teams only.
    pub fixed_sides: bool,
    /// The later engine of a pair moves first in its first game. For two teams only.
    pub reversed: bool,
    /// Each engine in turn meets all that are listed before it, and moves first. For two teams only.
    #[serde(default)]
    pub pyramid: bool,
}

/// A configuration, with how a tournament plays it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoardSettings {
    /// The rules and the start position.
    pub configuration: Configuration,
    /// How often everyone meets.
    pub rounds: u32,
    /// For engines that have none of their own.
    pub time_control: TimeControl,
    /// Where games start.
    pub openings: Openings,
    /// Which pairing gets which opening.
    #[serde(default)]
    pub opening_policy: OpeningPolicy,
}

impl BoardSettings {
    /// With the default policy for its openings.
    pub fn new(
        configuration: Configuration,
        rounds: u32,
        time_control: TimeControl,
        openings: Openings,
    ) -> Self {
        let opening_policy = OpeningPolicy::default();
        Self { configuration, rounds, time_control, openings, opening_policy }
    }
}

impl Tournament {
    /// The least priority of what is short and has someone waiting: admissions, and games with people.
    pub const AWAITED_PRIORITY: i32 = 1_000_000;

    /// The usual [`Self::tolerance`].
    pub const DEFAULT_TOLERANCE: f64 = 0.15;
    /// The usual [`Self::max_faults`].
    pub const DEFAULT_MAX_FAULTS: u32 = 20;

    /// A round-robin, with all else as a file that says no more would have it.
    pub fn new(name: String, boards: Vec<BoardSettings>, engines: Vec<Engine>) -> Self {
        Self {
            name,
            seed: 1,
            priority: 0,
            boards,
            engines,
            conditions: Conditions::default(),
            format: Format::default(),
            pairing: Pairing::default(),
            sprt: None,
            tolerance: Self::DEFAULT_TOLERANCE,
            max_faults: Self::DEFAULT_MAX_FAULTS,
        }
    }

    /// The engines that are entered for a board and have not withdrawn.
    pub fn entrants<'a>(&'a self, board: &'a BoardSettings) -> impl Iterator<Item = usize> + 'a {
        let entered = |engine: &Engine| {
            !engine.settings.withdrawn && engine.plays(board.configuration.name())
        };
        self.engines
            .iter()
            .enumerate()
            .filter(move |(_, engine)| entered(engine))
            .map(|(index, _)| index)
    }

    /// Whether it is a game with people. That has no more engines than teams.
    pub fn has_people(&self) -> bool {
        self.engines.iter().take(MAX_SEATS).any(Engine::is_person)
    }
}
