//! Stopping a confined process out of turn, and killing one that passes a limit.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};

use super::{
    Confinement, MAX_SCRATCH_BYTES, MIB,
    core_limit::CoreLimit,
    max_threads,
    usage::{self, MAX_SCRATCH_FILES, Usage},
};

const PERIOD: Duration = Duration::from_millis(50);
/// On standard output and error together, in answer to one request.
const MAX_OUTPUT_BYTES: u64 = 32 * MIB;

/// A limit of its sandbox that an engine has passed. Its text follows the engine's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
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

/// Signals are sent under its lock, so that they keep their order and never reach a reused id.
struct MonitoredProcess {
    /// `None` once the process may have been reaped.
    id: Option<Pid>,
    /// `None` while it is stopped.
    awake_since: Option<Instant>,
    /// Not counting the present stretch.
    awake: Duration,
    exceeded_limit: Option<LimitExceeded>,
}

impl MonitoredProcess {
    fn signal(&self, signal: Signal) {
        if let Some(id) = self.id {
            // If it has gone, its pipes will show that.
            let _ = kill_process(id, signal);
        }
    }
}

impl LimitMonitor {
    pub(super) fn start(
        id: Pid,
        confinement: &Confinement,
        scratch: &Path,
        output: Arc<AtomicU64>,
    ) -> io::Result<Self> {
        let monitored = Arc::new(Mutex::new(MonitoredProcess {
            id: Some(id),
            awake_since: Some(Instant::now()),
            awake: Duration::ZERO,
            exceeded_limit: None,
        }));
        let checks = MonitorThread {
            monitored: Arc::clone(&monitored),
            memory_mb: confinement.memory_mb,
            max_threads: max_threads(confinement.cores),
            core_limit: CoreLimit::new(confinement.cores),
            scratch: scratch.to_owned(),
            output,
        };
        thread::Builder::new().name("monitor".into()).spawn(move || checks.run())?;
        Ok(Self(monitored))
    }

    /// Stops the process, and does not wait for that to take effect.
    pub fn pause(&self) {
        let mut monitored = self.0.lock();
        if let Some(since) = monitored.awake_since.take() {
            monitored.signal(Signal::STOP);
            monitored.awake += since.elapsed();
        }
    }

    pub fn resume(&self) {
        let mut monitored = self.0.lock();
        if monitored.awake_since.is_none() {
            monitored.awake_since = Some(Instant::now());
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
        let mut last_awake = Duration::ZERO;
        loop {
            thread::sleep(PERIOD);
            let monitored = self.monitored.lock();
            let Some(id) = monitored.id else { return };
            if monitored.awake_since.is_none() {
                // A stop is lost if it meets an `execve` by another thread.
                monitored.signal(Signal::STOP);
            }
            let awake =
                monitored.awake + monitored.awake_since.map_or(Duration::ZERO, |at| at.elapsed());
            drop(monitored);
            if std::mem::replace(&mut last_awake, awake) != awake
                && let Some(exceeded_limit) = self.inspect(id, awake)
            {
                let mut monitored = self.monitored.lock();
                monitored.exceeded_limit = Some(exceeded_limit);
                return monitored.signal(Signal::KILL);
            }
        }
    }

    fn inspect(&mut self, id: Pid, awake: Duration) -> Option<LimitExceeded> {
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
        if self.core_limit.is_exceeded(usage.processor_time, awake) {
            self.core_limit.enforce(id, usage.core);
        }
        usage::overfills(&self.scratch, Some(&usage.task)).then_some(LimitExceeded::Disk)
    }
}
