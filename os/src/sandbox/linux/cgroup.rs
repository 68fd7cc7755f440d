//! Hard limits on memory and tasks, for a worker that may make cgroups below its own.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, process};

use backon::{BlockingRetryable, ConstantBuilder};
use procfs::process::Process;

use super::limits::{Limits, MIB};
use super::scratch::PREFIX;

/// The monitor enforces the exact limit on every worker. A cgroup also counts the kernel's memory and
/// files in memory, so it gets room for those.
const KERNEL_MEMORY_BYTES: u64 = 32 * MIB;
/// In cgroup v2, a cgroup with limited children holds no process itself. So the worker moves into this child.
const WORKER_LEAF: &str = "rookery-worker";
const UNTIL_EMPTY: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(2)).with_max_times(250);

/// The folders in which this worker makes cgroups. In v2 both are one folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct CgroupParents {
    memory: PathBuf,
    pids: PathBuf,
}

impl CgroupParents {
    /// Also removes the cgroups whose scratch folders in `scratch_parent` have gone.
    pub fn find(scratch_parent: &Path) -> Option<Self> {
        let parents = match (own_cgroup(Some("memory")), own_cgroup(Some("pids"))) {
            (Some(memory), Some(pids)) => Self { memory, pids },
            _ => delegated(own_cgroup(None)?)
                .ok()
                .map(|both| Self { memory: both.clone(), pids: both })?,
        };
        for entry in
            [&parents.memory, &parents.pids].into_iter().flat_map(fs::read_dir).flatten().flatten()
        {
            let name = entry.file_name();
            if name.to_string_lossy().starts_with(PREFIX) && !scratch_parent.join(name).exists() {
                // This fails for a cgroup that is in use.
                let _ = fs::remove_dir(entry.path());
            }
        }
        Some(parents)
    }

    /// Makes the cgroup of one tree, named after its scratch folder.
    pub fn create(&self, scratch: &Path, limits: &Limits) -> io::Result<Cgroup> {
        let name = scratch.file_name().unwrap_or_default();
        let cgroup = Cgroup { memory: self.memory.join(name), pids: self.pids.join(name) };
        cgroup.folders().iter().try_for_each(fs::create_dir)?;
        let bytes = limits.memory_bytes().saturating_add(limits.disk_bytes() + KERNEL_MEMORY_BYTES);
        let file = if self.memory == self.pids { "memory.max" } else { "memory.limit_in_bytes" };
        fs::write(cgroup.memory.join(file), bytes.min(i64::MAX as u64).to_string())?;
        // The supervisor must be the first to refuse, since only it can say why.
        fs::write(cgroup.pids.join("pids.max"), (2 * limits.tasks).to_string())?;
        Ok(cgroup)
    }
}

/// Dropping it removes it.
pub(super) struct Cgroup {
    memory: PathBuf,
    pids: PathBuf,
}

impl Cgroup {
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.memory.clone(), self.pids.clone()];
        folders.dedup();
        folders
    }

    /// Whether the kernel has killed a process for the cgroup's lack of memory.
    pub fn has_run_out_of_memory(&self) -> bool {
        let file = if self.memory == self.pids { "memory.events" } else { "memory.oom_control" };
        let events = fs::read_to_string(self.memory.join(file)).unwrap_or_default();
        events.lines().any(|line| line.strip_prefix("oom_kill ").is_some_and(|count| count != "0"))
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        for folder in self.folders() {
            let remove = (|| fs::remove_dir(&folder)).retry(UNTIL_EMPTY).sleep(std::thread::sleep);
            // The next worker to start removes a cgroup that is left.
            let _ = remove.when(|error| error.kind() == io::ErrorKind::ResourceBusy).call();
        }
    }
}

/// The folder of this process's cgroup for a controller of v1, or with `None` for v2.
fn own_cgroup(controller: Option<&str>) -> Option<PathBuf> {
    let process = Process::myself().ok()?;
    let own = process.cgroups().ok()?.0.into_iter().find(|cgroup| match controller {
        Some(name) => cgroup.controllers.iter().any(|known| known == name),
        None => cgroup.hierarchy == 0,
    })?;
    let mount = process.mountinfo().ok()?.0.into_iter().find(|mount| match controller {
        Some(name) => mount.fs_type == "cgroup" && mount.super_options.contains_key(name),
        None => mount.fs_type == "cgroup2",
    })?;
    Some(mount.mount_point.join(Path::new(&own.pathname).strip_prefix(&mount.root).ok()?))
}

/// Lets a cgroup of v2 have limited children, if it is this process's alone, as with systemd's `Delegate=`.
fn delegated(own: PathBuf) -> io::Result<PathBuf> {
    if let Some(parent) = own.parent().filter(|_| own.ends_with(WORKER_LEAF)) {
        return Ok(parent.to_owned());
    }
    let read = |name| fs::read_to_string(own.join(name));
    let is_alone = read("cgroup.procs")?.trim() == process::id().to_string();
    let controllers = read("cgroup.controllers")?;
    if !is_alone
        || !["memory", "pids"]
            .iter()
            .all(|name| controllers.split_whitespace().any(|it| it == *name))
    {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    fs::create_dir_all(own.join(WORKER_LEAF))?;
    fs::write(own.join(WORKER_LEAF).join("cgroup.procs"), "0")?;
    fs::write(own.join("cgroup.subtree_control"), "+memory +pids")?;
    Ok(own)
}
