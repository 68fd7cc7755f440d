//! Who plays what. One task owns the queue, the lanes and the roster, and is told of every change.

mod abilities;
mod events;
mod failures;
mod gallery;
mod lane;
mod leases;
mod people;
mod roster;
mod window;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

pub use events::{Event, ask};
pub use failures::{JobFailure, first_line};
use rookery_proto::v1::{self, State, work_response::Message};
use rookery_tournament::TournamentId;
pub use roster::{Member, Presence, Session};
use tokio::{
    sync::{mpsc, watch},
    time::{self, MissedTickBehavior},
};

use self::{gallery::Gallery, lane::Lane, roster::Roster};
use crate::{
    fit::Refits,
    live::Admission,
    metrics::Metrics,
    queue::{Lease, Queue},
    store::{Store, StoreError},
};

const TICK: Duration = Duration::from_millis(250);
const EVENTS_AT_ONCE: usize = 256;

/// Why running tournaments are not being played.
pub type Obstacles = HashMap<TournamentId, String>;

/// All that a dispatcher is made from, but for its queue.
pub struct Wiring {
    pub store: Store,
    pub metrics: Arc<Metrics>,
    pub refits: Arc<Refits>,
    pub lease: Duration,
    pub obstacles: watch::Sender<Obstacles>,
}

pub struct Dispatcher<Q> {
    queue: Q,
    store: Store,
    metrics: Arc<Metrics>,
    refits: Arc<Refits>,
    lease: Duration,
    obstacles: watch::Sender<Obstacles>,
    /// One for each running tournament.
    lanes: BTreeMap<TournamentId, Lane>,
    /// Those whose lanes have yet to be brought in line with the store.
    changed: BTreeSet<TournamentId>,
    /// Those that have stopped while the queue could not be reached.
    leftovers: BTreeSet<TournamentId>,
    roster: Roster,
    gallery: Gallery,
    /// Heartbeats wait here for the end of a batch of events, to reach the queue in one call.
    renewals: BTreeMap<TournamentId, Vec<Lease>>,
    last_tick: Instant,
}

impl<Q: Queue> Dispatcher<Q> {
    pub fn new(queue: Q, wiring: Wiring) -> Self {
        let Wiring { store, metrics, refits, lease, obstacles } = wiring;
        Self {
            queue,
            store,
            metrics,
            refits,
            lease,
            obstacles,
            lanes: BTreeMap::new(),
            changed: BTreeSet::new(),
            leftovers: BTreeSet::new(),
            roster: Roster::default(),
            gallery: Gallery::default(),
            renewals: BTreeMap::new(),
            last_tick: Instant::now(),
        }
    }

    /// Starts with the lanes of `running`, so that the first heartbeats find their jobs.
    pub async fn run(mut self, running: Vec<TournamentId>, mut events: mpsc::Receiver<Event>) {
        self.changed.extend(running);
        self.tick().await;
        let mut ticks = time::interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut batch = Vec::new();
        loop {
            tokio::select! {
                count = events.recv_many(&mut batch, EVENTS_AT_ONCE) => if count == 0 { return },
                _ = ticks.tick() => self.tick().await,
            }
            for event in batch.drain(..) {
                self.handle(event).await;
            }
            self.renew().await;
            self.hand_out().await;
        }
    }

    async fn tick(&mut self) {
        for id in std::mem::take(&mut self.changed) {
            if let Err(error) = self.reload(id).await {
                tracing::error!("cannot read tournament {id} from the store: {error}");
                self.changed.insert(id);
            }
        }
        // If the arbiter itself was held up, heartbeats are still on their way in.
        if self.last_tick.elapsed() > TICK + self.lease / 2 {
            self.lanes.values_mut().for_each(Lane::forgive);
        }
        self.last_tick = Instant::now();
        for lane in self.lanes.values_mut() {
            self.metrics.leases_expired.inc_by(lane.maintain(&mut self.queue, self.lease).await);
        }
        self.mind_people().await;
        self.gallery.tidy(&self.lanes, &self.roster);
        // Only while the queue answers, since each try at a silent one holds everything up.
        if self.lanes.values().any(|lane| lane.trouble().is_none()) {
            self.changed.append(&mut self.leftovers);
        }
        self.metrics.queue_depth.set(self.lanes.values().map(Lane::waiting).sum::<usize>() as i64);
        self.metrics.workers.set(self.roster.members().len() as i64);
        if self.lanes.values().any(Lane::has_work) {
            self.roster.wake();
        }
        let obstacles = self.find_obstacles();
        self.obstacles.send_replace(obstacles);
    }

    fn find_obstacles(&mut self) -> Obstacles {
        let priority = |lane: &Lane| lane.schedule.tournament.priority;
        let busy = self.lanes.values().filter(|lane| lane.leased() > 0).map(priority).max();
        let all_are_full = self.roster.members().all(|member| member.demand == 0);
        let obstacle = |lane: &mut Lane| {
            if let Some(trouble) = lane.trouble() {
                return Some(trouble.to_owned());
            }
            if lane.is_preparing_openings() {
                return Some("its openings are being prepared".to_owned());
            }
            if self.roster.members().len() == 0 {
                return Some("no worker is connected; start one with `rookery worker`".to_owned());
            }
            if let Some(failure) = lane.blocking_worker_failure() {
                return Some(failure.to_owned());
            }
            let rival =
                busy.filter(|_| lane.cue.is_none() && lane.leased() == 0 && lane.waiting() > 0);
            let crowding = rival.and_then(|rival| {
                if rival > priority(lane) {
                    return Some("a tournament of higher priority has the workers");
                }
                all_are_full.then_some("the workers are finishing other tournaments' jobs")
            });
            let lack =
                lane.lack(self.roster.kinds()).map(|lack| format!("no connected worker {lack}"));
            let crowding = crowding.or(lane.is_kept_waiting().then_some("no worker is free"));
            lack.or(crowding.map(str::to_owned))
        };
        self.lanes.iter_mut().filter_map(|(&id, lane)| Some((id, obstacle(lane)?))).collect()
    }

    async fn reload(&mut self, id: TournamentId) -> Result<(), StoreError> {
        let running = self.store.read(move |tx| {
            let Some(progress) =
                tx.progress(id)?.filter(|progress| progress.state == State::Running)
            else {
                return Ok(None);
            };
            let schedule = tx.schedule(&progress)?;
            let play = if schedule.tournament.has_people() { tx.play(id)? } else { None };
            Ok::<_, StoreError>(Some(((schedule, progress.games), play)))
        });
        let (running, play) = running.await?.unzip();
        match running {
            Some((schedule, _))
                if self
                    .lanes
                    .get(&id)
                    .is_some_and(|lane| Arc::ptr_eq(&lane.schedule, &schedule)) => {}
            Some((schedule, games)) => {
                // Level with the others, or it would have the workers to itself until it caught up.
                let served = self.lanes.values().map(|lane| lane.served).min().unwrap_or(0);
                let earlier = self.lanes.remove(&id);
                let mut lane = Lane::new(schedule, self.store.clone(), served, earlier);
                lane.prepare_openings(games).await;
                self.lanes.insert(id, lane);
            }
            None => {
                if let Some(lane) = self.lanes.remove(&id) {
                    lane.schedule.forget_openings();
                    self.roster
                        .members()
                        .for_each(|member| member.send(revocation(id, Vec::new())));
                }
                if let Err(error) = self.queue.remove(id).await {
                    tracing::debug!("tournament {id} leaves its keys in Redis for now: {error}");
                    self.leftovers.insert(id);
                }
            }
        }
        if let Some(lane) = self.lanes.get_mut(&id) {
            lane.cue = play.flatten().map(Into::into);
        }
        Ok(())
    }
}

fn revocation(id: TournamentId, first_indexes: Vec<u64>) -> Message {
    Message::Revocation(v1::Revocation { tournament: id.to_string(), first_indexes })
}

fn grouped<K: Ord, T>(items: impl Iterator<Item = (K, T)>) -> BTreeMap<K, Vec<T>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    items.for_each(|(key, item)| groups.entry(key).or_default().push(item));
    groups
}
