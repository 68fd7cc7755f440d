//! The jobs of one tournament that this arbiter's workers are playing.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use crate::storage::queue::{Lease, WorkerId};

/// A job is overdue once it has taken this many times as long as the usual job, and `MIN_OVERDUE`.
const OVERDUE_FACTOR: u32 = 2;
const MIN_OVERDUE: Duration = Duration::from_secs(2);
/// The usual time is the median of this many jobs.
const TIMED_JOBS: usize = 31;
/// An overdue job is given to idle workers too, up to this many workers in all.
const MAX_HOLDERS: usize = 3;

#[derive(Default)]
pub struct HeldJobs {
    jobs: BTreeMap<u64, HeldJob>,
    /// For each board, how long its latest jobs took.
    times: HashMap<usize, VecDeque<Duration>>,
}

struct HeldJob {
    board: usize,
    /// Never empty.
    holders: Vec<Holder>,
    /// When the last of the holders took the job.
    taken_at: Instant,
}

struct Holder {
    worker: WorkerId,
    renewed_at: Instant,
    /// False while only the worker's own heartbeat says that it has the job, as after a restart.
    is_confirmed: bool,
}

impl HeldJobs {
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    /// Each job with its first holder, in index order.
    pub fn leases(&self) -> impl Iterator<Item = Lease> {
        self.jobs.iter().map(|(&job, held)| Lease { job, worker: held.holders[0].worker })
    }

    pub fn holders(&self, job: u64) -> impl Iterator<Item = WorkerId> {
        self.jobs.get(&job).into_iter().flat_map(|held| &held.holders).map(|holder| holder.worker)
    }

    pub fn contains(&self, job: u64) -> bool {
        self.jobs.contains_key(&job)
    }

    pub fn holds(&self, lease: Lease) -> bool {
        self.holders(lease.job).any(|worker| worker == lease.worker)
    }

    pub fn add(&mut self, lease: Lease, board: usize, is_confirmed: bool, now: Instant) {
        self.remove(lease);
        let new = HeldJob { board, holders: Vec::new(), taken_at: now };
        let held = self.jobs.entry(lease.job).or_insert(new);
        held.holders.push(Holder { worker: lease.worker, renewed_at: now, is_confirmed });
        held.taken_at = now;
    }

    /// Returns false if the worker does not hold the job.
    pub fn renew(&mut self, lease: Lease, now: Instant) -> bool {
        self.holder(lease).map(|holder| holder.renewed_at = now).is_some()
    }

    pub fn confirm(&mut self, lease: Lease) {
        self.holder(lease).into_iter().for_each(|holder| holder.is_confirmed = true);
    }

    /// Whether the job has a holder whose lease is confirmed.
    pub fn is_confirmed(&self, job: u64) -> bool {
        self.jobs.get(&job).is_some_and(|held| held.holders.iter().any(|it| it.is_confirmed))
    }

    pub fn is_unconfirmed(&mut self, lease: Lease) -> bool {
        self.holder(lease).is_some_and(|holder| !holder.is_confirmed)
    }

    pub fn remove(&mut self, Lease { job, worker }: Lease) {
        let others_remain = |held: &mut HeldJob| {
            held.holders.retain(|holder| holder.worker != worker);
            !held.holders.is_empty()
        };
        if !self.jobs.get_mut(&job).is_some_and(others_remain) {
            self.jobs.remove(&job);
        }
    }

    /// Forgets the holders that have not renewed for as long as `timeout`.
    pub fn remove_silent(&mut self, timeout: Duration, now: Instant) {
        self.jobs.retain(|_, held| {
            held.holders.retain(|holder| now - holder.renewed_at < timeout);
            !held.holders.is_empty()
        });
    }

    /// Forgets a job, and returns its holders.
    pub fn take(&mut self, job: u64) -> Vec<WorkerId> {
        let holders = self.holders(job).collect();
        self.jobs.remove(&job);
        holders
    }

    /// Notes how long a job took that has just been finished.
    pub fn record_duration(&mut self, job: u64, now: Instant) {
        if let Some(held) = self.jobs.get(&job).filter(|held| held.holders.len() == 1) {
            let times = self.times.entry(held.board).or_default();
            times.truncate(TIMED_JOBS - 1);
            times.push_front(now - held.taken_at);
        }
    }

    /// The jobs that another worker would probably finish sooner, in index order.
    pub fn overdue(&self, now: Instant) -> Vec<u64> {
        let limit = |(&board, times): (&usize, &VecDeque<Duration>)| {
            let mut times = Vec::from(times.clone());
            times.sort_unstable();
            (board, MIN_OVERDUE.max(times[(times.len() - 1) / 2] * OVERDUE_FACTOR))
        };
        let limits: HashMap<_, _> = self.times.iter().map(limit).collect();
        let is_overdue = |held: &HeldJob| {
            held.holders.len() < MAX_HOLDERS
                && limits.get(&held.board).is_some_and(|&limit| now - held.taken_at > limit)
        };
        self.jobs.iter().filter(|(_, held)| is_overdue(held)).map(|(&job, _)| job).collect()
    }

    fn holder(&mut self, lease: Lease) -> Option<&mut Holder> {
        let held = self.jobs.get_mut(&lease.job)?;
        held.holders.iter_mut().find(|holder| holder.worker == lease.worker)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_overdue_after_twice_the_usual_time() {
        let (mut held, start) = (HeldJobs::default(), Instant::now());
        let after = |seconds| start + Duration::from_secs(seconds);
        held.add(Lease { job: 0, worker: WorkerId(1) }, 0, true, start);
        held.add(Lease { job: 2, worker: WorkerId(2) }, 0, true, start);
        assert_eq!(held.overdue(after(9_999)), [0; 0], "no job has been timed yet");

        held.record_duration(2, after(600));
        held.take(2);
        assert_eq!((held.overdue(after(1_200)), held.overdue(after(1_201))), (vec![], vec![0]));
    }
}
