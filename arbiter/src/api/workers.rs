//! `WorkerService`: each worker's stream, and downloads.

use std::sync::{Arc, atomic::Ordering};
use std::time::Duration;

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use prost::Message as _;
use rookery_proto::v1::work_response::Message;
use rookery_proto::v1::worker_service_server::WorkerService;
use rookery_proto::v1::{self, Disposition, work_request};
use rookery_tournament::{JobFailure, JobKey, is_runtime_name};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Status, Streaming};

use super::{Reply, ReplyStream, Service, parse};
use crate::logic::dispatch::{
    Abilities, Command, DispatcherHandle, GameUpdate, WorkerEvent, WorkerInfo, WorkerStream,
};
use crate::logic::error::{Error, NotFound};
use crate::logic::intake::{Delivery, MAX_GROUP, ReportOutcome};
use crate::logic::loading::parts_of;
use crate::logic::metrics::Metrics;
use crate::logic::outage::next_outage;
use crate::logic::play::Plays;
use crate::logic::testing;
use crate::logic::tournaments::Tournaments;
use crate::logic::workers::Workers;
use crate::model::{role::Permission, verify::BadReport};
use crate::storage::{queue::WorkerId, store::Machine};

/// A worker leaves after two pings are missing, and then has half a lease to reach another arbiter.
const PINGS_PER_LEASE: u32 = 4;
const MAX_PLATFORM_CHARS: usize = 64;
const MAX_LISTED_NAMES: usize = 500;
const MAX_NAME_BYTES: usize = 200;
/// An update of the longest possible game is smaller than this.
const MAX_UPDATE_BYTES: usize = 512 << 10;

#[tonic::async_trait]
impl WorkerService for Service {
    type WorkStream = ReplyStream<v1::WorkResponse>;
    type DownloadFileStream = ReplyStream<v1::DownloadFileResponse>;

    async fn work(&self, request: Request<Streaming<v1::WorkRequest>>) -> Reply<Self::WorkStream> {
        let caller = self.authorise(&request, Permission::Work)?;
        let mut requests = request.into_inner();
        let Some(work_request::Message::Hello(hello)) =
            requests.message().await?.and_then(|first| first.message)
        else {
            return Err(Status::invalid_argument("a worker's first message is a Hello"));
        };
        if !(1..=MAX_NAME_BYTES).contains(&hello.name.len())
            || hello.name.contains(char::is_control)
        {
            let rule = format!("a worker's name is one line of 1 to {MAX_NAME_BYTES} bytes");
            return Err(Status::invalid_argument(rule));
        }

        if let Some(outage) = *self.outage.borrow() {
            return Err(Error::from(outage).into());
        }
        self.workers.admit(&hello.name).await?;
        let machine = machine(&hello);
        let ping_interval =
            (hello.wants_pings && self.store.is_shared()).then(|| self.lease / PINGS_PER_LEASE);

        let (receipts, from_intake) = mpsc::channel(MAX_GROUP);
        let hang_up = self.stopping.child_token();
        let number = self.stream_numbers.fetch_add(1, Ordering::Relaxed);
        let reader = StreamReader {
            stream: WorkerStream { worker: WorkerId(hello.instance), number },
            name: hello.name.as_str().into(),
            dispatcher: self.tournaments.dispatcher.clone(),
            tournaments: self.tournaments.clone(),
            intake: self.intake.clone(),
            workers: self.workers.clone(),
            plays: self.plays.clone(),
            metrics: self.metrics.clone(),
            receipts,
        };
        let commands =
            reader.dispatcher.join(reader.stream, worker_info(hello), hang_up.clone()).await;
        self.workers.note_arrival(&reader.name, machine);
        let outage = next_outage(self.outage.clone());
        let (hung_up, revoked) = (hang_up.clone(), caller.revoked.clone());
        tokio::spawn(async move {
            // Checked again, since the worker may have been barred before the dispatcher knew of this stream.
            if reader.workers.admit(&reader.name).await.is_err() {
                hung_up.cancel();
            }
            let listen = revoked.run_until_cancelled(async {
                tokio::select! {
                    ended = reader.listen(requests) => ended,
                    outage = outage => Err(Error::from(outage).into()),
                }
            });
            if let Some(Some(Err(status))) = hung_up.run_until_cancelled(listen).await {
                let (name, cause) = (&reader.name, status.message());
                tracing::info!("the stream of worker {name:?} broke: {cause}");
            }
            let is_revoked = revoked.is_cancelled();
            reader.tell(if is_revoked { WorkerEvent::Dismissed } else { WorkerEvent::Left }).await;
            reader.workers.note_departure(&reader.name);
        });

        let [lease_ms, ping_ms] = [self.lease, ping_interval.unwrap_or_default()]
            .map(|time| time.as_millis().try_into().unwrap_or(u32::MAX));
        let welcome = Message::Welcome(v1::Welcome { lease_ms, ping_ms });
        let commands =
            stream::select(ReceiverStream::new(commands).map(message), pings(ping_interval));
        let later = stream::select(ReceiverStream::new(from_intake), commands);
        let messages = stream::iter([welcome]).chain(later).take_until(hang_up.cancelled_owned());
        let wrap = |message| Ok::<_, Status>(v1::WorkResponse { message: Some(message) });
        self.stream_response(&caller, messages.map(wrap))
    }

    async fn download_file(
        &self,
        request: Request<v1::DownloadFileRequest>,
    ) -> Reply<Self::DownloadFileStream> {
        let caller = self.authorise(&request, Permission::Work)?;
        let hash = parse(&request.get_ref().hash)?;
        let path =
            self.uploads.files.fetch(hash).await?.ok_or(Error::from(NotFound::File(hash)))?;
        let parts = parts_of(path).await?.map_ok(|data| v1::DownloadFileResponse { data });
        self.stream_response(&caller, parts)
    }
}

fn pings(interval: Option<Duration>) -> impl Stream<Item = Message> {
    stream::unfold(interval, async |interval| {
        tokio::time::sleep(interval?).await;
        Some((Message::Ping(v1::Ping {}), interval))
    })
}

fn machine(hello: &v1::Hello) -> Machine {
    let platform = hello.host.iter().flat_map(|host| host.platform.chars());
    let platform: String = platform.filter(|c| !c.is_control()).take(MAX_PLATFORM_CHARS).collect();
    Machine {
        slots: hello.slots,
        platform: Some(platform).filter(|platform| !platform.is_empty()),
        speed: hello.speed.filter(|speed| speed.is_finite()),
        protections: names(&hello.protections),
        runtimes: hello.host.as_ref().map(|host| names(&host.runtimes)).unwrap_or_default(),
    }
}

fn names(declared: &[String]) -> Vec<String> {
    declared.iter().filter(|name| is_runtime_name(name)).take(MAX_LISTED_NAMES).cloned().collect()
}

fn worker_info(hello: v1::Hello) -> WorkerInfo {
    let abilities = Abilities {
        host: hello.host.map(Into::into).unwrap_or_default(),
        runs_uploads: hello.runs_bundles,
        has_syzygy: hello.has_syzygy,
        builtins: hello.builtins.into_iter().map(Into::into).collect(),
    };
    WorkerInfo { name: hello.name, slots: hello.slots, abilities: abilities.into() }
}

fn message(command: Command) -> Message {
    match command {
        Command::Play(job) => Message::Job((&*job).into()),
        Command::Revoke(id, first_indexes) => {
            Message::Revocation(v1::Revocation { tournament: id.to_string(), first_indexes })
        }
        Command::FollowMoves(job, story) => {
            Message::Steps(v1::Steps { job: Some(job.into()), transcript: Some((&story).into()) })
        }
        Command::SendUpdates(job, watched) => {
            Message::Attention(v1::Attention { job: Some(job.into()), watched })
        }
    }
}

/// Reads one worker's stream, and passes each message on.
struct StreamReader {
    stream: WorkerStream,
    name: Arc<str>,
    dispatcher: DispatcherHandle,
    tournaments: Tournaments,
    intake: mpsc::Sender<Delivery>,
    workers: Arc<Workers>,
    plays: Arc<Plays>,
    metrics: Arc<Metrics>,
    receipts: mpsc::Sender<Message>,
}

impl StreamReader {
    async fn listen(&self, mut requests: Streaming<v1::WorkRequest>) -> Result<(), Status> {
        use work_request::Message::*;
        while let Some(request) = requests.message().await? {
            match request.message {
                Some(Report(report)) => self.deliver(report).await?,
                Some(Demand(demand)) => self.tell(WorkerEvent::Demand(demand.jobs)).await,
                Some(Heartbeat(beat)) => self.tell(WorkerEvent::Heartbeat(keys(beat.jobs)?)).await,
                Some(Release(release)) => {
                    self.tell(WorkerEvent::Release(keys(release.jobs)?)).await
                }
                Some(Failure(failure)) => self.fail(failure.try_into()?).await?,
                Some(Glimpse(update)) => self.show(update).await?,
                Some(Steps(steps)) => self.advance(steps).await?,
                // A worker of a later version may send messages that this arbiter does not know.
                Some(Hello(_)) | None => {}
            }
        }
        Ok(())
    }

    async fn fail(&self, mut failure: JobFailure) -> Result<(), Error> {
        self.workers.note_failure(&self.name);
        self.metrics.job_failures.inc();
        let (stage, name, builds) =
            (failure.job.tournament, self.name.clone(), std::mem::take(&mut failure.builds));
        // Stored first, so that a test which this failure stops has the counts to show.
        if !builds.is_empty() {
            let note = self
                .tournaments
                .store
                .write(move |tx| testing::note_builds(tx, stage, [(&*name, &builds[..])]));
            self.tournaments.announce_revisions(note.await?).await;
        }
        self.tell(WorkerEvent::Failure(failure)).await;
        Ok(())
    }

    async fn show(&self, update: v1::Glimpse) -> Result<(), Status> {
        self.metrics.live_updates.inc();
        if update.encoded_len() <= MAX_UPDATE_BYTES {
            let update = GameUpdate {
                job: update.job.unwrap_or_default().try_into()?,
                index: update.index,
                fen: update.fen,
                transcript: update.transcript.unwrap_or_default(),
                clocks_ms: update.clocks_ms,
                thinker: update.thinker.and_then(|number| (number as usize).checked_sub(1)),
            };
            self.dispatcher.show(self.stream.worker, update).await;
        }
        Ok(())
    }

    /// Stores a bot's move in a game with people. A move that is not stored is not sent back, so the
    /// worker offers it again or gives the job up.
    async fn advance(&self, v1::Steps { job, transcript }: v1::Steps) -> Result<(), Status> {
        let job: JobKey = job.unwrap_or_default().try_into()?;
        let story = transcript.unwrap_or_default().try_into()?;
        if self.dispatcher.holds(self.stream.worker, job).await?
            && let Err(refusal) = self.plays.advance(job.tournament, story).await
        {
            let (id, name) = (job.tournament, &self.name);
            tracing::warn!("refused a step of game {id} from worker {name:?}: {refusal}");
        }
        Ok(())
    }

    async fn deliver(&self, report: v1::Report) -> Result<(), Status> {
        // Room for the receipt is reserved now, so that a worker that reads no receipts holds up only itself.
        let permit = self.receipts.clone().reserve_owned().await;
        let permit = permit.map_err(|_| Status::cancelled("it no longer reads"))?;
        let (tournament, index) =
            (report.tournament.chars().take(64).collect::<String>(), report.index);
        let worker = self.name.clone();
        let reply = move |outcome| {
            let (disposition, reason) = match outcome {
                ReportOutcome::Stored => (Disposition::Stored, String::new()),
                ReportOutcome::Duplicate => (Disposition::Duplicate, String::new()),
                ReportOutcome::Unwanted => (Disposition::Unwanted, String::new()),
                ReportOutcome::Refused(reason) => {
                    let number = index.saturating_add(1);
                    tracing::warn!(
                        "refused game {number} of tournament {tournament:?} from worker {worker:?}: {reason}"
                    );
                    (Disposition::Refused, reason.to_string())
                }
            };
            let disposition = disposition.into();
            permit.send(Message::Receipt(v1::Receipt { tournament, index, disposition, reason }));
        };
        let report = report.try_into().map_err(BadReport::malformed);
        let delivery = Delivery { report, worker: self.name.clone(), reply: Box::new(reply) };
        self.intake.send(delivery).await.map_err(|_| Error::ShuttingDown.into())
    }

    async fn tell(&self, event: WorkerEvent) {
        self.dispatcher.forward(self.stream, event).await;
    }
}

fn keys(jobs: Vec<v1::JobKey>) -> Result<Vec<JobKey>, Status> {
    Ok(jobs.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?)
}
