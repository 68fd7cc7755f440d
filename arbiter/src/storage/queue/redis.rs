//! The queue on Redis Streams. `apply.lua` does each request in one round trip.
//!
//! No error from here holds any part of the URL except its host and port.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use redis::{
    Client, ConnectionAddr, ErrorKind, InfoDict, RedisError, RedisResult, Script, ScriptInvocation,
    TlsCertificates,
};
use rookery_tournament::TournamentId;

use super::connection::Connection;
use super::request::{Lease, QueueReply, QueueRequest, WorkerId};
use crate::pem::{PemError, read_certificates};

/// The first version with `XPENDING … IDLE`, which finds the leases that have expired.
const OLDEST_VERSION: [u32; 2] = [6, 2];
const USE_A_LATER_REDIS: &str =
    "use Redis 6.2 or later, or leave `--redis` out to queue in the process";
static APPLY: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("apply.lua")));

pub type QueueError = RedisError;

/// Why an arbiter cannot start with the Redis that it was given.
#[derive(Debug, thiserror::Error)]
pub enum RedisSetupError {
    #[error(
        "`--redis` is not a Redis URL: {0}; write it as redis://HOST:PORT or \
         redis://:PASSWORD@HOST:PORT, with rediss:// for TLS"
    )]
    Url(RedisError),
    #[error(
        "`--redis` is not a Redis URL: in a password, write `/`, `?` and `#` as %2F, %3F and %23"
    )]
    UnescapedPassword,
    #[error("--redis-ca is only for TLS; start `--redis` with rediss://")]
    AuthorityWithoutTls,
    #[error("--redis-ca {}: {cause}; name a PEM file with the certificate that signed Redis's", path.display())]
    Authority { path: PathBuf, cause: PemError },
    #[error("Redis at {address} is version {version}; {USE_A_LATER_REDIS}")]
    TooOld { address: Box<ConnectionAddr>, version: String },
    #[error("cannot reach Redis at {address}: {cause}; {}", hint(address, cause))]
    Unreachable { address: Box<ConnectionAddr>, cause: RedisError },
}

#[derive(Clone)]
pub struct RedisQueue {
    connection: Connection,
    /// The start of every key.
    prefix: Arc<str>,
}

impl RedisQueue {
    /// Fails unless Redis is recent enough, answers and runs our script. `authority` holds the
    /// certificates to trust, instead of the system's.
    pub async fn connect(url: &str, authority: Option<&Path>) -> Result<Self, RedisSetupError> {
        let client = client(url, authority)?;
        let address = Box::new(client.get_connection_info().addr().clone());
        let queue = Self { connection: Connection::new(client), prefix: "rookery".into() };
        // An ACL may forbid `INFO`. The probe below then finds what an old Redis lacks.
        let info = queue.connection.run(|mut redis| async move {
            redis::cmd("INFO").arg("server").query_async::<InfoDict>(&mut redis).await
        });
        let info = match info.await {
            // Redis answers a long command without a password with a mere protocol error.
            Err(cause) if cause.code() == Some("NOAUTH") => {
                return Err(RedisSetupError::Unreachable { address, cause });
            }
            info => info.ok(),
        };
        let version = info.and_then(|info| info.get::<String>("redis_version"));
        if let Some(version) = version.filter(|version| is_too_old(version)) {
            return Err(RedisSetupError::TooOld { address, version });
        }
        queue.probe().await.map_err(|cause| RedisSetupError::Unreachable { address, cause })?;
        Ok(queue)
    }

    /// Checks that Redis works, by putting a job through the queue of a tournament that does not exist.
    pub async fn probe(&self) -> Result<(), QueueError> {
        let (offer, expire_after) = (vec![(0, None)], Some(Duration::ZERO));
        self.apply(0.into(), &QueueRequest { offer, expire_after, ..Default::default() }).await?;
        self.apply(0.into(), &QueueRequest { clear: true, ..Default::default() }).await.map(drop)
    }

    /// Keeps this arena's keys apart from others'. A restored backup has the same tournament ids.
    pub fn set_arena(&mut self, arena_id: &str) {
        self.prefix = format!("rookery:{arena_id:.16}").into();
    }

    /// Leaves a short-lived message under this arbiter's id, and returns the messages of the `others`.
    pub async fn exchange(
        &self,
        own_id: &str,
        message: Vec<u8>,
        lifetime: Duration,
        others: &[String],
    ) -> RedisResult<Vec<Option<Vec<u8>>>> {
        let key = |id: &str| format!("{}:arbiter:{id}", self.prefix);
        let mut commands = redis::pipe();
        commands.pset_ex(key(own_id), message, lifetime.as_millis() as u64).ignore();
        others.iter().for_each(|id| _ = commands.get(key(id)));
        self.connection.run(|mut redis| async move { commands.query_async(&mut redis).await }).await
    }

    pub async fn apply(&self, id: TournamentId, request: &QueueRequest) -> RedisResult<QueueReply> {
        let QueueRequest { clear, offer, renew, release, finish, lease, .. } = request;
        let pair = |lease: &Lease| (Some(lease.job), Some(lease.worker));
        let mut call =
            APPLY.key(&["jobs", "entries"].map(|key| format!("{}:{{{id}}}:{key}", self.prefix)));
        call.arg(clear);
        add_pairs(&mut call, offer.iter().map(|&(job, worker)| (Some(job), worker)));
        add_pairs(&mut call, renew.iter().map(pair));
        add_pairs(&mut call, release.iter().map(pair));
        add_pairs(&mut call, finish.iter().map(|&job| (Some(job), None)));
        call.arg(request.expire_after.map_or(String::new(), |age| age.as_millis().to_string()));
        add_pairs(&mut call, lease.iter().map(|wanted| (wanted.job, Some(wanted.worker))));
        call.arg(request.list_waiting);

        let answer =
            self.connection.run(|mut redis| async move { call.invoke_async(&mut redis).await });
        let (refused, expired, granted, waiting, leased, waiting_jobs) = answer.await?;
        let refused =
            Vec::<usize>::into_iter(refused).filter_map(|at| renew.get(at).copied()).collect();
        Ok(QueueReply { refused, expired, granted, waiting, leased, waiting_jobs })
    }
}

/// Adds a count, and then each job and worker. The empty string stands for `None`.
fn add_pairs(
    call: &mut ScriptInvocation<'_>,
    pairs: impl ExactSizeIterator<Item = (Option<u64>, Option<WorkerId>)>,
) {
    call.arg(pairs.len());
    for (job, worker) in pairs {
        call.arg(job.map_or(String::new(), |job| job.to_string()));
        call.arg(worker.map_or(String::new(), |worker| format!("{:016x}", worker.0)));
    }
}

fn client(url: &str, authority: Option<&Path>) -> Result<Client, RedisSetupError> {
    // This fails only if the process has a provider already.
    #[allow(deprecated, reason = "`ring` lacks post-quantum key exchange, but builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let (scheme, rest) = url.trim().split_once("://").unwrap_or(("redis", url.trim()));
    // The start of such a password could otherwise be taken for the host and port, and shown.
    let credentials = rest.rsplit_once('@').map_or("", |(credentials, _)| credentials);
    if !scheme.ends_with("unix") && credentials.contains(['/', '?', '#']) {
        return Err(RedisSetupError::UnescapedPassword);
    }
    let client = Client::open(format!("{scheme}://{rest}")).map_err(RedisSetupError::Url)?;
    let Some(path) = authority else { return Ok(client) };

    let server = client.get_connection_info().clone();
    if !matches!(server.addr(), ConnectionAddr::TcpTls { .. }) {
        return Err(RedisSetupError::AuthorityWithoutTls);
    }
    let unusable = |cause| RedisSetupError::Authority { path: path.to_owned(), cause };
    let (pem, _) = read_certificates(path).map_err(unusable)?;
    Client::build_with_tls(server, TlsCertificates { client_tls: None, root_cert: Some(pem) })
        .map_err(|cause| unusable(io::Error::other(cause).into()))
}

fn is_too_old(version: &str) -> bool {
    let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
    numbers.len() >= 2 && numbers[..] < OLDEST_VERSION[..]
}

fn hint(address: &ConnectionAddr, cause: &RedisError) -> &'static str {
    let uses_tls = matches!(address, ConnectionAddr::TcpTls { .. });
    match (cause.kind(), cause.code()) {
        (ErrorKind::AuthenticationFailed, _) | (_, Some("NOAUTH" | "WRONGPASS")) => {
            "give its password in the URL, as redis://:PASSWORD@HOST:PORT"
        }
        (_, Some("ERR")) => USE_A_LATER_REDIS,
        (ErrorKind::Io, _) if uses_tls && !cause.is_connection_refusal() && !cause.is_timeout() => {
            "use a host name that its certificate has, and name its authority with `--redis-ca`"
        }
        _ => {
            "start `redis-server`, fix `--redis` (rediss:// is for TLS), or leave it out to queue in the process"
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_redis_before_6_2_is_refused() {
        let refused = ["5.0.14", "6.0.16", "6.2.0", "6.10.1", "10.0.0"].map(super::is_too_old);
        assert_eq!(refused, [true, true, false, false, false]);
    }
}
