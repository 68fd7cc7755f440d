//! What a worker is given to play: one opening, in every rotation of the engines.

use std::time::Duration;

use rookery_rules::Seat;
use serde::{Deserialize, Serialize};

use crate::{
    Adjudication, Clock, Engine, Opening, Resources, TimeControl, TimeScale, TournamentId,
    TuneValues,
};

/// The permanent identifier of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobKey {
    pub tournament: TournamentId,
    /// The index of the job's first game, whether or not that game is still missing.
    pub first_index: u64,
}

/// One opening, played in every rotation of the engines. One worker thread plays all these games,
/// so that they get the same hardware.
#[derive(Clone, Debug)]
pub struct Job {
    pub key: JobKey,
    /// Where every game of the job starts; the position carries the configuration.
    pub opening: Opening,
    /// The engines that take part, each once.
    pub players: Vec<Player>,
    /// The games still missing.
    pub games: Vec<PlannedGame>,
    pub conditions: Conditions,
    /// The tournament's seed, which decides the moves of an engine's own book.
    pub seed: u64,
    /// Set in a tune.
    pub tune_values: Option<TuneValues>,
}

/// An engine, with the time control that it has in this job.
#[derive(Clone, Debug)]
pub struct Player {
    pub engine: Engine,
    /// The engine's own time control, or else the board's.
    pub time_control: TimeControl,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedGame {
    /// The game's number in the tournament, from 0.
    pub index: u64,
    /// For each seat, an index into the job's players.
    pub seating: Vec<usize>,
}

/// The settings that apply to every game of a tournament.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    /// How far a move may overrun its time; see [`Clock::new`] for the default.
    pub time_margin: Option<Duration>,
    /// How long an engine may take to start, or to get ready for a game, off the clock.
    pub start_timeout: Duration,
    pub adjudication: Adjudication,
    /// What is recorded of each search, besides its score and depth.
    pub recording: Recording,
    /// Whether each worker scales the clocks by its speed.
    pub scale_time: bool,
    /// Whether the first engine that is not built in is checked before game 0, and the findings
    /// sent with that game.
    pub check_engine: bool,
    /// Whether a job fails if an engine lacks one of its options or refuses the value. Otherwise the
    /// engine plays without it.
    #[serde(default)]
    pub strict_options: bool,
    /// Whether the scores and principal variations of UCI engines are checked.
    pub check_output: bool,
    /// Whether `check_output` also requires the PV of a mate score to end in that mate.
    pub check_mate_pvs: bool,
    /// How long an engine may take to get ready for a game, instead of `start_timeout`.
    pub new_game_timeout: Option<Duration>,
    /// If set, a UCI engine is sent `isready` before each move, and has this long to answer.
    pub ping_timeout: Option<Duration>,
    /// Whether each game keeps the end of its engines' standard error. The arbiter sets this for each job.
    #[serde(skip)]
    pub keep_stderr: bool,
    /// With `scale_time`: the speed of the last engine's bench at which the clocks are as written. Without
    /// it, a worker scales them by its own benchmark.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference_nps: Option<u64>,
    /// The options that an engine may lack in spite of `strict_options`, since no user asked for them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub optional_options: Vec<String>,
}

/// Which [`SearchDetails`](crate::SearchDetails) of each search are recorded. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// Nodes, speed and the other numbers.
    pub counters: bool,
    pub pv: bool,
    /// Whether only spectators want the PV, so that the worker keeps only each seat's last.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pv_is_for_spectators: bool,
    /// For each of these regular expressions, the last line that matches it.
    pub patterns: Vec<String>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            time_margin: None,
            start_timeout: Duration::from_secs(30),
            adjudication: Adjudication::default(),
            recording: Recording::default(),
            scale_time: false,
            check_engine: false,
            strict_options: false,
            check_output: false,
            check_mate_pvs: false,
            new_game_timeout: None,
            ping_timeout: None,
            keep_stderr: false,
            reference_nps: None,
            optional_options: Vec::new(),
        }
    }
}

impl Job {
    pub fn player(&self, game: &PlannedGame, seat: Seat) -> &Player {
        &self.players[game.seating[seat.index()]]
    }

    /// Returns the engines of one of this job's games, by seat.
    pub fn seats<'a>(&'a self, game: &'a PlannedGame) -> impl Iterator<Item = &'a Engine> + Clone {
        game.seating.iter().map(|&player| &self.players[player].engine)
    }

    /// Returns the options that a tune gives one seat in one of this job's games.
    pub fn varied_options(&self, game: &PlannedGame, seat: Seat) -> &[(String, String)] {
        let team = self.opening.start.configuration().team_of(seat);
        self.tune_values
            .as_ref()
            .map_or(&[], |it| &it.options[(team + game.index as usize % 2) % 2])
    }

    /// Returns the cores and memory that suffice for any one of the job's games.
    pub fn resources(&self) -> Resources {
        let needs = || self.games.iter().map(|game| Resources::for_game(self.seats(game)));
        Resources {
            cores: needs().map(|resources| resources.cores).max().unwrap_or(1),
            memory_mb: needs().map(|resources| resources.memory_mb).max().unwrap_or(0),
        }
    }

    pub fn scale_time(&mut self, scale: TimeScale) {
        for player in &mut self.players {
            player.time_control = player.time_control.scaled(scale);
        }
    }

    /// Returns each seat's clock at the start of one of this job's games.
    pub fn clocks(&self, game: &PlannedGame) -> Vec<Clock<'_>> {
        let clock = |&player: &usize| {
            let Player { engine, time_control } = &self.players[player];
            Clock::new(time_control, engine.settings.time_margin.or(self.conditions.time_margin))
        };
        game.seating.iter().map(clock).collect()
    }
}
