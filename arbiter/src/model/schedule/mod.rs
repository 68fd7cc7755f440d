//! Schedules, which map each index to a game, and the planners that extend them.

mod adaptive;
mod batch;
mod circle;
pub mod datagen;
mod groups;
mod history;
pub mod knockout;
mod ladder;
mod matching;
mod openings;
mod places;
mod planner;
mod round_robin;
mod swiss;
#[cfg(test)]
mod tests;
pub mod tune;

use std::{borrow::Cow, collections::BTreeSet, sync::Arc};

pub use batch::{Batch, Matchup, rotated};
pub use history::{History, Step, TooManyGames, layout};
use parking_lot::Mutex;
pub use planner::{batches_in_advance, games_by_board};
pub use swiss::SwissPairer;

use rookery_files::{BookLibrary, OpeningError, OpeningSource};
use rookery_rules::Seat;
use rookery_tournament::{
    Conditions, ContentHash, Format, Job, JobKey, Opening, OpeningChoice, Openings,
    OrganiserRuling, PlannedGame, Player, TimeControl, Tournament, TournamentId,
};

use self::openings::OpeningFinder;
use super::work::WorkKind;

#[derive(Debug)]
pub struct Schedule {
    pub id: TournamentId,
    pub kind: WorkKind,
    pub tournament: Tournament,
    /// In index order, with no gaps.
    pub batches: Vec<Batch>,
    /// The engines that are suspended for repeated faults.
    pub suspended: BTreeSet<usize>,
    /// For a stage of a test, the names of the workers whose benches disagree with the others'.
    pub left_out: BTreeSet<String>,
    /// The oldest first, each with the number of the stored game that it is about.
    pub rulings: Vec<(OrganiserRuling, Option<u64>)>,
    books: BookLibrary,
    opening_finder: OpeningFinder,
    /// By board.
    opening_sources: Vec<SharedSource>,
}

/// One board's openings. They are made when first needed, since indexing a book or making random openings is slow.
type SharedSource = Arc<Mutex<Option<OpeningSource>>>;

impl Schedule {
    pub fn new(
        id: TournamentId,
        kind: WorkKind,
        tournament: Tournament,
        batches: Vec<Batch>,
        books: BookLibrary,
    ) -> Self {
        Self {
            id,
            kind,
            opening_sources: tournament.boards.iter().map(|_| Arc::default()).collect(),
            opening_finder: OpeningFinder::default(),
            tournament,
            batches,
            suspended: BTreeSet::new(),
            left_out: BTreeSet::new(),
            rulings: Vec::new(),
            books,
        }
    }

    /// Takes over the openings that another revision of this tournament has made. No edit changes
    /// a board's openings.
    pub fn share_openings_of(&mut self, other: &Self) {
        for (own, shared) in self.opening_sources.iter_mut().zip(&other.opening_sources) {
            own.clone_from(shared);
        }
    }

    /// The hashes of the boards' opening books.
    pub fn books(&self) -> Vec<ContentHash> {
        let book = |openings: &Openings| match openings {
            Openings::Book(book) => Some(book.hash),
            Openings::Start
            | Openings::Random { .. }
            | Openings::Balanced { .. }
            | Openings::Genfens { .. } => None,
        };
        self.tournament.boards.iter().filter_map(|board| book(&board.openings)).collect()
    }

    /// Frees the memory that prepared openings take. They are made again when next needed.
    pub fn forget_openings(&self) {
        let sources = self.opening_sources.iter().filter_map(|source| source.try_lock());
        sources.for_each(|mut source| *source = None);
    }

    /// Whether [`Self::job`] is quick, because [`Self::prepare_openings`] has been done.
    pub fn openings_are_prepared(&self) -> bool {
        let is_made = |source: &SharedSource| source.try_lock().is_some_and(|made| made.is_some());
        self.opening_sources.iter().all(is_made)
    }

    /// Indexes the books, and makes the random openings up to the game of this index. This blocks.
    /// Any error comes again from [`Self::job`].
    pub fn prepare_openings(&self, index: u64) {
        let matchup = self.matchup(index);
        // Boards keep pace with each other, so one matchup tells how far all have come.
        let choice = matchup.map_or(OpeningChoice::numbered(0), |at| self.opening_choice(&at));
        (0..self.opening_sources.len()).for_each(|board| drop(self.opening(board, choice)));
    }

    fn opening(&self, board: usize, choice: OpeningChoice) -> Result<Opening, OpeningError> {
        self.with_openings(board, |source| source.get(choice))?
    }

    /// Returns a board's number of distinct openings, or `None` if there are more than `most`. This blocks.
    pub fn opening_count(&self, board: usize, most: u64) -> Result<Option<u64>, OpeningError> {
        self.with_openings(board, |source| source.count_if_at_most(most))
    }

    fn with_openings<T>(
        &self,
        board: usize,
        work: impl FnOnce(&mut OpeningSource) -> T,
    ) -> Result<T, OpeningError> {
        Ok(match &mut *self.opening_sources[board].lock() {
            Some(source) => work(source),
            unmade => work(unmade.insert(OpeningSource::of(&self.tournament, board, &self.books)?)),
        })
    }

    /// `matchup` must be one of this schedule's.
    fn opening_choice(&self, matchup: &Matchup) -> OpeningChoice {
        let batches = self.batches_up_to(matchup.first_index);
        let place = batches.last().and_then(|batch| batch.position_of(matchup.first_index));
        place.map_or(OpeningChoice::numbered(0), |at| self.opening_finder.choice(batches, &at))
    }

    /// Returns the batches that start at or before this index.
    fn batches_up_to(&self, index: u64) -> &[Batch] {
        &self.batches[..self.batches.partition_point(|batch| batch.first_index <= index)]
    }

    pub fn matchup(&self, index: u64) -> Option<Matchup> {
        self.batches_up_to(index).last()?.matchup(index)
    }

    /// Whether none of a group's engines has withdrawn, or is disqualified or suspended.
    pub fn is_live(&self, group: &[usize]) -> bool {
        group
            .iter()
            .all(|&engine| self.tournament.still_plays(engine) && !self.suspended.contains(&engine))
    }

    /// Whether the planner may add games while earlier ones are still being played. A Swiss or a
    /// knockout cannot pair a round until the previous round is complete.
    pub fn plans_ahead(&self) -> bool {
        matches!(
            self.tournament.format,
            Format::Adaptive { .. } | Format::Ladder { .. } | Format::Datagen(_)
        )
    }

    /// Returns the tournament as the planners see it, with suspended and disqualified engines marked as withdrawn.
    pub fn with_suspended_withdrawn(&self) -> Cow<'_, Tournament> {
        let mut tournament = Cow::Borrowed(&self.tournament);
        for &engine in self.suspended.union(&self.tournament.event.disqualified) {
            tournament.to_mut().engines[engine].settings.withdrawn = true;
        }
        tournament
    }

    /// How many games, played or not, have no withdrawn engine.
    #[cfg(test)]
    pub fn live_games(&self) -> u64 {
        self.batches.iter().map(|batch| batch.games_among(|engine| self.is_live(&[engine]))).sum()
    }

    /// Returns the tournament with each book continuing after its last scheduled opening.
    pub fn with_unused_openings(&self) -> Tournament {
        let mut tournament = self.tournament.clone();
        for (board, used) in tournament.boards.iter_mut().zip(self.openings_used()) {
            if let Openings::Book(book) = &mut board.openings {
                book.skip = book.skip.saturating_add(used);
            }
        }
        tournament
    }

    /// For each board, a number that is higher than those of all its scheduled openings.
    fn openings_used(&self) -> Vec<u64> {
        let (mut used, mut index) = (vec![0; self.tournament.boards.len()], 0);
        while let Some(matchup) = self.matchup(index) {
            let number = self.opening_choice(&matchup).number_if_endless();
            used[matchup.board] = used[matchup.board].max(number.saturating_add(1));
            index = matchup.indexes().end;
        }
        used
    }

    pub fn time_control(&self, board: usize, engine: usize) -> &TimeControl {
        let own = self.tournament.engines[engine].settings.time_control.as_ref();
        own.unwrap_or(&self.tournament.boards[board].time_control)
    }

    /// Whether the game of this index is in one of a knockout's extra rounds.
    pub fn is_tiebreak(&self, index: u64) -> bool {
        let batch = self.batches_up_to(index).last();
        batch.is_some_and(|batch| {
            batch.position_of(index).is_some_and(|at| batch.parts[at.part].is_tiebreak)
        })
    }

    /// Like [`Self::time_control`], for one matchup, which may be a tie-break.
    pub fn time_control_in(&self, matchup: &Matchup, engine: usize) -> &TimeControl {
        let has_own = self.tournament.engines[engine].settings.time_control.is_some();
        let faster = self.tournament.event.tiebreak_time_control.as_ref();
        faster
            .filter(|_| !has_own && self.is_tiebreak(matchup.first_index))
            .unwrap_or(self.time_control(matchup.board, engine))
    }

    /// Turns engines by team into engines by seat.
    pub fn by_seat(&self, board: usize, by_team: &[usize]) -> Vec<usize> {
        let configuration = &self.tournament.boards[board].configuration;
        let seats = (1..=configuration.seats()).filter_map(Seat::new);
        seats.map(|seat| by_team[configuration.team_of(seat)]).collect()
    }

    /// Returns the names by seat of a game's engines. In a tune, each name also says which side the seat plays.
    pub fn seat_names(&self, matchup: &Matchup, index: u64) -> Vec<String> {
        let Tournament { engines, boards, format, .. } = &self.tournament;
        let Format::Tune(tune) = format else {
            let seated = self.by_seat(matchup.board, &matchup.by_team(index));
            return seated.iter().map(|&engine| engines[engine].name.clone()).collect();
        };
        let names = if index < tune.check_starts_at(boards.len()) {
            ["A", "B"]
        } else {
            ["tuned", "start"]
        };
        let sides = self.by_seat(matchup.board, &tune::sides_by_team(index));
        sides.iter().map(|&side| format!("{} ({})", engines[0].name, names[side])).collect()
    }

    /// The job that plays these games of a matchup.
    pub fn job(&self, matchup: &Matchup, indexes: &[u64]) -> Result<Job, OpeningError> {
        let mut engines = matchup.group.clone();
        engines.sort_unstable();
        engines.dedup();
        let player = |&engine: &usize| Player {
            engine: self.tournament.engines[engine].clone(),
            time_control: self.time_control_in(matchup, engine).clone(),
        };
        let game = |&index: &u64| {
            let seated = self.by_seat(matchup.board, &matchup.by_team(index));
            let position = |engine| engines.partition_point(|other| other < engine);
            PlannedGame { index, seating: seated.iter().map(position).collect() }
        };
        let has_an_owner =
            engines.iter().any(|&engine| self.tournament.engines[engine].owner.is_some());
        let keep_stderr = has_an_owner || self.tournament.format.is_ladder();
        let mut conditions = Conditions { keep_stderr, ..self.tournament.conditions.clone() };
        conditions.recording.counters |= self.tournament.event.broadcast;
        if self.tournament.event.broadcast && !has_an_owner && !conditions.recording.pv {
            (conditions.recording.pv, conditions.recording.pv_is_for_spectators) = (true, true);
        }
        Ok(Job {
            key: JobKey { tournament: self.id, first_index: matchup.first_index },
            opening: self.opening(matchup.board, self.opening_choice(matchup))?,
            players: engines.iter().map(player).collect(),
            games: indexes.iter().map(game).collect(),
            conditions,
            seed: self.tournament.seed,
            tune_values: None,
        })
    }
}

#[cfg(test)]
pub mod examples {
    use rookery_rules::Configuration;
    use rookery_tournament::{BoardSettings, Builtin, Engine, Program};

    use super::*;

    pub fn engine(number: usize) -> Engine {
        let random = Program::Builtin(Builtin { name: "random".into(), version: 1 });
        Engine::new(format!("e{number}"), random)
    }

    pub fn tournament(names: &[&str], engines: usize, rounds: u32) -> Tournament {
        let board = |name: &&str| {
            let configuration = Configuration::builtin(name).unwrap();
            BoardSettings::new(configuration, rounds, "1+0.1".parse().unwrap(), Openings::Start)
        };
        let engines = (0..engines).map(engine).collect();
        Tournament::new("test".into(), names.iter().map(board).collect(), engines)
    }

    pub fn schedule(tournament: Tournament, mut batches: Vec<Batch>) -> Schedule {
        batches.extend(round_robin::plan(&tournament, &batches).unwrap());
        unplanned(tournament, batches)
    }

    /// A schedule of just these batches.
    pub fn unplanned(tournament: Tournament, batches: Vec<Batch>) -> Schedule {
        Schedule::new(7.into(), WorkKind::Official, tournament, batches, BookLibrary::default())
    }

    /// Each matchup's board, engines and opening, from a book of `count`.
    pub fn openings(schedule: &Schedule, count: u64) -> Vec<(usize, BTreeSet<usize>, u64)> {
        let next = |matchup: &Matchup| schedule.matchup(matchup.indexes().end);
        let describe = |matchup: Matchup| {
            let opening = schedule.opening_choice(&matchup).number_among(count);
            (matchup.board, BTreeSet::from_iter(matchup.group), opening)
        };
        std::iter::successors(schedule.matchup(0), next).map(describe).collect()
    }

    /// Fails if a pairing meets an opening twice before it has played them all.
    pub fn assert_no_early_repeat(schedule: &Schedule) {
        for count in [1, 6, 7, 30, 1_000] {
            let mut seen = std::collections::HashMap::<_, BTreeSet<_>>::new();
            for (board, engines, opening) in openings(schedule, count) {
                let played = seen.entry((board, engines.clone())).or_default();
                assert!(played.insert(opening), "{engines:?} met {opening} of {count} twice");
                if played.len() as u64 == count {
                    played.clear();
                }
            }
        }
    }
}
