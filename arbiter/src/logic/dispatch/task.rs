//! The task that owns the dispatcher, and performs its actions. It never waits for any of them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rookery_proto::v1::State;
use rookery_tournament::{JobFailure, TournamentId};
use tokio::sync::{mpsc, watch};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{self, MissedTickBehavior};
use tokio_util::sync::CancellationToken;

use super::decisions::{Dispatcher, TICK};
use super::live_games::LiveGames;
use super::lookup::{Lookup, LookupResult};
use super::messages::{Action, Command, Event, Loaded};
use super::obstacle::Obstacle;
use crate::logic::{metrics::Metrics, outage::OutageWatch, refit_requests::RefitRequests, tuning};
use crate::model::work::WorkKind;
use crate::storage::queue::{Queue, WorkerId};
use crate::storage::store::{Result, Store, StoreError, Transaction};

const CALLS_AT_ONCE: usize = 256;
/// Most openings are prepared within this time, and their tournament then starts with jobs ready.
const WAIT_FOR_OPENINGS: Duration = Duration::from_millis(100);

/// Something for the task to do on behalf of a [`DispatcherHandle`](super::DispatcherHandle).
pub type Call = Box<dyn FnOnce(&mut Task) + Send>;

#[derive(Clone)]
pub struct Dependencies {
    pub store: Store,
    pub queue: Queue,
    pub metrics: Arc<Metrics>,
    pub refits: Arc<RefitRequests>,
    pub outage: OutageWatch,
    /// How long a silent worker keeps its jobs.
    pub lease: Duration,
}

/// The sending side of a worker's current stream.
pub struct Outbox {
    /// Distinguishes this stream from the worker's earlier streams.
    pub stream_number: u64,
    pub commands: mpsc::Sender<Command>,
    pub hang_up: CancellationToken,
}

pub struct Task {
    pub dispatcher: Dispatcher,
    pub outboxes: HashMap<WorkerId, Outbox>,
    pub live_games: LiveGames,
    pub obstacles: watch::Sender<HashMap<TournamentId, Obstacle>>,
    dependencies: Dependencies,
    actions_under_way: JoinSet<Event>,
}

impl Task {
    pub fn new(dependencies: Dependencies) -> Self {
        let dispatcher = Dispatcher::new(dependencies.lease, Instant::now());
        let (outboxes, live_games, obstacles, actions_under_way) = Default::default();
        Self { dispatcher, outboxes, live_games, obstacles, dependencies, actions_under_way }
    }

    pub async fn run(mut self, running: Vec<TournamentId>, mut inbox: mpsc::Receiver<Call>) {
        // The running tournaments are loaded first, so that the first heartbeats find their jobs.
        for id in running {
            self.handle(Event::Loaded(id, load(self.dependencies.store.clone(), id).await));
        }
        let (mut ticks, mut calls) = (time::interval(TICK), Vec::new());
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                count = inbox.recv_many(&mut calls, CALLS_AT_ONCE) => if count == 0 { return },
                Some(result) = self.actions_under_way.join_next() => match result {
                    Ok(event) => self.handle(event),
                    Err(panic) => std::panic::resume_unwind(Box::new(panic)),
                },
                _ = ticks.tick() => self.tick(),
            }
            calls.drain(..).for_each(|call| call(&mut self));
            let actions = self.dispatcher.take_actions(Instant::now());
            actions.into_iter().for_each(|action| self.perform(action));
            let (metrics, Dispatcher { running, workers, .. }) =
                (&self.dependencies.metrics, &self.dispatcher);
            metrics.queue_depth.set(running.values().map(|it| it.available() as i64).sum());
            metrics.workers.set(workers.all().len() as i64);
        }
    }

    pub fn handle(&mut self, event: Event) {
        self.dispatcher.handle(event, Instant::now());
    }

    /// Sends a command without waiting. A worker that has stopped reading is disconnected, and its leases expire.
    pub fn send(&self, worker: WorkerId, command: Command) {
        if let Some(outbox) = self.outboxes.get(&worker)
            && outbox.commands.try_send(command).is_err()
        {
            outbox.hang_up.cancel();
        }
    }

    /// Asks workers to start or stop sending the games that spectators watch.
    pub fn update_watched_jobs(&mut self, drop_ended: bool) {
        for (worker, command) in self.live_games.commands(&self.dispatcher, drop_ended) {
            self.send(worker, command);
        }
    }

    fn tick(&mut self) {
        let Dependencies { store, outage, lease, .. } = &self.dependencies;
        let store_is_slow = store.problem_after(*lease / 4).is_some() || outage.borrow().is_some();
        self.handle(Event::Tick { store_is_slow });
        self.update_watched_jobs(true);
        self.obstacles.send_replace(self.dispatcher.obstacles(Instant::now()));
    }

    fn perform(&mut self, action: Action) {
        let dependencies = || self.dependencies.clone();
        match action {
            Action::Send(worker, command) => {
                if let Command::Play(job) = &command {
                    self.live_games.ask_again(|watched, _| watched == job.key);
                }
                self.send(worker, command);
            }
            Action::Load(id) => {
                let store = dependencies().store;
                self.start(async move { Event::Loaded(id, load(store, id).await) });
            }
            Action::PrepareOpenings(schedule, index) => {
                self.actions_under_way.spawn_blocking(move || {
                    schedule.prepare_openings(index);
                    Event::OpeningsPrepared(schedule.id)
                });
            }
            Action::CallQueue(id, request) => {
                let Dependencies { queue, metrics, .. } = dependencies();
                self.start(async move {
                    let reply = queue.apply(id, &request).await.map_err(Obstacle::Queue);
                    metrics.leases_expired.inc_by(reply.as_ref().map_or(0, |reply| reply.expired));
                    Event::QueueAnswered(id, request, reply)
                });
            }
            Action::LookUp(lookup) => self.start(look_up(dependencies().store, lookup)),
            Action::GiveUp { failure, engine, worker } => {
                let (Dependencies { store, refits, .. }, id) =
                    (dependencies(), failure.job.tournament);
                self.start(async move {
                    let stop = store.write(move |tx| give_up(tx, failure, engine, &worker));
                    if let Err(error) = stop.await {
                        tracing::error!("cannot mark tournament {id} as failed: {error}");
                    }
                    refits.request([id]);
                    Event::Changed(id)
                });
            }
        }
    }

    fn start(&mut self, action: impl Future<Output = Event> + Send + 'static) {
        self.actions_under_way.spawn(action);
    }
}

async fn load(store: Store, id: TournamentId) -> Result<Option<Loaded>, Obstacle> {
    let read = store.read(move |tx| {
        let Some(progress) = tx.progress(id)?.filter(|it| it.state == State::Running) else {
            return Ok::<_, StoreError>(None);
        };
        let play = if progress.kind == WorkKind::GameWithPeople { tx.play(id)? } else { None };
        let owner = tx.tournament_owner(id)?.unwrap_or_default();
        Ok(Some((tx.schedule(&progress)?, owner, progress.revision, progress.games, play)))
    });
    let Some((schedule, owner, revision, games_stored, play)) = read.await? else {
        return Ok(None);
    };
    let unprepared = schedule.clone();
    let prepare = || spawn_blocking(move || unprepared.prepare_openings(games_stored));
    let openings_are_prepared = schedule.openings_are_prepared()
        || time::timeout(WAIT_FOR_OPENINGS, prepare()).await.is_ok();
    Ok(Some(Loaded { schedule, owner, revision, games_stored, openings_are_prepared, play }))
}

async fn look_up(store: Store, lookup: Lookup) -> Event {
    let shared = lookup.clone();
    let answer = store.read(move |tx| {
        let mut answer = shared.answer(|ranges| Ok(tx.played(&shared.schedule, ranges)?))?;
        if let LookupResult::Prepared(jobs) = &mut answer {
            tuning::assign_values(tx, &shared.schedule, jobs.iter_mut().flatten())?;
        }
        Ok(answer)
    });
    Event::LookedUp(lookup, answer.await)
}

/// Stops a tournament over a job that cannot be played. A ladder goes on without the engine at fault.
fn give_up(
    tx: &Transaction,
    failure: JobFailure,
    engine: Option<usize>,
    worker: &str,
) -> Result<()> {
    let Some(progress) =
        tx.progress(failure.job.tournament)?.filter(|it| it.state == State::Running)
    else {
        return Ok(());
    };
    let schedule = tx.schedule(&progress)?;
    let mut players =
        schedule.matchup(failure.job.first_index).into_iter().flat_map(|matchup| matchup.group);
    // Anyone can read this error, so the lines that may quote an author's bot are removed. The error of an
    // admission or of a test keeps those lines, since only the owner is shown them.
    let has_an_owner = players.any(|player| schedule.tournament.engines[player].owner.is_some());
    let reason =
        if has_an_owner && !matches!(progress.kind, WorkKind::Admission | WorkKind::TestStage) {
            failure.cause
        } else {
            failure.to_string()
        };
    let number = failure.job.first_index + 1;
    let error = format!(
        "game {number} could not be played in three tries, the last on worker {worker:?}: {reason}"
    );
    match engine.filter(|_| schedule.tournament.format.is_ladder()) {
        Some(engine) => tx.suspend(&schedule, &[(engine, error)].into()),
        None => tx.set_state(progress.id, State::Failed, Some(&error)),
    }
}
