//! Namespaces, where the worker may have them: no network interface, and a hard limit on disk space.

use std::ffi::CString;
use std::{env, fs, io};

use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_change};
use rustix::process::{getegid, geteuid};
use rustix::thread::UnshareFlags;

use super::LaunchRequest;
use crate::sandbox::limits::MIB;
use crate::sandbox::scratch::PARTS;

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

/// Keeps all that the program writes in memory, and shows it its own files through an overlay.
fn mount_scratch(LaunchRequest { limits, scratch, work, .. }: &LaunchRequest) -> io::Result<()> {
    let (bytes, files) = (limits.disk_bytes() + SPARE_BYTES, limits.files + SPARE_FILES);
    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    mount(
        "rookery",
        scratch,
        "tmpfs",
        flags,
        &*CString::new(format!("mode=700,size={bytes},nr_inodes={files}"))?,
    )?;
    // The overlay's folders are named by descriptor or relative path, since its options cannot hold a comma or a colon.
    let source = fs::File::open(".")?;
    env::set_current_dir(scratch)?;
    PARTS.iter().chain(&["changes", "overlay"]).try_for_each(fs::create_dir)?;
    let source_path = crate::sandbox::supervisor::path_of(&source);
    let options =
        format!("lowerdir={},upperdir=changes,workdir=overlay,userxattr", source_path.display());
    Ok(mount("rookery", work, "overlay", flags, &*CString::new(options)?)?)
}

#[allow(unsafe_code, reason = "rustix marks unshare as unsafe")]
fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of descriptors is unsafe, and these flags do not ask for that.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}
