//! The memory, threads, processor time and open files of one process, read from /proc.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use procfs::FromRead;
use procfs::process::{MMapPath, MemoryMaps, SmapsRollup, Stat, Status};
use rustix::process::Pid;

pub(in crate::sandbox::system) struct ProcessUsage {
    pub id: Pid,
    pub parent: Option<Pid>,
    pub threads: u64,
    pub processor_time: Duration,
    /// The core that the process last ran on.
    pub core: usize,
}

/// What a tree's processes keep alive that is in no folder.
#[derive(Default)]
pub(in crate::sandbox::system) struct UnnamedFiles {
    /// By inode, the removed files that are open or mapped. The size is unknown if a file is only mapped.
    pub removed: HashMap<u64, Option<u64>>,
    /// By inode, how far into each shared mapping that never had a file some process maps.
    pub shared_mappings: HashMap<u64, u64>,
    pub sockets: HashSet<u64>,
    /// Whether a process has hidden its descriptors, by running a program that it may not read.
    pub has_unreadable_descriptors: bool,
}

impl ProcessUsage {
    /// Returns `None` once the process has been reaped.
    pub fn of(id: Pid) -> Option<Self> {
        let stat: Stat = read(&folder_of(id).join("stat"))?;
        let ticks = stat.utime + stat.stime;
        Some(Self {
            id,
            parent: Pid::from_raw(stat.ppid),
            threads: stat.num_threads.try_into().ok()?,
            processor_time: Duration::from_millis(ticks * 1_000 / procfs::ticks_per_second()),
            core: stat.processor?.try_into().ok()?,
        })
    }

    /// Returns the folder in /proc of a living thread, and the process's memory: resident or swapped, with
    /// page tables, and without files, which the kernel can drop. Returns `None` if the process has exited.
    pub fn memory(&self) -> Option<(PathBuf, u64)> {
        let of_task = |task: PathBuf| {
            let status: Status = read(&task.join("status"))?;
            Some((task, (status.rssanon? + status.vmpte? + status.vmswap?) * 1_024))
        };
        // The main thread may have exited.
        let tasks = || fs::read_dir(folder_of(self.id).join("task")).ok();
        of_task(folder_of(self.id)).or_else(|| tasks()?.find_map(|task| of_task(task.ok()?.path())))
    }

    /// As [`Self::memory`], with the pages that processes share after a `fork` divided among them. This is slow.
    pub fn proportional_memory(&self) -> Option<u64> {
        let (task, whole) = self.memory()?;
        let share = || {
            let rollup: SmapsRollup = read(&task.join("smaps_rollup"))?;
            let sizes = &rollup.memory_map_rollup.0.first()?.extension.map;
            let tables = read::<Status>(&task.join("status"))?.vmpte? * 1_024;
            Some(sizes.get("Pss_Anon")? + sizes.get("SwapPss")? + tables)
        };
        share().or_else(|| self.memory().map(|_| whole))
    }
}

impl UnnamedFiles {
    /// Adds those of one process. `task` is a living thread's folder in /proc.
    pub fn add(&mut self, process: &ProcessUsage, task: &Path, is_own: impl Fn(&Path) -> bool) {
        let descriptors = fs::read_dir(task.join("fd"));
        let is_refused =
            descriptors.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::PermissionDenied);
        // A thread that is exiting is refused too, but then it is no longer the living one.
        self.has_unreadable_descriptors |=
            is_refused && process.memory().is_some_and(|(living, _)| living == task);
        for link in descriptors.into_iter().flatten().flatten().map(|entry| entry.path()) {
            let (Ok(target), Ok(file)) = (fs::read_link(&link), fs::metadata(&link)) else {
                continue;
            };
            if target.to_string_lossy().starts_with("socket:") {
                self.sockets.insert(file.ino());
            } else if file.nlink() == 0 && is_own(&target) {
                self.removed.insert(file.ino(), Some(super::disk::bytes_of(&file)));
            }
        }
        let maps = File::open(task.join("maps"))
            .into_iter()
            .flat_map(|maps| BufReader::new(maps).split(b'\n'));
        for line in maps.map_while(Result::ok) {
            let removed = line.strip_suffix(b" (deleted)").and_then(parse_lossy::<MemoryMaps>);
            let Some(map) = removed.and_then(|mut maps| maps.0.pop()) else { continue };
            match map.pathname {
                MMapPath::Path(file) if file == Path::new("/dev/zero") => {
                    let bytes = self.shared_mappings.entry(map.inode).or_default();
                    *bytes = (*bytes).max(map.offset + (map.address.1 - map.address.0));
                }
                MMapPath::Path(file) if is_own(&file) => {
                    _ = self.removed.entry(map.inode).or_default()
                }
                _ => {}
            }
        }
    }
}

fn folder_of(process: Pid) -> PathBuf {
    format!("/proc/{}", process.as_raw_pid()).into()
}

fn read<T: FromRead>(path: &Path) -> Option<T> {
    parse_lossy(&fs::read(path).ok()?)
}

/// Parses text from /proc that holds names which the program chose. `procfs` refuses any that is not
/// UTF-8, by which a program could hide from the monitor.
fn parse_lossy<T: FromRead>(bytes: &[u8]) -> Option<T> {
    T::from_read(String::from_utf8_lossy(bytes).as_bytes()).ok()
}

#[test]
fn a_thread_whose_name_is_not_utf_8_is_still_measured() {
    rustix::thread::set_name(c"a\xff) :b").unwrap();
    let usage = ProcessUsage::of(rustix::thread::gettid()).unwrap();
    assert!(usage.memory().unwrap().1 > 0 && usage.proportional_memory().unwrap() > 0);
}
