//! The dispatcher's state for one running tournament, and how results from the store and the queue change it.

mod choice;
mod leases;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rookery_tournament::{JobKey, TournamentId};

pub use self::choice::Choice;
use super::abilities::{Abilities, Coverage};
use super::feeder::{Feeder, JobFilter};
use super::held_jobs::HeldJobs;
use super::lookup::{Lookup, LookupKind, LookupResult};
use super::messages::{Action, Command, Loaded};
use super::obstacle::Obstacle;
use super::summary::PeerSummaries;
use super::workers::ConnectedWorkers;
use crate::model::schedule::Schedule;
use crate::storage::queue::{QueueReply, QueueRequest, WorkerId};
use crate::storage::store::{ActiveTournament, Play};

const MIN_JOBS_PER_SCAN: usize = 256;
const MAX_JOBS_PER_SCAN: usize = 4_096;
const RETRY_AFTER: Duration = Duration::from_millis(500);
/// How often the offered jobs are checked against the store, and offered to the queue again.
const RECONCILE_INTERVAL: Duration = Duration::from_secs(5);

/// What a running tournament may use while it handles one event.
pub struct EventContext<'a> {
    pub now: Instant,
    pub workers: &'a mut ConnectedWorkers,
    pub peers: &'a PeerSummaries,
    pub actions: &'a mut Vec<Action>,
}

pub struct RunningTournament {
    pub schedule: Arc<Schedule>,
    /// The account that submitted the tournament.
    pub owner: String,
    revision: u64,
    /// The revision at which the feeder was last rewound. Results of earlier revisions are ignored.
    rewound_at: u64,
    feeder: Feeder,
    pub held: HeldJobs,
    /// What the next call to the queue will ask for.
    pub request: QueueRequest,
    /// Whether to call the queue even with no changes, to refresh the counts of waiting and leased jobs.
    is_call_due: bool,
    /// How many jobs wait in the queue, counting the offers that it has not answered.
    waiting: usize,
    /// The waiting jobs, for picking one that a given worker can run. They are not fetched from the queue
    /// while every worker can run all of this tournament's jobs.
    waiting_jobs: Vec<u64>,
    /// How many jobs were leased at the queue's last answer, by any arbiter.
    pub leased: usize,
    /// How many lease requests the queue has not answered.
    requested: usize,
    /// The dispatcher's count of jobs handed out, as of this tournament's last. By it, equal shares take turns.
    pub last_turn: u64,
    coverage: HashMap<Arc<Abilities>, Coverage>,
    /// The jobs that were overdue at the last tick, and have not found another worker since.
    overdue: Vec<u64>,
    /// For each job, the workers on which it has failed.
    failures: HashMap<u64, Vec<WorkerId>>,
    /// Workers that get none of this tournament's jobs for a while, with the time of their failure.
    avoided: BTreeMap<WorkerId, Instant>,
    /// Whether the workers of all arbiters have failed at jobs, and none has been finished here since.
    all_workers_have_failed: bool,
    last_worker_failure: Option<Obstacle>,
    queue_outage: Option<Obstacle>,
    /// Why the last lookup failed, and when the next may be tried.
    lookup_outage: Option<(Obstacle, Instant)>,
    pub openings_are_prepared: bool,
    /// Set for a game with people.
    people: Option<GameWithPeople>,
    /// Since when workers have been able to renew their leases. None expires until a whole lease later.
    healthy_since: Instant,
    last_expiry: Instant,
    next_reconcile: Instant,
}

struct GameWithPeople {
    play: Play,
    last_move_at: Instant,
    /// The worker that has been sent the moves so far.
    sent_to: Option<WorkerId>,
}

impl RunningTournament {
    pub fn new(loaded: Loaded, context: &mut EventContext) -> Self {
        let mut running = Self {
            schedule: loaded.schedule.clone(),
            owner: loaded.owner.clone(),
            revision: loaded.revision,
            rewound_at: loaded.revision,
            feeder: Feeder::default(),
            held: HeldJobs::default(),
            request: QueueRequest::default(),
            is_call_due: false,
            waiting: 0,
            waiting_jobs: Vec::new(),
            leased: 0,
            requested: 0,
            last_turn: 0,
            coverage: HashMap::new(),
            overdue: Vec::new(),
            failures: HashMap::new(),
            avoided: BTreeMap::new(),
            all_workers_have_failed: false,
            last_worker_failure: None,
            queue_outage: None,
            lookup_outage: None,
            openings_are_prepared: true,
            people: None,
            healthy_since: context.now,
            last_expiry: context.now,
            next_reconcile: context.now + RECONCILE_INTERVAL,
        };
        running.reload(loaded, context);
        running
    }

    pub fn reload(&mut self, loaded: Loaded, context: &mut EventContext) {
        let Loaded { schedule, revision, games_stored, openings_are_prepared, play, .. } = loaded;
        // A planner's step only adds batches. Any other revision may bring earlier jobs back, or drop them.
        let is_step = revision == self.revision + 1
            && schedule.batches.len() > self.schedule.batches.len()
            && schedule.tournament == self.schedule.tournament;
        if revision != self.revision && !is_step {
            self.feeder.rewind();
            self.failures.clear();
            self.coverage.clear();
            (self.rewound_at, self.next_reconcile) = (revision, context.now);
        }
        if self.openings_are_prepared && !openings_are_prepared {
            self.openings_are_prepared = false;
            context.actions.push(Action::PrepareOpenings(schedule.clone(), games_stored));
        }
        (self.schedule, self.revision) = (schedule, revision);
        self.people =
            play.map(|play| GameWithPeople { play, last_move_at: context.now, sent_to: None });
        self.send_moves(context);
    }

    pub fn is_up_to_date(&self, stored: &ActiveTournament) -> bool {
        let moved_at_ms = self.people.as_ref().map(|people| people.play.moved_at_ms);
        (self.revision, moved_at_ms) == (stored.revision, stored.moved_at_ms)
    }

    pub fn id(&self) -> TournamentId {
        self.schedule.id
    }

    pub fn key(&self, first_index: u64) -> JobKey {
        JobKey { tournament: self.id(), first_index }
    }

    /// Expires silent leases, and finds overdue jobs. `is_held_up` means that heartbeats may be waiting unread
    /// through no fault of the workers, so that no lease may expire.
    pub fn tick(&mut self, lease: Duration, is_held_up: bool, context: &mut EventContext) {
        let now = context.now;
        if is_held_up || self.queue_outage.is_some() {
            self.healthy_since = now;
        }
        if now - self.healthy_since >= lease && now - self.last_expiry >= lease / 8 {
            self.held.remove_silent(lease, now);
            (self.request.expire_after, self.last_expiry) = (Some(lease), now);
        }
        self.stop_avoiding_if_all_have_failed(context);
        // A game with people is never overdue, since another worker would play it no faster.
        let is_ending = !self.feeder.has_more(&self.schedule, &None) && self.people.is_none();
        self.overdue = if is_ending { self.held.overdue(now) } else { Vec::new() };
        self.is_call_due = true;
    }

    pub fn start_lookups(&mut self, now: Instant, actions: &mut Vec<Action>) {
        if self.has_outage(now) {
            return;
        }
        if self.waiting < self.requested + self.jobs_per_scan() / 2 {
            self.scan(None, actions);
        }
        if now >= self.next_reconcile {
            self.next_reconcile = now + RECONCILE_INTERVAL;
            let held = self.held.leases().map(|lease| lease.job);
            let others = held.filter(|job| !self.feeder.offered.contains(job));
            let jobs = self.feeder.offered.iter().copied().chain(others).collect();
            self.look_up(LookupKind::Verify(jobs), actions);
        }
    }

    /// Returns the next call to the queue, if one is due. The last call must have been answered.
    pub fn take_request(&mut self) -> Option<QueueRequest> {
        let has_changes = self.request != QueueRequest::default() && self.queue_outage.is_none();
        if !std::mem::take(&mut self.is_call_due) && !has_changes {
            return None;
        }
        // A job that is being played is offered as leased, so that a queue that lost it gives it to nobody else.
        for (job, holder) in &mut self.request.offer {
            *holder = self.held.holders(*job).next();
        }
        self.request.list_waiting = self.coverage.values().any(|it| *it != Coverage::All);
        Some(std::mem::take(&mut self.request))
    }

    pub fn queue_answered(
        &mut self,
        request: QueueRequest,
        reply: Result<QueueReply, Obstacle>,
        context: &mut EventContext,
    ) {
        let available = self.available();
        self.requested -= request.lease.len();
        let reply = match reply {
            Ok(reply) => reply,
            Err(outage) => {
                context.workers.restore_demand(&request);
                // Heartbeats, expiry and reconciling repeat every other part of the lost request.
                self.request.finish.extend(request.finish);
                if self.queue_outage.replace(outage.clone()).is_none() {
                    tracing::warn!("tournament {} waits, since {outage}", self.id());
                }
                return;
            }
        };
        let was_out = self.queue_outage.take().is_some();
        if was_out {
            tracing::info!("tournament {} has its queue back", self.id());
            (self.healthy_since, self.next_reconcile) = (context.now, context.now);
        }
        self.settle_renewals(&request.renew, &reply.refused, context);
        self.start_leases(&request.lease, &reply.granted, context);

        let offers =
            self.request.offer.iter().map(|&(job, _)| job).filter(|&job| !self.held.contains(job));
        (self.waiting, self.leased) = (reply.waiting + offers.clone().count(), reply.leased);
        let is_unrequested = |job: &u64| self.request.lease.iter().all(|it| it.job != Some(*job));
        let listed = reply.waiting_jobs.into_iter().chain(offers);
        self.waiting_jobs =
            listed.filter(|job| request.list_waiting && is_unrequested(job)).collect();
        if was_out || request.list_waiting || self.available() > available {
            context.workers.wake();
        }
    }

    pub fn looked_up(
        &mut self,
        lookup: Lookup,
        answer: Result<LookupResult, Obstacle>,
        context: &mut EventContext,
    ) {
        let is_current = lookup.revision >= self.rewound_at;
        if matches!(lookup.kind, LookupKind::Scan { .. }) {
            self.feeder.is_scanning = false;
            context.workers.wake();
        }
        let outage =
            answer.as_ref().err().map(|outage| (outage.clone(), context.now + RETRY_AFTER));
        if let (Some((outage, _)), None) = (&outage, &self.lookup_outage) {
            tracing::warn!("tournament {} waits, since {outage}", self.id());
        }
        // Only preparing a job reads its opening, so no other lookup shows that the openings are readable.
        let keeps_openings_outage = matches!(self.lookup_outage, Some((Obstacle::Openings(_), _)))
            && !matches!(lookup.kind, LookupKind::Prepare(_));
        self.lookup_outage = outage.or(self.lookup_outage.take().filter(|_| keeps_openings_outage));
        match (lookup.kind, answer) {
            (LookupKind::Scan { from, filter, .. }, Ok(LookupResult::Found(jobs, until)))
                if is_current =>
            {
                self.feeder.advance(filter, from..until, &jobs);
                self.waiting += jobs.len();
                self.waiting_jobs.extend(jobs.iter().filter(|&&job| !self.held.contains(job)));
                self.offer(jobs);
            }
            (LookupKind::Verify(mut jobs), Ok(LookupResult::Finished(finished))) if is_current => {
                for job in finished {
                    let holders = self.finish(job);
                    holders.into_iter().for_each(|worker| self.revoke(worker, job, context));
                }
                jobs.retain(|job| self.feeder.offered.contains(job));
                self.offer(jobs);
            }
            (LookupKind::Prepare(leases), answer) => {
                let jobs = match answer {
                    Ok(LookupResult::Prepared(jobs)) if is_current => Some(jobs),
                    _ => None,
                };
                self.send_jobs(leases.into_iter().map(|(lease, _)| lease), jobs, context);
            }
            _ => {}
        }
    }

    /// Takes jobs whose last games have just been stored out of the queue.
    pub fn jobs_finished(&mut self, revision: u64, jobs: Vec<u64>, context: &mut EventContext) {
        let is_current = revision >= self.rewound_at;
        for job in jobs.into_iter().filter(|_| is_current) {
            self.all_workers_have_failed = false;
            self.held.record_duration(job, context.now);
            self.finish_played(job, context);
        }
    }

    /// Forgets a job, and returns the workers that held it.
    fn finish(&mut self, job: u64) -> Vec<WorkerId> {
        self.feeder.offered.remove(&job);
        self.failures.remove(&job);
        self.request.finish.push(job);
        self.held.take(job)
    }

    /// Forgets a job, and revokes it if several workers hold it. A sole holder usually sent the last report.
    /// If it did not, its next heartbeat gets the job revoked.
    fn finish_played(&mut self, job: u64, context: &mut EventContext) {
        let holders = self.finish(job);
        if holders.len() > 1 {
            holders.into_iter().for_each(|worker| self.revoke(worker, job, context));
        }
    }

    fn revoke(&self, worker: WorkerId, job: u64, context: &mut EventContext) {
        context.actions.push(Action::Send(worker, Command::Revoke(self.id(), vec![job])));
    }

    fn offer(&mut self, jobs: Vec<u64>) {
        self.request.offer.extend(jobs.into_iter().map(|job| (job, None)));
    }

    fn scan(&mut self, filter: JobFilter, actions: &mut Vec<Action>) {
        if let Some(scan) = self.feeder.start_scan(&self.schedule, filter, self.jobs_per_scan()) {
            self.look_up(scan, actions);
        }
    }

    /// A large arena uses its waiting jobs up faster, and so needs more of them.
    fn jobs_per_scan(&self) -> usize {
        (self.held.len() / 2).clamp(MIN_JOBS_PER_SCAN, MAX_JOBS_PER_SCAN)
    }

    fn look_up(&self, kind: LookupKind, actions: &mut Vec<Action>) {
        let (schedule, revision) = (self.schedule.clone(), self.revision);
        actions.push(Action::LookUp(Lookup { schedule, revision, kind }));
    }

    /// Whether an outage of the queue or the store stops all leasing for now.
    fn has_outage(&self, now: Instant) -> bool {
        self.queue_outage.is_some()
            || self.lookup_outage.as_ref().is_some_and(|(_, until)| now < *until)
    }

    /// How many jobs a worker could be given now.
    pub fn available(&self) -> usize {
        if self.awaits_person() { 0 } else { self.waiting.saturating_sub(self.requested) }
    }

    fn awaits_person(&self) -> bool {
        self.people.as_ref().is_some_and(|people| people.play.awaits_person)
    }
}
