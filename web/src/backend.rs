//! The arbiter's services, as one visitor may call them.

use std::{convert::Infallible, sync::Arc};

use axum::{
    Router,
    extract::FromRequestParts,
    http::{header::AUTHORIZATION, request::Parts},
};
use parking_lot::Mutex;
use rookery_proto::{
    BadMessage, ConfigurationCache, MAX_MESSAGE_BYTES,
    v1::{
        self, arbiter_service_client::ArbiterServiceClient,
        browse_service_client::BrowseServiceClient, live_service_client::LiveServiceClient,
        play_service_client::PlayServiceClient, registry_service_client::RegistryServiceClient,
    },
};
use rookery_rules::Configuration;
use rookery_tournament::Tournament;
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
};

use crate::recent::Recent;

/// Makes the tournament that surveys a board, or says why there is none.
pub type Survey = fn(Configuration) -> Result<Tournament, String>;

/// What all visitors share.
#[derive(Clone)]
pub struct Site(Arc<Shared>);

struct Shared {
    services: Router,
    survey: Survey,
    bots: Vec<&'static str>,
    boards: Mutex<ConfigurationCache>,
    recent: Recent,
}

impl Site {
    pub fn new(services: Router, survey: Survey, bots: Vec<&'static str>) -> Self {
        Self(Arc::new(Shared {
            services,
            survey,
            bots,
            boards: Mutex::default(),
            recent: Recent::default(),
        }))
    }
}

#[derive(Clone)]
pub struct Backend {
    site: Site,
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

impl FromRequestParts<Site> for Backend {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, site: &Site) -> Result<Self, Infallible> {
        let token =
            parts.headers.get(AUTHORIZATION).and_then(|header| header.as_bytes().try_into().ok());
        Ok(Self { site: site.clone(), token: Token(token) })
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

    pub fn bots(&self) -> &[&str] {
        &self.site.0.bots
    }

    pub async fn status(&self, id: &str) -> Result<v1::TournamentStatus, Status> {
        let answer =
            self.arbiter().get_tournament(v1::GetTournamentRequest { id: id.to_owned() }).await?;
        Ok(answer.into_inner().status.unwrap_or_default())
    }

    pub async fn ratings(
        &self,
        scope: v1::GetRatingsRequest,
    ) -> Result<v1::GetRatingsResponse, Status> {
        Ok(self.arbiter().get_ratings(scope).await?.into_inner())
    }

    /// Reads a message that carries a board, without building the board's tables again.
    pub fn read<T>(
        &self,
        read: impl FnOnce(&mut ConfigurationCache) -> Result<T, BadMessage>,
    ) -> Result<T, Status> {
        Ok(read(&mut self.site.0.boards.lock())?)
    }

    pub fn survey(&self, board: Configuration) -> Result<Tournament, Status> {
        (self.site.0.survey)(board).map_err(Status::invalid_argument)
    }

    /// What was lately made for any visitor. It holds only what every reader may see.
    pub fn recent(&self) -> &Recent {
        &self.site.0.recent
    }

    fn channel(&self) -> Channel {
        InterceptedService::new(self.site.0.services.clone(), self.token.clone())
    }
}
