//! Stopping a confined process when it is not its turn, and killing one that exceeds a limit.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};

use super::core_limit::CoreLimit;
use super::usage::{self, MAX_SCRATCH_FILES, Usage};
use super::{Confinement, MAX_SCRATCH_BYTES, MIB, max_threads};

const PERIOD: Duration = Duration::from_millis(50);
/// The most that a process may print after one request, on standard output and error together.
const MAX_OUTPUT_BYTES: u64 = 32 * MIB;

/// A sandbox limit that an engine has exceeded. The message follows the engine's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LimitExceeded {
    #[error("wanted more than its {0} MiB of memory")]
    Memory(u64),
    #[error("started more than {0} threads")]
    Threads(u64),
    #[error("kept more than {} MiB or {MAX_SCRATCH_FILES} files in its scratch folder", MAX_SCRATCH_BYTES / MIB)]
    Disk,
    #[error("printed more than {} MiB", MAX_OUTPUT_BYTES / MIB)]
    Output,
}

/// Watches one process, from a thread of its own.
pub(crate) struct LimitMonitor(Arc<Mutex<MonitoredProcess>>);

/// Signals are sent while this is locked, so that they keep their order and never reach a reused id.
struct MonitoredProcess {
    /// `None` once the process may have been reaped.
    id: Option<Pid>,
    /// When the process was last resumed. `None` while it is stopped.
    running_since: Option<Instant>,
    /// How long the process has been allowed to run, up to its last stop.
    run_time: Duration,
    exceeded_limit: Option<LimitExceeded>,
}

impl MonitoredProcess {
    fn signal(&self, signal: Signal) {
        if let Some(id) = self.id {
            // If the process has exited, the caller finds its pipes closed.
            let _ = kill_process(id, signal);
        }
    }
}

impl LimitMonitor {
    /// `output` counts the bytes that the process has written since it was last sent any.
    pub fn start(
        id: Pid,
        confinement: &Confinement,
        scratch: &Path,
        output: &Arc<AtomicU64>,
    ) -> io::Result<Self> {
        let monitored = Arc::new(Mutex::new(MonitoredProcess {
            id: Some(id),
            running_since: Some(Instant::now()),
            run_time: Duration::ZERO,
            exceeded_limit: None,
        }));
        let monitor = MonitorThread {
            monitored: Arc::clone(&monitored),
            memory_mb: confinement.memory_mb,
            max_threads: max_threads(confinement.cores),
            core_limit: CoreLimit::new(confinement.cores),
            scratch: scratch.to_owned(),
            output: Arc::clone(output),
        };
        thread::Builder::new().name("monitor".into()).spawn(move || monitor.run())?;
        Ok(Self(monitored))
    }

    /// Stops the process, and does not wait for that to take effect.
    pub fn pause(&self) {
        let mut monitored = self.0.lock();
        if let Some(since) = monitored.running_since.take() {
            monitored.signal(Signal::STOP);
            monitored.run_time += since.elapsed();
        }
    }

    pub fn resume(&self) {
        let mut monitored = self.0.lock();
        if monitored.running_since.is_none() {
            monitored.running_since = Some(Instant::now());
            monitored.signal(Signal::CONT);
        }
    }

    /// Must be called before the process is reaped.
    pub fn stop_watching(&self) {
        self.0.lock().id = None;
    }

    pub(super) fn exceeded_limit(&self) -> Option<LimitExceeded> {
        self.0.lock().exceeded_limit
    }
}

struct MonitorThread {
    monitored: Arc<Mutex<MonitoredProcess>>,
    memory_mb: u64,
    max_threads: u64,
    core_limit: CoreLimit,
    scratch: PathBuf,
    output: Arc<AtomicU64>,
}

impl MonitorThread {
    fn run(mut self) {
        let mut last_run_time = Duration::ZERO;
        loop {
            thread::sleep(PERIOD);
            let monitored = self.monitored.lock();
            let Some(id) = monitored.id else { return };
            if monitored.running_since.is_none() {
                // A stop is lost if it meets an `execve` by another thread.
                monitored.signal(Signal::STOP);
            }
            let run_time = monitored.run_time
                + monitored.running_since.map_or(Duration::ZERO, |at| at.elapsed());
            drop(monitored);
            if std::mem::replace(&mut last_run_time, run_time) != run_time
                && let Some(exceeded_limit) = self.inspect(id, run_time)
            {
                let mut monitored = self.monitored.lock();
                monitored.exceeded_limit = Some(exceeded_limit);
                return monitored.signal(Signal::KILL);
            }
        }
    }

    fn inspect(&mut self, id: Pid, run_time: Duration) -> Option<LimitExceeded> {
        let usage = Usage::of(id)?;
        if usage.threads > self.max_threads {
            return Some(LimitExceeded::Threads(self.max_threads));
        }
        if usage.memory_bytes > self.memory_mb.saturating_mul(MIB) {
            return Some(LimitExceeded::Memory(self.memory_mb));
        }
        if self.output.load(Ordering::Relaxed) > MAX_OUTPUT_BYTES {
            return Some(LimitExceeded::Output);
        }
        if self.core_limit.is_exceeded(usage.processor_time, run_time) {
            self.core_limit.enforce(id, usage.core);
        }
        usage::exceeds_disk_limit(&self.scratch, Some(&usage.task)).then_some(LimitExceeded::Disk)
    }
}
