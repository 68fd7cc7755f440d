//! Tournaments: their definitions, batches, states and last fits.

use std::sync::Arc;

use prost::Message;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::TournamentId;
use rusqlite::{Row, params};

use super::{StoreError, Tx, from_json, id_at, kinds::IS_LISTED, now_ms};
use crate::model::schedule::{Batch, Schedule};

const COLUMNS: &str = "id, name, state, error, revision, games, games_scheduled, games_planned";

/// How far a tournament has come.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub id: TournamentId,
    pub name: String,
    pub state: State,
    pub error: Option<String>,
    pub revision: u64,
    pub games: u64,
    /// Those stored, and those that the batches still hold.
    pub games_scheduled: u64,
    /// The forecast for the whole tournament.
    pub games_planned: u64,
}

impl Progress {
    fn read(row: &Row<'_>) -> Result<Self, StoreError> {
        let word: String = row.get(2)?;
        let state = (1..)
            .map_while(|number| State::try_from(number).ok())
            .find(|state| state.word() == word);
        Ok(Self {
            id: id_at(row, 0)?,
            name: row.get(1)?,
            state: state.ok_or_else(|| StoreError::damaged(format_args!("the state {word:?}")))?,
            error: row.get(3)?,
            revision: row.get(4)?,
            games: row.get(5)?,
            games_scheduled: row.get(6)?,
            games_planned: row.get(7)?,
        })
    }

    /// Whether every scheduled game is stored.
    pub fn is_played_out(&self) -> bool {
        self.games == self.games_scheduled
    }

    /// Fills in the rest of a fit.
    pub fn into_status(self, fit: TournamentStatus) -> TournamentStatus {
        let Self { id, name, state, error, games, games_planned, .. } = self;
        TournamentStatus {
            id: id.to_string(),
            name,
            state: state.into(),
            error,
            games,
            games_planned,
            ..fit
        }
    }
}

impl Tx<'_> {
    /// Stores a new tournament, as running, or the next revision of a stored one.
    pub fn save(&self, schedule: &Schedule) -> Result<(), StoreError> {
        let id = schedule.id.to_string();
        let scheduled = self.games_scheduled(schedule)?;
        self.execute(
            "INSERT INTO tournaments (id, name, state, revision, games, games_scheduled, games_planned, created_at_ms)
             VALUES (?1, ?2, ?3, 0, 0, ?4, ?4, ?5)
             ON CONFLICT (id) DO UPDATE SET revision = revision + 1, games_scheduled = ?4, games_planned = ?4",
            params![id, schedule.tournament.name, State::Running.word(), scheduled, now_ms()],
        )?;
        let definition =
            serde_json::to_string(&schedule.tournament).map_err(StoreError::damaged)?;
        self.execute("INSERT OR REPLACE INTO definitions VALUES (?, ?)", params![id, definition])?;
        let last_stored: Option<u64> = self.sql.query_row(
            "SELECT max(first_index) FROM batches WHERE tournament = ?",
            [&id],
            |row| row.get(0),
        )?;
        for batch in schedule.batches.iter().filter(|batch| Some(batch.first_index) > last_stored) {
            let json = serde_json::to_string(batch).map_err(StoreError::damaged)?;
            self.execute(
                "INSERT INTO batches VALUES (?, ?, ?)",
                params![id, batch.first_index, json],
            )?;
        }
        Ok(())
    }

    /// Stores the next revision of `schedule`, which has these batches too.
    pub fn extend(&self, schedule: &Schedule, batches: &[Batch]) -> Result<(), StoreError> {
        let all = [&schedule.batches, batches].concat();
        self.save(&Schedule::new(schedule.id, schedule.tournament.clone(), all, self.books.clone()))
    }

    /// Makes a new revision after a void or a change of suspensions. Only a new fit finishes it.
    pub(super) fn revise(&self, schedule: &Schedule) -> Result<(), StoreError> {
        let (finished, running) = (State::Finished.word(), State::Running.word());
        self.execute(
            "UPDATE tournaments SET revision = revision + 1, state = iif(state = ?3, ?4, state),
             games_scheduled = ?2, games_planned = games_planned - games_scheduled + ?2 WHERE id = ?1",
            params![schedule.id.to_string(), self.games_scheduled(schedule)?, finished, running],
        )
        .map(drop)
    }

    /// Notes how many games are expected beyond those scheduled.
    pub fn forecast(&self, id: TournamentId, games_to_come: u64) -> Result<(), StoreError> {
        let sql = "UPDATE tournaments SET games_planned = games_scheduled + ?2 WHERE id = ?1";
        self.execute(sql, params![id.to_string(), games_to_come]).map(drop)
    }

    pub fn progress(&self, id: TournamentId) -> Result<Option<Progress>, StoreError> {
        self.query_first(
            &format!("SELECT {COLUMNS} FROM tournaments WHERE id = ?"),
            [id.to_string()],
            Progress::read,
        )
    }

    /// Newest first, from the one before `after`.
    pub fn list(
        &self,
        name: Option<&str>,
        after: Option<TournamentId>,
        limit: usize,
    ) -> Result<Vec<Progress>, StoreError> {
        let sql = format!(
            "SELECT {COLUMNS} FROM tournaments
             WHERE {IS_LISTED} AND (?1 IS NULL OR name = ?1) AND (?2 IS NULL OR number < (SELECT number FROM tournaments WHERE id = ?2))
             ORDER BY number DESC LIMIT ?3"
        );
        self.query(&sql, params![name, after.map(|id| id.to_string()), limit], Progress::read)
    }

    /// Changes with every game and every revision.
    pub fn version(&self) -> Result<(u64, u64), StoreError> {
        let sql = "SELECT coalesce(sum(games), 0), coalesce(sum(revision + 1), 0) FROM tournaments";
        Ok(self.sql.query_row(sql, [], |row| row.try_into())?)
    }

    pub fn tournament_count(&self) -> Result<usize, StoreError> {
        let sql = format!("SELECT count(*) FROM tournaments WHERE {IS_LISTED}");
        Ok(self.sql.query_row(&sql, [], |row| row.get(0))?)
    }

    /// Those that may have games to play, or games that no fit includes.
    pub fn unfinished(&self) -> Result<Vec<Progress>, StoreError> {
        self.query(
            &format!("SELECT {COLUMNS} FROM tournaments WHERE state != ?"),
            [State::Finished.word()],
            Progress::read,
        )
    }

    /// The schedule at the revision that `progress` was read at, which must be a committed one.
    pub fn schedule(&self, progress: &Progress) -> Result<Arc<Schedule>, StoreError> {
        let cached = self.schedules.get(progress.id);
        if let Some((_, schedule)) = cached.as_ref().filter(|(at, _)| *at == progress.revision) {
            return Ok(schedule.clone());
        }
        let (id, mut json_bytes) = ([progress.id.to_string()], 0);
        let sql = "SELECT json, length(json) FROM definitions WHERE tournament = ?";
        let tournament = self.query_first(sql, id.clone(), |row| {
            json_bytes += row.get::<_, usize>(1)?;
            from_json(row)
        })?;
        let tournament =
            tournament.ok_or_else(|| StoreError::damaged("a tournament with no definition"))?;
        let sql =
            "SELECT json, length(json) FROM batches WHERE tournament = ? ORDER BY first_index";
        let batches = self.query(sql, id, |row| {
            json_bytes += row.get::<_, usize>(1)?;
            from_json(row)
        })?;
        let mut schedule = Schedule::new(progress.id, tournament, batches, self.books.clone());
        schedule.suspended = self.suspended(progress.id)?;
        if let Some((_, other_revision)) = &cached {
            schedule.share_openings_of(other_revision);
        }
        let schedule = Arc::new(schedule);
        self.schedules.insert(progress.revision, &schedule, json_bytes);
        Ok(schedule)
    }

    /// Of a tournament that has games. Ask before this transaction changes its revision or suspensions.
    pub fn schedule_of(&self, id: TournamentId) -> Result<Arc<Schedule>, StoreError> {
        self.schedule(
            &self.progress(id)?.ok_or_else(|| StoreError::damaged("a game of no tournament"))?,
        )
    }

    pub fn set_state(
        &self,
        id: TournamentId,
        state: State,
        error: Option<&str>,
    ) -> Result<(), StoreError> {
        let values = params![id.to_string(), state.word(), error];
        self.execute("UPDATE tournaments SET state = ?2, error = ?3 WHERE id = ?1", values)
            .map(drop)
    }

    /// Plans no more games than are stored.
    pub fn cut_short(&self, id: TournamentId) -> Result<(), StoreError> {
        self.execute(
            "UPDATE tournaments SET games_scheduled = games, games_planned = games WHERE id = ?",
            [id.to_string()],
        )
        .map(drop)
    }

    pub fn save_fit(
        &self,
        id: TournamentId,
        revision: u64,
        fit: &TournamentStatus,
    ) -> Result<(), StoreError> {
        self.execute(
            "INSERT OR REPLACE INTO fits VALUES (?, ?, ?)",
            params![id.to_string(), revision, fit.encode_to_vec()],
        )
        .map(drop)
    }

    /// With the revision that it was made of.
    pub fn last_fit(
        &self,
        id: TournamentId,
    ) -> Result<Option<(u64, TournamentStatus)>, StoreError> {
        self.query_first(
            "SELECT revision, status FROM fits WHERE tournament = ?",
            [id.to_string()],
            |row| {
                let fit = TournamentStatus::decode(&row.get::<_, Vec<u8>>(1)?[..]);
                Ok((row.get(0)?, fit.map_err(StoreError::damaged)?))
            },
        )
    }

    /// A tournament's counts as they are, with its last fit. It reads no game.
    pub fn status(&self, progress: Progress) -> Result<TournamentStatus, StoreError> {
        let (_, fit) = self.last_fit(progress.id)?.unwrap_or_default();
        self.status_with(progress, fit)
    }

    pub fn status_with(
        &self,
        progress: Progress,
        mut fit: TournamentStatus,
    ) -> Result<TournamentStatus, StoreError> {
        self.mark_suspended(progress.id, &mut fit.standings)?;
        let terminations = self.endings(progress.id)?;
        Ok(progress.into_status(TournamentStatus { terminations, ..fit }))
    }
}
