//! Workers, by name: what each last said about itself, its counts, and whether it is barred.

use std::collections::HashSet;

use rookery_proto::v1::WorkerStatus;
use serde::{Deserialize, Serialize};

use super::value::{Columns, Decode, Json, to_json, values};
use super::{Result, Transaction, now_ms};

/// Changes to a worker's row.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub machine: Option<Machine>,
    pub games: i64,
    /// Engines' faults in those games.
    pub faults: i64,
    /// Jobs that the worker could not play.
    pub failures: i64,
    /// Reports that the arbiter refused.
    pub refusals: i64,
    pub voided: i64,
}

/// What a worker says about itself when it connects.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub slots: u32,
    pub platform: Option<String>,
    pub speed: Option<f64>,
    /// Names with no spaces, as are `runtimes`.
    pub protections: Vec<String>,
    pub runtimes: Vec<String>,
}

/// One worker process that has a stream open.
#[derive(Serialize, Deserialize)]
pub struct ConnectedWorker {
    pub instance: u64,
    pub name: String,
    pub slots: u32,
}

impl Transaction<'_> {
    /// Stores which workers are connected to this arbiter, for the other arbiters to list.
    pub fn set_connected_workers(&self, workers: &[ConnectedWorker]) -> Result<()> {
        let sql = "INSERT INTO connected_workers VALUES (?, ?)
                   ON CONFLICT (arbiter) DO UPDATE SET json = excluded.json";
        self.execute(sql, &values![self.context.arbiter, to_json(&workers)?])?;
        let sql = "DELETE FROM connected_workers WHERE arbiter != ? AND arbiter NOT IN (SELECT id FROM arbiters)";
        self.execute(sql, &values![self.context.arbiter])
    }

    /// Other arbiters delete this arbiter's list if its membership lapses.
    pub fn has_own_worker_list(&self) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM connected_workers WHERE arbiter = ?",
            &values![self.context.arbiter],
        )
    }

    /// The workers that are connected to the other live arbiters.
    pub fn workers_elsewhere(&self) -> Result<Vec<ConnectedWorker>> {
        let sql = "SELECT json FROM connected_workers JOIN arbiters ON id = arbiter WHERE id != ?";
        let lists = self.query::<Json<Vec<_>>>(sql, &values![self.context.arbiter])?;
        Ok(lists.into_iter().flat_map(|Json(workers, _)| workers).collect())
    }

    pub fn all_barred(&self) -> Result<HashSet<String>> {
        Ok(self.query("SELECT name FROM workers WHERE barred", &[])?.into_iter().collect())
    }

    /// Each name may come only once.
    pub fn add_activities<'a>(
        &self,
        workers: impl Iterator<Item = (&'a str, &'a Activity)> + Clone,
    ) -> Result<()> {
        let now = now_ms();
        self.execute_rows(
            "INSERT INTO workers (name, games, faults, failures, refusals, voided, last_seen_ms) VALUES {rows}
             ON CONFLICT (name) DO UPDATE SET games = workers.games + excluded.games,
                 faults = workers.faults + excluded.faults, failures = workers.failures + excluded.failures,
                 refusals = workers.refusals + excluded.refusals, voided = workers.voided + excluded.voided,
                 last_seen_ms = CASE excluded.voided WHEN 0 THEN excluded.last_seen_ms ELSE workers.last_seen_ms END",
            workers.clone().map(|(name, Activity { games, faults, failures, refusals, voided, .. })| {
                values![name, games, faults, failures, refusals, voided, now]
            }),
        )?;
        for (name, activity) in workers {
            if let Some(Machine { slots, platform, speed, protections, runtimes }) =
                &activity.machine
            {
                let sql = "UPDATE workers SET slots = ?, platform = ?, speed = ?, protections = ?, runtimes = ? WHERE name = ?";
                self.execute(
                    sql,
                    &values![
                        slots,
                        platform,
                        speed,
                        protections.join(" "),
                        runtimes.join(" "),
                        name
                    ],
                )?;
            }
        }
        Ok(())
    }

    pub fn barred<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<HashSet<String>> {
        let rows = HashSet::<_>::from_iter(names).into_iter().map(|name| values![name]);
        let sql = "SELECT name FROM workers WHERE barred AND name IN ({rows})";
        Ok(self.query_rows(sql, &[], rows)?.into_iter().collect())
    }

    /// Returns false if there is no such worker.
    pub fn set_barred(&self, worker: &str, barred: bool) -> Result<bool> {
        let sql = "UPDATE workers SET barred = ? WHERE name = ?";
        Ok(self.count_changes(sql, &values![barred, worker])? > 0)
    }

    pub fn worker_names(&self, limit: usize) -> Result<Vec<String>> {
        self.query("SELECT name FROM workers ORDER BY last_seen_ms DESC LIMIT ?", &values![limit])
    }

    /// The workers whose names sort after `after`. Fields that the store does not know are left unset.
    pub fn workers(&self, after: &str, limit: usize) -> Result<Vec<WorkerStatus>> {
        let sql = "SELECT name, slots, platform, speed, last_seen_ms, barred, games, faults, failures, refusals, voided,
                   protections, runtimes FROM workers WHERE name > ? ORDER BY name LIMIT ?";
        self.query(sql, &values![after, limit])
    }
}

impl Decode for WorkerStatus {
    fn decode(columns: &mut Columns) -> Result<Self> {
        let mut row = Self::default();
        (row.name, row.slots, row.platform, row.speed) = Decode::decode(columns)?;
        (row.last_seen_ms, row.barred, row.games, row.faults) = Decode::decode(columns)?;
        (row.failures, row.refused, row.voided) = Decode::decode(columns)?;
        let names = |text: String| text.split_whitespace().map(String::from).collect();
        (row.protections, row.runtimes) =
            (names(Decode::decode(columns)?), names(Decode::decode(columns)?));
        Ok(row)
    }
}
