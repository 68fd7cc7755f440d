//! Versions of bots, their admissions, and the ladders that they ask to enter.

use prost::Message;
use rookery_proto::v1::{self, Admission};
use rookery_tournament::{CheckReport, Engine, EngineRef, Tournament, TournamentId};
use rusqlite::{Row, params};

use super::{Kind, StoreError, Tx, from_json, id_at, now_ms};

const COLUMNS: &str = "name, version, owner, bytes, submitted_at_ms, admission, trial, tried_at_ms";

/// One version of a bot.
#[derive(Clone, Debug)]
pub struct Version {
    pub name: String,
    pub number: u32,
    pub owner: String,
    pub bytes: u64,
    pub submitted_at_ms: i64,
    pub admission: Admission,
    /// The tournament of its last admission.
    pub trial: TournamentId,
    pub tried_at_ms: i64,
}

/// A ladder that a version has asked to enter.
pub struct Application {
    pub ladder: TournamentId,
    pub answered: bool,
    pub refusal: Option<String>,
}

impl Version {
    /// As in `mine@3`.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.number)
    }

    fn key(&self) -> (&str, u32) {
        (&self.name, self.number)
    }

    fn read(row: &Row<'_>) -> Result<Self, StoreError> {
        let word: String = row.get(5)?;
        let verdict = [Admission::Admitted, Admission::Rejected]
            .into_iter()
            .find(|known| known.word() == word);
        Ok(Self {
            name: row.get(0)?,
            number: row.get(1)?,
            owner: row.get(2)?,
            bytes: row.get(3)?,
            submitted_at_ms: row.get(4)?,
            admission: verdict.unwrap_or(Admission::Pending),
            trial: id_at(row, 6)?,
            tried_at_ms: row.get(7)?,
        })
    }
}

impl Tx<'_> {
    fn versions_where(
        &self,
        rest: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<Version>, StoreError> {
        self.query(
            &format!("SELECT {COLUMNS} FROM engine_versions WHERE {rest}"),
            values,
            Version::read,
        )
    }

    /// The version named, or else the newest.
    pub fn engine_version(&self, which: &EngineRef) -> Result<Option<Version>, StoreError> {
        let rest = "name = ?1 AND (?2 IS NULL OR version = ?2) ORDER BY version DESC LIMIT 1";
        Ok(self.versions_where(rest, params![which.name(), which.version()])?.pop())
    }

    /// The version that is just this engine, which has its bare name.
    pub fn same_version(&self, engine: &Engine) -> Result<Option<Version>, StoreError> {
        let values = params![engine.name, encode(engine)?.1];
        Ok(self.versions_where("name = ? AND content = ?", values)?.pop())
    }

    /// Newest first.
    pub fn admitted_versions(&self, name: &str) -> Result<Vec<Version>, StoreError> {
        self.versions_where("name = ? AND admission = 'admitted' ORDER BY version DESC", [name])
    }

    pub fn pending_versions(&self) -> Result<Vec<Version>, StoreError> {
        self.versions_where("admission = 'pending'", [])
    }

    /// The admitted ones that a ladder has yet to answer.
    pub fn applicants(&self) -> Result<Vec<Version>, StoreError> {
        let rest =
            "(name, version) IN (SELECT name, version FROM engine_entries WHERE NOT answered)
                    AND +admission = 'admitted'";
        self.versions_where(rest, [])
    }

    /// By name and number.
    pub fn versions_after(
        &self,
        after: Option<&EngineRef>,
        limit: usize,
    ) -> Result<Vec<Version>, StoreError> {
        let (name, number) = after.map_or(("", None), |after| (after.name(), after.version()));
        let rest = "(name, version) > (?, ?) ORDER BY name, version LIMIT ?";
        self.versions_where(rest, params![name, number.unwrap_or(u32::MAX), limit])
    }

    pub fn versions_owned(&self, owner: &str) -> Result<usize, StoreError> {
        let sql = "SELECT count(*) FROM engine_versions WHERE owner = ?";
        Ok(self.sql.query_row(sql, [owner], |row| row.get(0))?)
    }

    /// Under the version's label.
    pub fn engine_of(&self, version: &Version) -> Result<Engine, StoreError> {
        let sql = "SELECT json FROM engine_versions WHERE (name, version) = (?, ?)";
        let engine = self.query_first(sql, version.key(), from_json)?;
        let engine = engine.ok_or_else(|| StoreError::damaged("a version with no engine"))?;
        let (name, owner) = (version.label(), Some(version.owner.clone()));
        let version = Some(name.parse().map_err(StoreError::damaged)?);
        Ok(Engine { name, owner, version, ..engine })
    }

    /// Notes the versions among a ladder's engines from `first_new` on, however they came there.
    pub fn note_entries(
        &self,
        id: TournamentId,
        tournament: &Tournament,
        first_new: usize,
    ) -> Result<(), StoreError> {
        if !tournament.format.is_ladder() {
            return Ok(());
        }
        for which in
            tournament.engines.iter().skip(first_new).filter_map(|engine| engine.version.as_ref())
        {
            let values = params![which.name(), which.version(), id.to_string()];
            self.execute(
                "INSERT OR REPLACE INTO engine_entries VALUES (?, ?, ?, 1, NULL)",
                values,
            )?;
        }
        Ok(())
    }

    /// Stores the next version of this engine's name, or has the one that it already is tried again.
    pub fn begin_admission(
        &self,
        engine: &Engine,
        owner: &str,
        bytes: u64,
        trial: TournamentId,
    ) -> Result<(), StoreError> {
        self.set_kind(trial, Kind::Admission)?;
        let ((json, content), trial) = (encode(engine)?, trial.to_string());
        self.execute(
            "INSERT INTO engine_versions VALUES (?1,
               coalesce((SELECT version FROM engine_versions WHERE name = ?1 AND content = ?3),
                        (SELECT max(version) + 1 FROM engine_versions WHERE name = ?1), 1),
               ?2, ?3, ?4, ?5, 'pending', ?6, ?5, NULL, NULL, ?7)
             ON CONFLICT (name, version) DO UPDATE SET
               admission = 'pending', trial = ?6, tried_at_ms = ?5, findings = NULL, rejection = NULL",
            params![engine.name, owner, content, bytes, now_ms(), trial, json],
        )
        .map(drop)
    }

    /// Admits the version, unless there is a rejection, which also ends its applications.
    pub fn end_admission(
        &self,
        version: &Version,
        rejection: Option<&v1::Rejection>,
    ) -> Result<(), StoreError> {
        let verdict = if rejection.is_some() { Admission::Rejected } else { Admission::Admitted };
        self.execute(
            "UPDATE engine_versions SET admission = ?, rejection = ? WHERE trial = ?",
            params![
                verdict.word(),
                rejection.map(Message::encode_to_vec),
                version.trial.to_string()
            ],
        )?;
        if rejection.is_some() {
            self.execute(
                "DELETE FROM engine_entries WHERE (name, version) = (?, ?)",
                version.key(),
            )?;
        }
        Ok(())
    }

    pub fn note_findings(
        &self,
        trial: TournamentId,
        findings: &CheckReport,
    ) -> Result<(), StoreError> {
        let values = params![v1::CheckReport::from(findings).encode_to_vec(), trial.to_string()];
        let sql =
            "UPDATE engine_versions SET findings = ? WHERE trial = ? AND admission = 'pending'";
        self.execute(sql, values).map(drop)
    }

    pub fn findings(&self, version: &Version) -> Result<Option<v1::CheckReport>, StoreError> {
        self.message("findings", version)
    }

    pub fn rejection(&self, version: &Version) -> Result<Option<v1::Rejection>, StoreError> {
        self.message("rejection", version)
    }

    fn message<M: Message + Default>(
        &self,
        column: &str,
        version: &Version,
    ) -> Result<Option<M>, StoreError> {
        let sql = format!(
            "SELECT {column} FROM engine_versions WHERE (name, version) = (?, ?) AND {column} NOT NULL"
        );
        self.query_first(&sql, version.key(), |row| {
            M::decode(&row.get::<_, Vec<u8>>(0)?[..]).map_err(StoreError::damaged)
        })
    }

    pub fn save_application(
        &self,
        version: &Version,
        application: &Application,
    ) -> Result<(), StoreError> {
        let Application { ladder, answered, refusal } = application;
        let values = params![version.name, version.number, ladder.to_string(), answered, refusal];
        self.execute("INSERT OR REPLACE INTO engine_entries VALUES (?, ?, ?, ?, ?)", values)
            .map(drop)
    }

    pub fn applications(&self, version: &Version) -> Result<Vec<Application>, StoreError> {
        let sql = "SELECT tournament, answered, refusal FROM engine_entries WHERE (name, version) = (?, ?)";
        self.query(sql, version.key(), |row| {
            Ok(Application { ladder: id_at(row, 0)?, answered: row.get(1)?, refusal: row.get(2)? })
        })
    }
}

/// As JSON, and the hash of that.
fn encode(engine: &Engine) -> Result<(String, String), StoreError> {
    let json = serde_json::to_string(engine).map_err(StoreError::damaged)?;
    let hash = blake3::hash(json.as_bytes()).to_string();
    Ok((json, hash))
}
