//! What this machine is and has, and how much of it this process has used.

use std::{env::consts, fs, path::Path, time::Duration};

use procfs::{Current, Meminfo, ProcessCGroup, process::Process};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::system::{sysinfo, uname};
use rustix::time::{ClockId, clock_gettime};

macro_rules! features {
    (x86: [$($x86:tt)*] arm: [$($arm:tt)*]) => {
        /// The processor features that an engine may ask for.
        pub const CPU_FEATURES: &[&str] = &[$($x86,)* $($arm,)*];

        /// Returns those of [`CPU_FEATURES`] that this processor has.
        pub fn cpu_features() -> Vec<String> {
            let known: &[(&str, bool)] = &[
                $(#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
                ($x86, std::arch::is_x86_feature_detected!($x86)),)*
                $(#[cfg(target_arch = "aarch64")]
                ($arm, std::arch::is_aarch64_feature_detected!($arm)),)*
            ];
            known.iter().filter(|(_, has)| *has).map(|(name, _)| (*name).to_owned()).collect()
        }
    };
}

features! {
    x86: ["sse2" "sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "lzcnt" "bmi1" "bmi2" "fma" "f16c" "gfni"
        "avx" "avx2" "avxvnni" "avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl" "avx512vnni"
        "avx512vbmi" "avx512vbmi2"]
    arm: ["neon" "dotprod" "i8mm" "sve" "sve2"]
}

/// Returns the processor and the system, as in `x86_64-linux`.
pub fn platform() -> String {
    format!("{}-{}", consts::ARCH, consts::OS)
}

pub fn host_name() -> String {
    uname().nodename().to_string_lossy().into_owned()
}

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

/// Returns the processor time that this thread has used.
pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Returns the processor time that this process has used, without its children's.
pub fn process_cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

/// Returns how many files this process may have open, or `None` for any number.
pub fn open_file_limit() -> Option<u64> {
    getrlimit(Resource::Nofile).current
}

/// Raises the limit on open files as far as is allowed. A refusal leaves it as it was.
pub fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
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
