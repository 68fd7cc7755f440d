//! Clients for the arbiter's gRPC services, which send the visitor's own token with each call.

use rookery_proto::v1::{GetRatingsRequest, GetRatingsResponse};
use std::{convert::Infallible, sync::Arc};

use axum::{Router, extract::FromRequestParts, http::header::AUTHORIZATION, http::request::Parts};
use parking_lot::Mutex;
use rookery_proto::v1::arbiter_service_client::ArbiterServiceClient;
use rookery_proto::v1::browse_service_client::BrowseServiceClient;
use rookery_proto::v1::live_service_client::LiveServiceClient;
use rookery_proto::v1::play_service_client::PlayServiceClient;
use rookery_proto::v1::registry_service_client::RegistryServiceClient;
use rookery_proto::v1::test_service_client::TestServiceClient;
use rookery_proto::{BadMessage, ConfigurationCache, MAX_MESSAGE_BYTES, v1};
use rookery_rules::Configuration;
use rookery_tournament::Tournament;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::{Request, Status};

use crate::cache::TextCache;

/// Builds the tournament that surveys a board.
pub type SurveyBuilder = fn(Configuration) -> Result<Tournament, Box<dyn std::error::Error>>;

/// The state that all requests share.
pub struct SharedState {
    pub services: Router,
    pub survey: SurveyBuilder,
    pub bots: Vec<&'static str>,
    pub boards: Mutex<ConfigurationCache>,
    pub cache: TextCache,
}

#[derive(Clone)]
pub struct Backend {
    shared: Arc<SharedState>,
    token: Token,
}

#[derive(Clone)]
pub struct Token(Option<AsciiMetadataValue>);

impl Interceptor for Token {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.0 {
            request.metadata_mut().insert("authorization", token.clone());
        }
        Ok(request)
    }
}

impl FromRequestParts<Arc<SharedState>> for Backend {
    type Rejection = Infallible;

    async fn from_request_parts(
        parts: &mut Parts,
        shared: &Arc<SharedState>,
    ) -> Result<Self, Infallible> {
        let token =
            parts.headers.get(AUTHORIZATION).and_then(|header| header.as_bytes().try_into().ok());
        Ok(Self { shared: shared.clone(), token: Token(token) })
    }
}

type Channel = InterceptedService<Router, Token>;

impl Backend {
    pub fn arbiter(&self) -> ArbiterServiceClient<Channel> {
        ArbiterServiceClient::new(self.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub fn browse(&self) -> BrowseServiceClient<Channel> {
        BrowseServiceClient::new(self.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub fn live(&self) -> LiveServiceClient<Channel> {
        LiveServiceClient::new(self.channel())
    }

    pub fn play(&self) -> PlayServiceClient<Channel> {
        PlayServiceClient::new(self.channel())
    }

    pub fn registry(&self) -> RegistryServiceClient<Channel> {
        RegistryServiceClient::new(self.channel())
    }

    pub fn tests(&self) -> TestServiceClient<Channel> {
        TestServiceClient::new(self.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub async fn test(&self, id: String) -> Result<v1::TestStatus, Status> {
        Ok(self
            .tests()
            .get_test(v1::GetTestRequest { id })
            .await?
            .into_inner()
            .status
            .unwrap_or_default())
    }

    pub fn bots(&self) -> &[&str] {
        &self.shared.bots
    }

    pub async fn status(&self, id: &str) -> Result<v1::TournamentStatus, Status> {
        let answer =
            self.arbiter().get_tournament(v1::GetTournamentRequest { id: id.to_owned() }).await?;
        Ok(answer.into_inner().status.unwrap_or_default())
    }

    pub async fn ratings(&self, scope: GetRatingsRequest) -> Result<GetRatingsResponse, Status> {
        Ok(self.arbiter().get_ratings(scope).await?.into_inner())
    }

    /// Decodes a message that holds a board, using the shared cache of boards and their move tables.
    pub fn read<T>(
        &self,
        read: impl FnOnce(&mut ConfigurationCache) -> Result<T, BadMessage>,
    ) -> Result<T, Status> {
        Ok(read(&mut self.shared.boards.lock())?)
    }

    pub fn survey(&self, board: Configuration) -> Result<Tournament, Status> {
        (self.shared.survey)(board).map_err(|cause| Status::invalid_argument(cause.to_string()))
    }

    /// Returns the cache that all visitors share. Store in it only what every reader may see.
    pub fn cache(&self) -> &TextCache {
        &self.shared.cache
    }

    fn channel(&self) -> Channel {
        InterceptedService::new(self.shared.services.clone(), self.token.clone())
    }
}
