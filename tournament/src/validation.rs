//! The checks that a tournament must pass, beyond those that its types make.

use std::collections::HashSet;

use crate::random_openings::MAX_RANDOM_PLIES;
use crate::{
    Adjudication, BoardSettings, Bundle, DataError, Datagen, Engine, EngineBook, EngineSettings,
    Format, InvalidBundle, InvalidTune, Openings, Pairing, SequentialTest, SprtModel, TimeControl,
    Tournament,
};

const MAX_ENGINES: usize = 10_000;
const MAX_BOARDS: usize = 1_000;
const MAX_NAME_BYTES: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum InvalidTournament {
    #[error("the tournament {name:?}: {cause}")]
    Name { name: String, cause: InvalidName },
    #[error("engine {name:?}: {cause}")]
    Engine { index: usize, name: String, cause: InvalidEngine },
    #[error("configuration {name:?}: {cause}")]
    Board { index: usize, name: String, cause: InvalidBoard },
    #[error("a tournament needs at least two engines; add an [[engines]] table for each")]
    TooFewEngines,
    #[error("a tournament needs a configuration, as in `configurations = [\"chess\"]`")]
    NoBoard,
    #[error("{0} engines are past the limit of 10,000 in a tournament")]
    TooManyEngines(usize),
    #[error("{0} configurations are past the limit of 1,000 in a tournament")]
    TooManyBoards(usize),
    #[error("`tolerance` must be above 0 and below 1")]
    Tolerance,
    #[error("`start_timeout` must be above 0")]
    StartTimeout,
    #[error("a gauntlet has from 1 to {0} challengers")]
    Challengers(usize),
    #[error("an adjudication rule needs at least 1 move; leave the rule out to turn it off")]
    AdjudicationMoves,
    #[error("only a round-robin can have an SPRT, challengers or its own sides")]
    NeedsRoundRobin,
    #[error(
        "in a knockout every engine plays every configuration; drop the `configurations` of {0:?}"
    )]
    KnockoutSkipsBoard(String),
    #[error("`target_error` must be a number of Elo above 0")]
    TargetError,
    #[error("`max_games` must be at least {0}, for one opening from every side")]
    MaxGames(u64),
    #[error("a tune or a datagen has exactly one engine, which plays itself and is not withdrawn")]
    NotOneEngine,
    #[error("`positions` must be from 1 to {}", Datagen::MAX_POSITIONS)]
    Positions,
    #[error("`genfens`, and a limit on a game's first score, are only for `format = \"datagen\"`")]
    NeedsDatagen,
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Contest(#[from] crate::InvalidContest),
    #[error(transparent)]
    Event(#[from] crate::InvalidEvent),
    #[error(transparent)]
    Tune(#[from] InvalidTune),
    #[error(transparent)]
    Sprt(#[from] InvalidSprt),
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidName {
    #[error("a name is one line of 1 to {MAX_NAME_BYTES} bytes")]
    NotOneLine,
    /// A browser takes `.` and `..` for steps of a path, so they could have no page.
    #[error("a name needs more than one or two dots")]
    Dots,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidEngine {
    #[error(transparent)]
    Name(#[from] InvalidName),
    #[error("another engine has this name; give each its own `name`")]
    RepeatedName,
    #[error("a person cannot enter a tournament; start a game with StartPlay")]
    Person,
    #[error("its time control sets no limit, so no engine would ever move")]
    NoLimit,
    #[error(transparent)]
    Bundle(#[from] InvalidBundle),
    #[error("the option {0:?} needs a name and a value that fit on one line")]
    Option(String),
    #[error("each of its `init` strings must fit on one line")]
    Init,
    #[error("its own book must be one of its files")]
    BookNotBundled,
    #[error("`threads` must be at least 1")]
    NoThreads,
    #[error("{name:?} is not among the tournament's configurations, which are {}", known.join(", "))]
    UnknownConfiguration { name: String, known: Vec<String> },
}

/// Why a tournament cannot be played on one of its boards.
#[derive(Debug, thiserror::Error)]
pub enum InvalidBoard {
    #[error("it is listed twice; list it once, or give each board file its own `name`")]
    RepeatedName,
    #[error("with more than two teams, every opening is played in all its rotations")]
    NeedsTwoTeams,
    #[error("its time control sets no limit, so no engine would ever move")]
    NoLimit,
    #[error("`rounds` must be at least 1")]
    NoRounds,
    #[error("`random_plies` is at most {MAX_RANDOM_PLIES}")]
    TooManyRandomPlies,
    #[error(
        "`genfens` needs an engine that is a program, and arguments of at most 1,000 bytes on one line"
    )]
    Genfens,
    #[error("fewer than two engines play it; add it to their `configurations`, or drop it")]
    TooFewEngines,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidSprt {
    #[error("an SPRT needs exactly two engines, the candidate first")]
    Engines,
    #[error("an SPRT needs configurations of two teams")]
    Teams,
    #[error("an SPRT needs its games planned in advance")]
    Format,
    #[error("an SPRT of pairs needs each opening played from both sides")]
    Unpaired,
    #[error("an SPRT in BayesElo takes games, not pairs")]
    BayesianPairs,
    #[error("an SPRT needs `elo0` below `elo1`, both from -1000 to 1000")]
    Bounds,
    #[error("an SPRT needs `alpha` and `beta` above 0, with a sum below 1")]
    ErrorRates,
}

fn ensure<E>(holds: bool, otherwise: E) -> Result<(), E> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Tournament {
    /// Returns the first reason why the tournament cannot be played, if there is one.
    pub fn check(&self) -> Result<(), InvalidTournament> {
        self.check_whole()?;
        self.check_format()?;
        self.check_sprt()?;
        self.check_event()?;
        self.contest.iter().try_for_each(|contest| contest.check(&self.format))?;
        let mut names = HashSet::new();
        for (index, engine @ Engine { name, .. }) in self.engines.iter().enumerate() {
            self.check_engine(engine, names.insert(name))
                .map_err(|cause| InvalidTournament::Engine { index, name: name.clone(), cause })?;
        }
        let mut names = HashSet::new();
        for (index, board) in self.boards.iter().enumerate() {
            let name = board.configuration.name();
            self.check_board(board, names.insert(name))
                .map_err(|cause| InvalidTournament::Board { index, name: name.into(), cause })?;
        }
        Ok(())
    }

    fn check_whole(&self) -> Result<(), InvalidTournament> {
        use InvalidTournament::*;
        check_name(&self.name).map_err(|cause| Name { name: self.name.clone(), cause })?;
        let (engines, boards) = (self.engines.len(), self.boards.len());
        let has_one_engine = matches!(&self.engines[..], [only] if !only.settings.withdrawn);
        ensure(has_one_engine || !self.format.is_self_play(), NotOneEngine)?;
        ensure(engines >= self.fewest_engines(), TooFewEngines)?;
        ensure(boards > 0, NoBoard)?;
        ensure(engines <= MAX_ENGINES, TooManyEngines(engines))?;
        ensure(boards <= MAX_BOARDS, TooManyBoards(boards))?;
        ensure(self.tolerance > 0.0 && self.tolerance < 1.0, Tolerance)?;
        ensure(!self.conditions.start_timeout.is_zero(), StartTimeout)?;
        let challengers = self.pairing.challengers;
        ensure(challengers.is_none_or(|it| (1..=engines).contains(&it)), Challengers(engines))?;
        let Adjudication { resign, draw, max_moves, .. } = self.conditions.adjudication;
        let moves = [resign.map(|rule| rule.moves), draw.map(|rule| rule.moves), max_moves];
        ensure(!moves.contains(&Some(0)), AdjudicationMoves)
    }

    fn check_format(&self) -> Result<(), InvalidTournament> {
        use InvalidTournament::*;
        let is_plain = self.sprt.is_none() && self.pairing == Pairing::default();
        ensure(is_plain || self.format == Format::RoundRobin, NeedsRoundRobin)?;
        let configurations = || self.boards.iter().map(|board| &board.configuration);
        let has_genfens =
            self.boards.iter().any(|board| matches!(board.openings, Openings::Genfens { .. }));
        let needs_datagen = has_genfens || self.conditions.adjudication.max_first_score.is_some();
        ensure(!needs_datagen || matches!(self.format, Format::Datagen(_)), NeedsDatagen)?;
        let (target_error, max_games) = match self.format {
            Format::Tune(ref tune) => {
                ensure(configurations().all(|own| own.teams().len() == 2), InvalidTune::Teams)?;
                ensure(
                    !tune.check.by_games && tune.check.model != SprtModel::Bayesian,
                    InvalidSprt::BayesianPairs,
                )?;
                tune.check.check_bounds()?;
                return Ok(tune.check_settings(self.boards.len())?);
            }
            Format::Datagen(ref datagen) => {
                ensure((1..=Datagen::MAX_POSITIONS).contains(&datagen.positions), Positions)?;
                return Ok(configurations().try_for_each(|own| datagen.format.check_holds(own))?);
            }
            Format::RoundRobin | Format::Swiss => return Ok(()),
            Format::Knockout { .. } => {
                let mut engines = self.engines.iter();
                let partial = engines.find(|it| configurations().any(|own| !it.plays(own.name())));
                return partial.map_or(Ok(()), |it| Err(KnockoutSkipsBoard(it.name.clone())));
            }
            Format::Adaptive { target_error, max_games } => (target_error, max_games),
            Format::Ladder { target_error, max_games, .. } => (Some(target_error), Some(max_games)),
        };
        ensure(target_error.is_none_or(|error| error > 0.0 && error.is_finite()), TargetError)?;
        let teams = configurations().map(|own| own.teams().len() as u64).max().unwrap_or(0);
        ensure(max_games.is_none_or(|games| games >= teams), MaxGames(teams))
    }

    pub(crate) fn check_sprt(&self) -> Result<(), InvalidSprt> {
        let Some(test @ SequentialTest { model, by_games, .. }) = self.sprt else {
            return Ok(());
        };
        let has_two_teams = |board: &BoardSettings| board.configuration.teams().len() == 2;
        let is_in_pairs = !self.pairing.single_games && !self.pairing.fixed_sides;
        ensure(self.engines.len() == 2, InvalidSprt::Engines)?;
        ensure(self.boards.iter().all(has_two_teams), InvalidSprt::Teams)?;
        ensure(self.format == Format::RoundRobin, InvalidSprt::Format)?;
        ensure(by_games || is_in_pairs, InvalidSprt::Unpaired)?;
        ensure(by_games || model != SprtModel::Bayesian, InvalidSprt::BayesianPairs)?;
        test.check_bounds()
    }

    fn check_engine(&self, engine: &Engine, name_is_new: bool) -> Result<(), InvalidEngine> {
        check_name(&engine.name)?;
        ensure(name_is_new, InvalidEngine::RepeatedName)?;
        engine.check_settings()?;
        let known = || self.boards.iter().map(|board| board.configuration.name());
        let mut names = engine.settings.configurations.iter();
        names.find(|name| !known().any(|known| known == *name)).map_or(Ok(()), |name| {
            let known = known().map(String::from).collect();
            Err(InvalidEngine::UnknownConfiguration { name: name.clone(), known })
        })
    }

    fn check_board(&self, board: &BoardSettings, name_is_new: bool) -> Result<(), InvalidBoard> {
        use InvalidBoard::*;
        ensure(name_is_new, RepeatedName)?;
        let rotates =
            self.pairing == Pairing { challengers: self.pairing.challengers, ..Pairing::default() };
        ensure(rotates || board.configuration.teams().len() <= 2, NeedsTwoTeams)?;
        ensure(board.time_control != TimeControl::NONE, NoLimit)?;
        ensure(board.rounds > 0, NoRounds)?;
        if let Openings::Random { plies } | Openings::Balanced { plies, .. } = board.openings {
            ensure(plies <= MAX_RANDOM_PLIES, TooManyRandomPlies)?;
        }
        if let Openings::Genfens { book, arguments } = &board.openings {
            let fits = |text: &String| text.len() <= 1_000 && !text.contains(char::is_control);
            let is_built_in =
                |engine: &Engine| matches!(engine.program, crate::Program::Builtin(_));
            ensure(
                fits(arguments) && book.iter().all(fits) && !self.engines.iter().any(is_built_in),
                Genfens,
            )?;
        }
        let players = self.engines.iter().filter(|it| it.plays(board.configuration.name()));
        ensure(players.count() >= self.fewest_engines(), TooFewEngines)
    }

    fn fewest_engines(&self) -> usize {
        if self.format.is_ladder() {
            0
        } else if self.format.is_self_play() {
            1
        } else {
            2
        }
    }
}

impl SequentialTest {
    fn check_bounds(self) -> Result<(), InvalidSprt> {
        let Self { elo0, elo1, alpha, beta, .. } = self;
        ensure(-1e3 <= elo0 && elo0 < elo1 && elo1 <= 1e3, InvalidSprt::Bounds)?;
        ensure(alpha > 0.0 && beta > 0.0 && alpha + beta < 1.0, InvalidSprt::ErrorRates)
    }
}

impl Engine {
    pub(crate) fn check_settings(&self) -> Result<(), InvalidEngine> {
        let EngineSettings { time_control, options, init, book, threads, .. } = &self.settings;
        ensure(!self.is_person(), InvalidEngine::Person)?;
        ensure(*time_control != Some(TimeControl::NONE), InvalidEngine::NoLimit)?;
        self.bundles().try_for_each(Bundle::check)?;
        // A line break would end the command that sets the option, and start another.
        let fits = |text: &String| !text.contains(char::is_control);
        let is_bad = |(name, value): &&(String, _)| name.is_empty() || !fits(name) || !fits(value);
        if let Some((name, _)) = options.iter().find(is_bad) {
            return Err(InvalidEngine::Option(name.clone()));
        }
        ensure(init.iter().all(fits), InvalidEngine::Init)?;
        let is_bundled = |book: EngineBook| self.files().iter().any(|file| file.hash == book.hash);
        ensure(book.is_none_or(is_bundled), InvalidEngine::BookNotBundled)?;
        ensure(*threads != Some(0), InvalidEngine::NoThreads)
    }
}

pub(crate) fn check_name(name: &str) -> Result<(), InvalidName> {
    let is_one_line = !name.trim().is_empty() && !name.contains(char::is_control);
    ensure(is_one_line && name.len() <= MAX_NAME_BYTES, InvalidName::NotOneLine)?;
    ensure(!matches!(name, "." | ".."), InvalidName::Dots)
}
