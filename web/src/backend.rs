//! Clients for the arbiter's gRPC services, which send the visitor's own token with each call.

use rookery_proto::v1::{GetRatingsRequest, GetRatingsResponse};
use std::{convert::Infallible, sync::Arc};

use axum::{Router, extract::FromRequestParts, http::request::Parts};
use parking_lot::Mutex;
use rookery_proto::v1::account_service_client::AccountServiceClient;
use rookery_proto::v1::arbiter_service_client::ArbiterServiceClient;
use rookery_proto::v1::arena_service_client::ArenaServiceClient;
use rookery_proto::v1::browse_service_client::BrowseServiceClient;
use rookery_proto::v1::live_service_client::LiveServiceClient;
use rookery_proto::v1::play_service_client::PlayServiceClient;
use rookery_proto::v1::rating_service_client::RatingServiceClient;
use rookery_proto::v1::registry_service_client::RegistryServiceClient;
use rookery_proto::v1::test_service_client::TestServiceClient;
use rookery_proto::{ADDRESS_HEADER, BadMessage, ConfigurationCache, MAX_MESSAGE_BYTES, v1};
use rookery_rules::Configuration;
use rookery_tournament::Tournament;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::{Request, Status};

use crate::cache::TextCache;

pub const AUTHORS: &[&str] = &["author", "organiser", "admin"];
pub const ORGANISERS: &[&str] = &["organiser", "admin"];
/// A form offers the bots of this many thousand versions. Others can be typed.
const MAX_PAGES_OF_BOTS: usize = 10;

/// Builds the tournament that surveys a board.
pub type SurveyBuilder = fn(Configuration) -> Result<Tournament, Box<dyn std::error::Error>>;

/// What the dashboard offers that only the crates above it know.
pub struct Offers {
    pub survey: SurveyBuilder,
    /// The built-in bots, with the default opponent first.
    pub bots: Vec<&'static str>,
    pub starters: Vec<Starter>,
}

/// A bot to download and start from.
pub struct Starter {
    /// As in an address.
    pub name: &'static str,
    pub language: &'static str,
    /// The name and the text of each file.
    pub files: &'static [(&'static str, &'static str)],
}

/// The state that all requests share.
pub struct SharedState {
    pub services: Router,
    pub offers: Offers,
    pub boards: Mutex<ConfigurationCache>,
    pub cache: TextCache,
}

#[derive(Clone)]
pub struct Backend {
    shared: Arc<SharedState>,
    visitor: Visitor,
}

/// The headers that say who the visitor is: their token and their address.
#[derive(Clone)]
pub struct Visitor(Vec<(&'static str, AsciiMetadataValue)>);

impl Interceptor for Visitor {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        for (name, value) in &self.0 {
            request.metadata_mut().insert(*name, value.clone());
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
        let header =
            |name: &'static str| Some((name, parts.headers.get(name)?.as_bytes().try_into().ok()?));
        let visitor =
            Visitor(["authorization", ADDRESS_HEADER].into_iter().filter_map(header).collect());
        Ok(Self { shared: shared.clone(), visitor })
    }
}

type Channel = InterceptedService<Router, Visitor>;

impl Backend {
    pub fn accounts(&self) -> AccountServiceClient<Channel> {
        AccountServiceClient::new(self.channel())
    }

    pub fn arena(&self) -> ArenaServiceClient<Channel> {
        ArenaServiceClient::new(self.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub fn arbiter(&self) -> ArbiterServiceClient<Channel> {
        ArbiterServiceClient::new(self.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub fn browse(&self) -> BrowseServiceClient<Channel> {
        BrowseServiceClient::new(self.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub fn lists(&self) -> RatingServiceClient<Channel> {
        RatingServiceClient::new(self.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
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
        &self.shared.offers.bots
    }

    pub fn starters(&self) -> &[Starter] {
        &self.shared.offers.starters
    }

    pub async fn me(&self) -> Result<v1::GetMeResponse, Status> {
        Ok(self.accounts().get_me(v1::GetMeRequest {}).await?.into_inner())
    }

    /// Returns the visitor's account, if its role is among `roles`. This only keeps a page of forms from someone who
    /// could not use it: the arbiter checks each call.
    pub async fn account_as(&self, roles: &[&str]) -> Result<v1::Account, Status> {
        let account = self.me().await?.account.ok_or_else(|| Status::unauthenticated(""))?;
        if roles.contains(&&*account.role) {
            Ok(account)
        } else {
            Err(Status::permission_denied(""))
        }
    }

    pub async fn settings(&self, id: &str) -> Result<v1::GetSettingsResponse, Status> {
        Ok(self
            .arena()
            .get_settings(v1::GetSettingsRequest { id: id.to_owned() })
            .await?
            .into_inner())
    }

    pub async fn version(&self, engine: String) -> Result<v1::EngineVersion, Status> {
        Ok(self
            .registry()
            .get_engine(v1::GetEngineRequest { engine })
            .await?
            .into_inner()
            .engine
            .unwrap_or_default())
    }

    /// Returns the newest versions of the visitor or of their team.
    pub async fn own_versions(&self, limit: u32) -> Result<Vec<v1::EngineVersion>, Status> {
        Ok(self
            .registry()
            .list_engines(v1::ListEnginesRequest { after: None, limit, own: true })
            .await?
            .into_inner()
            .items)
    }

    /// Returns the names of the bots that have an admitted version.
    pub async fn admitted_bots(&self) -> Result<Vec<String>, Status> {
        let (mut names, mut request) = (Vec::new(), v1::ListEnginesRequest::default());
        for _ in 0..MAX_PAGES_OF_BOTS {
            let page = self.registry().list_engines(request.clone()).await?.into_inner();
            names.extend(
                page.items
                    .into_iter()
                    .filter(|it| it.admission() == v1::Admission::Admitted)
                    .map(|it| it.name),
            );
            names.dedup();
            request.after = page.next;
            if request.after.is_none() {
                break;
            }
        }
        Ok(names)
    }

    pub async fn status(&self, id: &str) -> Result<v1::TournamentStatus, Status> {
        let answer =
            self.arbiter().get_tournament(v1::GetTournamentRequest { id: id.to_owned() }).await?;
        Ok(answer.into_inner().status.unwrap_or_default())
    }

    /// `number` is PGN's `GameNumber`, which is the index plus one. `replayed_by` asks for the original of a replayed game.
    pub async fn game(
        &self,
        id: &str,
        number: u64,
        replayed_by: Option<u32>,
    ) -> Result<v1::Game, Status> {
        let index =
            number.checked_sub(1).ok_or_else(|| Status::not_found("games are numbered from 1"))?;
        let request = v1::SearchGamesRequest {
            id: id.into(),
            after: index.checked_sub(1),
            limit: 1,
            replayed_by,
            ..Default::default()
        };
        let found = self.browse().search_games(request).await?.into_inner().items.pop();
        found
            .filter(|game| game.index == index)
            .ok_or_else(|| Status::not_found(format!("game {number} is not stored")))
    }

    pub async fn rating_list(
        &self,
        request: v1::GetRatingListRequest,
    ) -> Result<v1::GetRatingListResponse, Status> {
        Ok(self.browse().get_rating_list(request).await?.into_inner())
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
        (self.shared.offers.survey)(board)
            .map_err(|cause| Status::invalid_argument(cause.to_string()))
    }

    /// Returns the cache that all visitors share. Store in it only what every reader may see.
    pub fn cache(&self) -> &TextCache {
        &self.shared.cache
    }

    fn channel(&self) -> Channel {
        InterceptedService::new(self.shared.services.clone(), self.visitor.clone())
    }
}
