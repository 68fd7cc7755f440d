//! How much memory Linux lets this process have.

use std::{fs, path::Path};

use procfs::{Current, Meminfo, ProcessCGroup, process::Process};
use rustix::system::sysinfo;

/// Returns the least of the machine's memory and the limits on this process's cgroups.
pub fn memory_bytes() -> u64 {
    // Some container runtimes leave out lines that `Meminfo` requires.
    let total = Meminfo::current().map_or_else(|_| sysinfo().totalram as _, |it| it.mem_total);
    let groups = Process::myself().and_then(|own| own.cgroups()).into_iter().flatten();
    let limits = groups.filter_map(|group| memory_limit(&group, Path::new("/sys/fs/cgroup")));
    limits.fold(total, u64::min)
}

/// Returns the least limit on a cgroup and its parents, in either version of cgroups.
fn memory_limit(group: &ProcessCGroup, mount: &Path) -> Option<u64> {
    let (mount, file) = match &group.controllers[..] {
        [] => (mount.to_owned(), "memory.max"),
        names if names.contains(&"memory".into()) => {
            (mount.join("memory"), "memory.limit_in_bytes")
        }
        _ => return None,
    };
    let limit = |group| fs::read_to_string(mount.join(group).join(file)).ok()?.trim().parse().ok();
    Path::new(group.pathname.trim_start_matches('/')).ancestors().filter_map(limit).min()
}

#[test]
fn a_cgroups_memory_limit_is_the_least_of_its_own_and_its_parents() {
    let mount = tempfile::tempdir().unwrap();
    for (path, limit) in [
        ("a/b/memory.max", "max\n"),
        ("a/memory.max", "4096\n"),
        ("memory/memory.limit_in_bytes", "2048\n"),
    ] {
        let path = mount.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, limit).unwrap();
    }
    let groups = &b"0::/a/b\n3:cpu:/a\n2:memory:/docker/x\n"[..];
    let procfs::ProcessCGroups(groups) = procfs::FromRead::from_read(groups).unwrap();
    let limits = Vec::from_iter(groups.iter().map(|group| memory_limit(group, mount.path())));
    assert_eq!(limits, [Some(4_096), None, Some(2_048)]);
}
