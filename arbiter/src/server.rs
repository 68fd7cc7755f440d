//! Wiring the arbiter's parts together, and serving them.

use std::{io, sync::Arc, time::Duration};

use futures_util::future::{OptionFuture, try_join};
use futures_util::{FutureExt, Stream, StreamExt};
use rookery_proto::v1::State;
use rookery_tournament::TournamentId;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};
use tokio::net::TcpListener;
use tokio::sync::{Notify, Semaphore, mpsc, watch};
use tokio::task::JoinSet;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tonic::transport::Server;
use tonic::transport::server::{Connected, TcpIncoming};

use crate::api::tls::{Certificate, accept_tls};
use crate::api::{MAX_SPECTATORS, Service};
use crate::logic::accounts::Accounts;
use crate::logic::arbiters::{ChangeWatcher, Peers};
use crate::logic::backup::{BackupSource, Backups};
use crate::logic::dispatch::{Dependencies, DispatcherHandle};
use crate::logic::fit::{Fitter, RatingsCache, fit_outdated};
use crate::logic::intake::{Intake, MAX_GROUP};
use crate::logic::lists::Lists;
use crate::logic::loading::Loader;
use crate::logic::metrics::Metrics;
use crate::logic::play::Plays;
use crate::logic::readiness::Readiness;
use crate::logic::refit_requests::RefitRequests;
use crate::logic::registry::Registry;
use crate::logic::tokens::{TokenFileError, Tokens, read_or_create};
use crate::logic::tournaments::Tournaments;
use crate::logic::uploads::Uploads;
use crate::logic::workers::Workers;
use crate::model::work::WorkKind;
use crate::storage::folder::{DATABASE, QUEUE_ID, unusable};
use crate::storage::opening::{JoinedDatabase, Storage};
use crate::storage::queue::{Queue, RedisQueue};
use crate::storage::store::postgres::{DatabaseError, MemberSettings, Postgres};
use crate::storage::store::{self, StoreError};
use crate::storage::unneeded_files;
use crate::{ArbiterError, Settings};

type Result<T, E = ArbiterError> = std::result::Result<T, E>;

const PING_INTERVAL: Duration = Duration::from_secs(30);
/// How long calls in progress may take to end at shutdown.
const GRACE: Duration = Duration::from_secs(2);

fn failed(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> ArbiterError {
    ArbiterError::Failed(cause.into())
}

fn store_failure(settings: &Settings, cause: StoreError) -> ArbiterError {
    match settings.database {
        Some(_) => DatabaseError::from(cause).into(),
        None => unusable(&settings.data.join(DATABASE))(cause).into(),
    }
}

/// An arbiter that has its store and its queue, and is ready to serve.
pub struct Arbiter {
    settings: Settings,
    storage: Storage,
    /// Set with PostgreSQL.
    shared: Option<SharedArena>,
    tokens: Tokens,
    queue: Queue,
    tls: Option<Certificate>,
}

/// What an arbiter on PostgreSQL has that one on SQLite has not.
struct SharedArena {
    database: JoinedDatabase,
    peers: Arc<Peers>,
    /// Ends only if this arbiter must stop.
    renewing: AbortOnDropHandle<DatabaseError>,
}

impl SharedArena {
    async fn join(postgres: Postgres, settings: &Settings) -> Result<Self> {
        let Settings { lease, private, .. } = *settings;
        let member = MemberSettings { uses_redis: settings.redis.is_some(), private, lease };
        let (database, membership) = JoinedDatabase::join(postgres, member).await?;
        tracing::info!("joined the arena on PostgreSQL as the arbiter {}", database.arbiter_id);
        let peers = Peers::new(database.arbiter_id.clone(), database.postgres.clone(), lease);
        // Renewing starts now, since the rest of the start may be long, or wait for a frozen arbiter's lock.
        let renewing =
            AbortOnDropHandle::new(tokio::spawn(peers.clone().keep_renewing(membership)));
        Ok(Self { database, peers, renewing })
    }
}

enum Mode {
    Cluster,
    /// Serves workers and clients in this process, and browsers on the listener if there is one.
    InProcess(Option<TcpListener>),
}

impl Arbiter {
    /// Connects to Redis, opens the store, and brings the store up to date.
    pub async fn open(settings: Settings) -> Result<Self> {
        let tls = settings.tls.clone().map(Certificate::load).transpose()?;
        let postgres = settings.database.as_deref().map(Postgres::new).transpose()?;
        let mut redis = None;
        if let Some(url) = &settings.redis {
            redis = Some(RedisQueue::connect(url, settings.redis_ca.as_deref()).await?);
        }
        let data = &settings.data;
        let shared = match postgres {
            Some(postgres) => Some(SharedArena::join(postgres, &settings).await?),
            None => None,
        };
        let database = shared.as_ref().map(|shared| &shared.database);
        let storage = match database {
            Some(database) => Storage::on_postgres(data, database)?,
            None => Storage::on_sqlite(data, settings.books.clone())?,
        };
        if let Some(queue) = &mut redis {
            queue.set_arena(&match database {
                Some(database) => database.arena_id.clone(),
                None => read_or_create(&data.join(QUEUE_ID)).map_err(unusable(data))?,
            });
        }
        let store = &storage.store;
        fit_outdated(store).await.map_err(|cause| store_failure(&settings, cause))?;
        let tokens = Tokens::open(
            data,
            settings.private,
            settings.rate_limit,
            settings.quotas,
            store.clone(),
        )
        .await;
        let tokens = tokens.map_err(|error| match error {
            TokenFileError::Folder(cause) => cause.into(),
            TokenFileError::Store(cause) => store_failure(&settings, cause),
        })?;
        let queue = redis.map_or_else(|| Queue::Memory(Arc::default()), Queue::Redis);
        Ok(Self { settings, storage, shared, tokens, queue, tls })
    }

    /// Serves gRPC and HTTP until `stop`, going on with every stored tournament that is running.
    pub async fn serve(mut self, listener: TcpListener, stop: CancellationToken) -> Result<()> {
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        match self.tls.take() {
            Some(tls) => self.run(accept_tls(incoming, tls), Mode::Cluster, stop).await,
            None => self.run(incoming, Mode::Cluster, stop).await,
        }
    }

    /// Serves clients in this process until `stop`. Their workers run programs in place, so nothing
    /// is uploaded, and a stored tournament continues only once a client updates or resumes it.
    /// With `browsers`, also serves that listener, and continues the stored games with people.
    pub async fn serve_in_process(
        self,
        connections: mpsc::Receiver<DuplexStream>,
        browsers: Option<TcpListener>,
        stop: CancellationToken,
    ) -> Result<()> {
        self.run(ReceiverStream::new(connections).map(Ok), Mode::InProcess(browsers), stop).await
    }

    async fn run(
        mut self,
        incoming: impl Stream<
            Item = io::Result<impl AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static>,
        >,
        mode: Mode,
        stop: CancellationToken,
    ) -> Result<()> {
        // Dropping the set stops the tasks. Each may stop anywhere, since all that matters is in the store.
        let mut tasks = JoinSet::new();
        let service = self.start(&mode, &mut tasks, stop.clone()).await?;
        let renewing = OptionFuture::from(self.shared.take().map(|shared| shared.renewing));
        let routes = service.routes(self.settings.dashboard).await.map_err(failed)?;
        let server = |pings: bool| {
            let server = Server::builder().accept_http1(true);
            server
                .http2_keepalive_interval(pings.then_some(PING_INTERVAL))
                .add_routes(routes.clone())
        };
        let main = server(matches!(mode, Mode::Cluster))
            .serve_with_incoming_shutdown(incoming, stop.cancelled());
        let browsers = async {
            let Mode::InProcess(Some(listener)) = mode else { return Ok(()) };
            let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
            server(true).serve_with_incoming_shutdown(incoming, stop.cancelled()).await
        };
        let served = tokio::select! {
            served = try_join(main, browsers) => served.map(drop).map_err(failed),
            () = stop.cancelled().then(|()| tokio::time::sleep(GRACE)) => Ok(()),
            Some(refusal) = renewing => Err(refusal.map_or_else(failed, Into::into)),
            Some(Err(panic)) = tasks.join_next() => Err(failed(panic)),
        };
        tasks.shutdown().await;
        served.and(self.storage.store.close().await.map_err(failed))
    }

    /// Spawns the background tasks, and returns the service that answers calls.
    async fn start(
        &self,
        mode: &Mode,
        tasks: &mut JoinSet<()>,
        stopping: CancellationToken,
    ) -> Result<Service> {
        let Self { settings, storage: Storage { store, files, books, .. }, tokens, queue, .. } =
            self;
        let lease = settings.lease;
        let metrics = Arc::new(Metrics::new().map_err(failed)?);
        let refits = Arc::new(RefitRequests::default());
        let running =
            self.resume(mode, &refits).await.map_err(|cause| store_failure(settings, cause))?;
        let peers = self.shared.as_ref().map(|shared| &shared.peers);
        let outage = peers.map_or_else(|| watch::channel(None).1, |peers| peers.outage());
        let dependencies = Dependencies {
            store: store.clone(),
            queue: queue.clone(),
            metrics: metrics.clone(),
            refits: refits.clone(),
            outage: outage.clone(),
            lease,
        };
        let (dispatcher, dispatching) = DispatcherHandle::new(dependencies, running);
        let tournaments = Tournaments {
            store: store.clone(),
            uploads: matches!(mode, Mode::Cluster).then(|| files.clone()),
            builtins: settings.builtins.clone().into(),
            books: books.clone(),
            dispatcher: dispatcher.clone(),
            refits: refits.clone(),
            requester: None,
        };
        let workers = Arc::new(Workers::new(store.clone(), dispatcher.clone(), refits.clone()));
        let registry = Registry::new(tournaments.clone(), files.clone());
        let overall = RatingsCache::new(store.clone());
        let plays = Plays::new(tournaments.clone(), registry.clone(), overall.clone());
        let (stored, finished): (Arc<Notify>, Arc<Notify>) = Default::default();
        let (intake, deliveries) = mpsc::channel(2 * MAX_GROUP);

        tasks.spawn(dispatching);
        let reports = Intake {
            tournaments: tournaments.clone(),
            metrics: metrics.clone(),
            stored: stored.clone(),
        };
        tasks.spawn(reports.run(deliveries));
        let fitter =
            Fitter { store: store.clone(), refits, dispatcher, finished: finished.clone() };
        tasks.spawn(fitter.run());
        tasks.spawn(workers.clone().run());
        tasks.spawn(registry.clone().run());
        tasks.spawn(plays.clone().run());
        let lists = Lists { tournaments: tournaments.clone(), overall: overall.clone() };
        tasks.spawn(lists.clone().keep_up_to_date());
        if let Some(files) = tournaments.uploads.clone() {
            tasks.spawn(unneeded_files::keep_removing(store.clone(), files));
            tasks.spawn(tournaments.clone().keep_ending_contests());
        }
        if store.is_shared() {
            let (tournaments, plays, tokens) = (tournaments.clone(), plays.clone(), tokens.clone());
            tasks.spawn(ChangeWatcher { tournaments, plays, tokens }.run());
        }
        if let (Some(peers), Queue::Redis(redis)) = (peers, queue) {
            tasks.spawn(
                peers.clone().keep_exchanging(redis.clone(), tournaments.dispatcher.clone()),
            );
        }
        let backup_source = match &self.shared {
            Some(shared) => BackupSource::Postgres(shared.database.postgres.clone()),
            None => BackupSource::Folder(settings.data.clone()),
        };
        let (store, files, tokens) = (store.clone(), files.clone(), tokens.clone());
        let uploads =
            Uploads { store: store.clone(), files: files.clone(), tokens: tokens.clone() };
        Ok(Service {
            store: store.clone(),
            tokens: tokens.clone(),
            trusted_proxies: settings.trusted_proxies.clone().into(),
            readiness: Readiness::new(store.clone(), queue.clone(), outage.clone()),
            backups: Backups::new(backup_source, files.clone()),
            accounts: Accounts::new(tournaments.clone(), tokens),
            loader: Loader::new(tournaments.clone(), registry.clone(), uploads.clone()),
            uploads,
            lists,
            stream_numbers: 0.into(),
            spectator_permits: Arc::new(Semaphore::new(MAX_SPECTATORS)),
            tournaments,
            registry,
            overall,
            plays,
            workers,
            metrics,
            intake,
            finished,
            stored,
            lease,
            outage,
            stopping,
        })
    }

    /// Requests a fit of each stored tournament that this mode continues. Returns the ids to dispatch.
    async fn resume(
        &self,
        mode: &Mode,
        refits: &RefitRequests,
    ) -> store::Result<Vec<TournamentId>> {
        let mut resumed = self.storage.store.read(|tx| tx.unfinished()).await?;
        if let Mode::InProcess(browsers) = mode {
            resumed.retain(|it| browsers.is_some() && it.kind == WorkKind::GameWithPeople);
        }
        refits.request(resumed.iter().map(|it| it.id));
        Ok(resumed.iter().filter(|it| it.state == State::Running).map(|it| it.id).collect())
    }
}
