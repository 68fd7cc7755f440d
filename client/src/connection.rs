//! The connection to an arbiter, and the token that each call carries.

use std::{io, path::Path, time::Duration};

use hyper_util::rt::TokioIo;
use rookery_proto::{
    MAX_MESSAGE_BYTES,
    v1::{
        self, arbiter_service_client::ArbiterServiceClient, play_service_client::PlayServiceClient,
        registry_service_client::RegistryServiceClient, worker_service_client::WorkerServiceClient,
    },
};
use tokio::{io::DuplexStream, sync::mpsc};
use tokio_stream::Stream;
use tonic::{
    Request, Status, Streaming,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::Endpoint,
};

use crate::{BadSetting, ClientError, proxy::GrpcChannel, tls};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Pings find a connection that was cut without a word.
const PING_INTERVAL: Duration = Duration::from_secs(5);
const PING_TIMEOUT: Duration = Duration::from_secs(15);
/// A token is kept in a text file, and not in a program or a network.
const MAX_SEARCHED_BYTES: u64 = 1 << 20;
/// An admin may have chosen a word so short that any file has it.
const MIN_SEARCHED_TOKEN_BYTES: usize = 12;
const PIPE_BYTES: usize = 256 * 1024;

type Authorised = InterceptedService<GrpcChannel, Bearer>;

/// A handle to one arbiter. It connects on first use and after a break, and its clones share the connection.
#[derive(Clone, Debug)]
pub struct Client {
    address: String,
    channel: GrpcChannel,
    bearer: Bearer,
}

impl Client {
    /// A client of the arbiter at `https://HOST:PORT`, `http://HOST:PORT` or, for the same, `HOST:PORT`.
    /// It must be made inside a Tokio runtime.
    pub fn new(address: &str, token: Option<&str>) -> Result<Self, ClientError> {
        Self::trusting(address, token, None)
    }

    /// As [`Self::new`]. Given a PEM file `ca`, it uses TLS, and trusts that file's certificates
    /// instead of the system's.
    pub fn trusting(
        address: &str,
        token: Option<&str>,
        ca: Option<&Path>,
    ) -> Result<Self, ClientError> {
        let scheme = if ca.is_some() { "https" } else { "http" };
        let address = if address.contains("://") {
            address.to_owned()
        } else {
            format!("{scheme}://{address}")
        };
        let endpoint = Endpoint::from_shared(address.clone())
            .ok()
            .filter(|endpoint| {
                matches!(endpoint.uri().scheme_str(), Some("http" | "https"))
                    && endpoint.uri().host().is_some_and(|host| !host.is_empty())
            })
            .ok_or_else(|| BadSetting::Address(address.clone()))?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_TIMEOUT);
        let endpoint = match (endpoint.uri().scheme_str(), ca) {
            (Some("https"), _) => tls::secure(endpoint, ca)?,
            (_, None) => endpoint,
            (_, Some(_)) => return Err(BadSetting::CaWithoutTls(address).into()),
        };
        Ok(Self {
            address,
            channel: GrpcChannel(endpoint.connect_lazy()),
            bearer: Bearer::new(token)?,
        })
    }

    /// A client of an arbiter in this process, which accepts the connections sent to `listener`.
    pub fn in_process(
        listener: mpsc::Sender<DuplexStream>,
        token: &str,
    ) -> Result<Self, ClientError> {
        let connect = tower::service_fn(move |_| {
            let listener = listener.clone();
            async move {
                let (ours, theirs) = tokio::io::duplex(PIPE_BYTES);
                listener
                    .send(theirs)
                    .await
                    .map_err(|_| io::Error::from(io::ErrorKind::ConnectionRefused))?;
                io::Result::Ok(TokioIo::new(ours))
            }
        });
        let channel =
            Endpoint::from_static("http://in-process").connect_with_connector_lazy(connect);
        Ok(Self {
            address: "this process".to_owned(),
            channel: GrpcChannel(channel),
            bearer: Bearer::new(Some(token))?,
        })
    }

    /// Where the arbiter is, for messages.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Opens a worker's stream. `requests` must have its `Hello` ready.
    pub async fn work(
        &self,
        requests: impl Stream<Item = v1::WorkRequest> + Send + 'static,
    ) -> Result<Streaming<v1::WorkResponse>, ClientError> {
        self.answer(self.worker_service().work(requests).await)
    }

    pub(crate) fn arbiter_service(&self) -> ArbiterServiceClient<Authorised> {
        ArbiterServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn play_service(&self) -> PlayServiceClient<Authorised> {
        PlayServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
    }

    pub(crate) fn registry_service(&self) -> RegistryServiceClient<Authorised> {
        RegistryServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn worker_service(&self) -> WorkerServiceClient<Authorised> {
        WorkerServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// The body of an answer, or an error that says which address failed.
    pub(crate) fn answer<T>(
        &self,
        result: Result<tonic::Response<T>, Status>,
    ) -> Result<T, ClientError> {
        result.map(tonic::Response::into_inner).map_err(|status| match status.into() {
            ClientError::Unavailable { status, .. } => {
                ClientError::Unavailable { address: Some(self.address.clone()), status }
            }
            other => other,
        })
    }
}

/// Adds the token to each call.
#[derive(Clone, Debug)]
pub(crate) struct Bearer(Option<AsciiMetadataValue>);

impl Bearer {
    fn new(token: Option<&str>) -> Result<Self, ClientError> {
        let header = |token: &str| {
            let mut value: AsciiMetadataValue =
                format!("Bearer {}", token.trim()).parse().map_err(|_| BadSetting::Token)?;
            value.set_sensitive(true);
            Ok(value)
        };
        token.map(header).transpose().map(Self)
    }
}

impl Client {
    /// Whether a file has this client's token in it. Workers and organisers can read what is uploaded.
    pub fn holds_token(&self, file: &Path) -> bool {
        let header = self.bearer.0.as_ref().map(|header| header.as_bytes());
        let token = header.and_then(|header| header.strip_prefix(b"Bearer ")).unwrap_or_default();
        let is_small = file.metadata().is_ok_and(|found| found.len() <= MAX_SEARCHED_BYTES);
        let has_it = |content: Vec<u8>| content.windows(token.len()).any(|part| part == token);
        token.len() >= MIN_SEARCHED_TOKEN_BYTES && is_small && std::fs::read(file).is_ok_and(has_it)
    }

    pub(crate) fn check_upload(&self, file: &Path) -> Result<(), ClientError> {
        match self.holds_token(file) {
            false => Ok(()),
            true => Err(BadSetting::TokenInFile(file.to_owned()).into()),
        }
    }
}

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}
