//! The connected workers, and which of them is next in line for jobs.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use super::{abilities::Abilities, messages::WorkerInfo};
use crate::storage::queue::{QueueRequest, WorkerId};

/// The most jobs that a worker may have asked for and not yet been given.
pub const MAX_DEMAND: usize = 4_096;

pub struct Worker {
    pub id: WorkerId,
    pub info: WorkerInfo,
    /// How many more jobs the worker wants.
    pub demand: usize,
    pub last_heard: Instant,
    /// Whether the worker is in `line` or in `idle`.
    is_listed: bool,
}

#[derive(Default)]
pub struct ConnectedWorkers {
    connected: BTreeMap<WorkerId, Worker>,
    /// How many workers have each set of abilities.
    abilities: HashMap<Arc<Abilities>, usize>,
    /// Workers that want jobs, in the order in which they are served.
    line: VecDeque<WorkerId>,
    /// Workers that want jobs, and for which there was none at their last turn.
    idle: VecDeque<WorkerId>,
}

impl ConnectedWorkers {
    pub fn all(&self) -> impl ExactSizeIterator<Item = &Worker> {
        self.connected.values()
    }

    pub fn get(&self, id: WorkerId) -> Option<&Worker> {
        self.connected.get(&id)
    }

    pub fn distinct_abilities(&self) -> impl Iterator<Item = &Arc<Abilities>> + Clone {
        self.abilities.keys()
    }

    pub fn join(&mut self, id: WorkerId, mut info: WorkerInfo, now: Instant) {
        self.leave(id);
        tracing::info!("worker {:?} joined", info.name);
        let equal = self.abilities.entry(info.abilities);
        info.abilities = equal.key().clone();
        *equal.or_default() += 1;
        self.connected
            .insert(id, Worker { id, info, demand: 0, last_heard: now, is_listed: false });
    }

    pub fn leave(&mut self, id: WorkerId) {
        let Some(Worker { info, .. }) = self.connected.remove(&id) else { return };
        tracing::info!("worker {:?} left", info.name);
        match self.abilities.get_mut(&info.abilities) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = self.abilities.remove(&info.abilities),
        }
        if self.idle.len() > 2 * self.connected.len() {
            self.idle.retain(|id| self.connected.contains_key(id));
        }
    }

    pub fn note_message(&mut self, id: WorkerId, now: Instant) {
        self.connected.entry(id).and_modify(|worker| worker.last_heard = now);
    }

    /// Adds to a worker's demand, and puts the worker in line.
    pub fn add_demand(&mut self, id: WorkerId, jobs: usize) {
        let Some(worker) = self.connected.get_mut(&id) else { return };
        worker.demand = (worker.demand + jobs).min(MAX_DEMAND);
        if !std::mem::replace(&mut worker.is_listed, true) {
            self.line.push_back(id);
        }
    }

    /// Gives back the demand that was spent on lease requests which the queue will not grant.
    pub fn restore_demand(&mut self, request: &QueueRequest) {
        request.lease.iter().for_each(|wanted| self.add_demand(wanted.worker, 1));
    }

    /// Offers each worker in line one job after another, until it has enough or `find_job` returns false.
    pub fn serve(&mut self, mut find_job: impl FnMut(&Worker) -> bool) {
        while let Some(id) = self.line.pop_front() {
            let Some(worker) = self.connected.get_mut(&id) else { continue };
            while worker.demand > 0 && find_job(worker) {
                worker.demand -= 1;
            }
            worker.is_listed = worker.demand > 0;
            self.idle.extend(worker.is_listed.then_some(id));
        }
    }

    /// Puts the idle workers at the front of the line, because there may be new jobs.
    pub fn wake(&mut self) {
        self.idle.append(&mut self.line);
        std::mem::swap(&mut self.idle, &mut self.line);
    }
}
