//! The queue of jobs between the lease loop and the slots.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};
use rookery_tournament::{Host, Resources};

use super::Assignment;

/// The jobs that wait for a slot, and for room on the machine. A slot takes its next one without
/// a word to the lease loop, which bounds their number by what it asks the arbiter for.
pub(super) struct JobQueue {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// Each with the time that it was put there, oldest first.
    waiting: VecDeque<(Instant, Assignment)>,
    /// The cores and the MiB that no job has.
    free: (u64, u64),
    closed: bool,
}

impl State {
    /// Only the oldest may begin, so that small jobs do not keep a large one out for ever.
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

    /// A job that is taken has its room until [`Self::give_back`].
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

    /// The slot that calls this takes the next job, and wakes others if more fit.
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
