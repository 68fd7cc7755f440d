//! Games. Each is stored once, under its tournament and index.

use std::collections::hash_map::{Entry, HashMap};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rookery_tournament::{Format, GameRecord, RulingKind, TournamentId};

use super::codec;
use super::played::{PackedGame, PlayedGame};
use super::rulings::StoredRuling;
use super::sums::Change;
use super::value::{Value, values};
use super::{Result, StoreError, Transaction, now_ms};
use crate::model::schedule::{Matchup, Schedule};

/// Ranges of indexes that are at most this far apart are read in one query.
const MAX_GAP: u64 = 64;

pub struct Inserted {
    /// For each game, true if it was stored, and false if the store already had a game with its index.
    pub is_new: Vec<bool>,
    /// The first indexes of those games' jobs that now have all their games.
    pub finished_jobs: Vec<u64>,
    pub has_suspended_an_engine: bool,
}

pub(super) struct StoredGame {
    /// Games are numbered in the order stored, across all tournaments. No number is used twice.
    pub number: u64,
    pub matchup: Matchup,
    pub record: GameRecord,
}

impl StoredGame {
    pub fn as_played(&self) -> PlayedGame<'_> {
        let GameRecord { index, start, transcript, worker, .. } = &self.record;
        PlayedGame { matchup: &self.matchup, index: *index, start, transcript, worker }
    }
}

/// What can be read of a game without decoding its moves.
pub struct GameOutline {
    pub tournament: TournamentId,
    pub index: u64,
    pub worker: String,
    /// By team.
    pub places: Vec<u8>,
    /// A bit for each team that had a fault.
    pub faulted: u32,
}

impl Transaction<'_> {
    /// Stores and counts each game, unless the store has a game with its index. The number of
    /// statements hardly grows with the number of games.
    pub fn insert_games(
        &self,
        schedule: &Schedule,
        games: &[(PlayedGame, &PackedGame)],
    ) -> Result<Inserted> {
        let id = schedule.id;
        let before =
            self.results_among(id, games.iter().map(|(game, _)| game.matchup.indexes()))?;
        let mut present = BTreeSet::from_iter(before.keys().copied());
        let is_new: Vec<_> = games.iter().map(|(game, _)| present.insert(game.index)).collect();
        let new: Vec<_> =
            games.iter().zip(&is_new).filter(|(_, new)| **new).map(|(it, _)| it).collect();
        let numbered = (self.last_number()? + 1..).zip(&new);

        let now = now_ms();
        let rows = numbered.clone().map(|(number, (game, packed))| {
            let faulted = game.faults().fold(0u32, |teams, fault| teams | 1 << game.team_of(fault));
            let (result, ending) = (game.result(), game.transcript.outcome.termination.name());
            values![number, id, game.index, result, faulted, game.worker, now, ending, packed.body]
        });
        self.execute_rows("INSERT INTO games VALUES {rows}", rows)?;
        let fingerprints =
            numbered.map(|(number, (game, packed))| (number, game.index, packed.fingerprint));
        self.add_fingerprints(id, fingerprints.collect())?;
        let courses: Vec<_> = new.iter().map(|(game, packed)| (*game, packed.course)).collect();
        self.update_sums(schedule, &courses, &before, Change::Add)?;

        let matchups = games.iter().map(|(game, _)| game.matchup);
        let finished = matchups.filter(|job| job.indexes().all(|index| present.contains(&index)));
        let finished_jobs =
            Vec::from_iter(BTreeSet::from_iter(finished.map(|job| job.first_index)));
        let has_suspended_an_engine =
            self.track_fault_runs(schedule, new.iter().map(|it| &it.0))?;
        Ok(Inserted { is_new, finished_jobs, has_suspended_an_engine })
    }

    /// The highest number that a game has ever had.
    pub fn last_number(&self) -> Result<u64> {
        let sql = "SELECT (SELECT max(number) FROM games), (SELECT max(number) FROM voided_games), (SELECT max(number) FROM deleted_games)";
        let (stored, voided, deleted): (Option<u64>, _, _) = self.one_row(sql, &[])?;
        Ok(stored.max(voided).max(deleted).unwrap_or(0))
    }

    /// The `limit` games that were stored last, of all tournaments.
    pub fn latest_games(&self, limit: usize) -> Result<Vec<GameOutline>> {
        let sql = "SELECT tournament, game_index, worker, substr(result, 2), faulted FROM games
                   ORDER BY number DESC LIMIT ?";
        let mut games = Vec::new();
        for (tournament, index, worker, places, faulted) in self.query(sql, &values![limit])? {
            games.push(GameOutline { tournament, index, worker, places, faulted });
        }
        Ok(games)
    }

    /// Returns the indexes in these ranges that have a game, or whose opening a datagen has dropped. May
    /// also return indexes that lie between the ranges.
    pub fn played(
        &self,
        schedule: &Schedule,
        ranges: impl IntoIterator<Item = Range<u64>>,
    ) -> Result<BTreeSet<u64>> {
        let sql = "SELECT game_index FROM games WHERE tournament = ? AND game_index >= ? AND game_index < ?";
        let mut played = BTreeSet::new();
        for Range { start, end } in merged(ranges, MAX_GAP) {
            played.extend(self.query::<u64>(sql, &values![schedule.id, start, end])?);
            if let Format::Datagen(_) = schedule.tournament.format {
                played.extend(self.dropped_among(schedule.id, start..end)?);
            }
        }
        Ok(played)
    }

    /// Returns the [`PlayedGame::result`] of each stored game in these ranges of indexes.
    pub(super) fn results_among(
        &self,
        id: TournamentId,
        ranges: impl IntoIterator<Item = Range<u64>>,
    ) -> Result<BTreeMap<u64, Vec<u8>>> {
        // With `game_index IN (…)`, PostgreSQL may read all the games of a tournament that it takes to be small.
        let sql = "SELECT column1, (SELECT result FROM games WHERE tournament = ? AND game_index = column1)
                   FROM (VALUES {rows}) AS wanted";
        let indexes = BTreeSet::from_iter(ranges.into_iter().flatten()).into_iter();
        let rows = self.query_rows(sql, &values![id], indexes.map(|index| values![index]))?;
        let stored = |(index, result): (_, Option<_>)| Some((index, result?));
        Ok(rows.into_iter().filter_map(stored).collect())
    }

    /// The first `limit` games from an index on.
    pub fn games(&self, schedule: &Schedule, from: u64, limit: usize) -> Result<Vec<GameRecord>> {
        let games = self.stored_games(schedule, from, limit)?;
        Ok(games.into_iter().map(|game| game.record).collect())
    }

    pub(super) fn stored_games(
        &self,
        schedule: &Schedule,
        from_index: u64,
        limit: usize,
    ) -> Result<Vec<StoredGame>> {
        let condition = "tournament = ? AND game_index >= ? ORDER BY game_index LIMIT ?";
        self.games_where(schedule, condition, &values![schedule.id, from_index, limit])
    }

    /// The first `limit` games that were stored after a cursor, in that order, and the next cursor.
    pub fn games_since(
        &self,
        schedule: &Schedule,
        cursor: Option<u64>,
        limit: usize,
    ) -> Result<(Vec<GameRecord>, u64)> {
        let (id, newest) = (schedule.id, self.last_number()?);
        // With `min(number)`, PostgreSQL may read the games of all earlier tournaments to find the first.
        let sql = "SELECT min(number - 1) FROM games WHERE tournament = ?";
        let cursor = if cursor.is_some() { cursor } else { self.one_row(sql, &values![id])? };
        // `|| ''` keeps the database off the tournament's index, by which it would read every game.
        let condition = "number > ? AND tournament || '' = ? ORDER BY number LIMIT ?";
        let games =
            self.games_where(schedule, condition, &values![cursor.unwrap_or(newest), id, limit])?;
        let next_cursor = games.last().map_or(newest, |last| last.number);
        Ok((games.into_iter().map(|game| game.record).collect(), next_cursor))
    }

    /// Returns the games that match a SQL condition, which must select only games of this schedule.
    pub(super) fn games_where(
        &self,
        schedule: &Schedule,
        condition: &str,
        values: &[Value],
    ) -> Result<Vec<StoredGame>> {
        self.games_in("games", schedule, condition, values)
    }

    pub(super) fn games_in(
        &self,
        table: &str,
        schedule: &Schedule,
        condition: &str,
        values: &[Value],
    ) -> Result<Vec<StoredGame>> {
        let sql = format!(
            "SELECT number, game_index, worker, finished_at_ms, body FROM {table} WHERE {condition}"
        );
        let tournament = &schedule.tournament;
        let mut owners = HashMap::new();
        let decode = |(number, index, worker, finished_at_ms, body): (_, _, _, _, Vec<u8>)| {
            let matchup = planned_matchup(schedule, index)?;
            let seats = schedule.by_seat(matchup.board, &matchup.by_team(index));
            let engines = || seats.iter().map(|&engine| &tournament.engines[engine]);
            let time_control = |&engine: &usize| schedule.time_control_in(&matchup, engine).clone();
            let (start, transcript) =
                codec::decode(&tournament.boards[matchup.board].configuration, &body)?;
            let mut seat_owners = Vec::new();
            for &engine in &seats {
                seat_owners.push(match owners.entry(engine) {
                    Entry::Occupied(known) => Option::clone(known.get()),
                    Entry::Vacant(new) => {
                        new.insert(self.current_owner(&tournament.engines[engine])?).clone()
                    }
                });
            }
            let bears_on_it = |(ruling, game): &&StoredRuling| match ruling.kind {
                RulingKind::Override => *game == Some(number),
                RulingKind::Replay => ruling.index == Some(index),
                RulingKind::Disqualify => {
                    engines().any(|engine| Some(&engine.name) == ruling.engine.as_ref())
                }
            };
            let record = GameRecord {
                rulings: schedule
                    .rulings
                    .iter()
                    .filter(bears_on_it)
                    .map(|(ruling, _)| ruling.clone())
                    .collect(),
                index,
                event: tournament.name.clone(),
                round: matchup.round + 1,
                start,
                engines: schedule.seat_names(&matchup, index),
                owners: seat_owners,
                time_controls: seats.iter().map(time_control).collect(),
                transcript,
                worker,
                finished_at_ms,
                withdrawn: engines().any(|engine| engine.settings.withdrawn),
            };
            Ok(StoredGame { number, matchup, record })
        };
        self.query(&sql, values)?.into_iter().map(decode).collect()
    }
}

pub(super) fn planned_matchup(schedule: &Schedule, index: u64) -> Result<Matchup> {
    schedule.matchup(index).ok_or_else(|| StoreError::damaged("a game that was never planned"))
}

/// Sorts ranges, and joins those that are at most `max_gap` apart.
pub(super) fn merged(
    ranges: impl IntoIterator<Item = Range<u64>>,
    max_gap: u64,
) -> Vec<Range<u64>> {
    let mut ranges = Vec::from_iter(ranges);
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let is_near = next.start <= last.end + max_gap;
        if is_near {
            last.end = last.end.max(next.end);
        }
        is_near
    });
    ranges
}
