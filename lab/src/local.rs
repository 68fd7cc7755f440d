//! An arbiter and a worker in this process.

use std::{
    io,
    path::{Path, PathBuf},
};

use rookery_arbiter::{Arbiter, ArbiterError, Dashboard, Role, TooManyGames};
use rookery_client::{Client, ClientError};
use rookery_files::Library;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::Tournament;
use rookery_worker::{Shutdown, WorkerError, WorkerSettings};
use tokio::{
    net::TcpListener,
    sync::mpsc,
    task::{JoinError, JoinHandle},
};
use tokio_util::sync::CancellationToken;

/// An arbiter in this process, with the means to play its tournaments here.
pub struct Lab {
    client: Client,
    arbiter: JoinHandle<Result<(), ArbiterError>>,
    stop: CancellationToken,
}

/// Why a [`Lab`] cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LabError {
    /// The arbiter failed.
    #[error(transparent)]
    Arbiter(#[from] ArbiterError),
    /// The worker failed.
    #[error(transparent)]
    Worker(#[from] WorkerError),
    /// The arbiter refused a request.
    #[error(transparent)]
    Client(#[from] ClientError),
    /// More games were asked for than a tournament can hold.
    #[error(transparent)]
    TooManyGames(#[from] TooManyGames),
    /// Random games on the named board are all over before the bots' first move.
    #[error("games on {0} end within a few moves; give the seats more")]
    GamesTooShort(String),
    /// Training would replace the first file, which was not learned from the games in the second.
    #[error(
        "{0} was learned from games that are not in {1}, and training would replace it; move it \
         away, or choose another --data"
    )]
    ForeignValues(PathBuf, PathBuf),
    /// One of its own tournaments failed.
    #[error("{reason}")]
    Failed {
        /// The arbiter's words.
        reason: String,
    },
    /// A stored game does not replay.
    #[error(transparent)]
    Replay(#[from] rookery_rules::ReplayError),
    /// A result could not be saved.
    #[error("cannot write {path}: {cause}")]
    Write {
        /// Where it was to go.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// The arbiter or the worker panicked.
    #[error("a task ended early: {0}")]
    Panic(#[from] JoinError),
    /// The named one of the arbiter and the worker ended without an error.
    #[error("a task ended early: {0} stopped")]
    Stopped(&'static str),
}

impl Lab {
    /// Starts an arbiter on this data folder, with the books that its tournaments will use.
    pub async fn open(data: &Path, books: Library) -> Result<Self, LabError> {
        Self::open_to(data, books, None).await
    }

    /// As [`Self::open`], and serves a dashboard to those who connect to this listener.
    pub async fn open_to(
        data: &Path,
        books: Library,
        visitors: Option<(TcpListener, Dashboard)>,
    ) -> Result<Self, LabError> {
        let mut settings = rookery_arbiter::Settings::new(data.to_owned());
        let (visitors, dashboard) = visitors.unzip();
        settings.dashboard = dashboard;
        settings.books = Some(books);
        settings.builtins = crate::builtins();
        let arbiter = Arbiter::open(settings).await?;
        let path = Role::Admin.token_file(data);
        let token = rookery_arbiter::read_token(&path)
            .map_err(|cause| ClientError::File { path, cause })?;
        let (listener, connections) = mpsc::channel(1);
        let client = Client::in_process(listener, &token)?;
        let stop = CancellationToken::new();
        Ok(Self {
            client,
            arbiter: tokio::spawn(arbiter.serve_in_process(connections, visitors, stop.clone())),
            stop,
        })
    }

    /// A client of the arbiter, with the admin's token.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The newest stored tournament of this name.
    pub async fn stored(&self, name: &str) -> Result<Option<TournamentStatus>, ClientError> {
        match self.client.tournaments(Some(name)).await?.first() {
            Some(newest) => self.client.status(&newest.id).await.map(Some),
            None => Ok(None),
        }
    }

    /// Goes on with the newest stored tournament of this name, as edited. Starts a new one if there
    /// is none.
    pub async fn enter(&self, tournament: &Tournament) -> Result<TournamentStatus, ClientError> {
        match self.stored(&tournament.name).await? {
            Some(stored) => self.client.go_on(&stored.id, tournament).await,
            None => self.client.submit(tournament).await,
        }
    }

    /// Plays a tournament to its end, and shows `watch` each change. On `interrupt` it drops the
    /// games in progress and leaves the tournament paused. No engine outlives the call.
    pub async fn play(
        &mut self,
        id: &str,
        settings: WorkerSettings,
        interrupt: impl Future,
        mut watch: impl FnMut(&TournamentStatus),
    ) -> Result<TournamentStatus, LabError> {
        // The one worker is on its way, so "no worker is connected" is never news.
        let watch = |status: &TournamentStatus| {
            watch(&TournamentStatus { waiting: None, ..status.clone() })
        };
        let client = self.client.clone();
        let ended = async {
            tokio::select! {
                status = client.wait(id, watch) => Some(status),
                _ = interrupt => None,
            }
        };
        match self.work_until(settings, ended).await? {
            Some(status) => Ok(status?),
            None => Ok(self.client.halt(id, State::Paused).await?),
        }
    }

    /// Plays whatever is running until `end`. No engine outlives the call.
    pub async fn work_until<T>(
        &mut self,
        settings: WorkerSettings,
        end: impl Future<Output = T>,
    ) -> Result<T, LabError> {
        let shutdown = Shutdown::default();
        let mut worker =
            tokio::spawn(rookery_worker::work(self.client.clone(), settings, shutdown.clone()));
        let ended = tokio::select! {
            ended = end => Ok(ended),
            result = &mut self.arbiter => Err(gone("the arbiter", result)),
            result = &mut worker => return Err(gone("the worker", result)),
        };
        shutdown.abort.cancel();
        worker.await??;
        ended
    }

    /// Stops the arbiter, and frees the data folder.
    pub async fn close(self) -> Result<(), LabError> {
        self.stop.cancel();
        Ok(self.arbiter.await??)
    }
}

fn gone<E: Into<LabError>>(
    who: &'static str,
    result: Result<Result<(), E>, JoinError>,
) -> LabError {
    match result {
        Ok(Ok(())) => LabError::Stopped(who),
        Ok(Err(error)) => error.into(),
        Err(panic) => panic.into(),
    }
}
