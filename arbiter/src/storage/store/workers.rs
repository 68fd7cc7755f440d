//! Workers, by name: what each last said of itself, its counts, and whether it is barred.

use rookery_proto::v1::WorkerStatus;
use rusqlite::params;

use super::{StoreError, Tx, now_ms};

/// What a worker has done since its row was last written.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub machine: Option<Machine>,
    pub games: u64,
    pub faults: u64,
    pub failures: u64,
    pub refusals: u64,
}

impl Activity {
    pub fn add_earlier(&mut self, earlier: &Self) {
        self.machine = self.machine.take().or_else(|| earlier.machine.clone());
        self.games += earlier.games;
        self.faults += earlier.faults;
        self.failures += earlier.failures;
        self.refusals += earlier.refusals;
    }
}

/// What a worker says of itself when it connects.
#[derive(Clone, Debug)]
pub struct Machine {
    pub slots: u32,
    pub platform: Option<String>,
    pub speed: Option<f64>,
}

impl Tx<'_> {
    pub fn add_activity(&self, name: &str, activity: &Activity) -> Result<(), StoreError> {
        let Activity { machine, games, faults, failures, refusals } = activity;
        self.execute(
            "INSERT INTO workers (name, games, faults, failures, refusals, last_seen_ms)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET games = games + ?2,
             faults = faults + ?3, failures = failures + ?4, refusals = refusals + ?5, last_seen_ms = ?6",
            params![name, games, faults, failures, refusals, now_ms()],
        )?;
        if let Some(Machine { slots, platform, speed }) = machine {
            let sql = "UPDATE workers SET slots = ?2, platform = ?3, speed = ?4 WHERE name = ?1";
            self.execute(sql, params![name, slots, platform, speed])?;
        }
        Ok(())
    }

    pub fn count_refusal(&self, worker: &str) {
        self.note(worker, |activity| activity.refusals += 1);
    }

    pub(super) fn note(&self, worker: &str, change: impl FnOnce(&mut Activity)) {
        change(self.group.borrow_mut().workers.entry(worker.to_owned()).or_default());
    }

    pub fn is_barred(&self, worker: &str) -> Result<bool, StoreError> {
        let known = &mut self.group.borrow_mut().barred;
        if let Some(&barred) = known.get(worker) {
            return Ok(barred);
        }
        let sql = "SELECT 1 FROM workers WHERE name = ? AND barred";
        let barred = self.query_first(sql, [worker], |_| Ok(()))?.is_some();
        known.insert(worker.to_owned(), barred);
        Ok(barred)
    }

    /// Tells whether there is such a worker.
    pub fn set_barred(&self, worker: &str, barred: bool) -> Result<bool, StoreError> {
        Ok(self.execute("UPDATE workers SET barred = ? WHERE name = ?", params![barred, worker])?
            > 0)
    }

    pub fn worker_names(&self, limit: usize) -> Result<Vec<String>, StoreError> {
        let sql = "SELECT name FROM workers ORDER BY last_seen_ms DESC LIMIT ?";
        self.query(sql, [limit], |row| Ok(row.get(0)?))
    }

    /// By name, from the one after `after`. All that the store does not know is left unset.
    pub fn workers(&self, after: &str, limit: usize) -> Result<Vec<WorkerStatus>, StoreError> {
        self.query(
            "SELECT name, slots, platform, speed, games, faults, failures, refusals, voided, last_seen_ms, barred
             FROM workers WHERE name > ? ORDER BY name LIMIT ?",
            params![after, limit],
            |row| {
                Ok(WorkerStatus {
                    name: row.get(0)?,
                    slots: row.get(1)?,
                    platform: row.get(2)?,
                    speed: row.get(3)?,
                    games: row.get(4)?,
                    faults: row.get(5)?,
                    failures: row.get(6)?,
                    refused: row.get(7)?,
                    voided: row.get(8)?,
                    last_seen_ms: row.get(9)?,
                    barred: row.get(10)?,
                    ..Default::default()
                })
            },
        )
    }
}
