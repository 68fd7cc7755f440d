//! Giving each slot that wants one a core of its own.
//!
//! This only saves time, so a step that fails is skipped.

use std::sync::atomic::{AtomicBool, Ordering};

use rookery_os::{cores, process::ProcessId};

pub(super) struct CoreClaims {
    /// The cores that this worker may use.
    pub all: Vec<usize>,
    /// For each core in `all`, whether a slot has claimed it.
    claimed: Vec<AtomicBool>,
}

impl CoreClaims {
    pub fn allowed() -> Self {
        let all = cores::allowed();
        Self { claimed: all.iter().map(|_| AtomicBool::new(false)).collect(), all }
    }

    /// Pins this thread to a core that no other slot has claimed, preferably the one that it is on.
    /// Returns `None` if all are claimed, or if this system cannot move engines.
    pub fn claim(&self) -> Option<usize> {
        let mut choices = self.index_of(cores::current()?).into_iter().chain(0..self.all.len());
        let core = self.all[choices.find(|&at| !self.claimed[at].swap(true, Ordering::Relaxed))?];
        let _ = cores::pin_thread(&[core]);
        Some(core)
    }

    pub fn release(&self, core: usize) {
        let _ = cores::pin_thread(&self.all);
        if let Some(at) = self.index_of(core) {
            self.claimed[at].store(false, Ordering::Relaxed);
        }
    }

    /// Moves a process from one core to another. `None` stands for all cores.
    pub fn move_process(&self, process: ProcessId, from: Option<usize>, to: Option<usize>) {
        let [from, to] =
            [&from, &to].map(|it| if it.is_some() { it.as_slice() } else { &self.all });
        cores::move_process(process, from, to);
    }

    fn index_of(&self, core: usize) -> Option<usize> {
        self.all.binary_search(&core).ok()
    }
}

#[test]
fn no_two_slots_have_one_core() {
    let cores = CoreClaims::allowed();
    let mut claimed: Vec<_> = std::iter::from_fn(|| cores.claim()).collect();
    claimed.sort_unstable();
    assert_eq!(claimed, cores.all);
    cores.release(claimed[0]);
    assert_eq!(cores::allowed(), cores.all);
    assert_eq!(cores.claim(), Some(claimed[0]));
}
