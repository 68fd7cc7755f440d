//! Tournaments: their definitions, batches, states and last fits.

use std::sync::Arc;

use prost::Message;
use rookery_files::BookLibrary;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_stats::JobTally;
use rookery_tournament::{Format, TournamentId};

use super::schedules::StoredSize;
use super::value::{Columns, Decode, Json, Protobuf, Value, to_json, values};
use super::{Result, StoreError, Transaction, now_ms};
use crate::model::schedule::{Batch, Schedule};
use crate::model::work::WorkKind;

/// A SQL condition on `tournaments`: the kinds of work that lists and metrics include.
const IS_LISTED: &str = "kind NOT IN ('admission', 'play', 'deleted')";

/// Changes with every stored game, revision and edit of an entry, so that a cache can tell when it is out of date.
pub type StoreVersion = (u64, u64);

/// A tournament's state and its counts of games.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub id: TournamentId,
    pub name: String,
    pub kind: WorkKind,
    pub state: State,
    pub error: Option<String>,
    /// Rises with each change to the definition, the batches or the suspensions, and with each void.
    pub revision: u64,
    pub games: u64,
    /// The games that are stored, and the games in the batches that are still to be played.
    pub games_scheduled: u64,
    /// The forecast for the whole tournament.
    pub games_planned: u64,
}

impl Decode for Progress {
    fn decode(columns: &mut Columns) -> Result<Self> {
        let (id, name, error, revision, games, games_scheduled, games_planned) =
            Decode::decode(columns)?;
        let (kind, state): (String, String) = Decode::decode(columns)?;
        let kind = WorkKind::ALL.into_iter().find(|known| known.word() == kind);
        let state = (1..)
            .map_while(|number| State::try_from(number).ok())
            .find(|known| known.word() == state);
        let (kind, state) =
            kind.zip(state).ok_or_else(|| StoreError::damaged("an unknown kind or state"))?;
        Ok(Self { id, name, kind, state, error, revision, games, games_scheduled, games_planned })
    }
}

impl Progress {
    pub fn has_all_games(&self) -> bool {
        self.games == self.games_scheduled
    }

    /// Returns the status that is made of these counts and a fit.
    pub fn into_status(self, fit: TournamentStatus) -> TournamentStatus {
        let Self { id, name, state, error, games, games_planned, .. } = self;
        let (id, state) = (id.to_string(), state.into());
        TournamentStatus { id, name, state, error, games, games_planned, ..fit }
    }
}

impl Transaction<'_> {
    /// Stores a new tournament as running, or the next revision of a stored tournament.
    pub fn save(&self, schedule: &Schedule) -> Result<()> {
        let Schedule { id, kind, tournament, batches, .. } = schedule;
        self.execute(
            "INSERT INTO tournaments (number, id, name, kind, state, revision, games, games_scheduled, games_planned, created_at_ms)
             VALUES ((SELECT coalesce(max(number), 0) + 1 FROM tournaments), ?1, ?2, ?3, 'running', 0, 0, ?4, ?4, ?5)
             ON CONFLICT (id)
             DO UPDATE SET revision = tournaments.revision + 1, games_scheduled = ?4, games_planned = ?4",
            &values![id, tournament.name, kind.word(), self.games_scheduled(schedule)?, now_ms()],
        )?;
        self.execute(
            "INSERT INTO definitions VALUES (?, ?) ON CONFLICT (tournament) DO UPDATE SET json = excluded.json",
            &values![id, to_json(tournament)?],
        )?;
        tournament.contest.iter().try_for_each(|contest| self.save_contest(*id, contest))?;
        let sql = "SELECT max(first_index) FROM batches WHERE tournament = ?";
        let last_stored: Option<u64> = self.one_row(sql, &values![id])?;
        let is_stored = |batch: &Batch| Some(batch.first_index) <= last_stored;
        self.insert_batches(*id, &batches[batches.partition_point(is_stored)..])
    }

    fn insert_batches(&self, id: TournamentId, batches: &[Batch]) -> Result<()> {
        let sql = "INSERT INTO batches VALUES (?, ?, ?)";
        batches
            .iter()
            .try_for_each(|it| self.execute(sql, &values![id, it.first_index, to_json(it)?]))
    }

    /// The library that holds the stored tournaments' opening books.
    pub fn books(&self) -> BookLibrary {
        self.context.books.clone()
    }

    /// Stores the next revision of `schedule`, which must be the current one, with these batches added.
    pub fn extend(&self, schedule: &Schedule, batches: &[Batch]) -> Result<()> {
        let games_among_live =
            |batch: &Batch| batch.games_among(|engine| schedule.is_live(&[engine]));
        self.execute(
            "UPDATE tournaments SET revision = revision + 1,
                 games_scheduled = games_scheduled + ?2, games_planned = games_scheduled + ?2 WHERE id = ?1",
            &values![schedule.id, batches.iter().map(games_among_live).sum::<u64>()],
        )?;
        self.insert_batches(schedule.id, batches)
    }

    /// Makes a new revision after a void or a change of suspensions. A finished tournament runs again,
    /// until a new fit finishes it.
    pub(super) fn revise(&self, schedule: &Schedule) -> Result<()> {
        self.execute(
            "UPDATE tournaments SET revision = revision + 1,
                 state = CASE state WHEN 'finished' THEN 'running' ELSE state END,
                 games_scheduled = ?2, games_planned = games_planned - games_scheduled + ?2 WHERE id = ?1",
            &values![schedule.id, self.games_scheduled(schedule)?],
        )
    }

    /// Counts the stored games, and the games in the batches with no withdrawn or suspended engine.
    fn games_scheduled(&self, schedule: &Schedule) -> Result<u64> {
        let (engines, suspended) = (&schedule.tournament.engines, self.suspended(schedule.id)?);
        let plays =
            |engine: usize| schedule.tournament.still_plays(engine) && !suspended.contains(&engine);
        let mut live = schedule.batches.iter().map(|batch| batch.games_among(plays)).sum();
        if matches!(schedule.tournament.format, Format::Datagen(_)) && plays(0) {
            live -= self
                .datagen_counts(schedule)?
                .iter()
                .map(|it| it.lopsided + it.repeated)
                .sum::<u64>();
        }
        if (0..engines.len()).all(plays) {
            return Ok(live);
        }
        let games_of_others = |tally: &JobTally| {
            let games = tally.games.iter().filter(|game| !game.engines.iter().copied().all(plays));
            games.count() as u64 * tally.count
        };
        Ok(live + self.tallies(schedule.id)?.iter().map(games_of_others).sum::<u64>())
    }

    /// Notes how many games are expected beyond the scheduled ones.
    pub fn forecast(&self, id: TournamentId, games_to_come: u64) -> Result<()> {
        let sql = "UPDATE tournaments SET games_planned = games_scheduled + ? WHERE id = ?";
        self.execute(sql, &values![games_to_come, id])
    }

    fn tournaments_where(&self, condition: &str, values: &[Value]) -> Result<Vec<Progress>> {
        let columns =
            "id, name, error, revision, games, games_scheduled, games_planned, kind, state";
        self.query(
            &format!("SELECT {columns} FROM tournaments WHERE kind != 'deleted' AND {condition}"),
            values,
        )
    }

    pub fn progress(&self, id: TournamentId) -> Result<Option<Progress>> {
        Ok(self.tournaments_where("id = ?", &values![id])?.pop())
    }

    /// The listed tournaments that are older than `after`, the newest first.
    pub fn list(
        &self,
        name: Option<&str>,
        after: Option<TournamentId>,
        limit: usize,
    ) -> Result<Vec<Progress>> {
        self.list_where(if name.is_some() { "AND name = ?1" } else { "" }, name, after, limit)
    }

    /// Like [`Self::list`], for either the tournaments that are finished or cancelled, or the others.
    pub fn list_by_state(
        &self,
        has_ended: bool,
        after: Option<TournamentId>,
        limit: usize,
    ) -> Result<Vec<Progress>> {
        let not = if has_ended { "" } else { "NOT" };
        self.list_where(
            &format!("AND state {not} IN ('finished', 'cancelled')"),
            None,
            after,
            limit,
        )
    }

    fn list_where(
        &self,
        filter: &str,
        name: Option<&str>,
        after: Option<TournamentId>,
        limit: usize,
    ) -> Result<Vec<Progress>> {
        let older = if after.is_some() {
            "AND number < (SELECT number FROM tournaments WHERE id = ?2)"
        } else {
            ""
        };
        let condition = format!("{IS_LISTED} {filter} {older} ORDER BY number DESC LIMIT ?3");
        self.tournaments_where(&condition, &values![name, after, limit])
    }

    /// The tournaments that may have games to play, or games that no fit includes.
    pub fn unfinished(&self) -> Result<Vec<Progress>> {
        self.tournaments_where("state != 'finished'", &[])
    }

    pub fn version(&self) -> Result<StoreVersion> {
        let sql = "SELECT CAST(coalesce(sum(games), 0) AS BIGINT),
                CAST(coalesce(sum(revision + 1), 0) + (SELECT coalesce(sum(changes), 0) FROM entry_edits) AS BIGINT)
                   FROM tournaments";
        self.one_row(sql, &[])
    }

    pub fn tournament_count(&self) -> Result<usize> {
        self.one_row(&format!("SELECT count(*) FROM tournaments WHERE {IS_LISTED}"), &[])
    }

    /// The schedule at the revision of `progress`. That revision must be committed, since it is cached.
    pub fn schedule(&self, progress: &Progress) -> Result<Arc<Schedule>> {
        let (id, cache) = (progress.id, &self.context.schedules);
        let cached = cache.get(id);
        if let Some((_, schedule)) = cached.as_ref().filter(|(at, _)| *at == progress.revision) {
            return Ok(schedule.clone());
        }
        let sql = "SELECT json FROM definitions WHERE tournament = ?";
        let Json(tournament, definition_bytes) = self.one_row(sql, &values![id])?;
        let (mut batches, mut batch_bytes) =
            cache.batches_before(id, progress.revision).unwrap_or_default();
        let sql = "SELECT json FROM batches WHERE tournament = ? AND first_index >= ? ORDER BY first_index";
        let first_new = batches.last().map_or(0, |last| last.first_index + 1);
        for Json::<Batch>(batch, bytes) in self.query(sql, &values![id, first_new])? {
            batches.push(batch);
            batch_bytes += bytes;
        }
        let mut schedule =
            Schedule::new(id, progress.kind, tournament, batches, self.context.books.clone());
        (schedule.suspended, schedule.rulings) = (self.suspended(id)?, self.rulings(id)?);
        if progress.kind == WorkKind::TestStage {
            schedule.left_out = self.left_out_of(id)?;
        }
        if let Some((_, other_revision)) = &cached {
            schedule.share_openings_of(other_revision);
        }
        let schedule = Arc::new(schedule);
        cache.insert(
            &schedule,
            StoredSize { revision: progress.revision, definition_bytes, batch_bytes },
        );
        Ok(schedule)
    }

    /// The schedule of a tournament that must exist. Call this before the transaction revises it.
    pub fn schedule_of(&self, id: TournamentId) -> Result<Arc<Schedule>> {
        let missing = || StoreError::damaged("a game of no tournament");
        self.schedule(&self.progress(id)?.ok_or_else(missing)?)
    }

    pub fn set_state(&self, id: TournamentId, state: State, error: Option<&str>) -> Result<()> {
        let sql = "UPDATE tournaments SET state = ?, error = ?, changed_at_ms = ? WHERE id = ?";
        self.execute(sql, &values![state.word(), error, now_ms(), id])
    }

    /// Returns when a tournament was started, and when its state last changed.
    pub fn tournament_times(&self, id: TournamentId) -> Result<(i64, i64)> {
        self.one_row("SELECT created_at_ms, coalesce(changed_at_ms, created_at_ms) FROM tournaments WHERE id = ?", &values![id])
    }

    /// Drops the games that are not stored yet from the counts, when an SPRT has ended.
    pub fn drop_unplayed_games(&self, id: TournamentId) -> Result<()> {
        let sql =
            "UPDATE tournaments SET games_scheduled = games, games_planned = games WHERE id = ?";
        self.execute(sql, &values![id])
    }

    pub fn save_fit(&self, id: TournamentId, revision: u64, fit: &TournamentStatus) -> Result<()> {
        self.execute(
            "INSERT INTO fits VALUES (?, ?, ?)
             ON CONFLICT (tournament) DO UPDATE SET revision = excluded.revision, status = excluded.status",
            &values![id, revision, fit.encode_to_vec()],
        )
    }

    /// Returns the revision that was fitted last, and the fit.
    pub fn last_fit(&self, id: TournamentId) -> Result<Option<(u64, TournamentStatus)>> {
        let sql = "SELECT revision, status FROM fits WHERE tournament = ?";
        let row = self.optional_row(sql, &values![id])?;
        Ok(row.map(|(revision, Protobuf(fit))| (revision, fit)))
    }

    /// A tournament's counts as they are, with its last fit. It reads no game.
    pub fn status(&self, progress: Progress) -> Result<TournamentStatus> {
        let (_, mut fit) = self.last_fit(progress.id)?.unwrap_or_default();
        // An export of training data must learn of voided games at once, and not with the next fit.
        let voided_games = self.voided_games(progress.id)?;
        if std::mem::replace(&mut fit.voided_games, voided_games) != voided_games {
            fit.datagen.iter_mut().for_each(|datagen| datagen.complete_below = 0);
        }
        self.status_with(progress, fit)
    }

    pub fn status_with(
        &self,
        progress: Progress,
        mut fit: TournamentStatus,
    ) -> Result<TournamentStatus> {
        self.mark_suspended(progress.id, &mut fit.standings)?;
        let terminations = self.terminations(progress.id)?;
        let contest = self.contest_status(progress.id)?;
        if contest.as_ref().is_some_and(|contest| contest.has_ended && contest.final_id.is_none()) {
            fit.remark = Some("the contest has no final, because fewer than two bots were active, or the final was deleted".into());
        }
        let (previous, next) = self.neighbouring_stages(progress.id)?;
        (fit.previous_stage, fit.next_stage) =
            (previous.map(|id| id.to_string()), next.map(|id| id.to_string()));
        if let Some(previous) = previous.filter(|_| progress.state == State::Cancelled)
            && self.neighbouring_stages(previous)?.1 != Some(progress.id)
        {
            fit.remark = Some(
                "this stage was replaced, since the result of the stage before it has changed"
                    .into(),
            );
        }
        Ok(progress.into_status(TournamentStatus { terminations, contest, ..fit }))
    }
}
