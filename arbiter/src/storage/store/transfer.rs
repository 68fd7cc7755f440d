//! Copying every row between SQLite and PostgreSQL. A backup of either holds a SQLite file.

use std::path::Path;

use super::Result;
use super::connection::{Connection, query};
use super::postgres::{DatabaseError, Session};
use super::sqlite::SqliteFile;
use super::transaction::placeholders;
use super::value::{Value, values};

const ROWS_PER_INSERT: usize = 128;

/// Copies the store as it is at one moment into a new file. The session's transaction stays open,
/// so that the caller can read the uploads of the same moment.
pub fn to_sqlite(from: &mut Session, path: &Path) -> Result<(), DatabaseError> {
    from.begin_read()?;
    from.require_current_schema()?;
    let mut to = SqliteFile::open_writer(path)?;
    // A log would take as much room again, and a copy that fails is thrown away.
    to.run_script("PRAGMA journal_mode = OFF; BEGIN")?;
    for table in tables(&mut to)? {
        copy_rows(from, &mut to, &table, &[])?;
    }
    Ok(to.run_script("COMMIT")?)
}

/// Migrates a database that no arbiter has used, in a transaction that the caller commits.
pub fn begin_on_empty(session: &mut Session) -> Result<(), DatabaseError> {
    session.begin_migration()?;
    session.take_write_lock()?;
    let tokens = query::<i64>(session, "SELECT 1 FROM tokens LIMIT 1", &[])?;
    if tokens.is_empty() { Ok(()) } else { Err(DatabaseError::HoldsAnArena) }
}

/// Copies a store into the transaction of [`begin_on_empty`].
pub fn to_postgres(path: &Path, to: &mut Session) -> Result<()> {
    let mut from = SqliteFile::open_writer(path)?;
    for table in tables(&mut from)? {
        let sql = "SELECT atttypid = 'boolean'::regtype FROM pg_attribute
                   WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
        let is_boolean = query(to, sql, &values![table])?;
        copy_rows(&mut from, to, &table, &is_boolean)?;
        to.execute(&format!("ANALYZE {table}"), &[])?;
    }
    Ok(())
}

/// The quoted names of the tables that hold what must last.
fn tables(store: &mut SqliteFile) -> Result<Vec<String>> {
    let sql = "SELECT printf('\"%w\"', name) FROM sqlite_schema WHERE type = 'table'
               AND name NOT IN ('arbiters', 'connected_workers', 'token_changes') AND name NOT LIKE 'sqlite%'";
    query(store, sql, &[])
}

/// `is_boolean` says which columns need SQLite's 0 and 1 turned into false and true.
fn copy_rows(
    from: &mut dyn Connection,
    to: &mut dyn Connection,
    table: &str,
    is_boolean: &[bool],
) -> Result<()> {
    let mut insert = |rows: Vec<Vec<Value>>| {
        let Some(first) = rows.first() else { return Ok(()) };
        let sql = format!("INSERT INTO {table} VALUES {}", placeholders(rows.len(), first.len()));
        to.execute(&sql, &Vec::from_iter(rows.into_iter().flatten())).map(drop)
    };
    let mut rows = Vec::new();
    from.each_row(&format!("SELECT * FROM {table}"), &[], &mut |mut row| {
        for (value, _) in row.iter_mut().zip(is_boolean).filter(|(_, is_boolean)| **is_boolean) {
            *value = Value::Bool(*value != Value::Integer(0));
        }
        rows.push(row);
        if rows.len() < ROWS_PER_INSERT { Ok(()) } else { insert(std::mem::take(&mut rows)) }
    })?;
    insert(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::store::examples::TestDatabase;

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "needs PostgreSQL"]
    async fn both_databases_have_the_same_columns_in_the_same_order() {
        let (database, folder) = (TestDatabase::new().await, tempfile::tempdir().unwrap());
        tokio::task::block_in_place(|| {
            let mut sqlite = SqliteFile::open_writer(&folder.path().join("db")).unwrap();
            let mut session = Session::new(&database.postgres);
            session.begin_migration().unwrap();
            let tables = tables(&mut sqlite).unwrap();
            assert!(tables.contains(&"\"games\"".to_owned()));
            for table in tables {
                let name = values![table.trim_matches('"')];
                let sql = "SELECT name FROM pragma_table_info(?) ORDER BY cid";
                let expected = query::<String>(&mut sqlite, sql, &name).unwrap();
                let sql = "SELECT column_name::text FROM information_schema.columns
                           WHERE table_name = ? ORDER BY ordinal_position";
                assert_eq!(query::<String>(&mut session, sql, &name).unwrap(), expected, "{table}");
            }
        });
    }
}
