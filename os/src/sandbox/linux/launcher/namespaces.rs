//! Namespaces, where the worker may have them: no network interface, and a hard limit on disk space.

use std::{env, fs, io};

use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_change, mount_remount};
use rustix::process::{getegid, geteuid};
use rustix::thread::UnshareFlags;

use super::LaunchRequest;
use crate::sandbox::system::limits::MIB;
use crate::sandbox::system::scratch::PARTS;
use crate::sandbox::system::usage::DiskUsage;
use crate::sandbox::system::working_copy::copy_files;

/// The file system is this much larger than the limit, so that a program which fills it is seen to be past the limit.
const SPARE_BYTES: u64 = MIB;
const SPARE_FILES: u64 = 64;

pub fn enter(request: &LaunchRequest) -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(
        UnshareFlags::NEWUSER | UnshareFlags::NEWNS | UnshareFlags::NEWNET | UnshareFlags::NEWIPC,
    )?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    if request.has_own_file_system { mount_scratch(request) } else { Ok(()) }
}

/// Keeps the program's folders in memory, in one file system, so that files can be moved between them.
fn mount_scratch(LaunchRequest { limits, scratch, work, .. }: &LaunchRequest) -> io::Result<()> {
    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    mount("rookery", scratch, "tmpfs", flags, c"mode=700")?;
    PARTS.iter().try_for_each(|part| fs::create_dir(scratch.join(part)))?;
    copy_files(&env::current_dir()?, work, limits)?;
    let copied = DiskUsage::of_file_system(&fs::File::open(scratch)?).unwrap_or_default();
    let bytes = copied.bytes + limits.disk_bytes() + SPARE_BYTES;
    let files = copied.files + limits.files + SPARE_FILES;
    Ok(mount_remount(scratch, flags, format!("size={bytes},nr_inodes={files}"))?)
}

#[allow(unsafe_code, reason = "rustix marks unshare as unsafe")]
fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of descriptors is unsafe, and these flags do not ask for that.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}
