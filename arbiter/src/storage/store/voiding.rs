//! Taking a worker's games back, so that they are played again.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    ops::Range,
};

use rookery_tournament::TournamentId;
use rusqlite::params;

use super::{Played, StoreError, Tx, games::record, id_at, now_ms};
use crate::model::schedule::Schedule;

impl Tx<'_> {
    /// The first `limit` of these numbers that are a worker's games. An index by worker would slow
    /// the storing of every game, so this reads all the games in the range.
    pub fn games_by(
        &self,
        worker: &str,
        numbers: Range<u64>,
        limit: usize,
    ) -> Result<Vec<u64>, StoreError> {
        self.query(
            "SELECT number FROM games WHERE number >= ? AND number < ? AND worker = ? ORDER BY number LIMIT ?",
            params![numbers.start, numbers.end, worker, limit],
            |row| Ok(row.get(0)?),
        )
    }

    /// Voids the games of these numbers that are still stored, and counts them by tournament.
    pub fn void(&self, numbers: &[u64]) -> Result<BTreeMap<TournamentId, u64>, StoreError> {
        let mut touched = BTreeMap::new();
        for &number in numbers {
            let sql = "SELECT tournament FROM games WHERE number = ?";
            let id = self.query_first(sql, [number], |row| id_at(row, 0))?;
            let Some(id) = id else { continue };
            let (schedule, count) = match touched.entry(id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert((self.schedule_of(id)?, 0)),
            };
            self.void_game(schedule, number)?;
            *count += 1;
        }
        let revised = |(id, (schedule, count)): (_, (std::sync::Arc<Schedule>, _))| {
            self.revise(&schedule).map(|()| (id, count))
        };
        touched.into_iter().map(revised).collect()
    }

    fn void_game(&self, schedule: &Schedule, number: u64) -> Result<(), StoreError> {
        let id = schedule.id.to_string();
        let sql = "SELECT game_index, worker, finished_at_ms, body FROM games WHERE number = ?";
        let stored = self.query_first(sql, [number], |row| record(schedule, row))?;
        let matchup = stored.as_ref().and_then(|stored| schedule.matchup(stored.index));
        let (Some(stored), Some(matchup)) = (&stored, &matchup) else { return Ok(()) };
        let game = Played::stored(matchup, stored);
        self.remove_fingerprint(&id, game.index)?;
        self.uncount(&id, &game)?;
        self.count_play(schedule, &game, -1)?;
        self.uncount_course(&id, &game)?;
        self.forgive(&id, &game)?;
        self.execute("UPDATE tournaments SET games = games - 1 WHERE id = ?", [&id])?;
        self.execute(
            "UPDATE workers SET games = games - 1, faults = faults - ?, voided = voided + 1 WHERE name = ?",
            params![game.faults().count(), game.worker],
        )?;
        self.execute(
            "INSERT INTO voided_games
             SELECT number, tournament, game_index, worker, finished_at_ms, ?, body FROM games WHERE number = ?",
            params![now_ms(), number],
        )?;
        self.execute("DELETE FROM games WHERE number = ?", [number]).map(drop)
    }
}
