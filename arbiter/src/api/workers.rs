//! `WorkerService`: each worker's stream, and downloads.

use std::sync::{Arc, atomic::Ordering};

use futures_util::{StreamExt, stream};
use prost::Message as _;
use rookery_proto::{
    CHUNK_BYTES,
    v1::{self, work_request, work_response::Message, worker_service_server::WorkerService},
};
use rookery_tournament::JobKey;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::io::ReaderStream;
use tonic::{Request, Status, Streaming};

use super::{Answer, Answers, Service, parse};
use crate::{
    error::shutting_down,
    logic::{
        dispatch::{ConnectedWorker, Event, JobFailure, Session, ask},
        intake::{Delivery, MAX_GROUP},
        metrics::Metrics,
        play::Plays,
        tokens::Need,
        workers::Workers,
    },
};

const MAX_NAME_BYTES: usize = 200;
/// The longest game takes less.
const MAX_GLIMPSE_BYTES: usize = 512 << 10;
const MAX_REASON_CHARS: usize = 4_000;

#[tonic::async_trait]
impl WorkerService for Service {
    type WorkStream = Answers<v1::WorkResponse>;
    type DownloadFileStream = Answers<v1::DownloadFileResponse>;

    async fn work(&self, request: Request<Streaming<v1::WorkRequest>>) -> Answer<Self::WorkStream> {
        let caller = self.tokens.require(&request, Need::Work)?;
        let mut requests = request.into_inner();
        let Some(work_request::Message::Hello(hello)) =
            requests.message().await?.and_then(|first| first.message)
        else {
            return Err(Status::invalid_argument("a worker's first message is a Hello"));
        };
        if hello.name.is_empty()
            || hello.name.len() > MAX_NAME_BYTES
            || hello.name.contains(char::is_control)
        {
            return Err(Status::invalid_argument(format!(
                "a worker's name is one line of 1 to {MAX_NAME_BYTES} bytes"
            )));
        }

        self.workers.admit(&hello.name).await?;
        self.workers.note_arrival(&hello);

        let (outbox, from_dispatcher) = mpsc::channel(2 * ConnectedWorker::MAX_DEMAND);
        let (receipts, from_intake) = mpsc::channel(MAX_GROUP);
        let hang_up = self.stopping.child_token();
        let listener = Listener {
            session: Session(self.sessions.fetch_add(1, Ordering::Relaxed)),
            name: hello.name.as_str().into(),
            dispatcher: self.tournaments.dispatcher.clone(),
            intake: self.intake.clone(),
            workers: self.workers.clone(),
            plays: self.plays.clone(),
            metrics: self.metrics.clone(),
            receipts,
        };
        let (member, hung_up) =
            (ConnectedWorker::new(hello, outbox, hang_up.clone()), hang_up.clone());
        let dismissed = caller.dismissed.clone();
        tokio::spawn(async move {
            listener.tell(Event::Joined(listener.session, member)).await;
            // A bar since the first check may have reached the dispatcher before this stream did.
            if listener.workers.admit(&listener.name).await.is_err() {
                hung_up.cancel();
            }
            let listen = dismissed.run_until_cancelled(listener.listen(requests));
            if let Some(Some(Err(status))) = hung_up.run_until_cancelled(listen).await {
                tracing::info!(
                    "the stream of worker {:?} broke: {}",
                    listener.name,
                    status.message()
                );
            }
            listener.workers.note_departure(&listener.name);
            let parting = if dismissed.is_cancelled() { Event::Dismissed } else { Event::Left };
            listener.tell(parting(listener.session)).await;
        });

        let welcome = Message::Welcome(v1::Welcome {
            lease_ms: self.lease.as_millis().try_into().unwrap_or(u32::MAX),
        });
        let later =
            stream::select(ReceiverStream::new(from_intake), ReceiverStream::new(from_dispatcher));
        let messages = stream::iter([welcome]).chain(later).take_until(hang_up.cancelled_owned());
        self.streamed(
            &caller,
            messages.map(|message| Ok(v1::WorkResponse { message: Some(message) })),
        )
    }

    async fn download_file(
        &self,
        request: Request<v1::DownloadFileRequest>,
    ) -> Answer<Self::DownloadFileStream> {
        let caller = self.tokens.require(&request, Need::Work)?;
        let hash = parse(&request.get_ref().hash)?;
        let file = tokio::fs::File::open(self.files.path(hash)).await;
        let file = file.map_err(|cause| {
            Status::not_found(format!("the arbiter cannot open the file {hash}: {cause}"))
        })?;
        self.streamed(
            &caller,
            ReaderStream::with_capacity(file, CHUNK_BYTES)
                .map(|data| Ok(v1::DownloadFileResponse { data: data?.into() })),
        )
    }
}

/// Reads one worker's stream.
struct Listener {
    session: Session,
    name: Arc<str>,
    dispatcher: mpsc::Sender<Event>,
    intake: mpsc::Sender<Delivery>,
    workers: Arc<Workers>,
    plays: Arc<Plays>,
    metrics: Arc<Metrics>,
    receipts: mpsc::Sender<Message>,
}

impl Listener {
    async fn listen(&self, mut requests: Streaming<v1::WorkRequest>) -> Result<(), Status> {
        use work_request::Message::{
            Demand, Failure, Glimpse, Heartbeat, Hello, Release, Report, Steps,
        };
        while let Some(request) = requests.message().await? {
            match request.message {
                Some(Report(report)) => self.deliver(report).await?,
                Some(Demand(demand)) => self.tell(Event::Demand(self.session, demand.jobs)).await,
                Some(Heartbeat(heartbeat)) => {
                    self.tell(Event::Heartbeat(self.session, keys(heartbeat.jobs)?)).await
                }
                Some(Release(release)) => {
                    self.tell(Event::Release(self.session, keys(release.jobs)?)).await
                }
                Some(Failure(failure)) => {
                    let job = failure.job.unwrap_or_default().try_into()?;
                    self.workers.note_failure(&self.name);
                    let reason = failure.reason.chars().take(MAX_REASON_CHARS).collect();
                    let failure = JobFailure { job, reason, engine: failure.engine };
                    self.tell(Event::Failure(self.session, failure)).await;
                }
                Some(Glimpse(mut glimpse)) => {
                    self.metrics.glimpses.inc();
                    let job = glimpse.job.take().unwrap_or_default().try_into()?;
                    if glimpse.encoded_len() <= MAX_GLIMPSE_BYTES {
                        self.tell(Event::Glimpse(self.session, job, Box::new(glimpse))).await;
                    }
                }
                Some(Steps(steps)) => self.offer(steps).await?,
                // A later worker may know messages that this arbiter does not.
                Some(Hello(_)) | None => {}
            }
        }
        Ok(())
    }

    /// A step that is not stored is not sent back, so the worker offers it again or gives up.
    async fn offer(&self, v1::Steps { job, transcript }: v1::Steps) -> Result<(), Status> {
        let job: JobKey = job.unwrap_or_default().try_into()?;
        let story = transcript.unwrap_or_default().try_into()?;
        if ask(&self.dispatcher, |to| Event::Holds(self.session, job, to)).await?
            && let Err(refusal) = self.plays.advance(job.tournament, story).await
        {
            tracing::warn!(
                "refused a step of game {} from worker {:?}: {}",
                job.tournament,
                self.name,
                refusal.message()
            );
        }
        Ok(())
    }

    async fn deliver(&self, report: v1::Report) -> Result<(), Status> {
        let reply = self
            .receipts
            .clone()
            .reserve_owned()
            .await
            .map_err(|_| Status::cancelled("it no longer reads"))?;
        let delivery = Delivery::new(report, self.name.clone(), reply);
        self.intake.send(delivery).await.map_err(|_| shutting_down())
    }

    async fn tell(&self, event: Event) {
        // The dispatcher is gone only at shutdown, which ends this stream too.
        let _ = self.dispatcher.send(event).await;
    }
}

fn keys(jobs: Vec<v1::JobKey>) -> Result<Vec<JobKey>, Status> {
    Ok(jobs.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?)
}
