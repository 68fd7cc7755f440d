//! The store: a SQL database with one writer, and readers that never wait for the writer.
//!
//! Each of the other files adds the queries for one subject to [`Transaction`].

mod codec;
mod error;
mod games;
mod health;
mod history;
mod outdated;
mod owners;
mod played;
mod plays;
mod registry;
mod repeats;
#[cfg(test)]
mod scenarios;
mod schedules;
mod search;
pub mod sqlite;
mod statement;
mod sums;
mod suspensions;
mod tokens;
mod tournaments;
mod transaction;
mod uploads;
mod value;
mod voiding;
mod workers;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rookery_files::BookLibrary;
use tokio::sync::Semaphore;

pub use self::error::{Result, StoreError};
pub use self::health::StoreProblem;
pub use self::history::history_name;
pub use self::played::{CourseSums, PackedGame, PlayedGame};
pub use self::plays::{Play, RatedTeam, TeamResult};
pub use self::registry::{Application, Version};
pub use self::repeats::{Results, StoredJob};
pub use self::search::GameSearch;
pub use self::sums::Sums;
pub use self::tokens::{StoredToken, revoke_all_tokens};
pub use self::tournaments::{Progress, StoreVersion};
pub use self::transaction::{Transaction, now_ms};
pub use self::uploads::MIN_FILE_BYTES;
pub use self::workers::{Activity, Machine};
use self::{sqlite::Connection, transaction::StoreContext, value::values};

const MAX_READERS: usize = 8;
/// A write that takes this long is reported to users.
const SLOW_WRITE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    path: PathBuf,
    writer: Mutex<Connection>,
    /// Writers queue here, in order, instead of each blocking a thread.
    write_permit: Semaphore,
    idle_readers: Mutex<Vec<Connection>>,
    read_permits: Semaphore,
    context: StoreContext,
}

impl Store {
    /// Opens the database, creating or migrating it as needed. `books` holds the stored tournaments' opening books.
    pub fn open(path: &Path, books: BookLibrary) -> Result<Self> {
        let (health, schedules) = Default::default();
        Ok(Self(Arc::new(Shared {
            path: path.to_owned(),
            writer: Mutex::new(Connection::open_writer(path)?),
            write_permit: Semaphore::new(1),
            idle_readers: Mutex::default(),
            read_permits: Semaphore::new(MAX_READERS),
            context: StoreContext { books, health, schedules },
        })))
    }

    /// Runs `work` in a transaction, which is on disk when this returns `Ok`.
    pub async fn write<T: Send + 'static, E: From<StoreError> + Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let write = |Shared { writer, context, .. }: &Shared| {
            let mut writer = writer.lock();
            context.health.time_write(|| Transaction::write(&mut writer, context)?.run(work))
        };
        self.blocking(&self.0.write_permit, write).await?
    }

    /// Runs `work` on the store as it is at one moment.
    pub async fn read<T: Send + 'static, E: From<StoreError> + Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let read = |Shared { path, idle_readers, context, .. }: &Shared| -> Result<T, E> {
            let idle = idle_readers.lock().pop();
            let mut reader = idle.map_or_else(|| Connection::open(path, "ro"), Ok)?;
            let result = Transaction::read(&mut reader, context)?.run(work);
            idle_readers.lock().push(reader);
            result
        };
        self.blocking(&self.0.read_permits, read).await?
    }

    /// Checkpoints the database, so that its file can be copied alone. Any later write fails.
    pub async fn close(&self) -> Result<()> {
        Ok(self.blocking(&self.0.write_permit, |shared| shared.writer.lock().close()).await??)
    }

    /// Why games are not being stored, if they are not.
    pub fn problem(&self) -> Option<StoreProblem> {
        self.problem_after(SLOW_WRITE)
    }

    /// Like [`Self::problem`], but a write counts as slow once it has taken `slow`.
    pub fn problem_after(&self, slow: Duration) -> Option<StoreProblem> {
        self.0.context.health.problem(slow)
    }

    /// Waits for one of `permits`, and then does `work` off the async threads.
    async fn blocking<R: Send + 'static>(
        &self,
        permits: &Semaphore,
        work: impl FnOnce(&Shared) -> R + Send + 'static,
    ) -> Result<R> {
        let (_permit, shared) = (permits.acquire().await, self.0.clone());
        Ok(tokio::task::spawn_blocking(move || work(&shared)).await?)
    }
}
