//! Which arbiters are live. Each renews its row in the table `arbiters`, by the database's clock.
//!
//! Nothing here takes the write lock, which a frozen arbiter may be holding.

use std::time::Duration;

use super::session::BACKEND;
use super::{DatabaseError, Postgres, Session};
use crate::storage::store::Result;
use crate::storage::store::connection::{Connection, query};
use crate::storage::store::value::values;

const MIN_STATEMENT_TIMEOUT: Duration = Duration::from_secs(2);

/// Another arbiter of the same arena.
#[derive(Clone, Debug, PartialEq)]
pub struct LiveArbiter {
    pub id: String,
    pub reaches_redis: bool,
}

/// The settings in which the arbiters of an arena must agree.
#[derive(Clone, Copy)]
pub struct MemberSettings {
    pub uses_redis: bool,
    pub private: bool,
    pub lease: Duration,
}

/// One arbiter's row.
pub struct Membership {
    postgres: Postgres,
    session: Session,
    id: String,
    /// An arbiter's sessions are named by this and its id.
    session_prefix: String,
    settings: MemberSettings,
}

impl Membership {
    /// Adds the arbiter's row. Also returns the database, with sessions that the other arbiters
    /// can tell are this arbiter's.
    pub fn join(
        postgres: &Postgres,
        arena_id: &str,
        id: String,
        settings: MemberSettings,
    ) -> Result<(Self, Postgres), DatabaseError> {
        let session_prefix = format!("rookery {arena_id:.8} ");
        let postgres = postgres.named(format!("{session_prefix}{id}"));
        let session = Session::new(&postgres);
        let mut membership =
            Self { postgres: postgres.clone(), session, id, session_prefix, settings };
        membership.session.begin("")?;
        membership.remove_the_dead()?;
        membership.compare_settings()?;
        membership.renew(settings.uses_redis)?;
        membership.session.statement_timeout = MIN_STATEMENT_TIMEOUT.max(settings.lease / 2);
        Ok((membership, postgres))
    }

    /// Refuses settings with which this arbiter would harm the live ones' arena.
    fn compare_settings(&mut self) -> Result<(), DatabaseError> {
        let own = self.settings;
        let others: Vec<(bool, bool, f64)> = query(
            &mut self.session,
            "SELECT uses_redis, private, lease_seconds FROM arbiters",
            &[],
        )?;
        for (uses_redis, private, lease_seconds) in others {
            if !(uses_redis && own.uses_redis) {
                return Err(DatabaseError::SeveralWithoutRedis);
            }
            if private && !own.private {
                return Err(DatabaseError::OthersArePrivate);
            }
            // A different lease is allowed, so that it can be changed by restarting the arbiters in turn.
            if lease_seconds != own.lease.as_secs_f64() {
                tracing::warn!(
                    "another arbiter has a lease of {lease_seconds} s; until all have the same `--lease`, games may be played twice"
                );
            }
        }
        Ok(())
    }

    /// Keeps this arbiter live for another lease, removes the arbiters that are not, and returns the others.
    pub fn renew(&mut self, reaches_redis: bool) -> Result<Vec<LiveArbiter>, DatabaseError> {
        // Each statement commits by itself, so that a freeze between two leaves no row locked.
        self.session.begin("")?;
        self.session.check_schema()?;
        let MemberSettings { uses_redis, private, lease } = self.settings;
        self.session.execute(
            "INSERT INTO arbiters VALUES (?1, ?2, ?3, ?4, ?5, now() + make_interval(secs => ?4)) ON CONFLICT (id)
             DO UPDATE SET reaches_redis = excluded.reaches_redis, expires_at = excluded.expires_at",
            &values![self.id, uses_redis, private, lease.as_secs_f64(), reaches_redis],
        )?;
        self.remove_the_dead()?;
        self.end_abandoned_backends()?;
        let others: Vec<(String, bool, bool, bool)> = query(
            &mut self.session,
            "SELECT other.id, other.reaches_redis, other.uses_redis, (other.joined_at, other.id) < (own.joined_at, own.id)
             FROM arbiters AS other, arbiters AS own WHERE own.id = ? AND other.id != own.id ORDER BY other.id",
            &values![self.id],
        )?;
        // Two may have joined at once, or while the other was cut off. Only one without Redis gives way.
        let shuts_this_one_out = |&(_, _, other_uses_redis, came_first): &(_, _, bool, bool)| {
            !uses_redis && (other_uses_redis || came_first)
        };
        if others.iter().any(shuts_this_one_out) {
            self.leave()?;
            return Err(DatabaseError::SeveralWithoutRedis);
        }
        Ok(others
            .into_iter()
            .map(|(id, reaches_redis, ..)| LiveArbiter { id, reaches_redis })
            .collect())
    }

    fn leave(&mut self) -> Result<()> {
        self.session.execute("DELETE FROM arbiters WHERE id = ?", &values![self.id]).map(drop)
    }

    fn remove_the_dead(&mut self) -> Result<()> {
        // An arbiter whose process has ended has no session, and need not be waited for.
        self.session.execute(
            "DELETE FROM arbiters WHERE id IN (
                 SELECT id FROM arbiters WHERE expires_at < now()
                     OR NOT EXISTS (SELECT 1 FROM pg_stat_activity WHERE application_name = ? || id)
                 FOR UPDATE SKIP LOCKED)",
            &values![self.session_prefix],
        )?;
        // A frozen arbiter's transaction would hold the write lock for ever.
        self.session.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
             WHERE datname = current_database() AND usename = current_user AND starts_with(application_name, ?1)
                 AND application_name NOT IN (SELECT ?1 || id FROM arbiters)
                 AND xact_start < now() - interval '0.5 seconds'",
            &values![self.session_prefix],
        )?;
        Ok(())
    }

    fn end_abandoned_backends(&mut self) -> Result<()> {
        let sql =
            format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {BACKEND} = ?");
        let abandoned = self.postgres.abandoned_backends.lock().clone();
        for backend in &abandoned {
            self.session.execute(&sql, &values![backend])?;
        }
        self.postgres.abandoned_backends.lock().drain(..abandoned.len());
        Ok(())
    }
}
