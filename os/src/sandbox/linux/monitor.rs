//! Measuring a process tree from a thread of the worker, and killing a tree that exceeds a limit.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitOptions, getpid, waitpid};

use super::cgroup::Cgroup;
use super::core_limit::CoreLimit;
use super::tree::Tree;
use super::usage::{DiskUsage, ProcessUsage, SharedMappings, UnnamedFiles};
use crate::sandbox::{LimitExceeded, MAX_OUTPUT_BYTES};

const PERIOD: Duration = Duration::from_millis(50);
/// After reading the folders, the monitor waits this many times as long as that took, up to a second.
const WAIT_PER_SCAN_TIME: u32 = 50;
/// About the most that the kernel buffers for one socket.
const SOCKET_BYTES: u64 = 256 << 10;
/// Processes that start and end between two samples are not seen. So a tree that starts more than this
/// many in a period is pinned to its cores, whatever it seems to use.
const MAX_UNPINNED_FORKS: u64 = 16;

/// The folders that a tree may write.
pub(super) struct Folders {
    /// Each folder's path, as the tree sees it, and a descriptor of it. The scratch folder is first.
    pub all: Vec<(PathBuf, File)>,
    /// Whether they are a file system of their own, which knows how full it is.
    pub are_own_file_system: bool,
    /// What they held when the tree started.
    pub at_start: DiskUsage,
}

impl Folders {
    /// Returns what the folders hold, counting no more than `max_files` in each.
    pub fn usage(&self, max_files: u64) -> DiskUsage {
        let of = |(_, folder): &(_, File)| match self.are_own_file_system {
            true => DiskUsage::of_file_system(folder).unwrap_or_default(),
            false => DiskUsage::of_folder(folder, max_files),
        };
        let add = |a: DiskUsage, b: DiskUsage| DiskUsage {
            bytes: a.bytes + b.bytes,
            files: a.files + b.files,
        };
        self.all.iter().map(of).fold(DiskUsage::default(), add)
    }

    pub fn exceed_limit(&self, tree: &Tree, removed_bytes: u64) -> bool {
        let max_files = self.at_start.files + tree.limits.files;
        let usage = self.usage(max_files);
        usage.files > max_files
            || usage.bytes + removed_bytes > self.at_start.bytes + tree.limits.disk_bytes()
    }
}

pub(super) struct Monitor {
    tree: Arc<Tree>,
    folders: Arc<Folders>,
    cgroup: Option<Arc<Cgroup>>,
    /// The bytes that the tree has printed since it was last sent any.
    output: Arc<AtomicU64>,
    core_limit: CoreLimit,
    /// Each process's processor time at the last sample, and the sum for all that were ever seen.
    processor_times: HashMap<Pid, Duration>,
    processor_time: Duration,
    forks: u64,
    shared_mappings: SharedMappings,
    next_disk_check: Instant,
}

impl Monitor {
    pub fn new(
        tree: Arc<Tree>,
        folders: Arc<Folders>,
        cgroup: Option<Arc<Cgroup>>,
        output: Arc<AtomicU64>,
    ) -> Self {
        let (core_limit, next_disk_check) = (CoreLimit::new(tree.limits.cores), Instant::now());
        let (processor_times, processor_time, forks, shared_mappings) = Default::default();
        Self {
            tree,
            folders,
            cgroup,
            output,
            core_limit,
            processor_times,
            processor_time,
            forks,
            shared_mappings,
            next_disk_check,
        }
    }

    /// Returns when the tree ends, or its thread is unparked after that.
    pub fn run(mut self) {
        let mut last_run_time = Duration::ZERO;
        loop {
            thread::park_timeout(PERIOD);
            let Some(run_time) = self.tree.run_time() else { return };
            let has_run_since_last_sample = run_time != last_run_time;
            last_run_time = run_time;
            if has_run_since_last_sample && let Some(limit) = self.inspect(run_time) {
                return self.tree.kill_for(limit);
            }
        }
    }

    fn inspect(&mut self, run_time: Duration) -> Option<LimitExceeded> {
        let started = Instant::now();
        let requested_bytes = std::mem::take(&mut self.tree.notes.lock().new_shared_bytes);
        let processes: Vec<_> =
            self.tree.processes().into_iter().filter_map(ProcessUsage::of).collect();
        let (mut unnamed, mut memory_bytes) = (UnnamedFiles::default(), 0);
        for process in &processes {
            match process.memory() {
                Some((task, bytes)) => {
                    memory_bytes += bytes;
                    let is_own = |path: &_| {
                        self.folders
                            .all
                            .iter()
                            .any(|(own, _)| std::path::Path::starts_with(path, own))
                    };
                    unnamed.add(process, &task, is_own);
                }
                // As a container's first process, the worker inherits the tree's orphans.
                None if process.id != self.tree.leader && process.parent == Some(getpid()) => {
                    let _ = waitpid(Some(process.id), WaitOptions::NOHANG);
                }
                None => {}
            }
        }
        self.limit_cores(&processes, run_time);
        self.shared_mappings.update(requested_bytes, &unnamed.shared_mappings);
        if self.exceeds_memory(&processes, memory_bytes, &unnamed) {
            Some(LimitExceeded::Memory(self.tree.limits.memory_mb))
        } else if self.output.load(Ordering::Relaxed) > MAX_OUTPUT_BYTES {
            Some(LimitExceeded::Output)
        } else {
            self.exceeds_disk(&unnamed, started).then(|| self.tree.limits.exceeded_disk())
        }
    }

    fn exceeds_memory(
        &self,
        processes: &[ProcessUsage],
        summed_bytes: u64,
        unnamed: &UnnamedFiles,
    ) -> bool {
        let other_bytes =
            self.shared_mappings.bytes() + SOCKET_BYTES * unnamed.sockets.len() as u64;
        let is_too_much =
            |bytes: u64| bytes.saturating_add(other_bytes) > self.tree.limits.memory_bytes();
        let exact_bytes = || processes.iter().filter_map(ProcessUsage::proportional_memory).sum();
        is_too_much(summed_bytes) && (processes.len() == 1 || is_too_much(exact_bytes()))
            || self.cgroup.as_ref().is_some_and(|cgroup| cgroup.has_run_out_of_memory())
    }

    fn exceeds_disk(&mut self, unnamed: &UnnamedFiles, sampled_at: Instant) -> bool {
        if self.folders.are_own_file_system {
            return self.folders.exceed_limit(&self.tree, 0);
        }
        let mut notes = self.tree.notes.lock();
        // A file that was removed during this sample may be mapped, though the sample does not show it.
        notes.removed_files.retain(|inode, (file, removed_at)| {
            *removed_at + PERIOD >= sampled_at
                || unnamed.removed.contains_key(inode)
                || file.metadata().is_ok_and(|it| it.nlink() > 0)
        });
        // Only a tree that hides a file's size leaves it unknown. One such file is tolerated, and three are too many.
        let unknown_bytes = self.tree.limits.disk_bytes() / 2;
        let size = |(inode, open_bytes): (&u64, &Option<u64>)| {
            let noted_bytes =
                || Some(notes.removed_files.get(inode)?.0.metadata().ok()?.blocks() * 512);
            open_bytes.or_else(noted_bytes).unwrap_or(unknown_bytes)
        };
        let removed_bytes = unnamed.removed.iter().map(size).sum();
        drop(notes);
        let started = Instant::now();
        if started < self.next_disk_check {
            return false;
        }
        // Descriptors that cannot be read could hold removed files of any size.
        let exceeds = unnamed.has_unreadable_descriptors
            || self.folders.exceed_limit(&self.tree, removed_bytes);
        self.next_disk_check =
            started + (started.elapsed() * WAIT_PER_SCAN_TIME).min(Duration::from_secs(1));
        exceeds
    }

    fn limit_cores(&mut self, processes: &[ProcessUsage], run_time: Duration) {
        let now = HashMap::from_iter(
            processes.iter().map(|process| (process.id, process.processor_time)),
        );
        let before = std::mem::replace(&mut self.processor_times, now);
        for process in processes {
            self.processor_time += process
                .processor_time
                .saturating_sub(before.get(&process.id).copied().unwrap_or_default());
        }
        let forks = self.tree.notes.lock().forks;
        let forks_often = forks - std::mem::replace(&mut self.forks, forks) > MAX_UNPINNED_FORKS;
        if self.core_limit.is_exceeded(self.processor_time, run_time) || forks_often {
            processes.iter().for_each(|process| self.core_limit.enforce(process.id, process.core));
        }
    }
}
