//! One connection to PostgreSQL, which is opened again at the first transaction after it breaks.

use std::borrow::Cow;
use std::error::Error;
use std::time::Duration;

use diesel::deserialize::FromSql;
use diesel::pg::{Pg, PgValue};
use diesel::result::{DatabaseErrorKind, Error as QueryError};
use diesel::row::{Field, Row};
use diesel::sql_types::{BigInt, Bool, Double, Integer, Text};
use diesel::{QueryResult, deserialize};
use diesel_async::{AsyncConnectionCore, AsyncPgConnection, SimpleAsyncConnection};
use futures_util::{StreamExt, TryStreamExt};
use tokio::time::timeout;
use tokio_postgres::types::Type;

use super::{Postgres, url};
use crate::storage::store::connection::{Connection, VisitRow, query};
use crate::storage::store::statement::Statement;
use crate::storage::store::value::Value;
use crate::storage::store::{Result, StoreError, StoreProblem};

/// How long connecting may take, with the handshake and with trying each host.
const OPEN_TIMEOUT: Duration = Duration::from_secs(15);
/// A frozen server keeps its connections open, even after a standby has taken its place.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(120);
const ROWS_AT_ONCE: usize = 256;

/// The store's queries are written to follow indexes, which is how SQLite runs them. PostgreSQL plans
/// a statement while a new tournament's tables look tiny, and would go on scanning them as they grow.
/// JIT is off, because disabling scans inflates cost estimates, which would trigger it.
const SETTINGS: &str = "
    SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET client_min_messages = warning; SET tcp_keepalives_idle = 60;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// A SQL expression on `pg_stat_activity`. Unlike a process id alone, it is never used again.
pub(super) const BACKEND: &str = "pid || ' ' || backend_start";

pub struct Session {
    postgres: Postgres,
    open: Option<AsyncPgConnection>,
    /// The server's process for the open connection, as [`BACKEND`] names it.
    backend: Option<String>,
    pub(super) statement_timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ConnectionFailure {
    #[error("{}", .0.source().unwrap_or(.0))]
    Refused(tokio_postgres::Error),
    #[error("it does not answer")]
    Silent,
    #[error("the connection was lost")]
    Lost,
    #[error("the arbiter is shutting down")]
    HungUp,
}

impl Session {
    /// Connects only when it is first used.
    pub fn new(postgres: &Postgres) -> Self {
        Self {
            postgres: postgres.clone(),
            open: None,
            backend: None,
            statement_timeout: STATEMENT_TIMEOUT,
        }
    }

    /// Runs the first statements of a transaction, on a new connection if the old one has broken.
    pub(super) fn begin(&mut self, sql: &str) -> Result<()> {
        if self.open.is_some() {
            match self.run_script(sql) {
                Err(StoreError::Unreachable { .. }) => {}
                begun => return begun,
            }
        }
        self.connect()?;
        self.run_script(sql)
    }

    pub(super) fn run_script(&mut self, sql: &str) -> Result<()> {
        self.run(async |connection| connection.batch_execute(sql).await)
    }

    /// Ends the session, which rolls its transaction back.
    pub(super) fn disconnect(&mut self) {
        self.open = None;
        self.postgres.abandoned_backends.lock().extend(self.backend.take());
    }

    fn connect(&mut self) -> Result<()> {
        let Postgres { config, tls, .. } = &self.postgres;
        let connect = async {
            let (client, socket) =
                config.connect(tls.clone()).await.map_err(ConnectionFailure::Refused)?;
            let open = AsyncPgConnection::try_from_client_and_connection(client, socket).await;
            open.map_err(|_| ConnectionFailure::Lost)
        };
        let open =
            wait(&self.postgres, self.statement_timeout.min(OPEN_TIMEOUT), connect).flatten();
        self.open = Some(open.map_err(|cause| self.broken(cause))?);
        let sql = format!("SELECT {BACKEND} FROM pg_stat_activity WHERE pid = pg_backend_pid()");
        let backend = self.run_script(SETTINGS).and_then(|()| query(self, &sql, &[]));
        self.backend = backend.inspect_err(|_| self.disconnect())?.pop();
        Ok(())
    }

    fn run<T>(
        &mut self,
        statement: impl AsyncFnOnce(&mut AsyncPgConnection) -> QueryResult<T>,
    ) -> Result<T> {
        let Some(connection) = &mut self.open else {
            return Err(self.broken(ConnectionFailure::Lost));
        };
        match wait(&self.postgres, self.statement_timeout, statement(connection)) {
            Ok(Err(error)) if ends_the_session(&error) => Err(self.broken(error)),
            Ok(result) => Ok(result?),
            Err(cause) => Err(self.broken(cause)),
        }
    }

    fn broken(&mut self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> StoreError {
        self.disconnect();
        StoreError::Unreachable {
            address: url::address(&self.postgres.config),
            cause: cause.into(),
        }
    }
}

impl Connection for Session {
    fn begin_read(&mut self) -> Result<()> {
        self.begin("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    }

    fn begin_write(&mut self) -> Result<()> {
        // At this level each statement sees all that was committed before the lock was granted.
        // The timeout frees the lock of a frozen process that no arbiter can end, such as a command.
        self.begin("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '2min'")?;
        self.take_write_lock().inspect_err(|_| self.disconnect())
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<usize> {
        let values = &*without_nul(values);
        self.run(async |it| it.execute_returning_count(Statement { sql, values }).await)
    }

    fn each_row(&mut self, sql: &str, values: &[Value], visit: &mut VisitRow) -> Result<()> {
        let values = &*without_nul(values);
        let rows = self.run(async |it| it.load(Statement { sql, values }).await)?;
        let mut rows = rows.map(|row| columns(&row?).map_err(QueryError::DeserializationError));
        loop {
            let some: Vec<_> =
                self.run(async |_| rows.by_ref().take(ROWS_AT_ONCE).try_collect().await)?;
            let is_last = some.len() < ROWS_AT_ONCE;
            some.into_iter().try_for_each(&mut *visit)?;
            if is_last {
                return Ok(());
            }
        }
    }

    /// Taking the write lock has written to the log already.
    fn touch(&mut self) -> Result<()> {
        Ok(())
    }

    fn problem(&self, error: &StoreError) -> StoreProblem {
        StoreProblem::Postgres(error.to_string())
    }

    fn close(&mut self) -> Result<()> {
        self.postgres.hang_up();
        Ok(())
    }
}

fn wait<T>(
    postgres: &Postgres,
    statement_timeout: Duration,
    work: impl Future<Output = T>,
) -> Result<T, ConnectionFailure> {
    let work =
        postgres.hung_up.run_until_cancelled(async { timeout(statement_timeout, work).await });
    postgres
        .runtime
        .block_on(work)
        .ok_or(ConnectionFailure::HungUp)?
        .map_err(|_| ConnectionFailure::Silent)
}

/// Whether the server is gone, is stopping, has ended the session or has become a standby.
fn ends_the_session(error: &QueryError) -> bool {
    use DatabaseErrorKind::{ClosedConnection, ReadOnlyTransaction, UnableToSendCommand};
    let QueryError::DatabaseError(kind, details) = error else { return false };
    matches!(kind, ClosedConnection | UnableToSendCommand | ReadOnlyTransaction)
        || details.sqlstate().is_some_and(|code| code.as_str().starts_with("57P"))
}

/// PostgreSQL refuses text with a NUL in it, which an engine's output may have.
fn without_nul(values: &[Value]) -> Cow<'_, [Value]> {
    let mut clean = Cow::Borrowed(values);
    for (position, value) in values.iter().enumerate() {
        if let Value::Text(text) = value
            && text.contains('\0')
        {
            clean.to_mut()[position] = Value::Text(text.replace('\0', "\u{FFFD}"));
        }
    }
    clean
}

fn columns<'a>(row: &impl Row<'a, Pg>) -> deserialize::Result<Vec<Value>> {
    let fields = (0..row.field_count()).filter_map(|position| row.get(position));
    fields.map(|field| field.value().map_or(Ok(Value::Null), value)).collect()
}

fn value(raw: PgValue) -> deserialize::Result<Value> {
    Ok(match Type::from_oid(raw.get_oid().get()) {
        Some(Type::BOOL) => Value::Bool(FromSql::<Bool, Pg>::from_sql(raw)?),
        Some(Type::INT8) => Value::Integer(FromSql::<BigInt, Pg>::from_sql(raw)?),
        Some(Type::INT4) => Value::Integer(<i32 as FromSql<Integer, Pg>>::from_sql(raw)?.into()),
        Some(Type::FLOAT8) => Value::Real(FromSql::<Double, Pg>::from_sql(raw)?),
        Some(Type::BYTEA) => Value::Blob(raw.as_bytes().to_owned()),
        _ => Value::Text(FromSql::<Text, Pg>::from_sql(raw)?),
    })
}
