//! The life of a lease: it is granted, renewed, and released or failed.

use std::time::{Duration, Instant};

use rookery_tournament::{Job, JobFailure};

use super::{EventContext, RunningTournament};
use crate::logic::dispatch::abilities::Coverage;
use crate::logic::dispatch::lookup::LookupKind;
use crate::logic::dispatch::messages::{Action, Command};
use crate::logic::dispatch::obstacle::Obstacle;
use crate::model::work::WorkKind;
use crate::storage::queue::{Lease, LeaseRequest, WorkerId};

const FAILURES_THAT_STOP_A_TOURNAMENT: usize = 3;
/// How long a worker that has failed at a job leaves the tournament to other workers.
const AVOID_FOR: Duration = Duration::from_secs(30);
/// How long a game keeps its slot while a person thinks, and how long if another game needs a slot.
const IDLE_SLOT_LIMIT: Duration = Duration::from_secs(60);
const CONTESTED_SLOT_LIMIT: Duration = Duration::from_secs(1);

impl RunningTournament {
    /// Records the leases that the queue has granted, and starts preparing their jobs.
    pub(super) fn start_leases(
        &mut self,
        requests: &[LeaseRequest],
        granted: &[Option<u64>],
        context: &mut EventContext,
    ) {
        let mut leases = Vec::new();
        for (&LeaseRequest { worker, .. }, &job) in requests.iter().zip(granted) {
            let abilities = context.workers.get(worker).map(|it| it.info.abilities.clone());
            match (job.map(|job| Lease { job, worker }), abilities) {
                (None, _) => context.workers.add_demand(worker, 1),
                (Some(lease), None) => self.request.release.push(lease),
                (Some(lease), Some(abilities)) => {
                    self.hold(lease, true, context.now);
                    leases.push((lease, abilities));
                }
            }
        }
        if !leases.is_empty() {
            self.look_up(LookupKind::Prepare(leases), context.actions);
        }
    }

    /// Sends each lease's job to its worker. `jobs` is `None` if they could not be prepared.
    pub(super) fn send_jobs(
        &mut self,
        leases: impl Iterator<Item = Lease>,
        jobs: Option<Vec<Option<Job>>>,
        context: &mut EventContext,
    ) {
        let mut jobs = jobs.into_iter().flatten();
        for lease in leases {
            let is_wanted = self.held.holds(lease) && context.workers.get(lease.worker).is_some();
            match jobs.next() {
                Some(Some(job)) if is_wanted => {
                    context.actions.push(Action::Send(lease.worker, Command::Play(job.into())));
                    self.resend_moves();
                    continue;
                }
                Some(None) => self.finish_played(lease.job, context),
                _ => self.release(lease),
            }
            context.workers.add_demand(lease.worker, 1);
        }
        self.send_moves(context);
    }

    pub(super) fn hold(&mut self, lease: Lease, is_confirmed: bool, now: Instant) {
        let board = self.schedule.matchup(lease.job).map_or(0, |matchup| matchup.board);
        self.held.add(lease, board, is_confirmed, now);
    }

    /// Renews the leases that a heartbeat names. A job that nobody here is known to hold is taken on
    /// trust until the queue and the store have been asked, since the worker may have had it before a restart.
    pub fn renew(&mut self, worker: WorkerId, jobs: Vec<u64>, context: &mut EventContext) {
        let mut unknown = Vec::new();
        for lease @ Lease { job, .. } in jobs.into_iter().map(|job| Lease { job, worker }) {
            if !self.held.renew(lease, context.now) {
                let is_job = self.schedule.matchup(job).is_some_and(|it| it.first_index == job);
                if !is_job || self.held.is_confirmed(job) {
                    self.revoke(worker, job, context);
                    continue;
                }
                self.hold(lease, false, context.now);
                unknown.push(job);
            }
            self.request.renew.push(lease);
        }
        if !unknown.is_empty() {
            self.look_up(LookupKind::Verify(unknown), context.actions);
        }
    }

    /// A worker with a confirmed lease plays on even if the queue refuses to renew it. Either the worker
    /// is helping with an overdue job, or the queue is stale; in both cases its games are still wanted.
    pub(super) fn settle_renewals(
        &mut self,
        renewals: &[Lease],
        refused: &[Lease],
        context: &mut EventContext,
    ) {
        for &lease in refused {
            if self.held.is_unconfirmed(lease) {
                self.held.remove(lease);
                self.revoke(lease.worker, lease.job, context);
            }
        }
        renewals.iter().for_each(|&lease| self.held.confirm(lease));
    }

    pub fn release(&mut self, lease: Lease) {
        self.held.remove(lease);
        self.request.release.push(lease);
    }

    pub fn release_all_of(&mut self, worker: WorkerId) {
        let leases = self.held.leases().map(|Lease { job, .. }| Lease { job, worker });
        let own: Vec<_> = leases.filter(|&lease| self.held.holds(lease)).collect();
        own.into_iter().for_each(|lease| self.release(lease));
    }

    /// Takes back a job that a worker could not play, and gives up on the job if it keeps failing.
    pub fn fail(&mut self, id: WorkerId, failure: JobFailure, context: &mut EventContext) {
        let (JobFailure { job, engine, .. }, now) = (&failure, context.now);
        let (lease, tournament) =
            (Lease { job: job.first_index, worker: id }, &self.schedule.tournament);
        let (Some(worker), Some(matchup)) =
            (context.workers.get(id), self.schedule.matchup(lease.job))
        else {
            return;
        };
        let worker = worker.info.name.clone();
        tracing::warn!(
            "worker {worker:?} could not play game {} of tournament {}: {failure}",
            lease.job + 1,
            self.id()
        );
        let is_blamed = |&player: &usize| Some(&tournament.engines[player].name) == engine.as_ref();
        let engine = matchup.group.iter().copied().find(is_blamed);
        self.avoided.retain(|_, since| now - *since < AVOID_FOR);

        // In a ladder or an admission, giving up over a worker's own failure would cost a bot its place.
        if self.judges_bots() && engine.is_none() {
            let reason = failure.cause;
            self.last_worker_failure =
                Some(Obstacle::WorkerFailed { worker, index: lease.job, reason });
            self.avoided.insert(id, now);
            return self.release(lease);
        }
        let can_be_tried_elsewhere =
            !self.all_workers_have_failed && context.peers.have_able_worker(self.id());
        let others_can_try = can_be_tried_elsewhere
            || context.workers.all().any(|other| {
                other.id != id
                    && !self.avoids(other.id, now)
                    && !self.schedule.left_out.contains(&other.info.name)
                    && other.info.abilities.can_run(&self.schedule, lease.job)
            });
        let failed_on = self.failures.entry(lease.job).or_default();
        // While other workers can try the job, one broken worker counts only once.
        if !(others_can_try && failed_on.contains(&id)) {
            failed_on.push(id);
        }
        let gives_up = failed_on.len() >= FAILURES_THAT_STOP_A_TOURNAMENT;
        if others_can_try {
            self.avoided.insert(id, now);
        } else {
            self.avoided.clear();
        }
        if gives_up {
            // The job stays leased in the queue, so that nobody tries it while the store is written.
            self.held.remove(lease);
            context.actions.push(Action::GiveUp { failure, engine, worker });
        } else {
            self.release(lease);
        }
    }

    fn judges_bots(&self) -> bool {
        self.schedule.tournament.format.is_ladder() || self.schedule.kind == WorkKind::Admission
    }

    /// Two arbiters may each leave a failing job to the other's workers. Both then try it again
    /// themselves, so that the job reaches its third failure.
    pub(super) fn stop_avoiding_if_all_have_failed(&mut self, context: &mut EventContext) {
        let has_peers = context.peers.0.iter().any(|peer| peer.has_workers);
        if has_peers
            && !self.failures.is_empty()
            && !self.has_able_worker(context.workers, context.now)
            && !context.peers.have_able_worker(self.id())
        {
            self.avoided.clear();
            self.all_workers_have_failed = true;
        }
    }

    pub(super) fn avoids(&self, worker: WorkerId, now: Instant) -> bool {
        self.avoided.get(&worker).is_some_and(|&since| now - since < AVOID_FOR)
    }

    /// Whether this is a game with people that a worker could run, and that has needed a slot for some time.
    pub fn keeps_people_waiting(&self, now: Instant) -> bool {
        self.available() > 0
            && self.coverage.values().any(|coverage| *coverage != Coverage::Nothing)
            && self.people.as_ref().is_some_and(|it| now - it.last_move_at > CONTESTED_SLOT_LIMIT)
    }

    /// Frees the slot of a game whose person thinks for long. The job is leased again when a bot is to move.
    pub fn free_idle_slot(&mut self, is_contested: bool, context: &mut EventContext) {
        let limit = if is_contested { CONTESTED_SLOT_LIMIT } else { IDLE_SLOT_LIMIT };
        let is_idle = self.people.as_ref().is_some_and(|it| context.now - it.last_move_at > limit);
        let lease = self.held.leases().next().filter(|_| is_idle && self.awaits_person());
        if let Some(lease) = lease {
            self.release(lease);
            self.revoke(lease.worker, lease.job, context);
        }
    }

    /// Marks the moves of a game with people as unsent, because its worker may have a new stream or lease.
    pub fn resend_moves(&mut self) {
        self.people.iter_mut().for_each(|people| people.sent_to = None);
    }

    /// Sends the stored moves of a game with people to its worker, unless the worker has them.
    pub fn send_moves(&mut self, context: &mut EventContext) {
        let (job, holder) = (self.key(0), self.held.holders(0).next());
        if let (Some(people), Some(worker)) = (&mut self.people, holder)
            && people.sent_to.replace(worker) != holder
        {
            let command = Command::FollowMoves(job, people.play.story.clone());
            context.actions.push(Action::Send(worker, command));
        }
    }
}
