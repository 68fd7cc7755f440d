//! Runs of games that an engine has forfeited in a row, and the engines that are suspended for one.

use std::collections::{BTreeMap, BTreeSet};

use rookery_proto::v1::Standing;
use rookery_tournament::{Fault, Format, TournamentId};

use super::played::PlayedGame;
use super::tournaments::Progress;
use super::{Result, Transaction, values};
use crate::model::schedule::Schedule;

const MAX_DETAIL_CHARS: usize = 300;

impl Transaction<'_> {
    /// Lengthens or ends the run of each engine in new games. Returns true if it suspended an engine.
    pub(super) fn track_fault_runs<'a>(
        &self,
        schedule: &Schedule,
        games: impl Iterator<Item = &'a PlayedGame<'a>>,
    ) -> Result<bool> {
        let (id, limit) = (schedule.id, schedule.tournament.max_faults);
        // A tune must play on to find out which values crash, and gives up by a rule of its own.
        if limit == 0 || matches!(schedule.tournament.format, Format::Tune(_)) {
            return Ok(false);
        }
        let sql = "SELECT engine, count(*) FROM fault_runs WHERE tournament = ? GROUP BY engine";
        let mut runs = BTreeMap::<usize, u32>::from_iter(self.query(sql, &values![id])?);
        let mut to_suspend = BTreeMap::new();
        for game in games {
            for &engine in BTreeSet::from_iter(&game.matchup.group) {
                match game.faults().find(|fault| game.engine_of(fault) == engine) {
                    _ if to_suspend.contains_key(&engine) => {}
                    Some(fault) => {
                        let sql = "INSERT INTO fault_runs VALUES (?, ?, ?)";
                        self.execute(sql, &values![id, engine, game.index])?;
                        if *runs.entry(engine).and_modify(|run| *run += 1).or_insert(1) >= limit {
                            to_suspend.insert(engine, describe(schedule, game, fault));
                        }
                    }
                    None if runs.remove(&engine).is_some() => {
                        let sql = "DELETE FROM fault_runs WHERE tournament = ? AND engine = ?";
                        self.execute(sql, &values![id, engine])?;
                    }
                    None => {}
                }
            }
        }
        if !to_suspend.is_empty() {
            self.suspend(schedule, &to_suspend)?;
        }
        Ok(!to_suspend.is_empty())
    }

    /// `engines` maps each engine to a description of its last fault.
    pub fn suspend(&self, schedule: &Schedule, engines: &BTreeMap<usize, String>) -> Result<()> {
        for (&engine, fault) in engines {
            let (id, name) = (schedule.id, &schedule.tournament.engines[engine].name);
            tracing::info!("engine {name:?} is suspended from tournament {id}: {fault}");
            let sql = "INSERT INTO suspensions VALUES (?, ?, ?, ?)
                       ON CONFLICT (tournament, engine) DO UPDATE SET last_fault = excluded.last_fault";
            self.execute(sql, &values![id, engine, name, fault])?;
        }
        self.revise(schedule)
    }

    /// Takes a voided game out of its runs, and lifts the suspensions that rest on it.
    pub(super) fn forget_faults(&self, id: TournamentId, game: &PlayedGame) -> Result<()> {
        for engine in game.faults().map(|fault| game.engine_of(fault)) {
            let sql =
                "DELETE FROM fault_runs WHERE tournament = ? AND engine = ? AND game_index = ?";
            if self.count_changes(sql, &values![id, engine, game.index])? > 0 {
                let sql = "DELETE FROM suspensions WHERE tournament = ? AND engine = ?";
                self.execute(sql, &values![id, engine])?;
            }
        }
        Ok(())
    }

    /// Lets every suspended engine play again, with no run of faults. Returns true if there was one.
    pub fn lift_suspensions(&self, progress: &Progress) -> Result<bool> {
        let (schedule, id) = (self.schedule(progress)?, values![progress.id]);
        self.execute(
            "DELETE FROM fault_runs WHERE tournament = ?1
             AND engine IN (SELECT engine FROM suspensions WHERE tournament = ?1)",
            &id,
        )?;
        let any = self.count_changes("DELETE FROM suspensions WHERE tournament = ?", &id)? > 0;
        if any {
            self.revise(&schedule)?;
        }
        Ok(any)
    }

    pub fn suspended(&self, id: TournamentId) -> Result<BTreeSet<usize>> {
        let sql = "SELECT engine FROM suspensions WHERE tournament = ?";
        Ok(self.query(sql, &values![id])?.into_iter().collect())
    }

    /// Marks the suspended engines in standings, so that a suspension shows before the next fit.
    pub(super) fn mark_suspended(&self, id: TournamentId, rows: &mut [Standing]) -> Result<()> {
        let sql = "SELECT name, last_fault FROM suspensions WHERE tournament = ?";
        let mut faults = BTreeMap::<String, String>::from_iter(self.query(sql, &values![id])?);
        for standing in rows {
            standing.last_fault = faults.remove(&standing.engine);
            standing.suspended = standing.last_fault.is_some();
        }
        Ok(())
    }
}

fn describe(schedule: &Schedule, game: &PlayedGame, fault: &Fault) -> String {
    let (reason, number, worker) = (fault.forfeit.reason, game.index + 1, game.worker);
    let mut words = format!("{reason} in game {number}, on worker {worker:?}");
    // Anyone may read standings, and the detail may quote an author's bot.
    if schedule.tournament.engines[game.engine_of(fault)].owner.is_none() {
        let detail = fault.detail.chars().take(MAX_DETAIL_CHARS);
        words.extend(": ".chars().chain(detail.map(|c| if c.is_control() { ' ' } else { c })));
    }
    words
}
