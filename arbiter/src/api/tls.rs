//! TLS for gRPC and HTTP on one port. tonic's own TLS offers only h2, which shuts out HTTP/1.1 clients.

use std::{fs, io, path::PathBuf, sync::Arc, time::Duration};

use axum::{Router, http::HeaderMap};
use futures_util::{Stream, StreamExt};
use rustls::ServerConfig;
use tokio::{net::TcpStream, sync::mpsc, time::timeout};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, service::Routes, transport::Server};

use super::status::refusal;
use crate::pem::{PemError, read_certificates, read_key};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HANDSHAKES: usize = 16_384;
/// The first byte that a client of TLS sends.
const HANDSHAKE_RECORD: u8 = 22;

#[derive(Clone, Debug)]
pub struct TlsFiles {
    /// The arbiter's certificate, followed by any intermediate certificates.
    pub certificate: PathBuf,
    /// The certificate's private key, with no passphrase.
    pub key: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error("--tls-cert {}: {}; name a PEM file with the arbiter's certificate, then any intermediate ones", .0.display(), .1)]
    Certificate(PathBuf, PemError),
    #[error("--tls-key {}: {}; name a PEM file with the certificate's private key, with no passphrase", .0.display(), .1)]
    Key(PathBuf, PemError),
}

/// The certificate in use. It is reloaded when its files change.
pub(crate) struct Certificate {
    files: TlsFiles,
    acceptor: TlsAcceptor,
    /// Hashes of the two files when they were last read, whether or not they were valid.
    last_seen: [Option<blake3::Hash>; 2],
}

impl Certificate {
    pub fn load(files: TlsFiles) -> Result<Self, TlsError> {
        Ok(Self { last_seen: files.hashes(), acceptor: files.acceptor()?, files })
    }

    /// Returns the acceptor for a new connection. A half-written renewal leaves the old certificate in use.
    fn acceptor(&mut self) -> TlsAcceptor {
        let hashes = self.files.hashes();
        if std::mem::replace(&mut self.last_seen, hashes) != hashes {
            match self.files.acceptor() {
                Ok(renewed) => {
                    let path = self.files.certificate.display();
                    tracing::info!("loaded the new certificate in {path}");
                    self.acceptor = renewed;
                }
                Err(cause) => tracing::warn!("{cause}. The old certificate stays in use"),
            }
        }
        self.acceptor.clone()
    }
}

impl TlsFiles {
    fn hashes(&self) -> [Option<blake3::Hash>; 2] {
        [&self.certificate, &self.key].map(|path| Some(blake3::hash(&fs::read(path).ok()?)))
    }

    fn acceptor(&self) -> Result<TlsAcceptor, TlsError> {
        let bad_certificate = |cause| TlsError::Certificate(self.certificate.clone(), cause);
        let bad_key = |cause| TlsError::Key(self.key.clone(), cause);
        let (_, chain) = read_certificates(&self.certificate).map_err(bad_certificate)?;
        let key = read_key(&self.key).map_err(bad_key)?;
        #[allow(deprecated, reason = "`ring` lacks post-quantum key exchange, but builds anywhere")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|cause| match cause {
                rustls::Error::InvalidCertificate(_) => bad_certificate(PemError::Rejected(cause)),
                rustls::Error::InconsistentKeys(_) => bad_key(PemError::WrongKey),
                _ => bad_key(PemError::Rejected(cause)),
            })?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Arc::new(config).into())
    }
}

/// Returns the connections that complete a TLS handshake. A client that speaks plain HTTP is told to use
/// `https://`, since a closed connection would look like an outage, and the client would keep retrying.
pub(crate) fn accept_tls(
    connections: impl Stream<Item = io::Result<TcpStream>>,
    mut certificate: Certificate,
) -> impl Stream<Item = io::Result<TlsStream<TcpStream>>> {
    let (to_refuse, plain) = mpsc::channel(64);
    tokio::spawn(refuse_plain_connections(plain));
    let greet = move |connection: io::Result<TcpStream>| {
        let (acceptor, to_refuse) = (certificate.acceptor(), to_refuse.clone());
        let handshake = async move {
            let connection = match connection {
                Ok(connection) => connection,
                Err(cause) => return Some(Err(cause)),
            };
            let mut first = [0];
            connection.peek(&mut first).await.ok()?;
            if first != [HANDSHAKE_RECORD] {
                let _ = to_refuse.try_send(connection);
                return None;
            }
            let log = |cause: &io::Error| tracing::debug!("a TLS handshake failed: {cause}");
            acceptor.accept(connection).await.inspect_err(log).ok().map(Ok)
        };
        async { timeout(HANDSHAKE_TIMEOUT, handshake).await.ok()? }
    };
    connections.map(greet).buffer_unordered(MAX_HANDSHAKES).filter_map(std::future::ready)
}

async fn refuse_plain_connections(connections: mpsc::Receiver<TcpStream>) {
    let router = Router::new().fallback(async |headers: HeaderMap| {
        let hint = "this arbiter speaks TLS; write its address as https://HOST:PORT";
        refusal(&headers, Status::failed_precondition(hint))
    });
    let served = Server::builder()
        .accept_http1(true)
        .add_routes(Routes::from(router))
        .serve_with_incoming(ReceiverStream::new(connections).map(io::Result::Ok));
    let _ = served.await;
}
