//! A transaction, and the few ways in which queries run in it.

use std::cell::RefCell;

use rookery_files::BookLibrary;

use super::connection::{Connection, query};
use super::error::{Result, StoreError};
use super::health::Health;
use super::schedules::ScheduleCache;
use super::value::{Decode, Value};

/// A statement of many rows has one of these sizes, so that few statements need preparing.
const ROWS_PER_STATEMENT: [usize; 4] = [64, 16, 4, 1];

pub(super) struct StoreContext {
    /// A random id for this arbiter, which lasts until it stops.
    pub arbiter: String,
    pub health: Health,
    pub schedules: ScheduleCache,
    pub books: BookLibrary,
}

/// All that a transaction reads is of one moment. It is rolled back if it is dropped uncommitted.
pub struct Transaction<'a> {
    connection: RefCell<&'a mut dyn Connection>,
    pub(super) context: &'a StoreContext,
    is_committed: bool,
}

impl<'a> Transaction<'a> {
    pub(super) fn read(
        connection: &'a mut dyn Connection,
        context: &'a StoreContext,
    ) -> Result<Self> {
        connection.begin_read()?;
        Ok(Self { connection: connection.into(), context, is_committed: false })
    }

    pub(super) fn write(
        connection: &'a mut dyn Connection,
        context: &'a StoreContext,
    ) -> Result<Self> {
        connection
            .begin_write()
            .inspect_err(|error| context.health.note_failure(connection.problem(error)))?;
        Ok(Self { connection: connection.into(), context, is_committed: false })
    }

    /// Does `work`, and commits if it succeeds.
    pub(super) fn run<T, E: From<StoreError>>(
        mut self,
        work: impl FnOnce(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let value = work(&self)?;
        self.execute("COMMIT", &[])?;
        self.is_committed = true;
        Ok(value)
    }

    /// Writes to disk and changes no data, to learn whether the store can be written.
    pub fn touch(&self) -> Result<()> {
        self.connection.borrow_mut().touch()
    }

    pub(super) fn execute(&self, sql: &str, values: &[Value]) -> Result<()> {
        self.count_changes(sql, values).map(drop)
    }

    /// Runs a statement, and returns how many rows it changed.
    pub(super) fn count_changes(&self, sql: &str, values: &[Value]) -> Result<usize> {
        let mut connection = self.connection.borrow_mut();
        let changed = connection.execute(sql, values);
        changed.inspect_err(|error| self.context.health.note_failure(connection.problem(error)))
    }

    pub(super) fn query<T: Decode>(&self, sql: &str, values: &[Value]) -> Result<Vec<T>> {
        query(*self.connection.borrow_mut(), sql, values)
    }

    /// For a query that has one row at most.
    pub(super) fn optional_row<T: Decode>(&self, sql: &str, values: &[Value]) -> Result<Option<T>> {
        Ok(self.query(sql, values)?.pop())
    }

    pub(super) fn one_row<T: Decode>(&self, sql: &str, values: &[Value]) -> Result<T> {
        self.optional_row(sql, values)?.ok_or_else(|| StoreError::damaged("a row is missing"))
    }

    pub(super) fn exists(&self, sql: &str, values: &[Value]) -> Result<bool> {
        self.one_row(&format!("SELECT EXISTS ({sql})"), values)
    }

    /// Runs a statement in which `{rows}` stands for all of `rows`, as in `VALUES {rows}`.
    pub(super) fn execute_rows<const N: usize>(
        &self,
        sql: &str,
        rows: impl IntoIterator<Item = [Value; N]>,
    ) -> Result<()> {
        in_chunks(sql, &[], rows, |sql, values| self.execute(sql, values))
    }

    /// Like [`Self::execute_rows`], for a query that has some `leading` values before its rows. With
    /// `IN ({rows})`, give rows of one column: SQLite uses no index for an `IN` over several.
    pub(super) fn query_rows<T: Decode, const N: usize>(
        &self,
        sql: &str,
        leading: &[Value],
        rows: impl IntoIterator<Item = [Value; N]>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let query = |sql: &str, values: &[_]| self.query(sql, values).map(|rows| all.extend(rows));
        in_chunks(sql, leading, rows, query).map(|()| all)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if !self.is_committed {
            // This fails if the database has rolled back by itself.
            let _ = self.connection.get_mut().execute("ROLLBACK", &[]);
        }
    }
}

fn in_chunks<const N: usize>(
    sql: &str,
    leading: &[Value],
    rows: impl IntoIterator<Item = [Value; N]>,
    mut run: impl FnMut(&str, &[Value]) -> Result<()>,
) -> Result<()> {
    let mut rows = Vec::from_iter(rows).into_iter();
    let mut values = leading.to_vec();
    while let Some(&size) = ROWS_PER_STATEMENT.iter().find(|&&size| size <= rows.len()) {
        values.truncate(leading.len());
        values.extend(rows.by_ref().take(size).flatten());
        run(&sql.replace("{rows}", &placeholders(size, N)), &values)?;
    }
    Ok(())
}

/// Returns `(?,?),(?,?),(?,?)` for three rows of two columns.
pub(super) fn placeholders(rows: usize, columns: usize) -> String {
    vec![format!("({})", vec!["?"; columns].join(",")); rows].join(",")
}

pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
