//! All that is particular to PostgreSQL.
//!
//! Everything here that talks to the server blocks, and must be called off the async threads.

mod files;
mod membership;
mod schema;
mod session;
#[cfg(test)]
mod tests;
mod tls;
mod url;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_postgres::Config;
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::sync::CancellationToken;

pub use self::membership::{LiveArbiter, MemberSettings, Membership};
pub use self::session::Session;
pub use self::url::BadDatabaseUrl;
use super::StoreError;

/// How long a caller waits for a server that is thought to be down, in case it is only slow or has just returned.
const WAIT_WHILE_DOWN: Duration = Duration::from_secs(2);

/// Why a database cannot be used. No message holds the password.
#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    #[error("`--database`: {0}")]
    Url(#[from] BadDatabaseUrl),
    #[error(
        "cannot connect to PostgreSQL at {address}: {cause}; check that it runs, and the host, user, password, database and sslmode in `--database`"
    )]
    Unreachable { address: String, cause: Box<dyn std::error::Error + Send + Sync> },
    #[error(
        "the database has the encoding {0}; create one with `createdb --encoding UTF8 --template template0`"
    )]
    Encoding(String),
    #[error("the database was migrated by a later version of Rookery; upgrade this one")]
    TooNew,
    #[error(
        "the database is of an earlier version of Rookery; use the version that its arbiters have"
    )]
    TooOld,
    #[error(
        "another arbiter uses this database, and several arbiters need Redis; give every one the same `--redis`, or stop the other"
    )]
    SeveralWithoutRedis,
    #[error(
        "another arbiter of this arena has `--private`, and this one would let anyone read; give it `--private` too, or stop all the others first"
    )]
    OthersArePrivate,
    #[error("the database holds an arena already; name an empty one with `--database`")]
    HoldsAnArena,
    #[error("the database holds no arena; check its name in `--database`")]
    HoldsNoArena,
    #[error("cannot use the database: {0}")]
    Failed(StoreError),
}

impl DatabaseError {
    /// Whether the command is wrong, as opposed to something failing.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Url(_) | Self::Encoding(_) | Self::HoldsAnArena | Self::HoldsNoArena)
    }
}

impl From<StoreError> for DatabaseError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Unreachable { address, cause } => Self::Unreachable { address, cause },
            StoreError::TooNew => Self::TooNew,
            _ => Self::Failed(error),
        }
    }
}

/// How to connect to one database.
#[derive(Clone)]
pub struct Postgres {
    config: Arc<Config>,
    tls: MakeRustlsConnect,
    runtime: Handle,
    hung_up: CancellationToken,
    /// The server's processes for connections that were given up. If the server has not noticed, one of them
    /// may still hold the write lock.
    abandoned_backends: Arc<Mutex<Vec<String>>>,
    is_down: watch::Sender<bool>,
}

impl Postgres {
    /// Reads a URL, and the certificates that it names. Must be called within a Tokio runtime.
    pub fn new(url: &str) -> Result<Self, DatabaseError> {
        let (config, tls) = url::parse(url)?;
        let (runtime, hung_up) = (Handle::current(), CancellationToken::new());
        Ok(Self {
            config: config.into(),
            tls: MakeRustlsConnect::new(tls),
            runtime,
            hung_up,
            abandoned_backends: Arc::default(),
            is_down: watch::Sender::new(false),
        })
    }

    /// Makes every statement fail from now on, including those that are waiting for an answer.
    pub fn hang_up(&self) {
        self.hung_up.cancel();
    }

    pub fn set_down(&self, is_down: bool) {
        self.is_down.send_replace(is_down);
    }

    /// Returns when a caller that has just begun to wait for the server should give up.
    pub(super) async fn given_up(&self) -> StoreError {
        tokio::time::sleep(WAIT_WHILE_DOWN).await;
        // This cannot fail, since `self` holds the sender.
        let _ = self.is_down.subscribe().wait_for(|&is_down| is_down).await;
        let cause = session::ConnectionFailure::Silent.into();
        StoreError::Unreachable { address: url::address(&self.config), cause }
    }

    /// Returns the same database, which hangs up when `stop` is cancelled.
    pub fn cancelled_by(self, stop: &CancellationToken) -> Self {
        Self { hung_up: stop.child_token(), ..self }
    }

    /// Returns the same database, with sessions that have this name in `pg_stat_activity`.
    fn named(&self, name: String) -> Self {
        let mut config = Config::clone(&self.config);
        config.application_name(name);
        Self { config: config.into(), ..self.clone() }
    }
}
