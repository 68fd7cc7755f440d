//! The gRPC and HTTP interface. Each call is authorised and parsed here, and then passed to `logic`.

mod accounts;
mod arena;
mod browse;
mod feed;
mod gate;
mod health;
mod http;
mod live;
mod organisers;
mod play;
mod problems;
mod ratings;
mod redaction;
mod registry;
mod status;
mod testing;
pub mod tls;
mod workers;

use std::pin::Pin;
use std::str::FromStr;
use std::sync::{Arc, atomic::AtomicU64};
use std::time::Duration;

use axum::middleware::{from_fn, from_fn_with_state};
use futures_util::{Stream, StreamExt};
use ipnet::IpNet;
use rookery_proto::v1::account_service_server::AccountServiceServer;
use rookery_proto::v1::arbiter_service_server::ArbiterServiceServer;
use rookery_proto::v1::arena_service_server::ArenaServiceServer;
use rookery_proto::v1::browse_service_server::BrowseServiceServer;
use rookery_proto::v1::live_service_server::LiveServiceServer;
use rookery_proto::v1::play_service_server::PlayServiceServer;
use rookery_proto::v1::rating_service_server::RatingServiceServer;
use rookery_proto::v1::registry_service_server::RegistryServiceServer;
use rookery_proto::v1::test_service_server::TestServiceServer;
use rookery_proto::v1::worker_service_server::WorkerServiceServer;
use rookery_proto::{MAX_MESSAGE_BYTES, v1};
use rookery_tournament::{Engine, Program, Tournament, TournamentId};
use tokio::sync::{Notify, Semaphore, mpsc};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status, Streaming, service::Routes};

pub use self::http::http_routes;
use crate::logic::accounts::Accounts;
use crate::logic::backup::Backups;
use crate::logic::error::{Error, Result, Unauthenticated, invalid};
use crate::logic::fit::RatingsCache;
use crate::logic::intake::Delivery;
use crate::logic::lists::Lists;
use crate::logic::loading::Loader;
use crate::logic::metrics::Metrics;
use crate::logic::outage::OutageWatch;
use crate::logic::play::Plays;
use crate::logic::readiness::Readiness;
use crate::logic::registry::Registry;
use crate::logic::tokens::{Caller, Tokens};
use crate::logic::tournaments::Tournaments;
use crate::logic::uploads::Uploads;
use crate::logic::workers::Workers;
use crate::model::role::{Permission, Role};
use crate::model::work::WorkKind;
use crate::storage::{files::UploadError, store::Store};

/// Makes a dashboard's routes, given a router of the gRPC services for the dashboard to call. The dashboard
/// gets the same rate limit and token check as those services.
pub type Dashboard = fn(axum::Router) -> axum::Router;

/// Streams of live games that may be open at once. Spectators need no token.
pub const MAX_SPECTATORS: usize = 4_096;
const MAX_PAGE: u32 = 1_000;
/// How long an upload may go without sending data.
const STALL_TIMEOUT: Duration = Duration::from_secs(120);

type Reply<T> = Result<Response<T>, Status>;
type ReplyStream<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

/// What the handlers of all gRPC services and HTTP routes share.
pub struct Service {
    pub store: Store,
    pub tournaments: Tournaments,
    pub registry: Arc<Registry>,
    pub overall: Arc<RatingsCache>,
    pub plays: Arc<Plays>,
    pub workers: Arc<Workers>,
    pub tokens: Tokens,
    pub trusted_proxies: Arc<[IpNet]>,
    pub readiness: Readiness,
    pub accounts: Accounts,
    pub loader: Loader,
    pub lists: Lists,
    pub uploads: Uploads,
    pub backups: Backups,
    pub metrics: Arc<Metrics>,
    pub intake: mpsc::Sender<Delivery>,
    /// Notified when any tournament finishes.
    pub finished: Arc<Notify>,
    /// Notified when any games are stored.
    pub stored: Arc<Notify>,
    pub lease: Duration,
    pub outage: OutageWatch,
    pub stream_numbers: AtomicU64,
    pub stopping: CancellationToken,
    pub spectator_permits: Arc<Semaphore>,
}

impl Service {
    /// Returns all routes: gRPC with health and reflection, plain HTTP, and the dashboard.
    pub async fn routes(
        self,
        dashboard: Option<Dashboard>,
    ) -> Result<Routes, tonic_reflection::server::Error> {
        let gate =
            from_fn_with_state((self.tokens.clone(), self.trusted_proxies.clone()), gate::guard);
        let service = Arc::new(self);
        let (reporter, health) = tonic_health::server::health_reporter();
        health::report(reporter, service.outage.clone()).await;
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(rookery_proto::DESCRIPTOR)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let arbiter = ArbiterServiceServer::from_arc(service.clone());
        let routes = Routes::from(http::router(service.clone()))
            .add_service(arbiter.max_decoding_message_size(MAX_MESSAGE_BYTES))
            .add_service(AccountServiceServer::from_arc(service.clone()))
            .add_service(ArenaServiceServer::from_arc(service.clone()))
            .add_service(BrowseServiceServer::from_arc(service.clone()))
            .add_service(RatingServiceServer::from_arc(service.clone()))
            .add_service(RegistryServiceServer::from_arc(service.clone()))
            .add_service(LiveServiceServer::from_arc(service.clone()))
            .add_service(PlayServiceServer::from_arc(service.clone()))
            .add_service(
                TestServiceServer::from_arc(service.clone())
                    .max_decoding_message_size(MAX_MESSAGE_BYTES),
            )
            .add_service(WorkerServiceServer::from_arc(service))
            .add_service(health)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?);
        let services = routes.into_axum_router();
        let pages = dashboard.map(|dashboard| dashboard(services.clone())).unwrap_or_default();
        Ok(services.merge(pages).layer(gate).layer(from_fn(problems::as_json)).into())
    }

    /// Returns who made a call, if their role has the required permission.
    fn authorise<T>(&self, request: &Request<T>, required: Permission) -> Result<Caller> {
        let token = gate::token_hash(request.metadata().as_ref());
        // An in-process connection has `()` as its connection info. A process that has the data folder open is
        // the admin, even if the token in the admin's file has been revoked.
        if request.extensions().get::<()>().is_some() && self.tokens.is_admin_file_token(token) {
            return Ok(Caller::new(Role::Admin.word(), Role::Admin));
        }
        self.tokens.authorise(token, required)
    }

    /// Returns the tournaments with this caller's rights and quotas applied to every change.
    fn tournaments_of(&self, caller: &Caller) -> Tournaments {
        Tournaments { requester: Some(caller.clone()), ..self.tournaments.clone() }
    }

    /// Checks a tournament against the caller's rights and quotas, and resolves its registered bots. No file is
    /// opened before the checks, since an error could reveal another author's file.
    async fn check_and_resolve(
        &self,
        caller: &Caller,
        tournament: Option<v1::Tournament>,
        stored: Option<TournamentId>,
    ) -> Result<Tournament, Status> {
        let missing = || Status::invalid_argument("the request has no tournament");
        Ok(self.resolve(caller, tournament.ok_or_else(missing)?.try_into()?, stored).await?)
    }

    async fn resolve(
        &self,
        caller: &Caller,
        mut tournament: Tournament,
        stored: Option<TournamentId>,
    ) -> Result<Tournament> {
        caller.limit_open_ended_test(&mut tournament);
        caller.check_tournament(&tournament)?;
        let own = caller.clone();
        let read = self.store.read(move |tx| own.check_files(tx, &tournament).map(|()| tournament));
        // Registered bots are resolved after the check of files, since their files may belong to others.
        let tournament = self.registry.resolve(caller, read.await?, stored).await?;
        caller.check_tournament(&tournament).map(|()| tournament)
    }

    /// Starts a tournament that has been resolved.
    async fn start(
        &self,
        caller: &Caller,
        tournament: Tournament,
        is_survey: bool,
    ) -> Result<v1::TournamentStatus> {
        let is_built_in = |engine: &Engine| matches!(engine.program, Program::Builtin(_));
        let kind = match is_survey && tournament.engines.iter().all(is_built_in) {
            _ if tournament.format.is_self_play() => WorkKind::SelfPlay,
            true => WorkKind::Survey,
            false if caller.is_restricted() => WorkKind::Private,
            false => WorkKind::Official,
        };
        self.tournaments_of(caller).submit(kind, tournament, Vec::new(), |_, _| Ok(())).await
    }

    /// Returns a streaming response that ends with an error at shutdown, or when the caller's token is revoked,
    /// so that the client does not take the stream for complete.
    fn stream_response<T: Send + 'static, E: Into<Status>>(
        &self,
        caller: &Caller,
        stream: impl Stream<Item = Result<T, E>> + Send + 'static,
    ) -> Reply<ReplyStream<T>> {
        let (stopping, revoked) = (self.stopping.clone(), caller.revoked.clone());
        let items = stream
            .map(|item| item.map_err(Into::into))
            .take_until(stopping.clone().cancelled_owned())
            .take_until(revoked.clone().cancelled_owned());
        let final_error = futures_util::stream::once(async move {
            if revoked.is_cancelled() {
                return Some(Err(Error::from(Unauthenticated::Revoked).into()));
            }
            stopping.is_cancelled().then(|| Err(Error::ShuttingDown.into()))
        })
        .filter_map(std::future::ready);
        Ok(Response::new(Box::pin(items.chain(final_error))))
    }
}

/// Returns an upload's next message, unless its sender stalls or loses their token.
async fn next_message<T>(parts: &mut Streaming<T>, caller: &Caller) -> Result<Option<T>> {
    let wait = tokio::time::timeout(STALL_TIMEOUT, parts.message());
    let message = caller.revoked.run_until_cancelled(wait).await.ok_or(Unauthenticated::Revoked)?;
    message.map_err(|_| UploadError::Stalled)?.map_err(broken_upload)
}

fn parse<T: FromStr<Err: ToString>>(text: &str) -> Result<T, Status> {
    text.parse().map_err(|cause: T::Err| Status::invalid_argument(cause.to_string()))
}

fn page_size(asked: u32) -> usize {
    (if asked == 0 { MAX_PAGE } else { asked.min(MAX_PAGE) }) as usize
}

/// Converts the failure of an upload's stream, such as a message that is too large.
fn broken_upload(status: Status) -> Error {
    invalid(status.message())
}
