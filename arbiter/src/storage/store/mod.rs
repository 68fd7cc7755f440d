//! The SQLite store: one writer, and readers that never wait for it.

mod codec;
mod copies;
mod courses;
mod games;
mod group;
mod health;
mod history;
mod kinds;
mod outdated;
mod owners;
mod plays;
mod registry;
mod repeats;
#[cfg(test)]
mod scenarios;
mod schedules;
mod search;
mod suspensions;
mod tallies;
mod tokens;
mod tournaments;
mod uploads;
mod voiding;
mod workers;

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use copies::{inspect, revoke_all_tokens, snapshot};
pub use courses::CourseSums;
pub use games::{Packed, Played};
pub use history::history_name;
pub use kinds::Kind;
use parking_lot::Mutex;
pub use plays::{Play, RatedTeam, TeamResult};
pub use registry::{Application, Version};
pub use repeats::{Results, StoredJob};
use rookery_tournament::{Library, TournamentId};
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use rusqlite_migration::{M, Migrations};
pub use search::Search;
pub use tallies::Sums;
use tokio::sync::Semaphore;
pub use tournaments::Progress;
pub use uploads::LEAST_FILE_BYTES;
pub use workers::{Activity, Machine};

use self::{health::Health, schedules::Schedules};

/// A released migration is never edited: add another.
const MIGRATIONS: &[M<'_>] = &[
    M::up(include_str!("migrations/01-initial.sql")),
    M::up(include_str!("migrations/02-kinds-and-repeats.sql")),
];
const MAX_READERS: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("it was written by a later version of Rookery; upgrade")]
    TooNew,
    #[error("cannot bring its format up to date: {0}")]
    Migration(#[from] rusqlite_migration::Error),
    #[error("it holds damaged data: {0}")]
    Damaged(String),
    #[error("its thread failed: {0}")]
    Thread(#[from] tokio::task::JoinError),
}

impl StoreError {
    pub fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<StoreError> for tonic::Status {
    fn from(error: StoreError) -> Self {
        tracing::error!("the store failed: {error}");
        Self::internal(format!("the arbiter's store failed: {error}"))
    }
}

#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    path: PathBuf,
    writer: Mutex<Connection>,
    /// Writers queue here, in order, instead of each blocking a thread.
    write_turn: Semaphore,
    health: Health,
    idle_readers: Mutex<Vec<Connection>>,
    read_turns: Semaphore,
    schedules: Schedules,
    books: Library,
}

/// One transaction. All that it reads is of one moment.
pub struct Tx<'a> {
    sql: &'a Connection,
    health: &'a Health,
    schedules: &'a Schedules,
    books: &'a Library,
    group: RefCell<group::Group>,
}

impl Store {
    /// `books` is where the stored tournaments' books are.
    pub fn open(path: &Path, books: Library) -> Result<Self, StoreError> {
        let mut writer = Connection::open(path)?;
        // Games are about a kilobyte each, and smaller pages would leave much of each unused.
        writer.execute_batch(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
        )?;
        if writer.pragma_query_value(None, "user_version", |row| row.get::<_, usize>(0))?
            > MIGRATIONS.len()
        {
            return Err(StoreError::TooNew);
        }
        Migrations::from_slice(MIGRATIONS).to_latest(&mut writer)?;
        writer.set_prepared_statement_cache_capacity(128);
        Ok(Self(Arc::new(Shared {
            path: path.to_owned(),
            writer: Mutex::new(writer),
            write_turn: Semaphore::new(1),
            health: Health::default(),
            idle_readers: Mutex::default(),
            read_turns: Semaphore::new(MAX_READERS),
            schedules: Schedules::default(),
            books,
        })))
    }

    /// Runs `work` in a transaction, which is on disk when this returns `Ok`.
    pub async fn write<T, E>(
        &self,
        work: impl FnOnce(&Tx<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
    {
        self.in_turn(&self.0.write_turn, |shared| {
            let mut writer = shared.writer.lock();
            let _writing = shared.health.writing();
            shared.transact(&mut writer, TransactionBehavior::Immediate, work)
        })
        .await?
    }

    /// Runs `work` on a snapshot of the store.
    pub async fn read<T, E>(
        &self,
        work: impl FnOnce(&Tx<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
    {
        self.in_turn(&self.0.read_turns, |shared| -> Result<T, E> {
            let idle = shared.idle_readers.lock().pop();
            let open = || {
                Connection::open_with_flags(
                    &shared.path,
                    OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
                )
            };
            let mut reader = idle.map_or_else(open, Ok).map_err(StoreError::from)?;
            let result = shared.transact(&mut reader, TransactionBehavior::Deferred, work);
            shared.idle_readers.lock().push(reader);
            result
        })
        .await?
    }

    /// Moves all that is in the write-ahead log into the store's own file, so that a copy of that
    /// file is whole. Any later write fails.
    pub async fn close(&self) -> Result<(), StoreError> {
        let sql = "PRAGMA wal_checkpoint(TRUNCATE); PRAGMA query_only = ON";
        let closed =
            self.in_turn(&self.0.write_turn, |shared| shared.writer.lock().execute_batch(sql));
        Ok(closed.await??)
    }

    /// Waits for one of `turns`, and then does `work` off the async threads.
    async fn in_turn<R: Send + 'static>(
        &self,
        turns: &Semaphore,
        work: impl FnOnce(&Shared) -> R + Send + 'static,
    ) -> Result<R, StoreError> {
        let _turn = turns.acquire().await;
        let shared = self.0.clone();
        tokio::task::spawn_blocking(move || work(&shared)).await.map_err(StoreError::from)
    }
}

impl Shared {
    fn transact<T, E: From<StoreError>>(
        &self,
        connection: &mut Connection,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Tx<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let Self { health, schedules, books, .. } = self;
        let transaction =
            connection.transaction_with_behavior(behavior).map_err(|error| health.note(error))?;
        let tx = Tx { sql: &transaction, health, schedules, books, group: RefCell::default() };
        let value = work(&tx)?;
        tx.settle()?;
        transaction.commit().map_err(|error| health.note(error))?;
        Ok(value)
    }
}

impl Tx<'_> {
    /// Writes a page to disk and changes no data, to learn whether the store can be written.
    pub fn write_nothing_new(&self) -> Result<(), StoreError> {
        let version: u32 = self.sql.pragma_query_value(None, "user_version", |row| row.get(0))?;
        Ok(self.sql.pragma_update(None, "user_version", version)?)
    }

    fn execute(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize, StoreError> {
        self.sql.prepare_cached(sql)?.execute(params).map_err(|error| self.health.note(error))
    }

    fn query<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> Result<T, StoreError>,
    ) -> Result<C, StoreError> {
        self.sql.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    fn query_first<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> Result<T, StoreError>,
    ) -> Result<Option<T>, StoreError> {
        self.sql.prepare_cached(sql)?.query_and_then(params, read)?.next().transpose()
    }
}

fn id_at(row: &rusqlite::Row<'_>, column: usize) -> Result<TournamentId, StoreError> {
    row.get::<_, String>(column)?.parse().map_err(StoreError::damaged)
}

fn from_json<T: serde::de::DeserializeOwned>(row: &rusqlite::Row<'_>) -> Result<T, StoreError> {
    serde_json::from_str(&row.get::<_, String>(0)?).map_err(StoreError::damaged)
}

pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn commits_wait_for_the_disk() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("db"), Library::default()).unwrap();
        let level = store
            .write(|tx| tx.query_first("PRAGMA synchronous", [], |row| Ok(row.get::<_, u8>(0)?)));
        assert_eq!(level.await.unwrap(), Some(2), "2 is FULL");
    }

    #[test]
    fn a_store_from_a_later_version_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
        assert!(matches!(Store::open(&path, Library::default()), Err(StoreError::TooNew)));
    }
}
