//! The queue of jobs between the lease loop and the slots.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rookery_tournament::{Host, Resources};

use super::Assignment;

/// The jobs that wait for a slot, and for free cores and memory. Slots take jobs without involving
/// the lease loop, which bounds their number by what it asks the arbiter for.
pub(super) struct JobQueue {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// The jobs and when each was queued, oldest first.
    waiting: VecDeque<(Instant, Assignment)>,
    /// The cores and the MiB of memory that no running job uses.
    free: (u64, u64),
    closed: bool,
}

impl State {
    /// Returns true if the oldest job fits. Others must wait, or small jobs could starve large ones.
    fn next_fits(&self) -> bool {
        self.waiting.front().is_some_and(|(_, Assignment { resources, .. })| {
            u64::from(resources.cores) <= self.free.0 && resources.memory_mb <= self.free.1
        })
    }
}

pub(super) enum NextJob {
    Job(Box<Assignment>),
    Nothing,
    Closed,
}

impl JobQueue {
    pub fn new(host: &Host) -> Self {
        let limit = |has| if has == 0 { u64::MAX } else { has };
        let free = (limit(host.cores.into()), limit(host.memory_mb));
        let state = State { waiting: VecDeque::new(), free, closed: false };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    pub fn put(&self, assignment: Assignment) {
        self.state.lock().waiting.push_back((Instant::now(), assignment));
        self.changed.notify_one();
    }

    /// Waits for the next job, and reserves its resources until [`Self::give_back`].
    pub fn take(&self, timeout: Duration) -> NextJob {
        let must_wait = |state: &mut State| !state.next_fits() && !state.closed;
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, must_wait, timeout);
        let fits = state.next_fits();
        match state.waiting.pop_front_if(|_| fits) {
            Some((_, assignment)) => {
                state.free.0 -= u64::from(assignment.resources.cores);
                state.free.1 -= assignment.resources.memory_mb;
                self.wake_for_next(&state);
                NextJob::Job(Box::new(assignment))
            }
            None if state.closed => NextJob::Closed,
            None => NextJob::Nothing,
        }
    }

    /// Frees a job's resources. Wakes nobody: the calling slot takes the next job, and wakes others.
    pub fn give_back(&self, resources: Resources) {
        let mut state = self.state.lock();
        state.free.0 += u64::from(resources.cores);
        state.free.1 += resources.memory_mb;
    }

    /// Takes out the jobs that have waited for at least this long.
    pub fn recall(&self, age: Duration) -> Vec<Assignment> {
        let mut state = self.state.lock();
        let count = state.waiting.partition_point(|(since, _)| since.elapsed() >= age);
        let recalled = state.waiting.drain(..count).map(|(_, assignment)| assignment).collect();
        self.wake_for_next(&state);
        recalled
    }

    pub fn close(&self) {
        self.state.lock().closed = true;
        self.changed.notify_all();
    }

    fn wake_for_next(&self, state: &State) {
        if state.next_fits() {
            self.changed.notify_one();
        }
    }
}
