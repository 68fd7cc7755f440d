//! A real worker, and the arbiter's end of its stream.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rookery_client::Client;
use rookery_proto::v1::work_request::Message as Said;
use rookery_proto::v1::work_response::Message as Told;
use rookery_proto::v1::worker_service_server::{WorkerService, WorkerServiceServer};
use rookery_proto::v1::{self, Disposition};
use rookery_tournament::{Job, JobFailure, Report, Transcript};
use rookery_worker::{Programs, Shutdown, WorkerError, WorkerSettings, work};
use tokio::{sync::mpsc, task::JoinHandle, time::timeout};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use tonic::{Request, Response, Status, Streaming, transport::Server};

use crate::mock::{Mock, programs};

/// Only a test that is failing waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(60);

pub type Ends = (Streaming<v1::WorkRequest>, mpsc::Sender<Result<v1::WorkResponse, Status>>);

/// The files to serve, by hash. Each is sent only once.
pub type Files = Arc<Mutex<HashMap<String, Vec<u8>>>>;

pub struct Service {
    pub streams: mpsc::Sender<Ends>,
    pub files: Files,
}

#[tonic::async_trait]
impl WorkerService for Service {
    type WorkStream = ReceiverStream<Result<v1::WorkResponse, Status>>;
    type DownloadFileStream = tokio_stream::Once<Result<v1::DownloadFileResponse, Status>>;

    async fn work(
        &self,
        request: Request<Streaming<v1::WorkRequest>>,
    ) -> Result<Response<Self::WorkStream>, Status> {
        let (sender, responses) = mpsc::channel(64);
        self.streams
            .send((request.into_inner(), sender))
            .await
            .map_err(|_| Status::unavailable("gone"))?;
        Ok(Response::new(responses.into()))
    }

    async fn download_file(
        &self,
        request: Request<v1::DownloadFileRequest>,
    ) -> Result<Response<Self::DownloadFileStream>, Status> {
        let data = self
            .files
            .lock()
            .unwrap()
            .remove(&request.get_ref().hash)
            .ok_or(Status::not_found("no such file"))?;
        Ok(Response::new(tokio_stream::once(Ok(v1::DownloadFileResponse { data }))))
    }
}

pub struct Arbiter {
    pub shutdown: Shutdown,
    pub files: Files,
    streams: mpsc::Receiver<Ends>,
    stream: Option<Ends>,
    worker: JoinHandle<Result<(), WorkerError>>,
}

impl Arbiter {
    /// Starts a worker with one slot, and welcomes it.
    pub async fn of(programs: Programs) -> Self {
        Self::running(WorkerSettings::new("test".into(), 1, programs)).await
    }

    pub async fn running(settings: WorkerSettings) -> Self {
        let (sender, streams) = mpsc::channel(8);
        let (listener, connections) = mpsc::channel(8);
        let files = Files::default();
        let service = WorkerServiceServer::new(Service { streams: sender, files: files.clone() });
        let incoming = ReceiverStream::new(connections).map(std::io::Result::Ok);
        tokio::spawn(Server::builder().serve_with_incoming(service, incoming));
        let client = Client::in_process(listener, "token").unwrap();
        let mut arbiter = Self::start(client, settings, streams, files);
        arbiter.welcome().await;
        arbiter
    }

    /// Starts a worker whose streams arrive in `streams`.
    pub fn start(
        client: Client,
        settings: WorkerSettings,
        streams: mpsc::Receiver<Ends>,
        files: Files,
    ) -> Self {
        let shutdown = Shutdown::default();
        let worker = tokio::spawn(work(client, settings, shutdown.clone()));
        Self { shutdown, files, streams, stream: None, worker }
    }

    pub async fn with(mocks: &[&Mock]) -> Self {
        Self::of(programs(mocks)).await
    }

    /// Waits for the worker's next stream.
    pub async fn welcome(&mut self) {
        self.welcome_with(v1::Welcome { lease_ms: 200, ping_ms: 0 }).await;
    }

    pub async fn welcome_with(&mut self, welcome: v1::Welcome) {
        self.hello().await;
        self.tell(Told::Welcome(welcome)).await;
    }

    /// Answers the Hello of the worker's next stream with an error.
    pub async fn turn_away(&mut self, status: Status) {
        self.hello().await;
        self.break_stream(status).await;
    }

    /// Waits for the worker's next stream. The last stream stays open until then.
    pub async fn hello(&mut self) {
        self.stream = timeout(TIMEOUT, self.streams.recv()).await.unwrap();
        assert!(matches!(self.next().await, Some(Said::Hello(_))));
    }

    pub async fn break_stream(&mut self, status: Status) {
        self.stream.take().unwrap().1.send(Err(status)).await.unwrap();
    }

    pub async fn tell(&self, message: Told) {
        self.stream
            .as_ref()
            .unwrap()
            .1
            .send(Ok(v1::WorkResponse { message: Some(message) }))
            .await
            .unwrap();
    }

    pub async fn assign(&self, job: &Job) {
        self.tell(Told::Job(job.into())).await;
    }

    pub async fn receipt(&self, report: &Report, disposition: Disposition) {
        let (tournament, index) = (report.tournament.to_string(), report.index);
        self.tell(Told::Receipt(v1::Receipt {
            tournament,
            index,
            disposition: disposition.into(),
            reason: "why".into(),
        }))
        .await;
    }

    /// Returns the worker's next message, or `None` at the end of the stream.
    pub async fn next(&mut self) -> Option<Said> {
        timeout(TIMEOUT, self.stream.as_mut().unwrap().0.message()).await.unwrap().ok()??.message
    }

    /// Returns the next message that is neither a heartbeat nor a demand.
    pub async fn news(&mut self) -> Option<Said> {
        let news = async {
            loop {
                match self.next().await {
                    Some(Said::Heartbeat(_) | Said::Demand(_)) => {}
                    news => return news,
                }
            }
        };
        timeout(TIMEOUT, news).await.unwrap()
    }

    pub async fn report(&mut self) -> Report {
        match self.news().await {
            Some(Said::Report(report)) => report.try_into().unwrap(),
            other => panic!("{other:?} is no report"),
        }
    }

    pub async fn failure(&mut self) -> String {
        match self.news().await {
            Some(Said::Failure(failure)) => JobFailure::try_from(failure).unwrap().to_string(),
            other => panic!("{other:?} is no failure"),
        }
    }

    /// Sends a job to the worker, and confirms its reports.
    pub async fn play(&mut self, job: &Job) -> Vec<Transcript> {
        self.assign(job).await;
        let mut transcripts = Vec::new();
        for _ in &job.games {
            let report = self.report().await;
            self.receipt(&report, Disposition::Stored).await;
            transcripts.push(report.transcript);
        }
        transcripts
    }

    /// Waits for a worker to shut down, and returns the first indexes of the jobs that it releases.
    pub async fn releases(mut self) -> Vec<u64> {
        let mut released = Vec::new();
        while let Some(news) = self.news().await {
            let Said::Release(release) = news else { panic!("{news:?} is no release") };
            released.extend(release.jobs.iter().map(|job| job.first_index));
        }
        self.stream = None;
        self.exit().await.unwrap();
        released.sort_unstable();
        released
    }

    pub async fn exit(self) -> Result<(), WorkerError> {
        timeout(TIMEOUT, self.worker).await.unwrap().unwrap()
    }
}

/// Plays a job's first game on a worker of its own.
pub async fn play(job: &Job, mocks: &[&Mock]) -> Transcript {
    let mut arbiter = Arbiter::with(mocks).await;
    let mut transcripts = arbiter.play(job).await;
    arbiter.shutdown.drain.cancel();
    arbiter.releases().await;
    transcripts.remove(0)
}
