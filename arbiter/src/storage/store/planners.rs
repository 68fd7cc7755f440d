//! Which arbiter plans and rates each tournament.
//!
//! An arbiter claims a tournament that has no live planner, and resigns once the tournament has
//! stopped and its last fit is stored. Each claim starts a new term. A fit is stored only in the term
//! in which it was made, so an arbiter that was frozen meanwhile cannot store a stale fit or plan.

use rookery_tournament::TournamentId;

use super::value::{Columns, Decode, values};
use super::{Result, Transaction};

/// A SQL condition on `tournaments`.
const LACKS_PLANNER: &str =
    "((planner IS NULL OR planner NOT IN (SELECT id FROM arbiters)) AND kind != 'deleted')";

/// One arbiter's time as a tournament's planner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term(u64);

/// A tournament that is running or has a planner, with all that shows whether it has changed.
#[derive(Clone, Debug, PartialEq)]
pub struct ActiveTournament {
    pub id: TournamentId,
    pub is_running: bool,
    pub revision: u64,
    pub games: u64,
    /// When the last step of a game with people was stored.
    pub moved_at_ms: Option<i64>,
    pub is_planned_here: bool,
    pub lacks_planner: bool,
}

impl Decode for ActiveTournament {
    fn decode(columns: &mut Columns) -> Result<Self> {
        let (id, is_running, revision, games, moved_at_ms, is_planned_here, lacks_planner) =
            Decode::decode(columns)?;
        Ok(Self { id, is_running, revision, games, moved_at_ms, is_planned_here, lacks_planner })
    }
}

impl Transaction<'_> {
    /// Returns the current term, if this arbiter is the tournament's planner.
    pub fn own_term(&self, id: TournamentId) -> Result<Option<Term>> {
        let sql = "SELECT term FROM tournaments WHERE id = ? AND planner = ?";
        Ok(self.optional_row(sql, &values![id, self.context.arbiter])?.map(Term))
    }

    pub fn lacks_planner(&self, id: TournamentId) -> Result<bool> {
        let sql = format!("SELECT 1 FROM tournaments WHERE id = ? AND {LACKS_PLANNER}");
        self.exists(&sql, &values![id])
    }

    /// Makes this arbiter the tournament's planner, unless the tournament has a live one.
    pub fn claim(&self, id: TournamentId) -> Result<Option<Term>> {
        let sql = format!(
            "UPDATE tournaments SET planner = ?, term = term + 1 WHERE id = ? AND {LACKS_PLANNER} RETURNING term"
        );
        Ok(self.optional_row(&sql, &values![self.context.arbiter, id])?.map(Term))
    }

    pub fn resign(&self, id: TournamentId) -> Result<()> {
        let sql = "UPDATE tournaments SET planner = NULL WHERE id = ? AND planner = ?";
        self.execute(sql, &values![id, self.context.arbiter])
    }

    pub fn active_tournaments(&self) -> Result<Vec<ActiveTournament>> {
        let sql = format!(
            "SELECT id, state = 'running', revision, games, (SELECT moved_at_ms FROM plays WHERE tournament = id),
                    coalesce(planner, '') = ?, {LACKS_PLANNER}
             FROM tournaments WHERE state = 'running' OR planner IS NOT NULL"
        );
        self.query(&sql, &values![self.context.arbiter])
    }

    /// How many tournaments this arbiter is the planner of.
    pub fn tournaments_planned(&self) -> Result<usize> {
        let sql = "SELECT count(*) FROM tournaments WHERE planner = ?";
        self.one_row(sql, &values![self.context.arbiter])
    }

    /// How many arbiters are live, this one included.
    pub fn arbiter_count(&self) -> Result<usize> {
        let sql = "SELECT count(*) + 1 FROM arbiters WHERE id != ?";
        self.one_row(sql, &values![self.context.arbiter])
    }
}
