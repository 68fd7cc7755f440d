//! The client, and the token that each call carries.

use std::{io, path::Path};

use hyper_util::rt::TokioIo;
use rookery_proto::MAX_MESSAGE_BYTES;
use rookery_proto::v1;
use rookery_proto::v1::account_service_client::AccountServiceClient;
use rookery_proto::v1::arbiter_service_client::ArbiterServiceClient;
use rookery_proto::v1::arena_service_client::ArenaServiceClient;
use rookery_proto::v1::browse_service_client::BrowseServiceClient;
use rookery_proto::v1::play_service_client::PlayServiceClient;
use rookery_proto::v1::rating_service_client::RatingServiceClient;
use rookery_proto::v1::registry_service_client::RegistryServiceClient;
use rookery_proto::v1::test_service_client::TestServiceClient;
use rookery_proto::v1::worker_service_client::WorkerServiceClient;
use tokio::{io::DuplexStream, sync::mpsc};
use tokio_stream::Stream;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::{Interceptor, interceptor::InterceptedService};
use tonic::transport::Endpoint;
use tonic::{Request, Status, Streaming};

use crate::address::Address;
use crate::arbiters::{Arbiters, Target};
use crate::{BadSetting, Connection, Result, error::body};

/// Larger files are not searched for the token: they are programs or networks, not settings.
const MAX_SEARCHED_BYTES: u64 = 1 << 20;
/// A shorter token is not searched for, since any file might contain it by chance.
const MIN_SEARCHED_TOKEN_BYTES: usize = 12;
const PIPE_BYTES: usize = 256 * 1024;

type Authorised = InterceptedService<Arbiters, Bearer>;

/// A client of an arena's arbiters. It connects on first use, and anew after each outage. Clones
/// share the connection.
#[derive(Clone, Debug)]
pub struct Client {
    arbiters: Arbiters,
    bearer: Bearer,
}

impl Client {
    /// Creates a client for `https://HOST:PORT`, or for `http://HOST:PORT` whose scheme may be left
    /// out. Given several addresses with commas between them, it calls any arbiter that is serving.
    pub fn new(address: &str, token: Option<&str>) -> Result<Self> {
        Self::with_ca(address, token, None)
    }

    /// Like [`Self::new`]. With a PEM file `ca`, the client uses TLS and trusts that file's
    /// certificates instead of the system's.
    pub fn with_ca(address: &str, token: Option<&str>, ca: Option<&Path>) -> Result<Self> {
        let arbiters = Arbiters::new(Target::Addresses(Address::parse_list(address, ca)?));
        Ok(Self { arbiters, bearer: Bearer::new(token)? })
    }

    /// Creates a client of an arbiter in this process, which accepts connections from `listener`.
    pub fn in_process(listener: mpsc::Sender<DuplexStream>, token: &str) -> Result<Self> {
        let connect = tower::service_fn(move |_| {
            let listener = listener.clone();
            async move {
                let (client_end, arbiter_end) = tokio::io::duplex(PIPE_BYTES);
                listener.send(arbiter_end).await.map_err(|_| io::ErrorKind::ConnectionRefused)?;
                io::Result::Ok(TokioIo::new(client_end))
            }
        });
        let channel =
            Endpoint::from_static("http://in-process").connect_with_connector_lazy(connect);
        let bearer = Bearer::new(Some(token))?;
        Ok(Self { arbiters: Arbiters::new(Target::InProcess(channel)), bearer })
    }

    /// Returns the connection that calls now use, after choosing an arbiter if need be.
    pub async fn connection(&self) -> Result<Connection> {
        Ok(self.arbiters.connection().await?)
    }

    /// Opens a worker's stream. `requests` must have its `Hello` ready.
    pub async fn work(
        &self,
        requests: impl Stream<Item = v1::WorkRequest> + Send + 'static,
    ) -> Result<Streaming<v1::WorkResponse>> {
        self.work_on(&self.connection().await?, requests).await
    }

    /// Like [`Self::work`], for a caller that must know which connection the stream uses.
    pub async fn work_on(
        &self,
        connection: &Connection,
        requests: impl Stream<Item = v1::WorkRequest> + Send + 'static,
    ) -> Result<Streaming<v1::WorkResponse>> {
        let mut service =
            WorkerServiceClient::with_interceptor(connection.clone(), self.bearer.clone())
                .max_decoding_message_size(MAX_MESSAGE_BYTES);
        body(service.work(requests).await)
    }

    /// Returns true if a file contains this client's token, which uploading the file would leak.
    pub fn token_is_in(&self, file: &Path) -> bool {
        let header = self.bearer.0.as_ref().map(|header| header.as_bytes());
        let token = header.and_then(|header| header.strip_prefix(b"Bearer ")).unwrap_or_default();
        let is_small = file.metadata().is_ok_and(|found| found.len() <= MAX_SEARCHED_BYTES);
        // An archive of source is many small files.
        let is_small = is_small || file.ends_with("source.tar");
        let has_token = |content: Vec<u8>| content.windows(token.len()).any(|part| part == token);
        token.len() >= MIN_SEARCHED_TOKEN_BYTES
            && is_small
            && std::fs::read(file).is_ok_and(has_token)
    }

    pub(crate) fn check_upload(&self, file: &Path) -> Result<()> {
        match self.token_is_in(file) {
            false => Ok(()),
            true => Err(BadSetting::TokenInFile(file.to_owned()).into()),
        }
    }

    pub(crate) fn arbiter_service(&self) -> ArbiterServiceClient<Authorised> {
        ArbiterServiceClient::with_interceptor(self.arbiters.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn account_service(&self) -> AccountServiceClient<Authorised> {
        AccountServiceClient::with_interceptor(self.arbiters.clone(), self.bearer.clone())
    }

    pub(crate) fn arena_service(&self) -> ArenaServiceClient<Authorised> {
        ArenaServiceClient::with_interceptor(self.arbiters.clone(), self.bearer.clone())
    }

    pub(crate) fn rating_service(&self) -> RatingServiceClient<Authorised> {
        RatingServiceClient::with_interceptor(self.arbiters.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn play_service(&self) -> PlayServiceClient<Authorised> {
        PlayServiceClient::with_interceptor(self.arbiters.clone(), self.bearer.clone())
    }

    pub(crate) fn registry_service(&self) -> RegistryServiceClient<Authorised> {
        RegistryServiceClient::with_interceptor(self.arbiters.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn browse_service(&self) -> BrowseServiceClient<Authorised> {
        BrowseServiceClient::with_interceptor(self.arbiters.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn test_service(&self) -> TestServiceClient<Authorised> {
        TestServiceClient::with_interceptor(self.arbiters.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn worker_service(&self) -> WorkerServiceClient<Authorised> {
        WorkerServiceClient::with_interceptor(self.arbiters.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }
}

/// Adds the token to each call.
#[derive(Clone, Debug)]
pub(crate) struct Bearer(Option<AsciiMetadataValue>);

impl Bearer {
    fn new(token: Option<&str>) -> Result<Self> {
        let header = |token: &str| {
            let mut value: AsciiMetadataValue =
                format!("Bearer {}", token.trim()).parse().map_err(|_| BadSetting::Token)?;
            value.set_sensitive(true);
            Ok(value)
        };
        token.map(header).transpose().map(Self)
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
