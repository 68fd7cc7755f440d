//! The queue in the arbiter's own memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use rookery_tournament::TournamentId;

use super::request::{Lease, LeaseRequest, QueueReply, QueueRequest, WorkerId};

#[derive(Clone, Default)]
pub struct MemoryQueue(HashMap<TournamentId, Jobs>);

#[derive(Clone, Default)]
struct Jobs {
    waiting: BTreeSet<u64>,
    /// Each leased job's worker, and when the lease was last renewed.
    leased: BTreeMap<u64, (WorkerId, Instant)>,
}

impl MemoryQueue {
    pub fn apply(&mut self, id: TournamentId, request: &QueueRequest, now: Instant) -> QueueReply {
        let Jobs { mut waiting, mut leased } =
            self.0.remove(&id).filter(|_| !request.clear).unwrap_or_default();
        let mut reply = QueueReply::default();
        for &(job, worker) in &request.offer {
            match worker {
                _ if waiting.contains(&job) || leased.contains_key(&job) => {}
                Some(worker) => _ = leased.insert(job, (worker, now)),
                None => _ = waiting.insert(job),
            }
        }
        for &lease @ Lease { job, worker } in &request.renew {
            if leased.get(&job).is_some_and(|&(holder, _)| holder != worker) {
                reply.refused.push(lease);
            } else {
                waiting.remove(&job);
                leased.insert(job, (worker, now));
            }
        }
        for &Lease { job, worker } in &request.release {
            if leased.get(&job).is_some_and(|&(holder, _)| holder == worker) {
                leased.remove(&job);
                waiting.insert(job);
            }
        }
        for job in &request.finish {
            waiting.remove(job);
            leased.remove(job);
        }
        if let Some(limit) = request.expire_after {
            for (job, _) in leased.extract_if(.., |_, (_, renewed)| now - *renewed >= limit) {
                waiting.insert(job);
                reply.expired += 1;
            }
        }
        for &LeaseRequest { worker, job } in &request.lease {
            let job = job.or(waiting.first().copied()).filter(|job| waiting.remove(job));
            leased.extend(job.map(|job| (job, (worker, now))));
            reply.granted.push(job);
        }
        (reply.waiting, reply.leased) = (waiting.len(), leased.len());
        if request.list_waiting {
            reply.waiting_jobs.extend(&waiting);
        }
        if reply.waiting + reply.leased > 0 {
            self.0.insert(id, Jobs { waiting, leased });
        }
        reply
    }
}
