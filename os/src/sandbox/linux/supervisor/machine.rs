//! The machine as a confined program sees it: with only the cores and the memory that the program was given.
//!
//! Language runtimes size their heaps and pools of threads by the machine.

use std::fs;
use std::mem::offset_of;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{getegid, geteuid};

use super::listener::{Answer, Call, Result};
use crate::sandbox::system::limits::Limits;

/// The usual period of a cgroup's processor quota.
const PERIOD_MICROSECONDS: u32 = 100_000;

/// Answers `sched_getaffinity` with the first cores.
pub(super) fn affinity(call: &Call, limits: &Limits) -> Result {
    let cores = limits.cores as usize;
    let mut mask = vec![0_u8; cores.div_ceil(64) * 8];
    if (call.arguments[1] as u32 as usize) < mask.len() {
        return Err(Errno::INVAL);
    }
    (0..cores).for_each(|core| mask[core / 8] |= 1 << (core % 8));
    Ok(call.write(2, 0, &mask).map_or(Answer::Run, |()| Answer::Return(mask.len() as i64)))
}

/// Answers `sysinfo`.
pub(super) fn system_information(call: &Call, limits: &Limits) -> Result {
    let mut answer = [0; size_of::<libc::sysinfo>()];
    let mut set =
        |offset: usize, bytes: &[u8]| answer[offset..][..bytes.len()].copy_from_slice(bytes);
    set(offset_of!(libc::sysinfo, uptime), &rustix::system::sysinfo().uptime.to_ne_bytes());
    set(offset_of!(libc::sysinfo, totalram), &limits.memory_bytes().to_ne_bytes());
    set(offset_of!(libc::sysinfo, freeram), &limits.memory_bytes().to_ne_bytes());
    set(offset_of!(libc::sysinfo, mem_unit), &1_u32.to_ne_bytes());
    // The C library's struct may be longer than the kernel's, which ends with this field.
    let length = offset_of!(libc::sysinfo, mem_unit) + size_of::<u32>();
    Ok(call.write(0, 0, &answer[..length]).map_or(Answer::Run, |()| Answer::Return(0)))
}

/// Returns the text of a file that is made up for the program, if `path` is one.
pub(super) fn made_up_file(path: &Path, limits: &Limits, home: &Path) -> Option<String> {
    let (cores, kilobytes) = (0..limits.cores, limits.memory_bytes() / 1_024);
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    Some(match path.to_str()? {
        "/sys/devices/system/cpu/online" | "/sys/devices/system/cpu/present" => {
            format!("0-{}\n", limits.cores.max(1) - 1)
        }
        "/proc/cpuinfo" => {
            // Engines read the processor's features here, so the first core's description is kept.
            let real = fs::read_to_string(path).ok()?;
            let first = real.split("\n\n").next()?;
            let describe = |core| {
                first
                    .lines()
                    .map(|line| describe_core(line, core, limits.cores))
                    .collect::<String>()
                    + "\n"
            };
            cores.map(describe).collect()
        }
        "/proc/meminfo" => {
            let full = ["MemTotal", "MemFree", "MemAvailable"].map(|name| (name, kilobytes));
            let empty = ["Buffers", "Cached", "Active", "Inactive", "SwapTotal", "SwapFree"]
                .map(|name| (name, 0));
            full.into_iter()
                .chain(empty)
                .map(|(name, size)| format!("{name}: {size} kB\n"))
                .collect()
        }
        "/proc/stat" => {
            let names =
                std::iter::once("cpu ".to_owned()).chain(cores.map(|core| format!("cpu{core}")));
            let times: String = names.map(|name| format!("{name} 0 0 0 0 0 0 0 0 0 0\n")).collect();
            format!("{times}btime {}\n", procfs::boot_time_secs().unwrap_or(0))
        }
        // joblib and other libraries fail if these exist and cannot be read.
        "/sys/fs/cgroup/cpu.max" => {
            format!("{} {PERIOD_MICROSECONDS}\n", limits.cores * PERIOD_MICROSECONDS)
        }
        "/sys/fs/cgroup/cpu/cpu.cfs_quota_us" => {
            format!("{}\n", limits.cores * PERIOD_MICROSECONDS)
        }
        "/sys/fs/cgroup/cpu/cpu.cfs_period_us" => format!("{PERIOD_MICROSECONDS}\n"),
        "/sys/fs/cgroup/memory.max" | "/sys/fs/cgroup/memory/memory.limit_in_bytes" => {
            format!("{}\n", limits.memory_bytes())
        }
        "/etc/passwd" => format!("bot:x:{user}:{group}::{}:/bin/sh\n", home.display()),
        "/etc/group" => format!("bot:x:{group}:\n"),
        "/etc/hosts" => format!("127.0.0.1 localhost {}\n", crate::machine::host_name()),
        _ => return None,
    })
}

/// Rewrites one line of /proc/cpuinfo for a processor that has only `cores` cores.
fn describe_core(line: &str, core: u32, cores: u32) -> String {
    match line.split_once(':').map(|(key, _)| (key, key.trim())) {
        Some((key, "processor" | "core id")) => format!("{key}: {core}\n"),
        Some((key, "siblings" | "cpu cores")) => format!("{key}: {cores}\n"),
        _ => format!("{line}\n"),
    }
}
