//! How an arbiter is set up.

use std::{path::PathBuf, time::Duration};

use ipnet::IpNet;
use rookery_files::BookLibrary;
use rookery_tournament::Builtin;

use crate::api::{Dashboard, tls::TlsFiles};
use crate::logic::quotas::Quotas;

/// How an arbiter is set up. It has no `Debug`, since `database` and `redis` may hold a password.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The folder for the store, uploads and tokens. It is created if missing.
    pub data: PathBuf,
    /// The URL of a PostgreSQL database, which then holds the store and the uploads in place of `data`.
    pub database: Option<String>,
    /// The Redis to queue jobs in. Without one, the queue is in the process.
    pub redis: Option<String>,
    /// A PEM file of the certificates to trust for `rediss://`, instead of the system's.
    pub redis_ca: Option<PathBuf>,
    /// How long a silent worker keeps its jobs.
    pub lease: Duration,
    /// The versions given to built-in bots that are submitted without one.
    pub builtins: Vec<Builtin>,
    /// Books that this process has indexed already, to use instead of uploaded ones.
    pub books: Option<BookLibrary>,
    pub quotas: Quotas,
    /// Whether reading needs a token too.
    pub private: bool,
    /// Calls a second, for each author, each reader, and each address with no token. 0 for any number.
    pub rate_limit: u32,
    /// The proxies whose `X-Forwarded-For` names the caller.
    pub trusted_proxies: Vec<IpNet>,
    pub dashboard: Option<Dashboard>,
    /// If set, the arbiter serves only TLS, with these files.
    pub tls: Option<TlsFiles>,
}

impl Settings {
    pub const RATE_LIMIT: u32 = 200;

    /// Returns the default settings, with the in-process queue and leases of 15 seconds.
    pub fn new(data: PathBuf) -> Self {
        Self {
            data,
            database: None,
            redis: None,
            redis_ca: None,
            lease: Duration::from_secs(15),
            builtins: Vec::new(),
            books: None,
            quotas: Quotas::DEFAULT,
            private: false,
            rate_limit: Self::RATE_LIMIT,
            trusted_proxies: Vec::new(),
            dashboard: None,
            tls: None,
        }
    }
}
