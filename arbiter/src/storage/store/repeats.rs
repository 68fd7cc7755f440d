//! Finding the games that repeat each other.
//!
//! A fingerprint is of a game's start, moves and places. Engines are left out, since which of them
//! count as the same depends on the question: two tournaments number them differently. The store
//! lists the games that share a fingerprint, and a reader compares their engines.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;
use rookery_stats::{GameResult, JobTally, RepeatFinder};
use rookery_tournament::TournamentId;

use super::games::{merged, planned_matchup};
use super::{Result, Transaction, values};
use crate::model::schedule::Schedule;

const SHARED_GAMES_PER_READ: usize = 1_024;

/// The games of one job that are stored so far.
#[derive(Clone, Debug)]
pub struct StoredJob {
    pub first_index: u64,
    pub is_complete: bool,
    /// The job's results. `layout` is the board's number.
    pub tally: JobTally,
    /// Each game's fingerprint, or `None` if no other stored game has the same fingerprint.
    pub fingerprints: Vec<Option<i64>>,
}

impl StoredJob {
    /// Returns a key for each game, which is equal for games that repeat each other. A unique game gets `None`.
    pub fn game_keys(&self) -> impl Iterator<Item = Option<u64>> {
        self.tally.games.iter().zip(&self.fingerprints).map(|(game, &fingerprint)| {
            Some(FixedState::default().hash_one((self.tally.layout, &game.engines, fingerprint?)))
        })
    }
}

/// Results, with the jobs that may hold repeats kept apart until engines have their final numbers.
#[derive(Clone, Default)]
pub struct Results {
    unshared: Vec<JobTally>,
    /// The jobs with a shared fingerprint. Identical jobs are merged, and counted in `tally.count`.
    shared: Vec<StoredJob>,
}

impl Results {
    pub fn of_tallies(unshared: Vec<JobTally>) -> Self {
        Self { unshared, shared: Vec::new() }
    }

    pub fn of_jobs(jobs: impl Iterator<Item = StoredJob>) -> Self {
        let (shared, unshared): (_, Vec<_>) =
            jobs.partition(|job| job.fingerprints.iter().any(Option::is_some));
        Self { unshared: unshared.into_iter().map(|job| job.tally).collect(), shared }
    }

    /// Drops the jobs in which any of these engines plays.
    pub fn without(self, engines: &BTreeSet<usize>) -> Self {
        let mut kept = Self::default();
        kept.append(self, |tally| {
            (!tally.games.iter().flat_map(|game| &game.engines).any(|it| engines.contains(it)))
                .then_some(tally)
        });
        kept
    }

    pub fn tallies(&self) -> impl Iterator<Item = &JobTally> {
        self.unshared.iter().chain(self.shared.iter().map(|job| &job.tally))
    }

    /// Adds the tallies of `other` that `renumber` keeps. Returns how many games they have.
    pub fn append(&mut self, other: Self, renumber: impl Fn(JobTally) -> Option<JobTally>) -> u64 {
        let (unshared, shared) = (self.unshared.len(), self.shared.len());
        let has_clusters = other.unshared.iter().any(|tally| tally.cluster.is_some());
        let taken = self
            .unshared
            .iter()
            .take_while(|_| has_clusters)
            .filter_map(|tally| Some(tally.cluster? + 1))
            .max()
            .unwrap_or(0);
        let apart = |tally: JobTally| JobTally {
            cluster: tally.cluster.map(|cluster| taken + cluster),
            ..tally
        };
        self.unshared.extend(other.unshared.into_iter().filter_map(&renumber).map(apart));
        let renumbered = |job: StoredJob| Some(StoredJob { tally: renumber(job.tally)?, ..job });
        self.shared.extend(other.shared.into_iter().filter_map(renumbered));
        let added = self.unshared[unshared..]
            .iter()
            .chain(self.shared[shared..].iter().map(|job| &job.tally));
        added.map(|tally| tally.count * tally.games.len() as u64).sum()
    }

    /// Returns the tallies with their clusters of repeats marked, and how many games repeat an earlier game.
    pub fn into_clustered(self) -> (Vec<JobTally>, u64) {
        let (mut finder, mut repeated_games) = (RepeatFinder::default(), 0);
        // An import's tallies come with their clusters.
        let taken =
            self.unshared.iter().filter_map(|tally| Some(tally.cluster? + 1)).max().unwrap_or(0);
        for job in &self.shared {
            repeated_games += finder.add_job(job.game_keys().flatten()) as u64;
        }
        // One more copy of a job shows the finder as much as all its other copies would.
        for job in self.shared.iter().filter(|job| job.tally.count > 1) {
            let repeats = finder.add_job(job.game_keys().flatten()) as u64;
            repeated_games += (job.tally.count - 1) * repeats;
        }
        let clustered = |(number, job): (usize, StoredJob)| JobTally {
            cluster: finder.cluster_of(number).map(|cluster| taken + cluster),
            ..job.tally
        };
        let mut tallies = self.unshared;
        tallies.extend(self.shared.into_iter().enumerate().map(clustered));
        (tallies, repeated_games)
    }
}

impl Transaction<'_> {
    /// Notes the fingerprints of stored games, each given with the game's number and index.
    pub(super) fn add_fingerprints(
        &self,
        id: TournamentId,
        mut games: Vec<(u64, u64, i64)>,
    ) -> Result<()> {
        let first_of_their_kind = self.query_rows(
            "INSERT INTO fingerprints VALUES {rows} ON CONFLICT DO NOTHING RETURNING game",
            &[],
            games.iter().map(|(number, _, fingerprint)| values![fingerprint, number]),
        )?;
        let first_of_their_kind = HashSet::<u64>::from_iter(first_of_their_kind);
        games.retain(|(number, ..)| !first_of_their_kind.contains(number));

        let shared = HashSet::<i64>::from_iter(games.iter().map(|&(.., fingerprint)| fingerprint));
        for sql in [
            "INSERT INTO shared_fingerprints SELECT tournament, game_index, fingerprint
             FROM fingerprints JOIN games ON game = number WHERE fingerprint IN ({rows})",
            "UPDATE fingerprints SET game = NULL WHERE game IS NOT NULL AND fingerprint IN ({rows})",
        ] {
            self.execute_rows(sql, shared.iter().map(|fingerprint| values![fingerprint]))?;
        }
        let rows = games.iter().map(|(_, index, fingerprint)| values![id, index, fingerprint]);
        self.execute_rows("INSERT INTO shared_fingerprints VALUES {rows}", rows)
    }

    /// The jobs that have a stored game among these indexes, in order.
    pub fn jobs(&self, schedule: &Schedule, indexes: Range<u64>) -> Result<Vec<StoredJob>> {
        let sql = "SELECT game_index, result, (
                       SELECT fingerprint FROM shared_fingerprints AS shared
                       WHERE shared.tournament = games.tournament AND shared.game_index = games.game_index)
                   FROM games WHERE tournament = ? AND game_index >= ? AND game_index < ? ORDER BY game_index";
        let mut jobs = Vec::<StoredJob>::new();
        let values = values![schedule.id, indexes.start, indexes.end];
        for (index, result, fingerprint) in self.query::<(u64, Vec<u8>, _)>(sql, &values)? {
            let matchup = planned_matchup(schedule, index)?;
            let first_index = matchup.first_index;
            let tally =
                JobTally { layout: matchup.board, games: Vec::new(), count: 1, cluster: None };
            let new =
                StoredJob { first_index, is_complete: false, tally, fingerprints: Vec::new() };
            let mut job = jobs.pop_if(|job| job.first_index == first_index).unwrap_or(new);
            job.tally.games.push(GameResult {
                engines: matchup.by_team(index).into(),
                places: result[1..].into(),
                forfeited: result[0] != 0,
            });
            job.fingerprints.push(fingerprint);
            job.is_complete = job.fingerprints.len() == matchup.indexes().count();
            jobs.push(job);
        }
        Ok(jobs)
    }

    /// Visits the jobs that have a game with a shared fingerprint, in order.
    pub fn each_shared_job(
        &self,
        schedule: &Schedule,
        mut visit: impl FnMut(StoredJob),
    ) -> Result<()> {
        let sql =
            "SELECT game_index FROM shared_fingerprints WHERE tournament = ? AND game_index >= ?
                   ORDER BY game_index LIMIT ?";
        let mut from = 0;
        loop {
            let indexes = self.query(sql, &values![schedule.id, from, SHARED_GAMES_PER_READ])?;
            let matchups = indexes.into_iter().filter_map(|index| schedule.matchup(index));
            let ranges = merged(matchups.map(|matchup| matchup.indexes()), 0);
            let Some(last) = ranges.last() else { return Ok(()) };
            from = last.end;
            for range in ranges {
                self.jobs(schedule, range)?.into_iter().for_each(&mut visit);
            }
        }
    }

    /// All of a tournament's results. Each tally's layout is its board.
    pub fn results(&self, schedule: &Schedule) -> Result<Results> {
        self.results_before(schedule, u64::MAX)
    }

    /// Like [`Self::results`], for only the jobs that start before the index `end`.
    pub fn results_before(&self, schedule: &Schedule, end: u64) -> Result<Results> {
        let (mut shared, mut positions) = (Vec::<StoredJob>::new(), HashMap::new());
        // The table `tallies` counts the shared jobs and the later jobs too, so they are taken out of it.
        let mut left_out = HashMap::<_, u64>::new();
        for job in self.jobs(schedule, end..u64::MAX)? {
            *left_out.entry((job.tally.layout, job.tally.games)).or_default() += 1;
        }
        self.each_shared_job(schedule, |job| {
            if job.first_index >= end {
                return;
            }
            *left_out.entry((job.tally.layout, job.tally.games.clone())).or_default() += 1;
            let key = (job.tally.clone(), job.fingerprints.clone());
            let position = *positions.entry(key).or_insert(shared.len());
            match shared.get_mut(position) {
                Some(alike) => alike.tally.count += 1,
                None => shared.push(job),
            }
        })?;

        let (mut unshared, has_any) = (self.tallies(schedule.id)?, !left_out.is_empty());
        for tally in unshared.iter_mut().filter(|_| has_any) {
            if let Some(count) = left_out.get_mut(&(tally.layout, tally.games.clone())) {
                let taken = tally.count.min(*count);
                (tally.count, *count) = (tally.count - taken, *count - taken);
            }
        }
        unshared.retain(|tally| tally.count > 0);
        Ok(Results { unshared, shared })
    }
}
