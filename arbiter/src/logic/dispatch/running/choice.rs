//! Which of a tournament's jobs a worker gets, and why some get none.

use std::{sync::Arc, time::Instant};

use super::RunningTournament;
use crate::logic::dispatch::abilities::{Abilities, Coverage, Lack};
use crate::logic::dispatch::lookup::LookupKind;
use crate::logic::dispatch::messages::Action;
use crate::logic::dispatch::obstacle::Obstacle;
use crate::logic::dispatch::workers::{ConnectedWorkers, Worker};
use crate::storage::queue::{Lease, LeaseRequest};

const MAX_CACHED_COVERAGES: usize = 16_384;

/// What a tournament has for a worker that wants a job.
#[derive(PartialEq)]
pub enum Choice {
    /// A job has been requested from the queue.
    Requested,
    /// Jobs are being looked for, and the worker should wait for them.
    Soon,
    Nothing,
}

impl RunningTournament {
    /// How many jobs this arbiter's workers have, or are about to get.
    pub fn jobs_in_hand(&self) -> usize {
        self.held.len() + self.requested
    }

    /// Requests the first waiting job that the worker can run.
    pub fn pick_job(&mut self, worker: &Worker, now: Instant, actions: &mut Vec<Action>) -> Choice {
        let abilities = &worker.info.abilities;
        let mut job = None;
        let (has_job, filter) = match self.coverage(abilities) {
            _ if !self.may_serve(worker, now) => return Choice::Nothing,
            Coverage::Nothing => return Choice::Nothing,
            Coverage::All => (self.available() > 0, None),
            Coverage::Some => {
                let fits = |job: &mut u64| abilities.can_run(&self.schedule, *job);
                job = self.waiting_jobs.extract_if(.., fits).next();
                (job.is_some(), Some(abilities.clone()))
            }
        };
        if has_job {
            self.request.lease.push(LeaseRequest { worker: worker.id, job });
            self.requested += 1;
            return Choice::Requested;
        }
        if self.feeder.has_more(&self.schedule, &filter) {
            self.scan(filter, actions);
            return Choice::Soon;
        }
        Choice::Nothing
    }

    /// Gives another worker's overdue job to a worker that would otherwise be idle. Returns true if it did.
    pub fn share_overdue_job(
        &mut self,
        worker: &Worker,
        now: Instant,
        actions: &mut Vec<Action>,
    ) -> bool {
        let abilities = &worker.info.abilities;
        let can_help = |&job: &u64| {
            self.held.contains(job)
                && !self.held.holds(Lease { job, worker: worker.id })
                && abilities.can_run(&self.schedule, job)
        };
        let found = self.overdue.iter().position(can_help).filter(|_| self.may_serve(worker, now));
        let Some(position) = found else { return false };
        let lease = Lease { job: self.overdue.remove(position), worker: worker.id };
        self.hold(lease, true, now);
        self.look_up(LookupKind::Prepare(vec![(lease, abilities.clone())]), actions);
        true
    }

    /// Returns why the tournament is not being played. `top_priority` is the highest priority among the
    /// tournaments that are being played.
    pub fn obstacle(
        &mut self,
        workers: &ConnectedWorkers,
        top_priority: Option<i32>,
        now: Instant,
    ) -> Option<Obstacle> {
        let outage = self.lookup_outage.as_ref().map(|(outage, _)| outage);
        if let Some(outage) = self.queue_outage.as_ref().or(outage) {
            return Some(outage.clone());
        }
        let is_idle = self.leased + self.held.len() == 0;
        let avoids_a_worker = self.avoided.keys().any(|&worker| self.avoids(worker, now));
        if !self.openings_are_prepared {
            return Some(Obstacle::PreparingOpenings);
        } else if workers.all().len() == 0 {
            return Some(Obstacle::NoWorker);
        } else if workers.all().all(|worker| self.schedule.left_out.contains(&worker.info.name)) {
            return Some(Obstacle::WorkersLeftOut);
        } else if is_idle && avoids_a_worker && self.last_worker_failure.is_some() {
            return self.last_worker_failure.clone();
        } else if let Some(lack) = self.lack(workers) {
            return Some(Obstacle::NoSuitableWorker(lack));
        } else if self.people.is_some() {
            return self.keeps_people_waiting(now).then_some(Obstacle::NoFreeWorker);
        }
        let top_priority = top_priority.filter(|_| is_idle && self.available() > 0)?;
        if top_priority > self.schedule.tournament.priority {
            return Some(Obstacle::HigherPriority);
        }
        workers.all().all(|worker| worker.demand == 0).then_some(Obstacle::WorkersBusy)
    }

    /// Finds a waiting job that none of the workers can run, and returns what they lack for it.
    fn lack(&mut self, workers: &ConnectedWorkers) -> Option<Lack> {
        let all_abilities = workers.distinct_abilities();
        if all_abilities.clone().any(|abilities| self.coverage(abilities) == Coverage::All) {
            return None;
        }
        self.waiting_jobs.iter().filter_map(|&job| self.schedule.matchup(job)).find_map(|matchup| {
            let lacks = all_abilities.clone().map(|it| it.lacks(&self.schedule, &matchup));
            // Any fixed order will do, so that the message does not change from one tick to the next.
            lacks.collect::<Option<Vec<_>>>()?.into_iter().min_by_key(Lack::to_string)
        })
    }

    /// Whether some worker here can run every job, and has not just failed at one.
    pub fn has_able_worker(&mut self, workers: &ConnectedWorkers, now: Instant) -> bool {
        if self.avoided.is_empty() {
            return workers.distinct_abilities().any(|it| self.coverage(it) == Coverage::All);
        }
        workers.all().any(|it| {
            !self.avoids(it.id, now) && self.coverage(&it.info.abilities) == Coverage::All
        })
    }

    fn may_serve(&self, worker: &Worker, now: Instant) -> bool {
        self.openings_are_prepared
            && !self.has_outage(now)
            && !self.awaits_person()
            && !self.avoids(worker.id, now)
            && !self.schedule.left_out.contains(&worker.info.name)
    }

    fn coverage(&mut self, abilities: &Arc<Abilities>) -> Coverage {
        if self.coverage.len() > MAX_CACHED_COVERAGES {
            self.coverage.clear();
        }
        *self.coverage.entry(abilities.clone()).or_insert_with(|| {
            // A worker that cannot run every job needs the queue's list of waiting jobs.
            self.is_call_due = true;
            abilities.coverage(&self.schedule)
        })
    }
}
