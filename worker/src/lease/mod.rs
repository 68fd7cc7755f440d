//! The lease loop: it passes jobs from the arbiter to the slots and reports back, blocking on
//! neither.

mod accept;
mod feeds;
mod ledger;
mod link;
mod opening;
mod prefetch;
mod preparation;
mod silence;

use std::{io, sync::Arc, time::Duration};

use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use rookery_client::{Client, ClientError};
use rookery_proto::ConfigurationCache;
use rookery_proto::v1::{self, work_response::Message};
use rookery_tournament::Host;
use tokio::sync::mpsc;
use tokio::time::{Interval, MissedTickBehavior, interval, timeout};
use tokio_util::sync::CancellationToken;

use self::feeds::GameFeeds;
use self::ledger::Ledger;
use self::link::{Link, LinkEvent};
use self::preparation::Preparer;
use crate::cache::{CachedBuilds, Fetcher};
use crate::slot::{Assignment, JobEnding, LeaseId, SlotEvent, Slots};
use crate::{Builder, BundlePolicy, WorkerSettings};

const HEARTBEATS_PER_LEASE: u32 = 4;
const HEARTBEAT_PERIODS: (Duration, Duration) = (Duration::from_millis(10), Duration::from_secs(5));
/// A job that no slot has begun in this time goes back, for another worker to play.
const MAX_WAIT_FOR_A_SLOT: Duration = Duration::from_secs(5);
/// How long the last reports wait for their receipts after a drain, and after an abort.
const DRAIN_FLUSH: Duration = Duration::from_secs(60);
const ABORT_FLUSH: Duration = Duration::from_secs(2);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// The two ways to end [`work`].
#[derive(Clone, Debug, Default)]
pub struct Shutdown {
    /// Take no more jobs, finish and report the games in progress, and give back the rest.
    pub drain: CancellationToken,
    /// Kill the engines, wait briefly for finished games to be stored, and give back every job.
    pub abort: CancellationToken,
}

/// Why a worker cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorkerError {
    /// The arbiter refused the worker, and trying again cannot help.
    #[error(transparent)]
    Arbiter(#[from] ClientError),
    #[error("cannot start the worker's slots: {0}; ask for fewer")]
    Start(io::Error),
}

/// Plays an arbiter's games until it is shut down, through any loss of the connection.
///
/// When this returns, every engine has been killed or [told to quit](crate::wait_for_quitting_engines).
pub async fn work(
    client: Client,
    settings: WorkerSettings,
    shutdown: Shutdown,
) -> Result<(), WorkerError> {
    let (count, programs) = (settings.slots.max(1), settings.programs.clone());
    let hello = v1::Hello {
        name: settings.name.clone(),
        host: Some((&settings.host).into()),
        speed: settings.speed,
        wants_pings: true,
        protections: programs
            .sandbox
            .iter()
            .flat_map(|it| it.protections())
            .map(String::from)
            .collect(),
        has_syzygy: settings.tablebases.is_some(),
        instance: getrandom::u64()
            .map_err(|error| WorkerError::Start(io::Error::other(error.to_string())))?,
        slots: count.try_into().unwrap_or(u32::MAX),
        runs_bundles: !matches!(programs.bundles, BundlePolicy::Refuse),
        builtins: programs.builtins.iter().map(Into::into).collect(),
    };
    let (host, speed) = (settings.host.clone(), settings.speed);
    let builder =
        Builder { sandbox: programs.sandbox.clone(), time_limit: settings.build_time_limit };
    let local_files = settings.local_builds.as_ref().map(|it| it.files.clone()).unwrap_or_default();
    let preparer = Preparer {
        genfens: Default::default(),
        programs,
        local_builds: settings.local_builds.clone(),
        fetcher: Fetcher::new(client.clone(), settings.cache_mb, local_files),
        builds: CachedBuilds::new(builder),
        benches: Default::default(),
    };
    let (slots, events) =
        Slots::start(count, settings, shutdown.drain.clone()).map_err(WorkerError::Start)?;
    let stop_jobs = shutdown.abort.child_token();
    let _halt_if_dropped = stop_jobs.clone().drop_guard();
    let mut worker = Worker {
        link: Link::new(client, hello),
        ledger: Ledger::new(count),
        feeds: GameFeeds::new(),
        host,
        speed,
        heartbeat: heartbeat(HEARTBEAT_PERIODS.1),
        configurations: ConfigurationCache::default(),
        preparer: Arc::new(preparer),
        fetching: FuturesUnordered::new(),
        slots: Some(slots),
        events,
        stop_jobs,
        closing: CancellationToken::new(),
    };
    let outcome = worker.run(&shutdown).await;
    worker.stop_jobs.cancel();
    worker.stop_playing();
    while worker.events.recv().await.is_some() {}
    Ok(outcome?)
}

struct Worker {
    link: Link,
    ledger: Ledger,
    feeds: GameFeeds,
    host: Host,
    speed: Option<f64>,
    heartbeat: Interval,
    configurations: ConfigurationCache,
    preparer: Arc<Preparer>,
    /// Jobs whose programs are being fetched or built. One that is slow holds up no other.
    fetching: FuturesUnordered<BoxFuture<'static, Result<Assignment, (LeaseId, JobEnding)>>>,
    /// `None` once no more jobs are to be begun.
    slots: Option<Slots>,
    events: mpsc::Receiver<SlotEvent>,
    /// The parent of every job's `stop`.
    stop_jobs: CancellationToken,
    /// Ends the downloads once no more jobs are to be begun.
    closing: CancellationToken,
}

impl Worker {
    async fn run(&mut self, Shutdown { drain, abort }: &Shutdown) -> Result<(), ClientError> {
        tokio::select! {
            failed = self.until(|_| false) => failed?,
            () = drain.cancelled() => {}
            () = abort.cancelled() => {}
        }
        self.stop_playing();
        self.until(|worker| !worker.ledger.is_playing()).await?;

        let aborted = async {
            abort.cancelled().await;
            tokio::time::sleep(ABORT_FLUSH).await;
        };
        tokio::select! {
            flushed = timeout(DRAIN_FLUSH, self.until(|worker| !worker.ledger.awaits_receipts())) => flushed.unwrap_or(Ok(()))?,
            () = aborted => {}
        }
        match self.ledger.abandon() {
            0 => {}
            games => tracing::warn!(
                "the arbiter has not confirmed {games} games, which may be played again"
            ),
        }
        // If the jobs cannot be returned, their leases expire.
        let _ = timeout(CLOSE_TIMEOUT, self.return_jobs_and_close()).await;
        Ok(())
    }

    /// Returns all jobs and closes the stream. A job that arrives meanwhile is returned on a new one.
    async fn return_jobs_and_close(&mut self) -> Result<(), ClientError> {
        while self.link.is_open() || self.ledger.has_jobs_to_return() {
            self.until(|worker| !worker.ledger.has_jobs_to_return()).await?;
            self.link.finish();
            self.until(|worker| !worker.link.is_open()).await?;
        }
        Ok(())
    }

    fn stop_playing(&mut self) {
        self.ledger.stop_demanding();
        for lease_id in self.slots.take().iter().flat_map(|slots| slots.recall(Duration::ZERO)) {
            self.ledger.ended(lease_id, JobEnding::Unfinished);
        }
        self.closing.cancel();
    }

    /// Handles events and sends messages until `done` returns true. Safe to cancel.
    async fn until(&mut self, done: impl Fn(&Self) -> bool) -> Result<(), ClientError> {
        loop {
            self.link.send(|| self.ledger.next_message().or_else(|| self.feeds.next_message()));
            if done(self) {
                return Ok(());
            }
            tokio::select! {
                event = self.link.next_event() => {
                    if let LinkEvent::Message(message) = event? {
                        self.receive(message);
                    }
                }
                Some(event) = self.events.recv() => match event {
                    SlotEvent::Played(lease_id, report) => self.ledger.played(lease_id, report),
                    SlotEvent::Ended(lease_id, ending) => self.ledger.ended(lease_id, ending),
                },
                Some(fetched) = self.fetching.next() => match (fetched, &self.slots) {
                    (Ok(assignment), Some(slots)) => slots.assign(assignment),
                    (Ok(assignment), None) => self.ledger.ended(assignment.lease_id, JobEnding::Unfinished),
                    (Err((lease_id, ending)), _) => self.ledger.ended(lease_id, ending),
                },
                () = self.feeds.next_event() => {}
                _ = self.heartbeat.tick() => {
                    for lease_id in self.slots.iter().flat_map(|slots| slots.recall(MAX_WAIT_FOR_A_SLOT)) {
                        self.ledger.recalled(lease_id);
                    }
                    self.ledger.renew();
                    self.feeds.renew();
                }
            }
        }
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Welcome(welcome) => {
                let lease = Duration::from_millis(welcome.lease_ms.into());
                self.heartbeat = heartbeat(lease / HEARTBEATS_PER_LEASE);
                self.ledger.stream_opened();
                self.feeds.stream_opened();
            }
            Message::Ping(_) => {}
            Message::Job(job) => self.accept(job),
            Message::Attention(attention) => self.feeds.set_watched(attention),
            Message::Steps(steps) => self.feeds.set_stored(steps),
            Message::Receipt(receipt) => {
                let refused = receipt.disposition() == v1::Disposition::Refused;
                if let Ok(tournament) = receipt.tournament.parse() {
                    self.ledger
                        .receipt((tournament, receipt.index), refused.then_some(receipt.reason));
                }
            }
            Message::Revocation(revocation) => {
                if let Ok(tournament) = revocation.tournament.parse() {
                    self.ledger.revoke(tournament, &revocation.first_indexes);
                }
            }
        }
    }
}

fn heartbeat(period: Duration) -> Interval {
    let mut heartbeat = interval(period.clamp(HEARTBEAT_PERIODS.0, HEARTBEAT_PERIODS.1));
    heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    heartbeat
}
