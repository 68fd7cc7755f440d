//! The dispatcher's decisions, as a state machine that does no I/O and reads no clock.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use rookery_tournament::{JobKey, TournamentId};

use super::lookup::LookupKind;
use super::messages::{Action, Command, Event, Loaded, WorkerEvent};
use super::obstacle::Obstacle;
use super::running::{Choice, EventContext, RunningTournament};
use super::summary::PeerSummaries;
use super::workers::ConnectedWorkers;
use crate::storage::queue::{Lease, QueueRequest, WorkerId};
use crate::storage::store::ActiveTournament;

/// How often the dispatcher expires leases and looks for overdue jobs.
pub const TICK: Duration = Duration::from_millis(250);

type JobsByWorker = BTreeMap<WorkerId, Vec<u64>>;

#[derive(Default)]
struct Loading {
    has_changed_again: bool,
    /// The unknown jobs that this load will decide about.
    unknown_jobs: JobsByWorker,
}

pub struct Dispatcher {
    /// How long a silent worker keeps its jobs.
    lease: Duration,
    pub running: BTreeMap<TournamentId, RunningTournament>,
    pub workers: ConnectedWorkers,
    pub peers: PeerSummaries,
    /// The jobs that heartbeats named and that this arbiter did not know. They are renewed or revoked after
    /// their tournament's next load, since another arbiter may have just started or extended it.
    unknown_jobs: BTreeMap<TournamentId, JobsByWorker>,
    /// The tournaments that are being read from the store.
    loading: BTreeMap<TournamentId, Loading>,
    /// The tournaments whose reading or clearing failed, and is tried again at the next tick.
    to_retry: BTreeSet<TournamentId>,
    /// The tournaments that have stopped, and whose jobs are still to be cleared from the queue.
    to_clear: BTreeSet<TournamentId>,
    /// The tournaments with an unanswered call to the queue. Each has one at most, which keeps its
    /// changes in order and batches them when the queue is slow.
    in_flight: BTreeSet<TournamentId>,
    /// How many jobs have been requested from the queue.
    turns: u64,
    last_tick: Instant,
    actions: Vec<Action>,
}

impl Dispatcher {
    pub fn new(lease: Duration, last_tick: Instant) -> Self {
        let (running, workers, peers, unknown_jobs) = Default::default();
        let (loading, to_retry, to_clear, in_flight, actions) = Default::default();
        Self {
            lease,
            running,
            workers,
            peers,
            unknown_jobs,
            loading,
            to_retry,
            to_clear,
            in_flight,
            turns: 0,
            last_tick,
            actions,
        }
    }

    pub fn handle(&mut self, event: Event, now: Instant) {
        match event {
            Event::Tick { store_is_slow } => self.tick(store_is_slow, now),
            Event::Worker(worker, event) => self.handle_worker(worker, event, now),
            Event::Changed(id) => self.load(id),
            Event::Polled(active) => self.load_changed(&active),
            Event::Loaded(id, loaded) => self.loaded(id, loaded, now),
            Event::JobsFinished { id, revision, jobs } => {
                self.update(id, now, |it, context| it.jobs_finished(revision, jobs, context));
            }
            Event::OpeningsPrepared(id) => {
                self.update(id, now, |running, _| running.openings_are_prepared = true);
                self.workers.wake();
            }
            Event::QueueAnswered(id, request, reply) => {
                self.in_flight.remove(&id);
                if request.clear {
                    self.to_retry.extend(reply.is_err().then_some(id));
                } else if self.to_clear.contains(&id) {
                    self.workers.restore_demand(&request);
                } else {
                    self.update(id, now, |it, context| it.queue_answered(request, reply, context));
                }
            }
            Event::LookedUp(lookup, answer) => match (lookup.schedule.id, &lookup.kind) {
                (id, LookupKind::Prepare(leases)) if !self.running.contains_key(&id) => {
                    leases.iter().for_each(|(lease, _)| self.workers.add_demand(lease.worker, 1));
                }
                (id, _) => self
                    .update(id, now, |running, context| running.looked_up(lookup, answer, context)),
            },
        }
    }

    /// Hands out jobs, and returns all that is to be done since the last call.
    pub fn take_actions(&mut self, now: Instant) -> Vec<Action> {
        // A tournament that is about to start may have the highest priority.
        if self.loading.keys().all(|id| self.running.contains_key(id)) {
            self.hand_out_jobs(now);
        }
        for id in &self.to_clear - &self.in_flight {
            self.to_clear.remove(&id);
            self.in_flight.insert(id);
            let clear = QueueRequest { clear: true, ..Default::default() };
            self.actions.push(Action::CallQueue(id, clear));
        }
        for (&id, running) in &mut self.running {
            running.start_lookups(now, &mut self.actions);
            if !self.in_flight.contains(&id)
                && let Some(request) = running.take_request()
            {
                self.in_flight.insert(id);
                self.actions.push(Action::CallQueue(id, request));
            }
        }
        std::mem::take(&mut self.actions)
    }

    pub fn holds(&self, worker: WorkerId, job: JobKey) -> bool {
        let lease = Lease { job: job.first_index, worker };
        self.running.get(&job.tournament).is_some_and(|running| running.held.holds(lease))
    }

    /// Returns the obstacle of each running tournament that no arbiter is playing.
    pub fn obstacles(&mut self, now: Instant) -> HashMap<TournamentId, Obstacle> {
        let own = self.own_obstacles(now).into_iter();
        own.filter_map(|(id, own)| Some((id, self.peers.obstacle_for_all(id, own)?))).collect()
    }

    /// Returns the obstacle of each running tournament that this arbiter's workers are not playing.
    pub fn own_obstacles(&mut self, now: Instant) -> HashMap<TournamentId, Obstacle> {
        let playing = self.running.values().filter(|running| running.leased > 0);
        let top_priority = playing.map(|running| running.schedule.tournament.priority).max();
        let running = self.running.iter_mut();
        running
            .filter_map(|(&id, it)| Some((id, it.obstacle(&self.workers, top_priority, now)?)))
            .collect()
    }

    /// Whether the tournament has changed in the store, and has not been read since.
    pub fn is_loading(&self, id: TournamentId) -> bool {
        self.loading.contains_key(&id) || self.to_retry.contains(&id)
    }

    fn hand_out_jobs(&mut self, now: Instant) {
        let Self { running, actions, lease, turns, .. } = self;
        self.workers.serve(|worker| {
            // A frozen worker stays connected, and would only hold its jobs until their leases expired.
            if now - worker.last_heard >= *lease {
                return false;
            }
            let mut in_order = in_serving_order(running.values_mut().collect());
            let mut choices = in_order.iter_mut().map(|it| (it.pick_job(worker, now, actions), it));
            match choices.find(|(choice, _)| *choice != Choice::Nothing) {
                Some((Choice::Requested, served)) => {
                    *turns += 1;
                    served.last_turn = *turns;
                    true
                }
                Some(_) => false,
                None => in_order.iter_mut().any(|it| it.share_overdue_job(worker, now, actions)),
            }
        });
    }

    fn tick(&mut self, store_is_slow: bool, now: Instant) {
        std::mem::take(&mut self.to_retry).into_iter().for_each(|id| self.load(id));
        let was_frozen = now - std::mem::replace(&mut self.last_tick, now) > TICK + self.lease / 2;
        let slots_are_contested = self.running.values().any(|it| it.keeps_people_waiting(now));
        let mut context = EventContext {
            now,
            peers: &self.peers,
            workers: &mut self.workers,
            actions: &mut self.actions,
        };
        for running in self.running.values_mut() {
            running.tick(self.lease, store_is_slow || was_frozen, &mut context);
            running.free_idle_slot(slots_are_contested, &mut context);
        }
        self.workers.wake();
    }

    fn handle_worker(&mut self, worker: WorkerId, event: WorkerEvent, now: Instant) {
        self.workers.note_message(worker, now);
        match event {
            WorkerEvent::Joined(info) => {
                self.workers.join(worker, info, now);
                self.running.values_mut().for_each(RunningTournament::resend_moves);
            }
            WorkerEvent::Left => self.workers.leave(worker),
            WorkerEvent::Dismissed => {
                self.workers.leave(worker);
                self.running.values_mut().for_each(|running| running.release_all_of(worker));
            }
            WorkerEvent::Demand(jobs) => self.workers.add_demand(worker, jobs as usize),
            WorkerEvent::Heartbeat(jobs) => {
                for (id, jobs) in by_tournament(jobs) {
                    let running = self.running.get(&id);
                    let is_known =
                        |&job: &u64| running.is_some_and(|it| it.schedule.matchup(job).is_some());
                    let (known, unknown): (Vec<_>, _) = jobs.into_iter().partition(is_known);
                    self.renew(id, worker, known, now);
                    if !unknown.is_empty() {
                        self.unknown_jobs.entry(id).or_default().insert(worker, unknown);
                        self.load(id);
                    }
                }
            }
            WorkerEvent::Release(jobs) => {
                for JobKey { tournament, first_index: job } in jobs {
                    let lease = Lease { job, worker };
                    self.update(tournament, now, |running, _| running.release(lease));
                }
            }
            WorkerEvent::Failure(failure) => {
                self.update(failure.job.tournament, now, |it, context| {
                    it.fail(worker, failure, context)
                });
            }
        }
    }

    fn renew(&mut self, id: TournamentId, worker: WorkerId, jobs: Vec<u64>, now: Instant) {
        self.update(id, now, |running, context| {
            running.renew(worker, jobs, context);
            running.send_moves(context);
        });
    }

    /// Reads every tournament that runs in the store and not here, or here and not in the store, or
    /// that differs between the two.
    fn load_changed(&mut self, active: &[ActiveTournament]) {
        let mut changed = BTreeSet::from_iter(self.running.keys().copied());
        for stored in active.iter().filter(|stored| stored.is_running) {
            match self.running.get(&stored.id) {
                Some(running) if running.is_up_to_date(stored) => changed.remove(&stored.id),
                _ => changed.insert(stored.id),
            };
        }
        changed.retain(|&id| !self.is_loading(id));
        changed.into_iter().for_each(|id| self.load(id));
    }

    fn renew_or_revoke(&mut self, id: TournamentId, jobs: JobsByWorker, now: Instant) {
        for (worker, jobs) in jobs {
            if self.running.contains_key(&id) {
                self.renew(id, worker, jobs, now);
            } else {
                self.actions.push(Action::Send(worker, Command::Revoke(id, jobs)));
            }
        }
    }

    fn load(&mut self, id: TournamentId) {
        if let Some(loading) = self.loading.get_mut(&id) {
            loading.has_changed_again = true;
        } else {
            let unknown_jobs = self.unknown_jobs.remove(&id).unwrap_or_default();
            self.loading.insert(id, Loading { has_changed_again: false, unknown_jobs });
            self.actions.push(Action::Load(id));
        }
    }

    fn loaded(&mut self, id: TournamentId, loaded: Result<Option<Loaded>, Obstacle>, now: Instant) {
        let Loading { has_changed_again, unknown_jobs } =
            self.loading.remove(&id).unwrap_or_default();
        if has_changed_again {
            self.load(id);
        }
        match loaded {
            Ok(Some(loaded)) if self.running.contains_key(&id) => {
                self.update(id, now, |running, context| running.reload(loaded, context));
            }
            Ok(Some(loaded)) => {
                let mut context = EventContext {
                    now,
                    peers: &self.peers,
                    workers: &mut self.workers,
                    actions: &mut self.actions,
                };
                self.running.insert(id, RunningTournament::new(loaded, &mut context));
            }
            Ok(None) => self.stop(id),
            Err(error) => {
                tracing::error!("cannot load tournament {id}, and will try again: {error}");
                self.to_retry.insert(id);
                // The next heartbeats name the unknown jobs again.
                return self.workers.wake();
            }
        }
        self.renew_or_revoke(id, unknown_jobs, now);
        self.workers.wake();
    }

    fn stop(&mut self, id: TournamentId) {
        self.to_clear.insert(id);
        let Some(running) = self.running.remove(&id) else { return };
        running.schedule.forget_openings();
        self.workers.restore_demand(&running.request);
        let revoke = |worker| Action::Send(worker, Command::Revoke(id, Vec::new()));
        self.actions.extend(self.workers.all().map(|worker| revoke(worker.id)));
    }

    /// Applies `change` to a tournament, if the tournament is running.
    fn update(
        &mut self,
        id: TournamentId,
        now: Instant,
        change: impl FnOnce(&mut RunningTournament, &mut EventContext),
    ) {
        if let Some(running) = self.running.get_mut(&id) {
            let Self { workers, peers, actions, .. } = self;
            change(running, &mut EventContext { now, workers, peers, actions });
        }
    }
}

/// Sorts tournaments by priority. Within a priority, the account that has the fewest jobs comes first, and then
/// its tournament that has the fewest. On a tie, the one that has waited longest for its turn comes first.
fn in_serving_order(tournaments: Vec<&mut RunningTournament>) -> Vec<&mut RunningTournament> {
    let mut shares = HashMap::<_, (usize, u64)>::new();
    for it in &tournaments {
        let (jobs, last_turn) =
            shares.entry((it.schedule.tournament.priority, &it.owner)).or_default();
        (*jobs, *last_turn) = (*jobs + it.jobs_in_hand(), it.last_turn.max(*last_turn));
    }
    let keys = Vec::from_iter(tournaments.iter().map(|it| {
        let priority = it.schedule.tournament.priority;
        (Reverse(priority), shares[&(priority, &it.owner)], it.jobs_in_hand(), it.last_turn)
    }));
    let mut keyed = Vec::from_iter(keys.into_iter().zip(tournaments));
    keyed.sort_by_key(|(key, _)| *key);
    keyed.into_iter().map(|(_, tournament)| tournament).collect()
}

fn by_tournament(jobs: Vec<JobKey>) -> BTreeMap<TournamentId, Vec<u64>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    jobs.into_iter()
        .for_each(|job| groups.entry(job.tournament).or_default().push(job.first_index));
    groups
}
