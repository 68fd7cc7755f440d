//! Which game each index names. Nothing here touches the store or the queue.

mod adaptive;
mod batch;
mod groups;
mod knockout;
mod ladder;
mod matching;
mod planner;
mod round_robin;
mod swiss;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::BTreeSet, sync::Mutex};

pub use batch::{Batch, Fixture, rotated};
pub use planner::{History, Step, TooManyGames, batches_in_advance, games_by_venue};
use rookery_rules::Seat;
use rookery_tournament::{
    Job, JobKey, Library, Opening, OpeningError, OpeningSource, PlannedGame, Player, TimeControl,
    Tournament, TournamentId,
};

use crate::locks::lock;

/// A tournament with its batches.
#[derive(Debug)]
pub struct Schedule {
    pub id: TournamentId,
    pub tournament: Tournament,
    /// In index order, with no gaps.
    pub batches: Vec<Batch>,
    /// The engines that are left out for their faults, until that is lifted.
    pub suspended: BTreeSet<usize>,
    books: Library,
    /// By venue. Each is made when first needed, since indexing a book takes a while.
    openings: Vec<Mutex<Option<OpeningSource>>>,
}

impl Schedule {
    pub fn new(
        id: TournamentId,
        tournament: Tournament,
        batches: Vec<Batch>,
        books: Library,
    ) -> Self {
        let openings = tournament.venues.iter().map(|_| Mutex::default()).collect();
        Self { id, tournament, batches, suspended: BTreeSet::new(), books, openings }
    }

    /// This blocks while a book is indexed, the first time.
    pub fn opening(&self, venue: usize, number: u64) -> Result<Opening, OpeningError> {
        match &mut *lock(&self.openings[venue]) {
            Some(source) => source.get(number),
            unmade => unmade
                .insert(OpeningSource::new(
                    &self.tournament.venues[venue],
                    self.tournament.seed,
                    &self.books,
                )?)
                .get(number),
        }
    }

    /// The fixture that the game of this index belongs to.
    pub fn fixture(&self, index: u64) -> Option<Fixture> {
        let started = self.batches.partition_point(|batch| batch.first_index <= index);
        self.batches[..started].last()?.fixture(index)
    }

    /// Whether none of a group's engines has withdrawn or is suspended.
    pub fn is_live(&self, group: &[usize]) -> bool {
        group.iter().all(|&engine| {
            !self.tournament.engines[engine].withdrawn && !self.suspended.contains(&engine)
        })
    }

    /// The tournament as those planners see it that go by results: the suspended have withdrawn.
    pub fn in_play(&self) -> Cow<'_, Tournament> {
        let mut tournament = Cow::Borrowed(&self.tournament);
        for &engine in &self.suspended {
            tournament.to_mut().engines[engine].withdrawn = true;
        }
        tournament
    }

    /// How many games, played or not, have no withdrawn engine.
    #[cfg(test)]
    pub fn live_games(&self) -> u64 {
        self.batches.iter().map(|batch| batch.games_among(|engine| self.is_live(&[engine]))).sum()
    }

    pub fn time_control(&self, venue: usize, engine: usize) -> &TimeControl {
        let own = self.tournament.engines[engine].time_control.as_ref();
        own.unwrap_or(&self.tournament.venues[venue].time_control)
    }

    /// Turns engines by team into engines by seat.
    pub fn by_seat(&self, venue: usize, by_team: &[usize]) -> Vec<usize> {
        let configuration = &self.tournament.venues[venue].configuration;
        (1..=configuration.seats())
            .filter_map(Seat::new)
            .map(|seat| by_team[configuration.team_of(seat)])
            .collect()
    }

    /// The job that plays these games of a fixture.
    pub fn job(&self, fixture: &Fixture, indexes: &[u64]) -> Result<Job, OpeningError> {
        let mut engines = fixture.group.clone();
        engines.sort_unstable();
        engines.dedup();
        let player = |&engine: &usize| Player {
            engine: self.tournament.engines[engine].clone(),
            time_control: self.time_control(fixture.venue, engine).clone(),
        };
        let game = |&index: &u64| {
            let seated = self.by_seat(fixture.venue, &fixture.by_team(index));
            PlannedGame {
                index,
                seating: seated
                    .iter()
                    .map(|engine| engines.partition_point(|other| other < engine))
                    .collect(),
            }
        };
        Ok(Job {
            key: JobKey { tournament: self.id, first_index: fixture.first_index },
            opening: self.opening(fixture.venue, fixture.opening)?,
            players: engines.iter().map(player).collect(),
            games: indexes.iter().map(game).collect(),
            conditions: self.tournament.conditions.clone(),
        })
    }
}

#[cfg(test)]
pub mod examples {
    use rookery_rules::Configuration;
    use rookery_tournament::{Builtin, Conditions, Engine, Openings, Program, Venue};

    use super::*;

    pub fn engine(number: usize) -> Engine {
        Engine::new(
            format!("e{number}"),
            Program::Builtin(Builtin { name: "random".into(), version: 1 }),
        )
    }

    pub fn tournament(boards: &[&str], engines: usize, rounds: u32) -> Tournament {
        let venue = |board: &&str| Venue {
            configuration: Configuration::builtin(board).unwrap(),
            rounds,
            time_control: "1+0.1".parse().unwrap(),
            openings: Openings::Start,
        };
        Tournament {
            name: "test".into(),
            seed: 1,
            priority: 0,
            venues: boards.iter().map(venue).collect(),
            engines: (0..engines).map(engine).collect(),
            conditions: Conditions::default(),
            format: Default::default(),
            pairing: Default::default(),
            sprt: None,
            max_faults: Tournament::DEFAULT_MAX_FAULTS,
            tolerance: Tournament::DEFAULT_TOLERANCE,
        }
    }

    pub fn schedule(tournament: Tournament, mut batches: Vec<Batch>) -> Schedule {
        batches.extend(round_robin::plan(&tournament, &batches).unwrap());
        Schedule::new(7.into(), tournament, batches, Library::default())
    }
}
