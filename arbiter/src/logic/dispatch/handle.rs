//! How the rest of the arbiter talks to the dispatcher's task.

use std::collections::{HashMap, HashSet};
use std::{cmp::Reverse, time::Instant};

use rookery_proto::v1;
use rookery_tournament::{JobKey, TournamentId};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::live_games::{self, GameUpdate};
use super::messages::{Command, Event, WorkerEvent, WorkerInfo};
use super::obstacle::Obstacle;
use super::running::RunningTournament;
use super::subscription::WatchAnswer;
use super::summary::{PeerSummaries, Summary, TournamentSummary};
use super::task::{Call, Dependencies, Outbox, Task};
use super::workers::{MAX_DEMAND, Worker};
use crate::logic::error::{Error, Result};
use crate::storage::queue::WorkerId;
use crate::storage::store::{ActiveTournament, ConnectedWorker};

const MAX_PENDING_CALLS: usize = 4_096;

#[derive(Clone)]
pub struct DispatcherHandle {
    calls: mpsc::Sender<Call>,
    obstacles: watch::Receiver<HashMap<TournamentId, Obstacle>>,
}

/// One stream of one worker. The dispatcher ignores a stream once its worker has opened another.
#[derive(Clone, Copy)]
pub struct WorkerStream {
    pub worker: WorkerId,
    pub number: u64,
}

impl DispatcherHandle {
    /// Returns a handle, and the dispatcher's task for the caller to spawn. The task starts with the
    /// tournaments in `running`.
    pub fn new(
        dependencies: Dependencies,
        running: Vec<TournamentId>,
    ) -> (Self, impl Future<Output = ()>) {
        let (task, (calls, inbox)) = (Task::new(dependencies), mpsc::channel(MAX_PENDING_CALLS));
        (Self { calls, obstacles: task.obstacles.subscribe() }, task.run(running, inbox))
    }

    #[cfg(test)]
    pub fn disconnected() -> Self {
        Self { calls: mpsc::channel(1).0, obstacles: watch::channel(HashMap::new()).1 }
    }

    /// Why a running tournament was not being played at the last tick.
    pub fn obstacle(&self, id: TournamentId) -> Option<Obstacle> {
        self.obstacles.borrow().get(&id).cloned()
    }

    /// Makes the dispatcher read a tournament from the store again.
    pub async fn reload(&self, id: TournamentId) {
        self.tell(move |task| task.handle(Event::Changed(id))).await;
    }

    /// Makes the dispatcher read again the tournaments that differ from these.
    pub async fn compare_with_store(&self, active: Vec<ActiveTournament>) {
        self.tell(move |task| task.handle(Event::Polled(active))).await;
    }

    /// Returns what this arbiter has to tell the others.
    pub async fn summary(&self) -> Result<Summary> {
        self.ask(summarise).await
    }

    pub async fn hear_from_peers(&self, summaries: Vec<Summary>) {
        let hear = move |task: &mut Task| {
            task.dispatcher.peers = PeerSummaries(summaries);
            task.live_games.hear_from_peers(&task.dispatcher);
            task.update_watched_jobs(false);
        };
        self.tell(hear).await;
    }

    pub async fn jobs_finished(&self, id: TournamentId, revision: u64, jobs: Vec<u64>) {
        self.tell(move |task| task.handle(Event::JobsFinished { id, revision, jobs })).await;
    }

    /// Returns the commands for a new stream. The dispatcher cancels `hang_up` to end the stream.
    pub async fn join(
        &self,
        stream: WorkerStream,
        info: WorkerInfo,
        hang_up: CancellationToken,
    ) -> mpsc::Receiver<Command> {
        let (commands, receiver) = mpsc::channel(2 * MAX_DEMAND);
        let outbox = Outbox { stream_number: stream.number, commands, hang_up };
        let join = move |task: &mut Task| {
            // The worker's previous stream may still look open, if its connection was lost silently.
            task.outboxes.insert(stream.worker, outbox).inspect(|earlier| earlier.hang_up.cancel());
            task.live_games.ask_again(|_, asked| asked == stream.worker);
            task.handle(Event::Worker(stream.worker, WorkerEvent::Joined(info)));
        };
        self.tell(join).await;
        receiver
    }

    pub async fn forward(&self, stream: WorkerStream, event: WorkerEvent) {
        self.tell(move |task| forward(task, stream, event)).await;
    }

    /// Cuts off every worker with one of these names, and releases their jobs.
    pub async fn dismiss(&self, names: HashSet<String>) {
        let dismiss = move |task: &mut Task| {
            let named =
                task.dispatcher.workers.all().filter(|worker| names.contains(&worker.info.name));
            let stream = |worker| {
                Some(WorkerStream { worker, number: task.outboxes.get(&worker)?.stream_number })
            };
            let streams: Vec<_> = named.filter_map(|worker| stream(worker.id)).collect();
            streams.into_iter().for_each(|stream| forward(task, stream, WorkerEvent::Dismissed));
        };
        self.tell(dismiss).await;
    }

    pub async fn holds(&self, worker: WorkerId, job: JobKey) -> Result<bool> {
        self.ask(move |task| task.dispatcher.holds(worker, job)).await
    }

    pub async fn workers(&self) -> Result<Vec<ConnectedWorker>> {
        let describe = |Worker { id, info, .. }: &Worker| ConnectedWorker {
            instance: id.0,
            name: info.name.clone(),
            slots: info.slots,
        };
        self.ask(move |task| task.dispatcher.workers.all().map(describe).collect()).await
    }

    /// Returns each running tournament's counts of leased and waiting jobs, the highest priority first.
    pub async fn queue(&self) -> Result<Vec<v1::QueuedTournament>> {
        let describe = |task: &mut Task| {
            let obstacles = task.dispatcher.obstacles(Instant::now());
            let describe = |running: &RunningTournament| v1::QueuedTournament {
                id: running.id().to_string(),
                name: running.schedule.tournament.name.clone(),
                priority: running.schedule.tournament.priority,
                leased: running.leased as u64,
                waiting: running.available() as u64,
                obstacle: obstacles.get(&running.id()).map(Obstacle::with_hint),
                obstacle_reason: obstacles.get(&running.id()).map(Obstacle::to_string),
            };
            let mut all: Vec<_> = task.dispatcher.running.values().map(describe).collect();
            all.sort_by_key(|tournament| Reverse(tournament.priority));
            all
        };
        self.ask(describe).await
    }

    pub async fn live_jobs(&self, id: TournamentId) -> Result<Vec<v1::LiveJob>> {
        self.ask(move |task| live_games::list(&task.dispatcher, id)).await
    }

    /// Finds a job for a spectator: the job with this first index if it is being played, or else another.
    pub async fn watch(&self, id: TournamentId, wanted: Option<u64>) -> Result<WatchAnswer> {
        let watch = move |task: &mut Task| {
            let answer = task.live_games.subscribe(&task.dispatcher, id, wanted);
            task.update_watched_jobs(false);
            answer
        };
        self.ask(watch).await
    }

    /// Passes a worker's update of a game on to its spectators.
    pub async fn show(&self, worker: WorkerId, update: GameUpdate) {
        self.tell(move |task| task.live_games.show(&task.dispatcher, worker, update)).await;
    }

    async fn tell(&self, call: impl FnOnce(&mut Task) + Send + 'static) {
        // The task is gone only at shutdown, and the next start reads the store.
        let _ = self.calls.send(Box::new(call)).await;
    }

    async fn ask<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Task) -> T + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.tell(|task| drop(reply.send(query(task)))).await;
        answer.await.map_err(|_| Error::ShuttingDown)
    }
}

fn summarise(Task { dispatcher, live_games, .. }: &mut Task) -> Summary {
    let now = Instant::now();
    let mut summary =
        Summary { has_workers: dispatcher.workers.all().len() > 0, ..Summary::default() };
    let obstacles = dispatcher.own_obstacles(now);
    let running = dispatcher.running.iter_mut();
    let able: Vec<_> =
        running.map(|(&id, it)| (id, it.has_able_worker(&dispatcher.workers, now))).collect();
    for (id, has_able_worker) in able {
        let (obstacle, jobs) =
            (obstacles.get(&id).map(Obstacle::to_text), live_games::list_own(dispatcher, id));
        summary
            .tournaments
            .insert(id.to_string(), TournamentSummary { has_able_worker, obstacle, jobs });
    }
    live_games.summarise(&mut summary);
    summary
}

fn forward(task: &mut Task, WorkerStream { worker, number }: WorkerStream, event: WorkerEvent) {
    if task.outboxes.get(&worker).is_none_or(|outbox| outbox.stream_number != number) {
        return;
    }
    if matches!(event, WorkerEvent::Left | WorkerEvent::Dismissed) {
        task.outboxes.remove(&worker).inspect(|outbox| outbox.hang_up.cancel());
    }
    task.handle(Event::Worker(worker, event));
}
