//! One confined process tree: what the worker, the supervisor and the monitor all know of it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};

use super::{LimitExceeded, Refusal, limits::Limits};

const MAX_REFUSALS: usize = 3;
/// A new process appears some time after its `fork` was allowed, so /proc is searched for this long after one.
const FORK_LASTS: Duration = Duration::from_millis(250);
/// How often /proc is searched otherwise, once the tree has ever had a second process.
const SEARCH_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Tree {
    /// The first process, whose id is also the process group's.
    pub leader: Pid,
    pub limits: Limits,
    /// Signals are sent while this is locked, so that they keep their order and never reach a reused id.
    run: Mutex<RunState>,
    pub notes: Mutex<Notes>,
}

struct RunState {
    /// True once the leader may have been reaped.
    has_ended: bool,
    /// When the tree was last resumed. `None` while it is stopped.
    running_since: Option<Instant>,
    /// How long the tree has been allowed to run, up to its last stop.
    run_time: Duration,
    exceeded_limit: Option<LimitExceeded>,
}

/// What the supervisor has seen the tree do.
#[derive(Default)]
pub(super) struct Notes {
    /// The latest ones, each once.
    pub refusals: Vec<Refusal>,
    pub forks: u64,
    last_fork: Option<Instant>,
    last_search: Option<(Instant, Vec<Pid>)>,
    /// The size of the shared mappings without a file that the tree has asked for since the monitor's last sample.
    pub new_shared_bytes: u64,
    /// By inode, files that the tree has removed. Only a descriptor shows the size of one that is still mapped.
    pub removed_files: HashMap<u64, (File, Instant)>,
}

impl Tree {
    pub fn new(leader: Pid, limits: Limits) -> Self {
        let (running_since, run_time) = (Some(Instant::now()), Duration::ZERO);
        let run = RunState { has_ended: false, running_since, run_time, exceeded_limit: None };
        Self { leader, limits, run: run.into(), notes: Mutex::default() }
    }

    /// Stops every process, and does not wait for that to take effect.
    pub fn pause(&self) {
        let mut run = self.run.lock();
        if let Some(since) = run.running_since.take() {
            self.signal(&run, Signal::STOP);
            run.run_time += since.elapsed();
        }
    }

    pub fn resume(&self) {
        let mut run = self.run.lock();
        if run.running_since.is_none() {
            run.running_since = Some(Instant::now());
            self.signal(&run, Signal::CONT);
        }
    }

    /// Returns how long the tree has been allowed to run, or `None` once it has ended. Also stops a
    /// paused tree again, since a stop is lost if it meets an `execve` by another thread.
    pub fn run_time(&self) -> Option<Duration> {
        let run = self.run.lock();
        if run.running_since.is_none() {
            self.signal(&run, Signal::STOP);
        }
        (!run.has_ended)
            .then(|| run.run_time + run.running_since.map_or(Duration::ZERO, |at| at.elapsed()))
    }

    pub fn kill_for(&self, limit: LimitExceeded) {
        let mut run = self.run.lock();
        run.exceeded_limit.get_or_insert(limit);
        self.signal(&run, Signal::KILL);
    }

    pub fn exceeded_limit(&self) -> Option<LimitExceeded> {
        self.run.lock().exceeded_limit
    }

    /// Kills every process. This must be called before the leader is reaped.
    pub fn end(&self) {
        let mut run = self.run.lock();
        self.signal(&run, Signal::KILL);
        run.has_ended = true;
    }

    pub fn has_ended(&self) -> bool {
        self.run.lock().has_ended
    }

    /// Whether a process or a thread is one of the tree's.
    #[allow(
        unsafe_code,
        reason = "rustix's getpgid cannot return 0, which is the group of the kernel's threads"
    )]
    pub fn contains(&self, task: Pid) -> bool {
        // SAFETY: the call takes an integer, and changes nothing.
        unsafe { libc::getpgid(task.as_raw_pid()) == self.leader.as_raw_pid() }
    }

    pub fn note_fork(&self) {
        let mut notes = self.notes.lock();
        (notes.forks, notes.last_fork) = (notes.forks + 1, Some(Instant::now()));
    }

    pub fn note_refusal(&self, refusal: Refusal) {
        let refusals = &mut self.notes.lock().refusals;
        refusals.retain(|known| *known != refusal);
        refusals.push(refusal);
        refusals.drain(..refusals.len().saturating_sub(MAX_REFUSALS));
    }

    /// Returns the tree's processes. Orphans have no parent in the tree, so all of /proc is searched,
    /// but only as often as the tree may have changed.
    pub fn processes(&self) -> Vec<Pid> {
        let notes = self.notes.lock();
        let Some(last_fork) = notes.last_fork else { return vec![self.leader] };
        if let Some((at, found)) = &notes.last_search
            && *at > last_fork + FORK_LASTS
            && at.elapsed() < SEARCH_INTERVAL
        {
            return found.iter().copied().filter(|&process| self.contains(process)).collect();
        }
        drop(notes);
        let (started, entries) =
            (Instant::now(), fs::read_dir("/proc").into_iter().flatten().flatten());
        let all =
            entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
        let found: Vec<_> = all.filter(|&process| self.contains(process)).collect();
        self.notes.lock().last_search = Some((started, found.clone()));
        found
    }

    fn signal(&self, run: &RunState, signal: Signal) {
        if !run.has_ended {
            // If all have exited, the caller finds the pipes closed.
            let _ = kill_process_group(self.leader, signal);
        }
    }
}
