//! The arbiter's face to the network. Each call is authorised and parsed here, then handed on.

mod browse;
mod gate;
mod http;
mod live;
mod organisers;
mod play;
mod problems;
mod redaction;
mod registry;
mod status;
pub mod tls;
mod workers;

use std::{
    pin::Pin,
    str::FromStr,
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use axum::middleware::{from_fn, from_fn_with_state};
use futures_util::{Stream, StreamExt};
use ipnet::IpNet;
use rookery_proto::{
    MAX_MESSAGE_BYTES,
    v1::{
        arbiter_service_server::ArbiterServiceServer, browse_service_server::BrowseServiceServer,
        live_service_server::LiveServiceServer, play_service_server::PlayServiceServer,
        registry_service_server::RegistryServiceServer, worker_service_server::WorkerServiceServer,
    },
};
use rookery_tournament::{Tournament, TournamentId};
use tokio::sync::{Notify, Semaphore, mpsc};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status, service::Routes};

pub use self::http::http_routes;
use crate::{
    logic::{
        backup::Backups,
        error::{Error, Unauthenticated, invalid},
        fit::Overall,
        intake::Delivery,
        metrics::Metrics,
        play::Plays,
        quotas::{Quotas, Requester},
        readiness::Readiness,
        registry::Registry,
        tokens::{Caller, Tokens},
        tournaments::Tournaments,
        uploads::Uploads,
        workers::Workers,
    },
    model::role::{Need, Role},
};

/// Makes the routes of a dashboard, given the arbiter's services to call. Its routes pass the same
/// rate limit and the same check for a token as they do.
pub type Dashboard = fn(axum::Router) -> axum::Router;

/// Streams of live games that may be open at once. Spectators need no token.
pub const MAX_SPECTATORS: usize = 4_096;
const MAX_PAGE: u32 = 1_000;

type Answer<T> = Result<Response<T>, Status>;
type Answers<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

pub struct Service {
    pub tournaments: Tournaments,
    pub registry: Arc<Registry>,
    pub overall: Arc<Overall>,
    pub plays: Arc<Plays>,
    pub workers: Arc<Workers>,
    pub tokens: Tokens,
    pub trusted_proxies: Arc<[IpNet]>,
    pub readiness: Readiness,
    pub quotas: Quotas,
    pub uploads: Uploads,
    pub backups: Backups,
    pub metrics: Arc<Metrics>,
    pub intake: mpsc::Sender<Delivery>,
    /// Told when any tournament finishes.
    pub finished: Arc<Notify>,
    /// Told when any games are stored.
    pub stored: Arc<Notify>,
    pub lease: Duration,
    pub stream_numbers: AtomicU64,
    pub stopping: CancellationToken,
    /// A permit for each spectator.
    pub spectator_permits: Arc<Semaphore>,
}

impl Service {
    /// gRPC, with health and reflection, and plain HTTP beside it.
    pub async fn routes(
        self,
        dashboard: Option<Dashboard>,
    ) -> Result<Routes, tonic_reflection::server::Error> {
        let gate =
            from_fn_with_state((self.tokens.clone(), self.trusted_proxies.clone()), gate::guard);
        let service = Arc::new(self);
        let (reporter, health) = tonic_health::server::health_reporter();
        reporter.set_serving::<ArbiterServiceServer<Self>>().await;
        reporter.set_serving::<WorkerServiceServer<Self>>().await;
        reporter.set_serving::<RegistryServiceServer<Self>>().await;
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(rookery_proto::DESCRIPTOR)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let routes = Routes::from(http::router(service.clone()))
            .add_service(
                ArbiterServiceServer::from_arc(service.clone())
                    .max_decoding_message_size(MAX_MESSAGE_BYTES),
            )
            .add_service(BrowseServiceServer::from_arc(service.clone()))
            .add_service(RegistryServiceServer::from_arc(service.clone()))
            .add_service(LiveServiceServer::from_arc(service.clone()))
            .add_service(PlayServiceServer::from_arc(service.clone()))
            .add_service(WorkerServiceServer::from_arc(service))
            .add_service(health)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?);
        let services = routes.into_axum_router();
        let pages = dashboard.map(|dashboard| dashboard(services.clone())).unwrap_or_default();
        Ok(services.merge(pages).layer(gate).layer(from_fn(problems::as_json)).into())
    }

    /// Returns who made a call, if their role meets the need.
    fn authorise<T>(&self, request: &Request<T>, need: Need) -> Result<Caller, Error> {
        let token = gate::token_hash(request.metadata().as_ref());
        // What tonic knows about a pipe within the process is `()`. Whoever has the data folder open
        // is the admin, even if the token in its file has been revoked.
        if request.extensions().get::<()>().is_some() && self.tokens.is_own(token) {
            return Ok(Caller::new(Role::Admin.word(), Role::Admin));
        }
        self.tokens.authorise(token, need)
    }

    fn requester(&self, caller: &Caller) -> Requester {
        Requester { caller: caller.clone(), quotas: self.quotas }
    }

    /// The tournaments, as far as this caller may change them.
    fn tournaments_of(&self, caller: &Caller) -> Tournaments {
        Tournaments { requester: Some(self.requester(caller)), ..self.tournaments.clone() }
    }

    /// Refuses what an author may not run before any file is opened, since an error could tell of
    /// another's file.
    async fn permitted(
        &self,
        caller: &Caller,
        mut tournament: Tournament,
        stored: Option<TournamentId>,
    ) -> Result<Tournament, Error> {
        let requester = self.requester(caller);
        requester.limit_open_ended_test(&mut tournament);
        requester.check(&tournament)?;
        let own = requester.clone();
        let read = self
            .tournaments
            .store
            .read(move |tx| own.check_files(tx, &tournament).map(|()| tournament));
        // Only now, since a registered bot's files need not be the caller's own.
        let tournament = self.registry.resolve(caller, read.await?, stored).await?;
        requester.check(&tournament).map(|()| tournament)
    }

    /// Breaks a stream off at shutdown, or when its caller's token is revoked, with an error, so
    /// that nobody takes it for whole.
    fn streamed<T: Send + 'static, E: Into<Status>>(
        &self,
        caller: &Caller,
        stream: impl Stream<Item = Result<T, E>> + Send + 'static,
    ) -> Answer<Answers<T>> {
        let (stopping, revoked) = (self.stopping.clone(), caller.revoked.clone());
        let items = stream
            .map(|item| item.map_err(Into::into))
            .take_until(stopping.clone().cancelled_owned())
            .take_until(revoked.clone().cancelled_owned());
        let farewell = futures_util::stream::once(async move {
            if revoked.is_cancelled() {
                return Some(Err(Error::from(Unauthenticated::Revoked).into()));
            }
            stopping.is_cancelled().then(|| Err(Error::ShuttingDown.into()))
        })
        .filter_map(std::future::ready);
        Ok(Response::new(Box::pin(items.chain(farewell))))
    }
}

fn parse<T: FromStr<Err: ToString>>(text: &str) -> Result<T, Status> {
    text.parse().map_err(|cause: T::Err| Status::invalid_argument(cause.to_string()))
}

fn page_size(asked: u32) -> usize {
    (if asked == 0 { MAX_PAGE } else { asked.min(MAX_PAGE) }) as usize
}

/// The stream that carries an upload has failed, as when one of its messages is too large.
fn broken_upload(status: Status) -> Error {
    invalid(status.message())
}
