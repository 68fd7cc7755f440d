//! What the store needs of a database, whether it is SQLite or PostgreSQL.

use super::error::{Result, StoreError};
use super::health::StoreProblem;
use super::value::{Decode, Value};

pub trait Connection: Send {
    /// Starts a transaction that sees the database as it is at one moment.
    fn begin_read(&mut self) -> Result<()>;

    /// Starts a transaction, once no other is writing. None writes until this one ends, in any
    /// process. So what a transaction has checked, such as a quota, still holds when it commits.
    fn begin_write(&mut self) -> Result<()>;

    /// Returns how many rows the statement changed.
    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<usize>;

    /// Passes each row of a query to `visit`, holding only a few rows at a time.
    fn each_row(&mut self, sql: &str, values: &[Value], visit: &mut VisitRow) -> Result<()>;

    /// Makes the current transaction write to disk, without changing any data.
    fn touch(&mut self) -> Result<()>;

    /// Describes a failed write for an operator.
    fn problem(&self, error: &StoreError) -> StoreProblem;

    /// Makes every later write fail.
    fn close(&mut self) -> Result<()>;
}

pub type VisitRow<'a> = dyn FnMut(Vec<Value>) -> Result<()> + 'a;

pub fn query<T: Decode>(
    connection: &mut dyn Connection,
    sql: &str,
    values: &[Value],
) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    connection.each_row(sql, values, &mut |row| {
        T::decode(&mut row.into_iter()).map(|row| rows.push(row))
    })?;
    Ok(rows)
}
