//! Contests: their times, their members, and the versions that were entered.
//!
//! An entrant is a person or a team, or one of an organiser's own bots. An entrant's active version is that of its
//! latest entry whose version is admitted. An entrant whose accounts are all disabled has none.

use rookery_proto::v1::{ContestStatus, Entrant};
use rookery_tournament::{Contest, EngineRef, TournamentId};

use super::value::Json;
use super::{Result, StoreError, Transaction, Version, now_ms, values};

/// The entries that count, with their versions, in a contest `?1`.
const ADMITTED_ENTRIES: &str = "contest_entries JOIN engine_versions USING (name, version)
    WHERE tournament = ?1 AND NOT withdrawn AND admission = 'admitted' AND EXISTS (
        SELECT 1 FROM accounts WHERE NOT disabled AND (accounts.name = engine_versions.owner OR team = engine_versions.owner))";
/// A SQL expression for the entrant of a row of `engine_versions`.
const ENTRANT: &str = "engine_versions.owner || CASE WHEN engine_versions.owner IN (
    SELECT accounts.name FROM accounts WHERE role IN ('admin', 'organiser')) THEN '/' || engine_versions.name ELSE '' END";
/// An upload that is not stored within this time was lost with its arbiter.
const STORING_MS: i64 = 5 * 60 * 1_000;
/// How long after a deadline the arbiters have to store the entries that met it.
const GRACE_MS: i64 = 3_000;
const IS_NOT_CANCELLED: &str =
    "tournament IN (SELECT id FROM tournaments WHERE state != 'cancelled')";

impl Transaction<'_> {
    pub(super) fn save_contest(&self, id: TournamentId, contest: &Contest) -> Result<()> {
        let Contest { opens_ms, closes_ms, join_code, has_ended, .. } = contest;
        self.execute(
            "INSERT INTO contests VALUES (?1, ?2, ?3, ?4, ?5, NULL)
             ON CONFLICT (tournament) DO UPDATE SET opens_ms = ?2, closes_ms = ?3, join_code = ?4, has_ended = ?5",
            &values![id, opens_ms, closes_ms, join_code.as_ref().map(|code| code.to_lowercase()), has_ended],
        )
    }

    pub fn contest_status(&self, id: TournamentId) -> Result<Option<ContestStatus>> {
        let sql = "SELECT opens_ms, closes_ms, final, has_ended, join_code IS NOT NULL FROM contests WHERE tournament = ?";
        let status = |(opens_ms, closes_ms, final_id, has_ended, has_join_code)| ContestStatus {
            opens_ms,
            closes_ms,
            final_id,
            has_ended,
            has_join_code,
        };
        Ok(self.optional_row(sql, &values![id])?.map(status))
    }

    pub fn set_final(&self, id: TournamentId, final_id: TournamentId) -> Result<()> {
        self.execute("UPDATE contests SET final = ? WHERE tournament = ?", &values![final_id, id])
    }

    pub fn contest_of_final(&self, final_id: TournamentId) -> Result<Option<TournamentId>> {
        self.optional_row("SELECT tournament FROM contests WHERE final = ?", &values![final_id])
    }

    /// The contests whose deadlines have not passed and that have this code, in lower case. The latest deadline is first.
    pub fn contests_with_code(&self, code: &str) -> Result<Vec<TournamentId>> {
        let sql = format!(
            "SELECT tournament FROM contests WHERE join_code = ? AND closes_ms > ? AND {IS_NOT_CANCELLED} ORDER BY closes_ms DESC, tournament"
        );
        self.query(&sql, &values![code, now_ms()])
    }

    pub fn unended_contests(&self) -> Result<Vec<TournamentId>> {
        self.query(
            &format!("SELECT tournament FROM contests WHERE NOT has_ended AND {IS_NOT_CANCELLED}"),
            &[],
        )
    }

    /// The contests whose deadlines have passed, and whose entries have all been admitted or rejected.
    pub fn contests_to_end(&self) -> Result<Vec<TournamentId>> {
        let sql = format!(
            "SELECT tournament FROM contests WHERE NOT has_ended AND closes_ms <= ?1 AND {IS_NOT_CANCELLED} AND NOT EXISTS (
                 SELECT 1 FROM contest_entries AS entry LEFT JOIN engine_versions USING (name, version)
                 WHERE entry.tournament = contests.tournament AND NOT withdrawn AND (admission = 'pending' OR entry.name IS NULL AND at_ms > ?2))"
        );
        self.query(&sql, &values![now_ms() - GRACE_MS, now_ms() - STORING_MS])
    }

    pub fn add_member(&self, id: TournamentId, account: &str) -> Result<()> {
        self.execute(
            "INSERT INTO contest_members VALUES (?, ?) ON CONFLICT DO NOTHING",
            &values![account, id],
        )
    }

    /// The contests that an account has joined or is invited to. The earliest deadline is first.
    pub fn contests_of(&self, account: &str) -> Result<Vec<TournamentId>> {
        self.query("SELECT tournament FROM contest_members JOIN contests USING (tournament) WHERE account = ? ORDER BY closes_ms, tournament", &values![account])
    }

    /// Adds an entry that has no version yet, and returns its number.
    pub fn add_entry(
        &self,
        id: TournamentId,
        account: &str,
        owner: &str,
        is_upload: bool,
    ) -> Result<u64> {
        let sql = "INSERT INTO contest_entries
                   VALUES ((SELECT coalesce(max(number), 0) + 1 FROM contest_entries), ?, ?, ?, NULL, NULL, ?, ?, false) RETURNING number";
        self.one_row(sql, &values![id, account, owner, now_ms(), is_upload])
    }

    pub fn complete_entry(&self, number: u64, version: &EngineRef) -> Result<()> {
        let sql = "UPDATE contest_entries SET name = ?, version = ? WHERE number = ?";
        self.execute(sql, &values![version.name(), version.version(), number])
    }

    /// Removes an entry whose upload was refused. An entry that has a version stays.
    pub fn drop_entry(&self, number: u64) -> Result<()> {
        self.execute(
            "DELETE FROM contest_entries WHERE number = ? AND name IS NULL",
            &values![number],
        )
    }

    pub fn was_entered(&self, id: TournamentId, version: &EngineRef) -> Result<bool> {
        let sql = "SELECT 1 FROM contest_entries WHERE tournament = ? AND name = ? AND version = ?";
        self.exists(sql, &values![id, version.name(), version.version()])
    }

    /// The times of the uploads since `since_ms` by an account or for an owner, the oldest first.
    pub fn upload_times(
        &self,
        id: TournamentId,
        account: &str,
        owner: &str,
        since_ms: i64,
    ) -> Result<Vec<i64>> {
        let sql = "SELECT at_ms FROM contest_entries WHERE tournament = ? AND is_upload AND (account = ? OR owner = ?) AND at_ms > ? ORDER BY at_ms";
        self.query(sql, &values![id, account, owner, since_ms])
    }

    /// Withdraws the admitted entries of this version's entrant, so that no older version takes its place.
    pub fn withdraw_entrant(&self, id: TournamentId, version: &EngineRef) -> Result<()> {
        let sql = format!(
            "UPDATE contest_entries SET withdrawn = true WHERE number IN (SELECT number FROM {ADMITTED_ENTRIES}
                 AND {ENTRANT} = (SELECT {ENTRANT} FROM engine_versions WHERE name = ?2 AND version = ?3))"
        );
        self.execute(&sql, &values![id, version.name(), version.version()])
    }

    /// Withdraws all entries of this version's owner, even those whose admission has not ended.
    pub fn withdraw_owner(&self, id: TournamentId, version: &EngineRef) -> Result<()> {
        let sql = "UPDATE contest_entries SET withdrawn = true WHERE tournament = ?1 AND owner IN (
            SELECT owner FROM engine_versions WHERE name = ?2 AND version = ?3 AND owner NOT IN (
                SELECT accounts.name FROM accounts WHERE role IN ('admin', 'organiser')))";
        self.execute(sql, &values![id, version.name(), version.version()])
    }

    /// Whether one of this owner's bots has entered a contest that is between its deadline and its final.
    pub fn awaits_final(&self, owner: &str) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM contests JOIN contest_entries USING (tournament) LEFT JOIN engine_versions USING (name, version)
             WHERE NOT has_ended AND closes_ms <= ? AND coalesce(engine_versions.owner, contest_entries.owner) = ? AND {IS_NOT_CANCELLED}"
        );
        self.exists(&sql, &values![now_ms(), owner])
    }

    /// Stores who has entered a contest or its final, so that a later change of a team credits nobody else.
    pub fn fix_entrants(&self, id: TournamentId, entrants: &[Entrant]) -> Result<()> {
        let json = serde_json::to_string(entrants).map_err(StoreError::damaged)?;
        self.execute("UPDATE tournaments SET entrants = ? WHERE id = ?", &values![json, id])
    }

    pub fn fixed_entrants(&self, id: TournamentId) -> Result<Option<Vec<Entrant>>> {
        let sql = "SELECT entrants FROM tournaments WHERE id = ? AND entrants IS NOT NULL";
        Ok(self.optional_row(sql, &values![id])?.map(|Json(entrants, _)| entrants))
    }

    pub fn active_versions(&self, id: TournamentId) -> Result<Vec<Version>> {
        let condition = format!(
            "(name, version) IN (SELECT name, version FROM contest_entries WHERE number IN (
                 SELECT max(number) FROM {ADMITTED_ENTRIES} GROUP BY {ENTRANT})) ORDER BY submitted_at_ms, name, version"
        );
        self.versions_where(&condition, &values![id])
    }
}
