//! Versions of bots, their admissions, and the ladders that they ask to enter.

use prost::Message;
use rookery_proto::v1::{self, Admission, Rejection};
use rookery_tournament::{CheckReport, Engine, EngineRef, Tournament, TournamentId};

use super::value::{Columns, Decode, Json, Protobuf, Value, to_json, values};
use super::{Result, StoreError, Transaction, now_ms};

const SAVE_APPLICATION: &str = "INSERT INTO engine_entries VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (name, version, tournament) DO UPDATE SET answered = excluded.answered, refusal = excluded.refusal";

#[derive(Clone, Debug)]
pub struct Version {
    pub name: String,
    pub number: u32,
    /// An account's name or a team's id.
    pub owner: String,
    /// What everyone may see of the owner.
    pub owner_name: String,
    pub bytes: u64,
    pub submitted_at_ms: i64,
    pub admission: Admission,
    /// The tournament of its last admission.
    pub tournament: TournamentId,
    pub tried_at_ms: i64,
}

/// A ladder that a version has asked to enter.
pub struct Application {
    pub ladder: TournamentId,
    pub answered: bool,
    pub refusal: Option<String>,
}

impl Application {
    pub fn answered(ladder: TournamentId, refusal: Option<String>) -> Self {
        Self { ladder, answered: true, refusal }
    }
}

impl Version {
    /// As in `mine@3`.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.number)
    }

    pub fn reference(&self) -> Result<EngineRef> {
        self.label().parse().map_err(StoreError::damaged)
    }

    fn key(&self) -> [Value; 2] {
        values![self.name, self.number]
    }
}

impl Decode for Version {
    fn decode(columns: &mut Columns) -> Result<Self> {
        let (name, number, owner, bytes, submitted_at_ms, tournament, tried_at_ms) =
            Decode::decode(columns)?;
        let (word, owner_name): (String, _) = Decode::decode(columns)?;
        let decided =
            [Admission::Admitted, Admission::Rejected].into_iter().find(|it| it.word() == word);
        let admission = decided.unwrap_or(Admission::Pending);
        Ok(Self {
            name,
            number,
            owner,
            owner_name,
            bytes,
            submitted_at_ms,
            admission,
            tournament,
            tried_at_ms,
        })
    }
}

impl Transaction<'_> {
    pub(super) fn versions_where(&self, condition: &str, values: &[Value]) -> Result<Vec<Version>> {
        let columns = "name, version, owner, bytes, submitted_at_ms, trial, tried_at_ms, admission";
        let owner_name = super::accounts::display_name_of("engine_versions.owner");
        self.query(
            &format!("SELECT {columns}, {owner_name} FROM engine_versions WHERE {condition}"),
            values,
        )
    }

    /// The version named, or else the newest.
    pub fn engine_version(&self, which: &EngineRef) -> Result<Option<Version>> {
        let condition = "name = ?1 AND (?2 IS NULL OR version = ?2) ORDER BY version DESC LIMIT 1";
        Ok(self.versions_where(condition, &values![which.name(), which.version()])?.pop())
    }

    /// The version that has just this engine's files and settings. The engine's name has no version.
    pub fn same_version(&self, engine: &Engine) -> Result<Option<Version>> {
        let values = values![engine.name, json_and_hash(engine)?.1];
        Ok(self.versions_where("name = ? AND content = ?", &values)?.pop())
    }

    /// Newest first.
    pub fn admitted_versions(&self, name: &str) -> Result<Vec<Version>> {
        let condition = "name = ? AND admission = 'admitted' ORDER BY version DESC";
        self.versions_where(condition, &values![name])
    }

    pub fn pending_versions(&self) -> Result<Vec<Version>> {
        self.versions_where("admission = 'pending'", &[])
    }

    /// The admitted versions that a ladder has yet to answer.
    pub fn applicants(&self) -> Result<Vec<Version>> {
        // `|| ''` keeps the database off the index by admission, which holds nearly every version.
        let condition =
            "(name, version) IN (SELECT name, version FROM engine_entries WHERE NOT answered)
                         AND admission || '' = 'admitted'";
        self.versions_where(condition, &[])
    }

    /// Sorted by name and number.
    pub fn versions_after(&self, after: Option<&EngineRef>, limit: usize) -> Result<Vec<Version>> {
        let (name, number) = after.map_or(("", None), |after| (after.name(), after.version()));
        let condition = "(name, version) > (?, ?) ORDER BY name, version LIMIT ?";
        self.versions_where(condition, &values![name, number.unwrap_or(u32::MAX), limit])
    }

    /// Newest first.
    pub fn versions_of(&self, owner: &str, limit: usize) -> Result<Vec<Version>> {
        self.versions_where("owner = ? ORDER BY tried_at_ms DESC LIMIT ?", &values![owner, limit])
    }

    pub fn versions_owned(&self, owner: &str) -> Result<usize> {
        self.one_row("SELECT count(*) FROM engine_versions WHERE owner = ?", &values![owner])
    }

    /// The version's engine, named by the version's label.
    pub fn engine_of(&self, version: &Version) -> Result<Engine> {
        let sql = "SELECT json FROM engine_versions WHERE name = ? AND version = ?";
        let Json(engine, _) = self.one_row(sql, &version.key())?;
        let (name, owner) = (version.label(), Some(version.owner.clone()));
        Ok(Engine { name, owner, version: Some(version.reference()?), ..engine })
    }

    /// Notes that the registered versions among a ladder's engines from `first_new` on have entered it.
    pub fn note_entries(
        &self,
        id: TournamentId,
        tournament: &Tournament,
        first_new: usize,
    ) -> Result<()> {
        let new =
            tournament.engines.iter().skip(first_new).filter(|_| tournament.format.is_ladder());
        new.filter_map(|engine| engine.version.as_ref()).try_for_each(|which| {
            if tournament.contest.is_some() && !self.was_entered(id, which)? {
                self.complete_entry(self.add_entry(id, "", "", false)?, which)?;
            }
            let values = values![which.name(), which.version(), id, true, None::<&str>];
            self.execute(SAVE_APPLICATION, &values)
        })
    }

    /// Stores the engine as the next version of its name. If it is stored already, it is tried again.
    pub fn begin_admission(
        &self,
        engine: &Engine,
        owner: &str,
        bytes: u64,
        tournament: TournamentId,
    ) -> Result<()> {
        let (json, hash) = json_and_hash(engine)?;
        self.execute(
            "INSERT INTO engine_versions VALUES (?1,
                 coalesce((SELECT version FROM engine_versions WHERE name = ?1 AND content = ?3),
                     (SELECT max(version) + 1 FROM engine_versions WHERE name = ?1), 1),
                 ?2, ?3, ?4, ?5, 'pending', ?6, ?5, NULL, NULL, ?7)
             ON CONFLICT (name, version) DO UPDATE SET
                 admission = 'pending', trial = ?6, tried_at_ms = ?5, findings = NULL, rejection = NULL",
            &values![engine.name, owner, hash, bytes, now_ms(), tournament, json],
        )
    }

    /// Admits the version, unless there is a rejection. A rejection also ends its applications. Does
    /// nothing if another arbiter has ended this admission.
    pub fn end_admission(&self, version: &Version, rejection: Option<&Rejection>) -> Result<()> {
        let admission = if rejection.is_some() { Admission::Rejected } else { Admission::Admitted };
        let ended = self.count_changes(
            "UPDATE engine_versions SET admission = ?, rejection = ? WHERE trial = ? AND admission = 'pending'",
            &values![admission.word(), rejection.map(Message::encode_to_vec), version.tournament],
        )?;
        if ended > 0 && rejection.is_some() {
            let sql = "DELETE FROM engine_entries WHERE name = ? AND version = ?";
            self.execute(sql, &version.key())?;
            // The version may be submitted again and admitted after a deadline.
            self.execute(
                "UPDATE contest_entries SET withdrawn = true WHERE name = ? AND version = ?",
                &version.key(),
            )?;
        }
        Ok(())
    }

    pub fn save_check_report(&self, tournament: TournamentId, report: &CheckReport) -> Result<()> {
        let sql =
            "UPDATE engine_versions SET findings = ? WHERE trial = ? AND admission = 'pending'";
        self.execute(sql, &values![v1::CheckReport::from(report).encode_to_vec(), tournament])
    }

    pub fn check_report(&self, version: &Version) -> Result<Option<v1::CheckReport>> {
        self.message("findings", version)
    }

    pub fn rejection(&self, version: &Version) -> Result<Option<Rejection>> {
        self.message("rejection", version)
    }

    fn message<M: Message + Default>(&self, column: &str, version: &Version) -> Result<Option<M>> {
        let sql = format!("SELECT {column} FROM engine_versions WHERE name = ? AND version = ?");
        Ok(self.one_row::<Option<_>>(&sql, &version.key())?.map(|Protobuf(message)| message))
    }

    pub fn save_application(&self, version: &Version, application: &Application) -> Result<()> {
        let Application { ladder, answered, refusal } = application;
        let values = values![version.name, version.number, ladder, answered, refusal];
        self.execute(SAVE_APPLICATION, &values)
    }

    pub fn applications(&self, version: &Version) -> Result<Vec<Application>> {
        let sql = "SELECT tournament, answered, refusal FROM engine_entries
                   WHERE name = ? AND version = ? ORDER BY tournament";
        let application = |(ladder, answered, refusal)| Application { ladder, answered, refusal };
        Ok(self.query(sql, &version.key())?.into_iter().map(application).collect())
    }
}

fn json_and_hash(engine: &Engine) -> Result<(String, String)> {
    let json = to_json(engine)?;
    let hash = blake3::hash(json.as_bytes()).to_string();
    Ok((json, hash))
}
