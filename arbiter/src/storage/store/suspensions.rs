//! Runs of faults, and the engines that are suspended for one.

use std::collections::{BTreeMap, BTreeSet};

use rookery_proto::v1::Standing;
use rookery_tournament::TournamentId;
use rusqlite::params;

use super::{Played, Progress, StoreError, Tx};
use crate::model::schedule::Schedule;

const MAX_DETAIL_CHARS: usize = 300;

impl Tx<'_> {
    /// Lengthens or ends the run of each engine in a game that was just inserted.
    pub(super) fn follow_runs(
        &self,
        schedule: &Schedule,
        game: &Played<'_>,
    ) -> Result<(), StoreError> {
        let (id, limit) = (schedule.id, schedule.tournament.max_faults);
        if limit == 0 {
            return Ok(());
        }
        let group = &mut *self.group.borrow_mut();
        let engines = game.matchup.by_team(game.index);
        for &engine in &engines {
            if group.suspensions.get(&id).is_some_and(|due| due.contains_key(&engine)) {
                continue;
            }
            let Some((_, fault)) = game.faults().find(|(team, _)| engines[*team] == engine) else {
                if group.unblemished.insert((id, engine)) {
                    let sql = "DELETE FROM fault_runs WHERE tournament = ? AND engine = ?";
                    self.execute(sql, params![id.to_string(), engine])?;
                }
                continue;
            };
            group.unblemished.remove(&(id, engine));
            let sql = "INSERT OR IGNORE INTO fault_runs VALUES (?, ?, ?)";
            self.execute(sql, params![id.to_string(), engine, game.index])?;
            let sql = "SELECT count(*) FROM fault_runs WHERE tournament = ? AND engine = ?";
            let run =
                self.query_first(sql, params![id.to_string(), engine], |row| Ok(row.get(0)?))?;
            if run >= Some(limit) {
                let detail = fault.detail.chars().take(MAX_DETAIL_CHARS);
                let detail: String = detail.map(|c| if c.is_control() { ' ' } else { c }).collect();
                let (reason, number, worker) = (fault.forfeit.reason, game.index + 1, game.worker);
                let mut words = format!("{reason} in game {number}, on worker {worker:?}");
                // Standings are for everyone, and the detail may quote the engine.
                if schedule.tournament.engines[engine].owner.is_none() {
                    words += &format!(": {detail}");
                }
                group.suspensions.entry(id).or_default().insert(engine, words);
            }
        }
        Ok(())
    }

    /// Each engine comes with the words for its last fault.
    pub fn suspend(
        &self,
        id: TournamentId,
        engines: &BTreeMap<usize, String>,
    ) -> Result<(), StoreError> {
        let schedule = self.schedule_of(id)?;
        for (&engine, fault) in engines {
            let name = &schedule.tournament.engines[engine].name;
            tracing::info!("engine {name:?} is suspended from tournament {id}: {fault}");
            let sql = "INSERT OR REPLACE INTO suspensions VALUES (?, ?, ?, ?)";
            self.execute(sql, params![id.to_string(), engine, name, fault])?;
        }
        self.revise(&schedule)
    }

    /// Takes a voided game out of the runs that it is in, and lifts the suspensions that rest on it.
    pub(super) fn forgive(&self, id: &str, game: &Played<'_>) -> Result<(), StoreError> {
        for (team, _) in game.faults() {
            let engine = game.matchup.by_team(game.index)[team];
            let sql = "DELETE FROM fault_runs WHERE (tournament, engine, game_index) = (?, ?, ?)";
            if self.execute(sql, params![id, engine, game.index])? > 0 {
                let sql = "DELETE FROM suspensions WHERE tournament = ? AND engine = ?";
                self.execute(sql, params![id, engine])?;
            }
        }
        Ok(())
    }

    /// Lets every suspended engine start afresh. Tells whether there was one.
    pub fn lift_suspensions(&self, progress: &Progress) -> Result<bool, StoreError> {
        let (schedule, id) = (self.schedule(progress)?, progress.id.to_string());
        self.execute(
            "DELETE FROM fault_runs WHERE tournament = ?1
             AND engine IN (SELECT engine FROM suspensions WHERE tournament = ?1)",
            [&id],
        )?;
        let any = self.execute("DELETE FROM suspensions WHERE tournament = ?", [&id])? > 0;
        if any {
            self.revise(&schedule)?;
        }
        Ok(any)
    }

    pub fn suspended(&self, id: TournamentId) -> Result<BTreeSet<usize>, StoreError> {
        let sql = "SELECT engine FROM suspensions WHERE tournament = ?";
        self.query(sql, [id.to_string()], |row| Ok(row.get(0)?))
    }

    /// Standings come from the last fit, but show a suspension at once.
    pub(super) fn mark_suspended(
        &self,
        id: TournamentId,
        standings: &mut [Standing],
    ) -> Result<(), StoreError> {
        let sql = "SELECT name, last_fault FROM suspensions WHERE tournament = ?";
        let mut faults: BTreeMap<String, String> =
            self.query(sql, [id.to_string()], |row| Ok(row.try_into()?))?;
        for standing in standings {
            standing.last_fault = faults.remove(&standing.engine);
            standing.suspended = standing.last_fault.is_some();
        }
        Ok(())
    }
}
