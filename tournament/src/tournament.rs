//! A whole tournament, and the checks that it must pass.

use std::collections::HashSet;

use rookery_rules::{Configuration, MAX_SEATS};
use serde::{Deserialize, Serialize};

use crate::{
    Conditions, Engine, EngineBook, Format, OpeningPolicy, Openings, SequentialTest, TimeControl,
    random_openings::MAX_RANDOM_PLIES,
};

const MAX_ENGINES: usize = 10_000;
const MAX_BOARDS: usize = 1_000;
const NO_LIMIT: &str = "its time control sets no limit, so no engine would ever move";
const MAX_NAME_BYTES: usize = 200;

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

/// Why a [`Tournament`] cannot be played.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Invalid {
    pub(crate) part: Part,
    message: String,
}

/// The part of a tournament that is at fault, so that a file's error can name its line.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Part {
    Whole,
    Board(usize),
    Engine(usize),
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
        let entered =
            |engine: &Engine| !engine.withdrawn && engine.plays(board.configuration.name());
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

    /// Checks all that the types alone do not.
    pub fn check(&self) -> Result<(), Invalid> {
        let blame = |part| move |message| Invalid { part, message };
        self.check_whole().map_err(blame(Part::Whole))?;
        let mut names = HashSet::new();
        for (index, engine) in self.engines.iter().enumerate() {
            self.check_engine(engine, names.insert(&engine.name))
                .map_err(|cause| format!("engine {:?}: {cause}", engine.name))
                .map_err(blame(Part::Engine(index)))?;
        }
        let mut names = HashSet::new();
        for (index, board) in self.boards.iter().enumerate() {
            let name = board.configuration.name();
            self.check_board(board, names.insert(name))
                .map_err(|cause| format!("configuration {name:?}: {cause}"))
                .map_err(blame(Part::Board(index)))?;
        }
        Ok(())
    }

    fn check_whole(&self) -> Result<(), String> {
        check_name(&self.name)
            .map_err(|cause| format!("the tournament {:?}: {cause}", self.name))?;
        match (self.engines.len(), self.boards.len()) {
            (..2, _) if !self.format.is_ladder() => {
                Err("a tournament needs at least two engines; add an [[engines]] table for each"
                    .into())
            }
            (_, 0) => {
                Err("a tournament needs a configuration, as in `configurations = [\"chess\"]`"
                    .into())
            }
            (engines, _) if engines > MAX_ENGINES => {
                Err(format!("{engines} engines are past the limit of 10,000 in a tournament"))
            }
            (_, boards) if boards > MAX_BOARDS => {
                Err(format!("{boards} configurations are past the limit of 1,000 in a tournament"))
            }
            _ if !(self.tolerance > 0.0 && self.tolerance < 1.0) => {
                Err("`tolerance` must be above 0 and below 1".into())
            }
            _ if self.conditions.start_timeout.is_zero() => {
                Err("`start_timeout` must be above 0".into())
            }
            (engines, _)
                if self
                    .pairing
                    .challengers
                    .is_some_and(|count| !(1..=engines).contains(&count)) =>
            {
                Err(format!("a gauntlet has from 1 to {engines} challengers"))
            }
            _ => self
                .conditions
                .adjudication
                .check()
                .and(self.format.check(self))
                .and(self.sprt.map_or(Ok(()), |test| test.check(self))),
        }
    }

    fn check_engine(&self, engine: &Engine, name_is_new: bool) -> Result<(), String> {
        check_name(&engine.name)?;
        if !name_is_new {
            return Err("another engine has this name; give each its own `name`".into());
        }
        engine.check_settings()?;
        let played = || self.boards.iter().map(|board| board.configuration.name());
        match engine.configurations.iter().find(|name| !played().any(|played| played == *name)) {
            Some(name) => Err(format!(
                "{name:?} is not among the tournament's configurations, which are {}",
                played().collect::<Vec<_>>().join(", ")
            )),
            None => Ok(()),
        }
    }

    fn check_board(&self, board: &BoardSettings, name_is_new: bool) -> Result<(), String> {
        let name = board.configuration.name();
        if !name_is_new {
            return Err(
                "it is listed twice; list it once, or give each board file its own `name`".into()
            );
        }
        let Pairing { single_games, fixed_sides, reversed, pyramid, .. } = self.pairing;
        if (single_games || fixed_sides || reversed || pyramid)
            && board.configuration.teams().len() > 2
        {
            return Err(
                "with more than two teams, every opening is played in all its rotations".into()
            );
        }
        if board.time_control == TimeControl::NONE {
            return Err(NO_LIMIT.into());
        }
        if board.rounds == 0 {
            return Err("`rounds` must be at least 1".into());
        }
        if matches!(board.openings, Openings::Random { plies } if plies > MAX_RANDOM_PLIES) {
            return Err(format!("`random_plies` is at most {MAX_RANDOM_PLIES}"));
        }
        if self.engines.iter().filter(|engine| engine.plays(name)).count() < 2
            && !self.format.is_ladder()
        {
            return Err(
                "fewer than two engines play it; add it to their `configurations`, or drop it"
                    .into(),
            );
        }
        Ok(())
    }
}

impl Engine {
    pub(crate) fn check_settings(&self) -> Result<(), String> {
        if self.is_person() {
            return Err("a person cannot enter a tournament; start a game with StartPlay".into());
        }
        if self.time_control == Some(TimeControl::NONE) {
            return Err(NO_LIMIT.into());
        }
        self.bundles().try_for_each(crate::Bundle::check)?;
        // A line break would end the command that sets the option, and start another.
        let unfit = |text: &str| text.contains(char::is_control);
        if let Some((name, _)) =
            self.options.iter().find(|(name, value)| name.is_empty() || unfit(name) || unfit(value))
        {
            return Err(format!(
                "the option {name:?} needs a name and a value that fit on one line"
            ));
        }
        if self.init.iter().any(|line| unfit(line)) {
            return Err("each of its `init` strings must fit on one line".into());
        }
        let lacks = |book: &EngineBook| !self.files().iter().any(|file| file.hash == book.hash);
        if self.book.as_ref().is_some_and(lacks) {
            return Err("its own book must be one of its files".into());
        }
        if self.threads == Some(0) {
            return Err("`threads` must be at least 1".into());
        }
        Ok(())
    }
}

fn check_name(name: &str) -> Result<(), String> {
    if name.trim().is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err(format!("a name is one line of 1 to {MAX_NAME_BYTES} bytes"));
    }
    // A browser takes these for steps of a path, so they could have no page.
    if matches!(name, "." | "..") {
        return Err("a name needs more than one or two dots".to_owned());
    }
    Ok(())
}
