//! The store: SQLite or PostgreSQL, with one writer at a time, and readers that never wait for it.
//!
//! Most of the other files add the queries for one subject to [`Transaction`].

mod accounts;
mod audit;
mod codec;
mod connection;
mod contests;
mod datagen;
mod deletion;
mod error;
#[cfg(test)]
pub mod examples;
mod games;
mod health;
mod history;
mod imports;
mod lists;
mod networks;
mod outdated;
mod owners;
mod planners;
mod played;
mod plays;
pub mod postgres;
mod registry;
mod repeats;
mod repositories;
mod rulings;
#[cfg(test)]
mod scenarios;
mod schedules;
mod search;
mod searches;
mod sign_in;
pub mod sqlite;
mod stages;
mod statement;
mod sums;
mod suspensions;
mod teams;
mod testing;
mod tokens;
mod tournaments;
mod transaction;
pub mod transfer;
mod tunes;
mod uploads;
mod value;
mod voiding;
mod workers;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rookery_files::BookLibrary;
use tokio::sync::Semaphore;

pub use self::accounts::StoredAccount;
use self::connection::Connection;
pub use self::error::{Result, StoreError};
pub use self::health::StoreProblem;
pub use self::history::history_name;
pub use self::imports::{GameSummaries, ImportHeader, ImportResults, ImportedGame};
pub use self::lists::{EntryEdits, StoredList};
pub use self::planners::{ActiveTournament, Term};
pub use self::played::{CourseSums, PackedGame, PlayedGame};
pub use self::plays::{Play, RatedTeam, TeamResult};
use self::postgres::{Postgres, Session};
pub use self::registry::{Application, Version};
pub use self::repeats::{Results, StoredJob};
pub use self::search::GameSearch;
pub use self::searches::SearchSums;
use self::sqlite::SqliteFile;
pub use self::sums::Sums;
pub use self::testing::{Stage, StoredTest, WorkerBuilds};
pub use self::tokens::StoredToken;
pub use self::tournaments::{Progress, StoreVersion};
use self::transaction::StoreContext;
pub use self::transaction::{Transaction, now_ms};
pub use self::tunes::{StoredTuner, TuneUpdate};
pub use self::uploads::MIN_FILE_BYTES;
use self::value::values;
pub use self::workers::{Activity, ConnectedWorker, Machine};

const MAX_READERS: usize = 8;
/// A write that takes this long is reported to users.
const SLOW_WRITE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Store(Arc<Shared>);

type OpenReader = Box<dyn Fn() -> Result<Box<dyn Connection>> + Send + Sync>;

struct Shared {
    /// `None` for SQLite.
    postgres: Option<Postgres>,
    open_reader: OpenReader,
    writer: Mutex<Box<dyn Connection>>,
    /// Writers queue here, in order, instead of each blocking a thread.
    write_permit: Arc<Semaphore>,
    idle_readers: Mutex<Vec<Box<dyn Connection>>>,
    read_permits: Arc<Semaphore>,
    context: StoreContext,
}

impl Store {
    /// Opens a SQLite file, creating or migrating it as needed. `books` holds the stored tournaments' opening books.
    pub fn open(path: &Path, books: BookLibrary) -> Result<Self> {
        let (writer, path) = (SqliteFile::open_writer(path)?, path.to_owned());
        let open_reader: OpenReader =
            Box::new(move || Ok(Box::new(SqliteFile::open(&path, "ro")?)));
        Ok(Self::new(None, new_arbiter_id()?, Box::new(writer), open_reader, books))
    }

    /// Uses a database that has been migrated. `arbiter` is the id under which this process has joined it.
    pub fn on_postgres(postgres: Postgres, arbiter: String, books: BookLibrary) -> Self {
        let (writer, server) = (Session::new(&postgres), postgres.clone());
        let open_reader: OpenReader = Box::new(move || Ok(Box::new(Session::new(&server))));
        Self::new(Some(postgres), arbiter, Box::new(writer), open_reader, books)
    }

    fn new(
        postgres: Option<Postgres>,
        arbiter: String,
        writer: Box<dyn Connection>,
        open_reader: OpenReader,
        books: BookLibrary,
    ) -> Self {
        let (health, schedules) = Default::default();
        Self(Arc::new(Shared {
            postgres,
            open_reader,
            writer: Mutex::new(writer),
            write_permit: Semaphore::new(1).into(),
            idle_readers: Mutex::default(),
            read_permits: Semaphore::new(MAX_READERS).into(),
            context: StoreContext { arbiter, books, health, schedules },
        }))
    }

    /// Runs one transaction on a SQLite file that no arbiter uses, and closes the file. This blocks.
    pub fn write_once<T, E: From<StoreError>>(
        path: &Path,
        work: impl FnOnce(&Transaction) -> Result<T, E>,
    ) -> Result<T, E> {
        let store = Self::open(path, BookLibrary::default())?;
        let mut writer = store.0.writer.lock();
        let value = Transaction::write(&mut **writer, &store.0.context)?.run(work)?;
        writer.close()?;
        Ok(value)
    }

    /// Whether other arbiters may change the store.
    pub fn is_shared(&self) -> bool {
        self.0.postgres.is_some()
    }

    /// Runs `work` in a transaction, which is on disk when this returns `Ok`.
    pub async fn write<T: Send + 'static, E: From<StoreError> + Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let write = |Shared { writer, context, .. }: &Shared| {
            let mut writer = writer.lock();
            context.health.time_write(|| Transaction::write(&mut **writer, context)?.run(work))
        };
        self.blocking(&self.0.write_permit, write).await?
    }

    /// Runs `work` on the store as it is at one moment.
    pub async fn read<T: Send + 'static, E: From<StoreError> + Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let read = |Shared { open_reader, idle_readers, context, .. }: &Shared| -> Result<T, E> {
            let idle = idle_readers.lock().pop();
            let mut reader = idle.map_or_else(open_reader, Ok)?;
            let result = Transaction::read(&mut *reader, context)?.run(work);
            idle_readers.lock().push(reader);
            result
        };
        self.unless_down(self.blocking(&self.0.read_permits, read)).await??
    }

    /// Makes any later write fail. A SQLite file can then be copied without its log.
    pub async fn close(&self) -> Result<()> {
        // A write may be waiting for a server that does not answer.
        self.0.postgres.iter().for_each(Postgres::hang_up);
        self.blocking(&self.0.write_permit, |shared| shared.writer.lock().close()).await?
    }

    /// Why games are not being stored, if they are not.
    pub fn problem(&self) -> Option<StoreProblem> {
        self.problem_after(SLOW_WRITE)
    }

    /// Like [`Self::problem`], but a write counts as slow once it has taken `slow`.
    pub fn problem_after(&self, slow: Duration) -> Option<StoreProblem> {
        self.0.context.health.problem(slow)
    }

    /// Awaits `work`, or fails if PostgreSQL is down. A frozen server would keep callers waiting for minutes.
    async fn unless_down<R>(&self, work: impl Future<Output = R>) -> Result<R> {
        let Some(postgres) = &self.0.postgres else { return Ok(work.await) };
        tokio::select! {
            biased;
            value = work => Ok(value),
            error = postgres.given_up() => Err(error),
        }
    }

    /// Waits for one of `permits`, and then does `work` off the async threads.
    async fn blocking<R: Send + 'static>(
        &self,
        permits: &Arc<Semaphore>,
        work: impl FnOnce(&Shared) -> R + Send + 'static,
    ) -> Result<R> {
        let permit = self.unless_down(permits.clone().acquire_owned()).await?;
        let shared = self.0.clone();
        let work = move || {
            // The thread holds the permit, since it goes on after a caller has hung up.
            let _permit = permit;
            work(&shared)
        };
        Ok(tokio::task::spawn_blocking(work).await?)
    }
}

pub fn new_arbiter_id() -> std::io::Result<String> {
    Ok(format!("{:016x}", getrandom::u64().map_err(std::io::Error::other)?))
}
