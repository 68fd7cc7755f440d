//! An arbiter and a worker in this process.

use std::io;
use std::path::{Path, PathBuf};

use rookery_arbiter::{Arbiter, ArbiterError, Dashboard, Role, TooManyGames};
use rookery_client::{Client, ClientError};
use rookery_files::BookLibrary;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::Tournament;
use rookery_worker::{Shutdown, WorkerError, WorkerSettings};
use tokio::task::{JoinError, JoinHandle};
use tokio::{net::TcpListener, sync::mpsc};
use tokio_util::sync::CancellationToken;

/// An arbiter in this process, which starts a local worker to play its tournaments.
pub struct Lab {
    client: Client,
    arbiter: JoinHandle<Result<(), ArbiterError>>,
    stop: CancellationToken,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LabError {
    #[error(transparent)]
    Arbiter(#[from] ArbiterError),
    #[error(transparent)]
    Worker(#[from] WorkerError),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    TooManyGames(#[from] TooManyGames),
    #[error("games on {0} end within a few moves; give the seats more")]
    GamesTooShort(String),
    #[error(
        "{0} was learned from games that are not in {1}, and training would replace it; move it \
         away, or choose another --data"
    )]
    ForeignValues(PathBuf, PathBuf),
    /// A tournament of a survey, search or training failed, for the reason that the arbiter gave.
    #[error("{reason}")]
    Failed { reason: String },
    #[error(transparent)]
    Replay(#[from] rookery_rules::ReplayError),
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    #[error("a task ended early: {0}")]
    Panic(#[from] JoinError),
    #[error("a task ended early: {0} stopped")]
    Stopped(&'static str),
}

impl Lab {
    /// Starts an arbiter on this data folder, with the books that its tournaments will use.
    pub async fn open(data: &Path, books: BookLibrary) -> Result<Self, LabError> {
        Self::open_with_dashboard(data, books, None).await
    }

    /// Like [`Self::open`], and also serves the dashboard on the listener in `visitors`.
    pub async fn open_with_dashboard(
        data: &Path,
        books: BookLibrary,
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
        let arbiter = tokio::spawn(arbiter.serve_in_process(connections, visitors, stop.clone()));
        Ok(Self { client, arbiter, stop })
    }

    /// Returns a client of the arbiter, with the admin's token.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Returns the newest stored tournament of this name.
    pub async fn stored(&self, name: &str) -> Result<Option<TournamentStatus>, ClientError> {
        match self.client.tournaments(Some(name)).await?.first() {
            Some(newest) => self.client.status(&newest.id).await.map(Some),
            None => Ok(None),
        }
    }

    /// Updates and resumes the newest stored tournament of this name, or else starts a new one.
    pub async fn enter(&self, tournament: &Tournament) -> Result<TournamentStatus, ClientError> {
        match self.stored(&tournament.name).await? {
            Some(stored) => self.client.update_and_resume(&stored.id, tournament).await,
            None => self.client.submit(tournament).await,
        }
    }

    /// Plays a tournament to its end, and calls `watch` on each change. On `interrupt`, drops the
    /// games in progress and pauses the tournament. No engine outlives the call.
    pub async fn play(
        &mut self,
        id: &str,
        settings: WorkerSettings,
        interrupt: impl Future,
        mut watch: impl FnMut(&TournamentStatus),
    ) -> Result<TournamentStatus, LabError> {
        // The one worker is on its way, so "no worker is connected" is not shown.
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
            None => Ok(self.client.pause_or_cancel(id, State::Paused).await?),
        }
    }

    /// Runs a worker until `end` completes. No engine outlives the call.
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
            result = &mut self.arbiter => Err(ended_early("the arbiter", result)),
            result = &mut worker => return Err(ended_early("the worker", result)),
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

fn ended_early<E: Into<LabError>>(
    who: &'static str,
    result: Result<Result<(), E>, JoinError>,
) -> LabError {
    match result {
        Ok(Ok(())) => LabError::Stopped(who),
        Ok(Err(error)) => error.into(),
        Err(panic) => panic.into(),
    }
}
