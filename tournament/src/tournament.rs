//! A whole tournament.

use rookery_rules::{Configuration, MAX_SEATS};
use serde::{Deserialize, Serialize};

use crate::{
    Conditions, Contest, Engine, Event, Format, OpeningPolicy, Openings, SequentialTest,
    TimeControl,
};

/// A tournament, described without any machine's paths.
///
/// Engines and boards keep their positions for ever, since schedules and games refer to them so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tournament {
    /// The name by which `rookery run` resumes the tournament.
    pub name: String,
    /// The seed that decides the openings.
    pub seed: u64,
    /// Tournaments with a higher priority are played first.
    pub priority: i32,
    #[serde(rename = "venues")]
    pub boards: Vec<BoardSettings>,
    pub engines: Vec<Engine>,
    pub conditions: Conditions,
    #[serde(default)]
    pub format: Format,
    pub pairing: Pairing,
    /// The test that may end the tournament early.
    pub sprt: Option<SequentialTest>,
    /// The largest skew (the best seat's score minus the worst's) at which a board counts as fair.
    pub tolerance: f64,
    /// How many games in a row an engine may forfeit before it is suspended; 0 for any number.
    pub max_faults: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contest: Option<Contest>,
    #[serde(default)]
    pub event: Event,
}

/// Departures from a round-robin in which each pair plays each opening from both sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pairing {
    /// In a gauntlet, how many of the first engines are challengers. Every game includes one.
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
    pub configuration: Configuration,
    /// How many times each group of engines meets.
    pub rounds: u32,
    /// The time control for engines that have none of their own.
    pub time_control: TimeControl,
    pub openings: Openings,
    #[serde(default)]
    pub opening_policy: OpeningPolicy,
    /// The name of the book's file, which is only shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub book_name: Option<String>,
}

impl BoardSettings {
    pub fn new(
        configuration: Configuration,
        rounds: u32,
        time_control: TimeControl,
        openings: Openings,
    ) -> Self {
        let opening_policy = OpeningPolicy::default();
        Self { configuration, rounds, time_control, openings, opening_policy, book_name: None }
    }
}

impl Tournament {
    /// The lowest priority of short work that someone waits for: admissions, and games with people.
    pub const INTERACTIVE_PRIORITY: i32 = 1_000_000;

    pub const DEFAULT_TOLERANCE: f64 = 0.15;
    pub const DEFAULT_MAX_FAULTS: u32 = 20;

    /// Returns a round-robin with the defaults of a tournament file.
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
            contest: None,
            event: Event::default(),
        }
    }

    /// Returns the indexes of the engines that are entered for a board and still play.
    pub fn entrants<'a>(&'a self, board: &'a BoardSettings) -> impl Iterator<Item = usize> + 'a {
        (0..self.engines.len()).filter(move |&index| {
            self.still_plays(index) && self.engines[index].plays(board.configuration.name())
        })
    }

    /// Returns whether an engine is neither withdrawn nor disqualified.
    pub fn still_plays(&self, engine: usize) -> bool {
        !self.engines[engine].settings.withdrawn && !self.event.disqualified.contains(&engine)
    }

    /// Returns whether the tournament is a ladder that still takes engines, and so does not finish.
    pub fn is_open_ladder(&self) -> bool {
        self.format.is_ladder() && !self.contest.as_ref().is_some_and(|contest| contest.has_ended)
    }

    /// Returns whether a person plays. Such a tournament has at most one entry for each team.
    pub fn has_people(&self) -> bool {
        self.engines.iter().take(MAX_SEATS).any(Engine::is_person)
    }
}
