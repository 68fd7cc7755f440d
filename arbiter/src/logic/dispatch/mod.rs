//! Who plays what. One task owns the queue, the running tournaments and the connected workers, and is told of every change.

mod abilities;
mod connected;
mod events;
mod failures;
mod leases;
mod live_games;
mod people;
mod running;
mod subscription;
mod window;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

pub use connected::{ConnectedWorker, Session, WorkerInfo};
pub use events::{Event, ask};
pub use failures::{JobFailure, first_line};
use rookery_proto::v1::{self, State, work_response::Message};
use rookery_tournament::TournamentId;
pub use subscription::{GameSnapshot, Subscription, WatchAnswer, heading};
use tokio::{
    sync::{mpsc, watch},
    time::{self, MissedTickBehavior},
};

use self::{connected::ConnectedWorkers, live_games::LiveGames, running::RunningTournament};
use crate::{
    logic::{metrics::Metrics, refit_requests::Refits},
    storage::{
        queue::{Lease, Queue},
        store::{Store, StoreError},
    },
};

const TICK: Duration = Duration::from_millis(250);
const EVENTS_AT_ONCE: usize = 256;

/// Why running tournaments are not being played.
pub type Obstacles = HashMap<TournamentId, String>;

/// All that a dispatcher is made from, but for its queue.
pub struct Dependencies {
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
    running_tournaments: BTreeMap<TournamentId, RunningTournament>,
    /// Those whose running tournaments have yet to be brought in line with the store.
    changed: BTreeSet<TournamentId>,
    /// Those that have stopped while the queue could not be reached.
    leftovers: BTreeSet<TournamentId>,
    connected: ConnectedWorkers,
    live_games: LiveGames,
    /// Heartbeats wait here for the end of a batch of events, to reach the queue in one call.
    renewals: BTreeMap<TournamentId, Vec<Lease>>,
    last_tick: Instant,
}

impl<Q: Queue> Dispatcher<Q> {
    pub fn new(queue: Q, dependencies: Dependencies) -> Self {
        let Dependencies { store, metrics, refits, lease, obstacles } = dependencies;
        Self {
            queue,
            store,
            metrics,
            refits,
            lease,
            obstacles,
            running_tournaments: BTreeMap::new(),
            changed: BTreeSet::new(),
            leftovers: BTreeSet::new(),
            connected: ConnectedWorkers::default(),
            live_games: LiveGames::default(),
            renewals: BTreeMap::new(),
            last_tick: Instant::now(),
        }
    }

    /// Starts with the running tournaments of `running`, so that the first heartbeats find their jobs.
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
            self.running_tournaments.values_mut().for_each(RunningTournament::forgive);
        }
        self.last_tick = Instant::now();
        for running in self.running_tournaments.values_mut() {
            self.metrics.leases_expired.inc_by(running.maintain(&mut self.queue, self.lease).await);
        }
        self.mind_people().await;
        self.live_games.tidy(&self.running_tournaments, &self.connected);
        // Only while the queue answers, since each try at a silent one holds everything up.
        if self.running_tournaments.values().any(|running| running.trouble().is_none()) {
            self.changed.append(&mut self.leftovers);
        }
        self.metrics
            .queue_depth
            .set(self.running_tournaments.values().map(RunningTournament::waiting).sum::<usize>()
                as i64);
        self.metrics.workers.set(self.connected.members().len() as i64);
        if self.running_tournaments.values().any(RunningTournament::has_work) {
            self.connected.wake();
        }
        let obstacles = self.find_obstacles();
        self.obstacles.send_replace(obstacles);
    }

    fn find_obstacles(&mut self) -> Obstacles {
        let priority = |running: &RunningTournament| running.schedule.tournament.priority;
        let busy = self
            .running_tournaments
            .values()
            .filter(|running| running.leased() > 0)
            .map(priority)
            .max();
        let all_are_full = self.connected.members().all(|member| member.demand == 0);
        let obstacle = |running: &mut RunningTournament| {
            if let Some(trouble) = running.trouble() {
                return Some(trouble.to_owned());
            }
            if running.is_preparing_openings() {
                return Some("its openings are being prepared".to_owned());
            }
            if self.connected.members().len() == 0 {
                return Some("no worker is connected; start one with `rookery worker`".to_owned());
            }
            if let Some(failure) = running.blocking_worker_failure() {
                return Some(failure.to_owned());
            }
            let rival = busy.filter(|_| {
                running.play_state.is_none() && running.leased() == 0 && running.waiting() > 0
            });
            let crowding = rival.and_then(|rival| {
                if rival > priority(running) {
                    return Some("a tournament of higher priority has the workers");
                }
                all_are_full.then_some("the workers are finishing other tournaments' jobs")
            });
            let lack = running
                .lack(self.connected.kinds())
                .map(|lack| format!("no connected worker {lack}"));
            let crowding = crowding.or(running.is_kept_waiting().then_some("no worker is free"));
            lack.or(crowding.map(str::to_owned))
        };
        self.running_tournaments
            .iter_mut()
            .filter_map(|(&id, running)| Some((id, obstacle(running)?)))
            .collect()
    }

    async fn reload(&mut self, id: TournamentId) -> Result<(), StoreError> {
        let stored = self.store.read(move |tx| {
            let Some(progress) =
                tx.progress(id)?.filter(|progress| progress.state == State::Running)
            else {
                return Ok(None);
            };
            let schedule = tx.schedule(&progress)?;
            let play = if schedule.tournament.has_people() { tx.play(id)? } else { None };
            Ok::<_, StoreError>(Some(((schedule, progress.games), play)))
        });
        let (stored, play) = stored.await?.unzip();
        match stored {
            Some((schedule, _))
                if self
                    .running_tournaments
                    .get(&id)
                    .is_some_and(|running| Arc::ptr_eq(&running.schedule, &schedule)) => {}
            Some((schedule, games)) => {
                // Level with the others, or it would have the workers to itself until it caught up.
                let served = self
                    .running_tournaments
                    .values()
                    .map(|running| running.served)
                    .min()
                    .unwrap_or(0);
                let earlier = self.running_tournaments.remove(&id);
                let mut running =
                    RunningTournament::new(schedule, self.store.clone(), served, earlier);
                running.prepare_openings(games).await;
                self.running_tournaments.insert(id, running);
            }
            None => {
                if let Some(running) = self.running_tournaments.remove(&id) {
                    running.schedule.forget_openings();
                    self.connected
                        .members()
                        .for_each(|member| member.send(revocation(id, Vec::new())));
                }
                if let Err(error) = self.queue.remove(id).await {
                    tracing::debug!("tournament {id} leaves its keys in Redis for now: {error}");
                    self.leftovers.insert(id);
                }
            }
        }
        if let Some(running) = self.running_tournaments.get_mut(&id) {
            running.play_state = play.flatten().map(Into::into);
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
