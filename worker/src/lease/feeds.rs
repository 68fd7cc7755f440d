//! The lease loop's side of all jobs' [`GameFeed`]s.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use rookery_proto::v1::{self, work_request::Message};
use rookery_tournament::JobKey;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::feed::{GameFeed, GameSnapshot};

const SNAPSHOT_PERIOD: Duration = Duration::from_millis(250);

pub(super) struct GameFeeds {
    /// Every job's feed. A feed is dropped with its job's `Assignment`.
    all: HashMap<JobKey, Weak<GameFeed>>,
    /// The feeds of jobs that have spectators or people. Only these are polled.
    active: BTreeMap<JobKey, Arc<GameFeed>>,
    changed: Arc<Notify>,
    next_snapshots: Instant,
}

impl GameFeeds {
    pub fn new() -> Self {
        let (all, active, changed) = Default::default();
        Self { all, active, changed, next_snapshots: Instant::now() }
    }

    pub fn open(&mut self, job: JobKey) -> Arc<GameFeed> {
        let feed = Arc::new(GameFeed::new(self.changed.clone()));
        self.active.remove(&job);
        self.all.insert(job, Arc::downgrade(&feed));
        feed
    }

    pub fn set_watched(&mut self, v1::Attention { job, watched }: v1::Attention) {
        if let Some(feed) = self.activate(job) {
            feed.watch(watched);
        }
    }

    pub fn set_stored(&mut self, v1::Steps { job, transcript }: v1::Steps) {
        match (self.activate(job), transcript.unwrap_or_default().try_into()) {
            (Some(feed), Ok(so_far)) => feed.set_stored(so_far),
            (_, Err(cause)) => tracing::warn!("cannot read a game with people: {cause}"),
            (None, _) => {}
        }
    }

    /// Resets the feeds for a new stream, on which the arbiter says again which jobs are watched.
    pub fn stream_opened(&mut self) {
        self.active.values().for_each(|feed| feed.watch(false));
        self.renew();
    }

    /// Offers unstored steps again. An arbiter ignores them until it knows who holds the job.
    pub fn renew(&mut self) {
        self.all.retain(|_, feed| feed.strong_count() > 0);
        self.active.values().for_each(|feed| feed.offer_again());
    }

    /// Waits until there may be something to send. Nothing is lost if this is cancelled.
    pub async fn next_event(&mut self) {
        if self.active.is_empty() {
            return std::future::pending().await;
        }
        tokio::select! {
            () = self.changed.notified() => {}
            () = sleep_until(self.next_snapshots) => {
                self.next_snapshots = Instant::now() + SNAPSHOT_PERIOD;
                self.active.retain(|_, feed| Arc::strong_count(feed) > 1);
                self.active.values().for_each(|feed| feed.allow_snapshot());
            }
        }
    }

    pub fn next_message(&self) -> Option<Message> {
        self.active.iter().find_map(|(&job, feed)| match feed.take_offer() {
            Some(so_far) => Some(Message::Steps(v1::Steps {
                job: Some(job.into()),
                transcript: Some((&so_far).into()),
            })),
            None => Some(Message::Glimpse(as_of_now(job, feed.take_snapshot()?))),
        })
    }

    fn activate(&mut self, job: Option<v1::JobKey>) -> Option<&GameFeed> {
        let job = job?.try_into().ok()?;
        let feed = self.all.get(&job)?.upgrade()?;
        Some(self.active.entry(job).or_insert(feed))
    }
}

fn as_of_now(job: JobKey, snapshot: GameSnapshot) -> v1::Glimpse {
    let GameSnapshot { index, fen, so_far, outcome, mut clocks, thinker } = snapshot;
    if let Some((seat, since)) = thinker {
        let clock = &mut clocks[seat.index()];
        *clock = clock.map(|left| left.saturating_sub(since.elapsed()));
    }
    let mut transcript = v1::Transcript::from(&so_far);
    outcome.iter().for_each(|outcome| transcript.end(outcome));
    v1::Glimpse {
        job: Some(job.into()),
        index,
        fen,
        transcript: Some(transcript),
        clocks_ms: v1::LiveGame::clocks(clocks.into_iter()),
        thinker: thinker.map(|(seat, _)| seat.number() as u32),
    }
}
