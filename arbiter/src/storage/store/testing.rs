//! Tests of changes to engines: their stages, and what each worker found when it built the two engines.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use rookery_proto::v1::{self, State};
use rookery_tournament::{BuildReport, ContentHash, Tournament, TournamentId};
use serde::{Deserialize, Serialize};

use super::value::{Json, Protobuf, to_json};
use super::{Progress, Result, Transaction, now_ms, values};

/// How long a worker stays flagged after it was left out of a test.
const FLAG_LASTS_MS: i64 = 7 * 24 * 60 * 60 * 1_000;
const MAX_RUNNING_LISTED: usize = 1_000;
/// A SQL condition on `tests`.
const IS_RUNNING: &str =
    "EXISTS (SELECT 1 FROM test_stages JOIN tournaments ON tournaments.id = tournament
                                  WHERE test = tests.id AND state = 'running')";

#[derive(Clone, Serialize, Deserialize)]
pub struct Stage {
    /// The name of its preset.
    pub name: String,
    pub tournament: Tournament,
}

pub struct StoredTest {
    pub id: TournamentId,
    pub owner: String,
    pub created_at_ms: i64,
    pub change: v1::Change,
    pub stages: Vec<Stage>,
    /// The tournaments of the stages that have started, in order. There is at least one.
    pub started: Vec<Progress>,
}

#[derive(Clone, Debug)]
pub struct WorkerBuilds {
    pub worker: String,
    /// Dev's, and then base's.
    pub builds: Vec<BuildReport>,
    pub left_out: Option<String>,
}

impl Transaction<'_> {
    /// Stores a test whose first stage is the tournament `id`.
    pub fn add_test(
        &self,
        id: TournamentId,
        fingerprint: ContentHash,
        change: &v1::Change,
        stages: &[Stage],
    ) -> Result<()> {
        let sql = "INSERT INTO tests VALUES (?, (SELECT coalesce(max(number), 0) + 1 FROM tests), ?, ?, ?)";
        self.execute(sql, &values![id, fingerprint, change.encode_to_vec(), to_json(&stages)?])?;
        self.add_stage(id, 0, id)
    }

    pub fn add_stage(
        &self,
        test: TournamentId,
        stage: usize,
        tournament: TournamentId,
    ) -> Result<()> {
        self.execute("INSERT INTO test_stages VALUES (?, ?, ?)", &values![tournament, test, stage])
    }

    pub fn newest_test(&self, fingerprint: ContentHash) -> Result<Option<TournamentId>> {
        self.optional_row(
            "SELECT id FROM tests WHERE fingerprint = ? ORDER BY number DESC LIMIT 1",
            &values![fingerprint],
        )
    }

    /// The test that a tournament is a stage of.
    pub fn test_of(&self, stage: TournamentId) -> Result<Option<StoredTest>> {
        let sql = "SELECT test, owner, created_at_ms, change, stages FROM test_stages
                   JOIN tests ON tests.id = test JOIN tournaments ON tournaments.id = test WHERE tournament = ?";
        let Some((id, owner, created_at_ms, Protobuf(change), Json(stages, _))) =
            self.optional_row(sql, &values![stage])?
        else {
            return Ok(None);
        };
        let ids = self.query(
            "SELECT tournament FROM test_stages WHERE test = ? ORDER BY stage",
            &values![id],
        )?;
        let started = ids
            .into_iter()
            .filter_map(|id| self.progress(id).transpose())
            .collect::<Result<_>>()?;
        Ok(Some(StoredTest { id, owner, created_at_ms, change, stages, started }))
    }

    /// The newest first.
    pub fn running_tests(&self) -> Result<Vec<TournamentId>> {
        let sql = "SELECT test FROM tournaments JOIN test_stages ON tournament = id WHERE state = 'running'
                   GROUP BY test ORDER BY max(number) DESC LIMIT ?";
        self.query(sql, &values![MAX_RUNNING_LISTED])
    }

    /// The tests that are not running and are older than `after`, the newest first.
    pub fn stopped_tests(
        &self,
        after: Option<TournamentId>,
        limit: usize,
    ) -> Result<Vec<TournamentId>> {
        let older = if after.is_some() {
            "AND number < (SELECT number FROM tests WHERE id = ?1)"
        } else {
            ""
        };
        let sql = format!(
            "SELECT id FROM tests WHERE NOT {IS_RUNNING} {older} ORDER BY number DESC LIMIT ?2"
        );
        self.query(&sql, &values![after, limit])
    }

    /// The builds that one worker has reported for the test of this stage.
    pub fn builds_of(&self, stage: TournamentId, worker: &str) -> Result<Option<Vec<BuildReport>>> {
        let sql = "SELECT builds FROM test_workers JOIN test_stages USING (test) WHERE tournament = ? AND worker = ?";
        Ok(self.optional_row(sql, &values![stage, worker])?.map(unpack))
    }

    /// In the order in which the workers first reported.
    pub fn test_workers(&self, test: TournamentId) -> Result<Vec<WorkerBuilds>> {
        let sql =
            "SELECT worker, builds, left_out FROM test_workers WHERE test = ? ORDER BY arrival";
        let rows = self.query(sql, &values![test])?.into_iter();
        Ok(rows
            .map(|(worker, builds, left_out)| WorkerBuilds {
                worker,
                builds: unpack(builds),
                left_out,
            })
            .collect())
    }

    pub fn save_builds(
        &self,
        test: TournamentId,
        worker: &str,
        builds: &[BuildReport],
    ) -> Result<()> {
        let packed = v1::TestWorker {
            builds: builds.iter().map(Into::into).collect(),
            ..Default::default()
        };
        let sql = "INSERT INTO test_workers VALUES (?1, ?2, (SELECT count(*) FROM test_workers WHERE test = ?1), ?3, NULL)
                   ON CONFLICT (test, worker) DO UPDATE SET builds = excluded.builds";
        self.execute(sql, &values![test, worker, packed.encode_to_vec()])
    }

    /// Makes these the workers that are left out of a test, each with the reason, and voids their games in it.
    pub fn leave_out(&self, test: &StoredTest, reasons: &BTreeMap<String, String>) -> Result<()> {
        let unfinished = test.started.iter().filter(|stage| stage.state != State::Finished);
        let schedules = unfinished.map(|stage| self.schedule(stage)).collect::<Result<Vec<_>>>()?;
        self.execute("UPDATE test_workers SET left_out = NULL WHERE test = ?", &values![test.id])?;
        let mut games = Vec::new();
        for (worker, reason) in reasons {
            let sql = "UPDATE test_workers SET left_out = ? WHERE test = ? AND worker = ?";
            self.execute(sql, &values![reason, test.id, worker])?;
            for stage in &test.started {
                let sql = "SELECT number FROM games WHERE tournament = ? AND worker = ?";
                games.extend(self.query::<u64>(sql, &values![stage.id, worker])?);
            }
        }
        self.void(&games)?;
        schedules.iter().try_for_each(|schedule| self.revise(schedule))
    }

    pub(super) fn left_out_of(&self, stage: TournamentId) -> Result<BTreeSet<String>> {
        let sql = "SELECT worker FROM test_workers JOIN test_stages USING (test) WHERE tournament = ? AND left_out IS NOT NULL";
        Ok(self.query(sql, &values![stage])?.into_iter().collect())
    }

    /// By worker, the last recent test that it was left out of, and why.
    pub fn workers_left_out(&self) -> Result<BTreeMap<String, (TournamentId, String)>> {
        let sql = "SELECT worker, test, left_out FROM test_workers JOIN tournaments ON id = test
                   WHERE left_out IS NOT NULL AND created_at_ms > ? ORDER BY number";
        let rows = self.query(sql, &values![now_ms() - FLAG_LASTS_MS])?.into_iter();
        Ok(rows.map(|(worker, test, reason)| (worker, (test, reason))).collect())
    }

    /// Adds dev's results in one stage to each worker's.
    pub fn add_results_by_worker(
        &self,
        stage: &Progress,
        workers: &mut BTreeMap<String, v1::TestWorker>,
    ) -> Result<()> {
        let sql = "SELECT worker, game_index % 2, substr(result, 2), faulted, count(*) FROM games
                   WHERE tournament = ? GROUP BY 1, 2, 3, 4";
        let first_pair = self.schedule(stage)?.matchup(0);
        for (name, parity, places, faulted, games) in
            self.query::<(String, u64, Vec<u8>, u32, u64)>(sql, &values![stage.id])?
        {
            let devs_team =
                first_pair.as_ref().map_or(0, |pair| usize::from(pair.by_team(parity)[0] != 0));
            let worker = workers
                .entry(name.clone())
                .or_insert_with(|| v1::TestWorker { name, ..Default::default() });
            *match places.get(devs_team).cmp(&places.get(1 - devs_team)) {
                std::cmp::Ordering::Less => &mut worker.wins,
                std::cmp::Ordering::Equal => &mut worker.draws,
                std::cmp::Ordering::Greater => &mut worker.losses,
            } += games;
            worker.faults += if faulted == 0 { 0 } else { games };
        }
        Ok(())
    }
}

fn unpack(Protobuf(packed): Protobuf<v1::TestWorker>) -> Vec<BuildReport> {
    packed.builds.into_iter().map(Into::into).collect()
}
