//! The memory, threads, processor time and disk space that a process uses, read from /proc.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use procfs::FromRead;
use procfs::process::{MMapPath, MemoryMaps, Process, Status};
use rustix::process::Pid;

use super::MAX_SCRATCH_BYTES;

pub(super) const MAX_SCRATCH_FILES: usize = 1_024;

pub(super) struct Usage {
    /// Resident or swapped, with page tables, and without files, which the kernel can drop.
    pub memory_bytes: u64,
    pub threads: u64,
    pub processor_time: Duration,
    /// The core that the process last ran on.
    pub core: usize,
    /// The folder in /proc of a living thread. The main thread may have exited.
    pub task: PathBuf,
}

impl Usage {
    /// Reads a process's usage. Returns `None` once the process has ended.
    pub fn of(id: Pid) -> Option<Self> {
        let stat = Process::new(id.as_raw_pid()).ok()?.stat().ok()?;
        let process = PathBuf::from(format!("/proc/{}", id.as_raw_pid()));
        let memory_of = |task: PathBuf| Some((memory_bytes(&task)?, task));
        let (memory_bytes, task) = memory_of(process.clone()).or_else(|| {
            fs::read_dir(process.join("task")).ok()?.find_map(|task| memory_of(task.ok()?.path()))
        })?;
        let ticks = stat.utime + stat.stime;
        Some(Self {
            memory_bytes,
            threads: stat.num_threads.try_into().ok()?,
            processor_time: Duration::from_millis(ticks * 1_000 / procfs::ticks_per_second()),
            core: stat.processor?.try_into().ok()?,
            task,
        })
    }
}

/// Parses text from /proc that holds names which the engine chose. `procfs` refuses any that is not
/// UTF-8, by which an engine could hide from the monitor.
fn parse_lossy<T: FromRead>(bytes: &[u8]) -> Option<T> {
    T::from_read(String::from_utf8_lossy(bytes).as_bytes()).ok()
}

fn memory_bytes(task: &Path) -> Option<u64> {
    let status: Status = parse_lossy(&fs::read(task.join("status")).ok()?)?;
    Some((status.rssanon? + status.vmpte? + status.vmswap?) * 1_024)
}

/// Returns true if `scratch` holds too much, counting deleted files that `task` still has open.
pub(super) fn exceeds_disk_limit(scratch: &Path, task: Option<&Path>) -> bool {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let size = |file: Metadata| (file.ino(), file.len());
    let named = entries(scratch).take(MAX_SCRATCH_FILES + 1);
    let mut sizes: HashMap<_, _> =
        named.filter_map(|file| file.metadata().ok()).map(size).collect();
    if let Some(task) = task {
        let open = entries(&task.join("fd"))
            .map(|descriptor| descriptor.path())
            .filter(|link| fs::read_link(link).is_ok_and(|file| file.starts_with(scratch)));
        sizes.extend(open.filter_map(|link| fs::metadata(link).ok()).map(size));
        // The size of a deleted file that is only mapped is unknown, so it counts as the limit.
        for inode in removed_but_mapped(scratch, task) {
            sizes.entry(inode).or_insert(MAX_SCRATCH_BYTES);
        }
    }
    sizes.len() > MAX_SCRATCH_FILES || sizes.values().sum::<u64>() > MAX_SCRATCH_BYTES
}

fn removed_but_mapped(scratch: &Path, task: &Path) -> Vec<u64> {
    let Ok(maps) = File::open(task.join("maps")) else { return Vec::new() };
    let scratch = PathBuf::from(&*scratch.to_string_lossy());
    let inode = |line: Vec<u8>| {
        let map = parse_lossy::<MemoryMaps>(line.strip_suffix(b" (deleted)")?)?.0.pop()?;
        matches!(map.pathname, MMapPath::Path(file) if file.starts_with(&scratch))
            .then_some(map.inode)
    };
    BufReader::new(maps).split(b'\n').map_while(Result::ok).filter_map(inode).collect()
}

#[test]
fn a_thread_whose_name_is_not_utf_8_is_still_measured() {
    rustix::thread::set_name(c"a\xff) :b").unwrap();
    assert!(Usage::of(rustix::thread::gettid()).is_some_and(|usage| usage.memory_bytes > 0));
}
