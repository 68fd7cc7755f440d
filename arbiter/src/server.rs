//! Wiring the arbiter's parts together, and serving them.

use std::{fs::File, io, sync::Arc, time::Duration};

use futures_util::{Stream, StreamExt, future::try_join};
use rookery_files::Library;
use rookery_proto::v1::State;
use tokio::{
    io::{AsyncRead, AsyncWrite, DuplexStream},
    net::TcpListener,
    sync::{Notify, mpsc},
    task::JoinSet,
};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::{
    Server,
    server::{Connected, TcpIncoming},
};

use crate::{
    ArbiterError, Settings,
    api::{
        MAX_SPECTATORS, Service,
        tls::{Certificate, secured},
    },
    logic::{
        backup::Backups,
        dispatch::{Dependencies, DispatcherHandle},
        fit::{Fitter, Overall, fit_outdated},
        intake::{Intake, MAX_GROUP},
        metrics::Metrics,
        play::Plays,
        readiness::Readiness,
        refit_requests::RefitRequests,
        registry::Registry,
        tokens::{Tokens, read_or_create},
        tournaments::Tournaments,
        uploads::Uploads,
        workers::Workers,
    },
    storage::{
        files::Files,
        folder::{QUEUE_ID, lock_folder, private_database, unusable},
        queue::{Queue, RedisQueue},
        store::Store,
        unneeded_files,
    },
};

const PING_INTERVAL: Duration = Duration::from_secs(30);
/// How long calls in progress may take to end at shutdown.
const GRACE: Duration = Duration::from_secs(2);

fn failed(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> ArbiterError {
    ArbiterError::Failed(cause.into())
}

/// An arbiter that has its data folder and its queue, and is ready to serve.
pub struct Arbiter {
    settings: Settings,
    /// Held for as long as the arbiter lives.
    _lock: File,
    store: Store,
    files: Files,
    books: Library,
    tokens: Tokens,
    queue: Queue,
    tls: Option<Certificate>,
    visitors: Option<TcpListener>,
}

/// Whom an arbiter serves.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    Cluster,
    OwnProcess,
}

impl Arbiter {
    /// Connects to Redis, takes the data folder, and brings its store up to date.
    pub async fn open(settings: Settings) -> Result<Self, ArbiterError> {
        let tls = settings.tls.clone().map(Certificate::load).transpose()?;
        let mut redis = match &settings.redis {
            Some(url) => Some(
                RedisQueue::connect(url, settings.redis_ca.as_deref()).await.map_err(Box::new)?,
            ),
            None => None,
        };
        let data = &settings.data;
        let lock = lock_folder(data)?;
        if let Some(queue) = &mut redis {
            queue.set_arena(&read_or_create(&data.join(QUEUE_ID)).map_err(unusable(data))?);
        }
        let database = private_database(data).map_err(unusable(data))?;
        let files = Files::open(data).map_err(unusable(data))?;
        let books = settings.books.clone().unwrap_or_else(|| files.books());
        let store = Store::open(&database, books.clone()).map_err(unusable(&database))?;
        fit_outdated(&store).await.map_err(unusable(&database))?;
        Ok(Self {
            _lock: lock,
            visitors: None,
            tokens: Tokens::open(
                &settings.data,
                settings.private,
                settings.rate_limit,
                store.clone(),
            )
            .await?,
            store,
            files,
            books,
            queue: redis.map_or_else(|| Queue::Memory(Arc::default()), Queue::Redis),
            tls,
            settings,
        })
    }

    /// Serves gRPC and HTTP until `stop`, going on with every stored tournament that is running.
    pub async fn serve(
        mut self,
        listener: TcpListener,
        stop: CancellationToken,
    ) -> Result<(), ArbiterError> {
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        match self.tls.take() {
            Some(tls) => self.run(secured(incoming, tls), Audience::Cluster, stop).await,
            None => self.run(incoming, Audience::Cluster, stop).await,
        }
    }

    /// Serves clients in this process until `stop`. Their workers run programs in place, so nothing
    /// is uploaded, and a stored tournament goes on only once a client updates or resumes it.
    /// With `visitors` it serves those too, and goes on with the games of people.
    pub async fn serve_in_process(
        mut self,
        connections: mpsc::Receiver<DuplexStream>,
        visitors: Option<TcpListener>,
        stop: CancellationToken,
    ) -> Result<(), ArbiterError> {
        self.visitors = visitors;
        self.run(ReceiverStream::new(connections).map(Ok), Audience::OwnProcess, stop).await
    }

    async fn run<IO>(
        self,
        incoming: impl Stream<Item = io::Result<IO>>,
        audience: Audience,
        stop: CancellationToken,
    ) -> Result<(), ArbiterError>
    where
        IO: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
    {
        let Self { settings, _lock, store, files, books, tokens, queue, visitors, tls: _ } = self;
        let metrics = Arc::new(Metrics::new().map_err(failed)?);
        let (refits, finished) = (Arc::new(RefitRequests::default()), Arc::new(Notify::new()));
        let stored = Arc::new(Notify::new());
        let (intake, deliveries) = mpsc::channel(2 * MAX_GROUP);

        let mut running = Vec::new();
        if audience == Audience::Cluster {
            let unfinished =
                store.read(|tx| tx.unfinished()).await.map_err(unusable(&settings.data))?;
            refits.request(unfinished.iter().map(|progress| progress.id));
            running.extend(
                unfinished
                    .iter()
                    .filter(|progress| progress.state == State::Running)
                    .map(|progress| progress.id),
            );
        } else if visitors.is_some() {
            let plays = store.read(|tx| tx.open_plays()).await.map_err(unusable(&settings.data))?;
            running.extend(plays.into_iter().map(|(id, _)| id));
            refits.request(running.iter().copied());
        }

        // Dropping the set stops the tasks. Each may stop anywhere, since all that matters is in the store.
        let mut tasks = JoinSet::new();
        let lease = settings.lease;
        let readiness = Readiness::new(store.clone(), queue.clone());
        let dependencies = Dependencies {
            store: store.clone(),
            queue,
            metrics: metrics.clone(),
            refits: refits.clone(),
            lease,
        };
        let (dispatcher, dispatching) = DispatcherHandle::new(dependencies, running);
        tasks.spawn(dispatching);
        tasks.spawn(
            Intake {
                store: store.clone(),
                metrics: metrics.clone(),
                dispatcher: dispatcher.clone(),
                refits: refits.clone(),
                stored: stored.clone(),
            }
            .run(deliveries),
        );
        tasks.spawn(
            Fitter {
                store: store.clone(),
                refits: refits.clone(),
                dispatcher: dispatcher.clone(),
                finished: finished.clone(),
            }
            .run(),
        );

        let workers = Workers::new(store.clone(), dispatcher.clone(), refits.clone());
        tasks.spawn(workers.clone().run());

        let uploads = (audience == Audience::Cluster).then(|| files.clone());
        if let Some(files) = uploads.clone() {
            tasks.spawn(unneeded_files::keep_removing(store.clone(), files));
        }
        let tournaments = Tournaments {
            store: store.clone(),
            uploads,
            builtins: settings.builtins.into(),
            books,
            dispatcher,
            refits,
            requester: None,
        };
        let registry = Registry::new(tournaments.clone(), files.clone(), settings.quotas);
        tasks.spawn(registry.clone().run());
        let overall = Overall::new(tournaments.store.clone());
        let plays =
            Plays::new(tournaments.clone(), registry.clone(), overall.clone(), settings.quotas);
        tasks.spawn(plays.clone().run());
        let service = Service {
            registry,
            overall,
            plays,
            tournaments,
            workers,
            tokens: tokens.clone(),
            trusted_proxies: settings.trusted_proxies.into(),
            readiness,
            quotas: settings.quotas,
            backups: Backups::new(settings.data, files.scratch()),
            uploads: Uploads { store: store.clone(), files, tokens, quota: settings.quotas.bytes },
            metrics,
            intake,
            finished,
            stored,
            lease,
            stream_numbers: 0.into(),
            stopping: stop.clone(),
            spectator_permits: Arc::new(tokio::sync::Semaphore::new(MAX_SPECTATORS)),
        };
        let routes = service.routes(settings.dashboard).await.map_err(failed)?;
        let server = |pings: bool| {
            let mut server = Server::builder()
                .accept_http1(true)
                .http2_keepalive_interval(pings.then_some(PING_INTERVAL));
            server.add_routes(routes.clone())
        };
        let own = server(audience == Audience::Cluster)
            .serve_with_incoming_shutdown(incoming, stop.cancelled());
        let others = async {
            let Some(listener) = visitors else { return Ok(()) };
            let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
            server(true).serve_with_incoming_shutdown(incoming, stop.cancelled()).await
        };
        let out_of_patience = async {
            stop.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        let served = tokio::select! {
            served = try_join(own, others) => served.map(drop).map_err(failed),
            () = out_of_patience => Ok(()),
            Some(Err(panic)) = tasks.join_next() => Err(failed(panic)),
        };
        tasks.shutdown().await;
        served.and(store.close().await.map_err(failed))
    }
}
