//! Creating and migrating the tables, and the lock on which writers take turns.

use std::time::Duration;

use super::{DatabaseError, Postgres, Session};
use crate::storage::store::connection::{Connection, query};
use crate::storage::store::value::{Decode, Value, values};
use crate::storage::store::{Result, StoreError};

/// A released migration is never edited: add another.
const MIGRATIONS: [&str; 6] = [
    include_str!("../migrations/postgres/01-initial.sql"),
    include_str!("../migrations/postgres/02-runtimes.sql"),
    include_str!("../migrations/postgres/03-tests.sql"),
    include_str!("../migrations/postgres/04-self-play.sql"),
    include_str!("../migrations/postgres/05-accounts.sql"),
    include_str!("../migrations/postgres/06-lists-and-rulings.sql"),
];

/// An advisory lock, since the first migration has no table to lock. The key is "rookery" in ASCII.
const BEGIN_MIGRATION: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(x'726f6f6b657279'::bigint)";

impl Postgres {
    /// Brings the tables up to date, and returns the arena's random id. Of arbiters that start
    /// together, one migrates and the others wait for it.
    pub fn migrate(&self) -> Result<String, DatabaseError> {
        let mut session = Session::new(self);
        session.begin_migration()?;
        let arena_id = session.arena_id()?;
        session.commit()?;
        Ok(arena_id)
    }

    /// Refuses a database that is not an arena of this version. A command must not migrate one, since that
    /// would stop its arbiters.
    pub fn require_arena(&self) -> Result<(), DatabaseError> {
        let mut session = Session::new(self);
        session.begin_read()?;
        session.require_current_schema()
    }
}

impl Session {
    /// Brings the tables up to date, in a transaction that the caller commits.
    pub fn begin_migration(&mut self) -> Result<(), DatabaseError> {
        self.statement_timeout = Duration::MAX;
        self.begin(BEGIN_MIGRATION)?;
        let encoding: String = self.one_row("SELECT current_setting('server_encoding')", &[])?;
        if !["UTF8", "SQL_ASCII"].contains(&&*encoding) {
            return Err(DatabaseError::Encoding(encoding));
        }
        let version = self.schema_version()?;
        let missing = MIGRATIONS.get(version..).ok_or(DatabaseError::TooNew)?;
        if missing.is_empty() {
            return Ok(());
        }
        if version == 0 {
            self.run_script(
                "CREATE TABLE schema_version (version BIGINT NOT NULL); INSERT INTO schema_version VALUES (0)",
            )?;
        }
        // This comes first, since it takes the write lock. Older arbiters then write nothing more.
        self.execute("UPDATE schema_version SET version = ?", &values![MIGRATIONS.len()])?;
        tracing::info!("migrating the database from version {version} to {}", MIGRATIONS.len());
        Ok(missing.iter().try_for_each(|migration| self.run_script(migration))?)
    }

    /// Waits until no other transaction writes, and keeps the others waiting until this one ends.
    pub fn take_write_lock(&mut self) -> Result<()> {
        refuse_later(self.one_row("SELECT version FROM schema_version FOR UPDATE", &[])?)
    }

    /// Fails if a later version of Rookery has migrated the database.
    pub fn check_schema(&mut self) -> Result<()> {
        refuse_later(self.one_row("SELECT version FROM schema_version", &[])?)
    }

    pub fn require_current_schema(&mut self) -> Result<(), DatabaseError> {
        match self.schema_version()? {
            0 => Err(DatabaseError::HoldsNoArena),
            version if version < MIGRATIONS.len() => Err(DatabaseError::TooOld),
            version => Ok(refuse_later(version)?),
        }
    }

    pub fn arena_id(&mut self) -> Result<String> {
        self.one_row("SELECT id FROM arena", &[])
    }

    pub fn commit(&mut self) -> Result<()> {
        self.run_script("COMMIT")
    }

    /// How many migrations the database has had.
    fn schema_version(&mut self) -> Result<usize> {
        // Unlike `to_regclass`, a query of `pg_tables` sees a table that another arbiter creates while this connection waits for the migration lock.
        let sql = "SELECT EXISTS (SELECT 1 FROM pg_tables WHERE tablename = 'schema_version' AND schemaname = current_schema())";
        match self.one_row(sql, &[])? {
            true => self.one_row("SELECT version FROM schema_version", &[]),
            false => Ok(0),
        }
    }

    fn one_row<T: Decode>(&mut self, sql: &str, values: &[Value]) -> Result<T> {
        query(self, sql, values)?.pop().ok_or_else(|| StoreError::damaged("a row is missing"))
    }
}

fn refuse_later(version: usize) -> Result<()> {
    if version > MIGRATIONS.len() { Err(StoreError::TooNew) } else { Ok(()) }
}
