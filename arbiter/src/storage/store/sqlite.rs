//! All that is particular to SQLite: opening, migrating, copying and checking a database file.

use std::path::Path;
use std::time::{Duration, Instant};

use diesel::connection::SimpleConnection;
use diesel::row::{Field, NamedRow, Row};
use diesel::sqlite::{Sqlite, SqliteType};
use diesel::{Connection as _, QueryableByName, RunQueryDsl, SqliteConnection, deserialize};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

use super::connection::{Connection, VisitRow, query};
use super::error::{Result, StoreError};
use super::health::StoreProblem;
use super::statement::Statement;
use super::value::{Value, values};

/// A released migration is never edited: add another.
const MIGRATIONS: [&str; 8] = [
    include_str!("migrations/sqlite/01-initial.sql"),
    include_str!("migrations/sqlite/02-kinds-and-repeats.sql"),
    include_str!("migrations/sqlite/03-planners.sql"),
    include_str!("migrations/sqlite/04-runtimes.sql"),
    include_str!("migrations/sqlite/05-tests.sql"),
    include_str!("migrations/sqlite/06-self-play.sql"),
    include_str!("migrations/sqlite/07-accounts.sql"),
    include_str!("migrations/sqlite/08-lists-and-rulings.sql"),
];

/// How long a statement waits while another process has the database locked.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

pub struct SqliteFile {
    connection: SqliteConnection,
    /// Whether the last write could not begin, because another process had the database locked.
    was_locked_out: bool,
}

struct AnyRow(Vec<Value>);

impl QueryableByName<Sqlite> for AnyRow {
    fn build<'a>(row: &impl NamedRow<'a, Sqlite>) -> deserialize::Result<Self> {
        let column = |at: usize| {
            let field = Row::get(row, at)?;
            let mut value = field.value()?;
            Some(match value.value_type()? {
                SqliteType::Text => Value::Text(value.read_text().to_owned()),
                SqliteType::Binary => Value::Blob(value.read_blob().to_owned()),
                SqliteType::Float | SqliteType::Double => Value::Real(value.read_double()),
                _ => Value::Integer(value.read_long()),
            })
        };
        Ok(Self((0..row.field_count()).map(|at| column(at).unwrap_or(Value::Null)).collect()))
    }
}

impl SqliteFile {
    /// `mode` is SQLite's: `ro`, `rw` or `rwc`.
    pub fn open(path: &Path, mode: &str) -> Result<Self> {
        let connection = SqliteConnection::establish(&uri(path, mode))?;
        let mut file = Self { connection, was_locked_out: false };
        file.run_script(&format!("PRAGMA busy_timeout = {}", BUSY_TIMEOUT.as_millis()))?;
        Ok(file)
    }

    /// Opens the database for durable writes, and brings its tables up to date.
    pub fn open_writer(path: &Path) -> Result<Self> {
        let mut writer = Self::open(path, "rwc")?;
        // Games are about a kilobyte each, and smaller pages would leave much of each page unused.
        writer.run_script(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
        )?;
        let missing = MIGRATIONS.get(writer.version()?..).ok_or(StoreError::TooNew)?.concat();
        if !missing.is_empty() {
            let latest = MIGRATIONS.len();
            let script = format!("BEGIN; {missing}; PRAGMA user_version = {latest}; COMMIT");
            writer.run_script(&script)?;
        }
        // A statement of many rows keeps an undo log, which would otherwise go to a temporary file.
        writer.run_script("PRAGMA temp_store = MEMORY")?;
        Ok(writer)
    }

    pub fn run_script(&mut self, sql: &str) -> Result<()> {
        Ok(self.connection.batch_execute(sql)?)
    }

    /// How many migrations the database has had.
    fn version(&mut self) -> Result<usize> {
        Ok(query(self, "PRAGMA user_version", &[])?.pop().unwrap_or(0))
    }
}

impl Connection for SqliteFile {
    fn begin_read(&mut self) -> Result<()> {
        self.execute("BEGIN", &[]).map(drop)
    }

    fn begin_write(&mut self) -> Result<()> {
        let (started, begun) = (Instant::now(), self.execute("BEGIN IMMEDIATE", &[]));
        // Diesel drops SQLite's error code, but only a lock makes this statement wait.
        self.was_locked_out = begun.is_err() && started.elapsed() > BUSY_TIMEOUT / 2;
        begun.map(drop)
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<usize> {
        Ok(self.connection.execute_returning_count(&Statement { sql, values })?)
    }

    fn each_row(&mut self, sql: &str, values: &[Value], visit: &mut VisitRow) -> Result<()> {
        let mut rows = Statement { sql, values }.load_iter::<AnyRow, _>(&mut self.connection)?;
        rows.try_for_each(|row| visit(row?.0))
    }

    fn touch(&mut self) -> Result<()> {
        self.run_script(&format!("PRAGMA user_version = {}", MIGRATIONS.len()))
    }

    fn problem(&self, error: &StoreError) -> StoreProblem {
        match self.was_locked_out {
            true => StoreProblem::Locked(error.to_string()),
            false => StoreProblem::Unwritable(error.to_string()),
        }
    }

    /// Also moves the write-ahead log into the database's own file, so that a copy of that file is whole.
    fn close(&mut self) -> Result<()> {
        self.run_script("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA query_only = ON")
    }
}

fn uri(path: &Path, mode: &str) -> String {
    let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    format!("file:{path}?mode={mode}")
}

/// Copies a store as it is at one moment, without holding up its writer.
pub fn copy(store: &Path, to: &Path) -> Result<()> {
    SqliteFile::open(store, "ro")?.execute("VACUUM INTO ?", &values![uri(to, "rwc")])?;
    Ok(())
}

/// Fails unless the file is an undamaged store that this version can open.
pub fn check(store: &Path) -> Result<()> {
    let mut store = SqliteFile::open(store, "rw")?;
    match store.version()? {
        0 => return Err(StoreError::damaged("no tables of Rookery's")),
        version if version > MIGRATIONS.len() => return Err(StoreError::TooNew),
        _ => {}
    }
    let findings = query::<String>(&mut store, "PRAGMA integrity_check(1)", &[])?.concat();
    if findings == "ok" { Ok(()) } else { Err(StoreError::damaged(findings)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commits_wait_for_the_disk_and_a_later_version_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file:a b?%.db");
        let mut writer = SqliteFile::open_writer(&path).unwrap();
        assert_eq!(query::<u32>(&mut writer, "PRAGMA synchronous", &[]).unwrap(), [2], "2 is FULL");
        assert!(path.exists());

        writer.run_script("PRAGMA user_version = 99").unwrap();
        assert!(matches!(SqliteFile::open_writer(&path), Err(StoreError::TooNew)));
    }
}
