//! Reaching Redis, with a password and TLS.
//!
//! No error from here holds any part of the URL but its host and port.

use std::{path::Path, time::Duration};

use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, ErrorKind, Pipeline, RedisFuture,
    RedisResult, ServerErrorKind, TlsCertificates, Value,
    aio::{ConnectionLike, MultiplexedConnection},
};
use rustls::pki_types::{CertificateDer, pem::PemObject};

use super::RedisQueue;
use crate::{ArbiterError, pem::read_pem};

const TIMEOUT: Duration = Duration::from_secs(3);

/// A connection that is made again, at its next use, after any failure. The dispatcher does the
/// retrying, and has other work to do meanwhile.
///
/// `redis::aio::ConnectionManager` would give up for good once its password was refused, and would
/// keep to a server that had gone silent or become a replica.
pub(super) struct Link {
    client: Client,
    open: Option<MultiplexedConnection>,
}

impl Link {
    pub fn new(client: Client) -> Self {
        Self { client, open: None }
    }

    pub fn unopened(&self) -> Self {
        Self::new(self.client.clone())
    }

    async fn take(&mut self) -> RedisResult<MultiplexedConnection> {
        if let Some(open) = self.open.take() {
            return Ok(open);
        }
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        self.client.get_multiplexed_async_connection_with_config(&config).await
    }
}

impl ConnectionLike for Link {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        Box::pin(async move {
            let mut open = self.take().await?;
            let answer = open.req_packed_command(command).await?.extract_error();
            // A new server does not know our script, and is about to be sent it.
            let no_script = ErrorKind::Server(ServerErrorKind::NoScript);
            if answer.as_ref().err().is_none_or(|error| error.kind() == no_script) {
                self.open = Some(open);
            }
            answer
        })
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        commands: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        Box::pin(async move {
            let mut open = self.take().await?;
            let answers = open.req_packed_commands(commands, offset, count).await?;
            self.open = Some(open);
            Ok(answers)
        })
    }

    fn get_db(&self) -> i64 {
        self.client.get_connection_info().redis_settings().db()
    }
}

/// `ca` holds the certificates to trust, instead of the system's.
pub async fn connect(url: &str, ca: Option<&Path>) -> Result<RedisQueue, ArbiterError> {
    // This fails only if the process has chosen already.
    #[allow(deprecated, reason = "`ring` lacks post-quantum key exchange, but builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut client = parse(url)?;
    if let Some(ca) = ca {
        client = trusting(&client, ca)?;
    }
    let address = client.get_connection_info().addr().to_string();
    RedisQueue::connect(client).await.map_err(|cause| {
        let cause = cause.to_string();
        let hint = hint(&cause.to_lowercase());
        ArbiterError::Redis { address, cause: format!("{cause}; {hint}") }
    })
}

fn parse(url: &str) -> Result<Client, ArbiterError> {
    let (scheme, rest) = url.trim().split_once("://").unwrap_or(("redis", url.trim()));
    // Otherwise the start of such a password could be taken for the host and port, and shown.
    let credentials = rest.rsplit_once('@').map_or("", |(credentials, _)| credentials);
    if !scheme.ends_with("unix") && credentials.contains(['/', '?', '#']) {
        return Err(ArbiterError::RedisUrl(
            "in a password, `/`, `?` and `#` are written %2F, %3F and %23".into(),
        ));
    }
    Client::open(format!("{scheme}://{rest}"))
        .map_err(|cause| ArbiterError::RedisUrl(cause.to_string()))
}

fn trusting(client: &Client, ca: &Path) -> Result<Client, ArbiterError> {
    let refuse = |cause: String| ArbiterError::RedisCa { path: ca.to_owned(), cause };
    let not_pem = |cause: &dyn std::fmt::Display| {
        refuse(format!("{cause}; name a PEM file with the certificate that signed Redis's"))
    };
    let server = client.get_connection_info().clone();
    if !matches!(server.addr(), ConnectionAddr::TcpTls { .. }) {
        return Err(refuse("it is for TLS; start `--redis` with rediss://".into()));
    }
    let pem = read_pem(ca).map_err(|cause| not_pem(&cause))?;
    if CertificateDer::pem_slice_iter(&pem).next().is_none() {
        return Err(not_pem(&"it holds no certificate"));
    }
    Client::build_with_tls(server, TlsCertificates { client_tls: None, root_cert: Some(pem) })
        .map_err(|cause| not_pem(&cause))
}

fn hint(cause: &str) -> &'static str {
    if cause.contains("version") || cause.contains("script") {
        "use Redis 6.2 or later, or leave `--redis` out to queue in the process"
    } else if cause.contains("auth") || cause.contains("password") {
        "give its password in the URL, as redis://:PASSWORD@HOST:PORT"
    } else if cause.contains("certificate") {
        "use a host name that its certificate has, and name its authority with `--redis-ca`"
    } else {
        "start `redis-server`, fix `--redis` (rediss:// is for TLS), or leave it out to queue in the process"
    }
}
