//! The launcher: a process that gives up its rights, and then executes the program.

mod files;
mod namespaces;
mod system_calls;

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{
    Resource, Rlimit, Signal, getppid, getrlimit, set_parent_process_death_signal, setrlimit,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};
use serde::{Deserialize, Serialize};

use super::is_32_bit;
use super::limits::{Limits, MIB, STACK_BYTES};
use super::paths::AllowedPaths;
use crate::process::retry_while_busy;

/// The launcher's first argument, as JSON. The program and its arguments follow.
#[derive(Serialize, Deserialize)]
pub(super) struct LaunchRequest {
    /// The id of the process that starts the launcher.
    pub worker: u32,
    pub limits: Limits,
    pub cgroups: Vec<PathBuf>,
    pub has_namespaces: bool,
    /// Whether to mount a file system on `scratch`, and to fill `work` from the folder that the launcher starts in.
    pub has_own_file_system: bool,
    pub scratch: PathBuf,
    /// The folder that the program starts in.
    pub work: PathBuf,
    pub paths: AllowedPaths,
}

/// Why the launcher could not confine itself, or could not run the program.
#[derive(Debug, thiserror::Error)]
pub enum LauncherError {
    #[error("only rookery itself uses this command")]
    BadArguments,
    #[error("cannot enter its cgroup: {0}")]
    Cgroup(io::Error),
    #[error("cannot set its namespaces up: {0}")]
    Namespaces(io::Error),
    #[error("cannot drop privileges: {0}")]
    Rights(io::Error),
    #[error(
        "Landlock is missing or refused; use Linux 5.13 or later with `landlock` among its security \
         modules, and let containers call it"
    )]
    NoLandlock,
    #[error("Landlock failed: {0}")]
    Landlock(Box<dyn std::error::Error>),
    #[error("seccomp is refused ({0}); use a kernel with CONFIG_SECCOMP_FILTER")]
    Seccomp(Box<dyn std::error::Error>),
    #[error("cannot reach the worker: {0}")]
    Worker(io::Error),
    /// The seccomp filter would kill a 32-bit program at its first system call, with no message.
    #[error("the sandbox runs no 32-bit programs")]
    Is32Bit,
    #[error("the sandbox cannot run {program}: {cause}")]
    Exec { program: PathBuf, cause: io::Error },
}

/// Confines this process, which must have one thread, and turns it into the program that `arguments` name.
/// With no program it only tries the sandbox, and returns.
pub fn enter(arguments: &[OsString]) -> Result<(), LauncherError> {
    let (request, command) = arguments.split_first().ok_or(LauncherError::BadArguments)?;
    let request: LaunchRequest = serde_json::from_slice(request.as_encoded_bytes())
        .map_err(|_| LauncherError::BadArguments)?;
    confine(&request)?;
    let Some((program, arguments)) = command.split_first() else { return Ok(()) };
    let program = readable_program(Path::new(program), &request.paths);
    if is_32_bit(&program) {
        return Err(LauncherError::Is32Bit);
    }
    let Err(cause) =
        retry_while_busy(|| Err::<Infallible, _>(Command::new(&program).args(arguments).exec()));
    Err(LauncherError::Exec { program, cause })
}

fn confine(request: &LaunchRequest) -> Result<(), LauncherError> {
    if request.has_namespaces {
        namespaces::enter(request).map_err(LauncherError::Namespaces)?;
    }
    // Only now, so that the copy of the program's files is not counted as its memory.
    for cgroup in &request.cgroups {
        fs::write(cgroup.join("cgroup.procs"), "0").map_err(LauncherError::Cgroup)?;
    }
    let scratch =
        std::env::set_current_dir(&request.work).and_then(|()| File::open(&request.scratch));
    let scratch = scratch.map_err(LauncherError::Rights)?;
    drop_privileges(request).map_err(LauncherError::Rights)?;
    files::restrict(&request.paths)?;
    let listener = system_calls::restrict(&request.limits).map_err(LauncherError::Seccomp)?;
    hand_over(listener, scratch).map_err(LauncherError::Worker)
}

/// Sends the worker what it needs to supervise the program, over the socket that is standard input. Then
/// replaces that socket with a pipe, whose other end the worker is sent too.
fn hand_over(listener: OwnedFd, scratch: File) -> io::Result<()> {
    let (reader, writer) = io::pipe()?;
    let descriptors = [writer.as_fd(), listener.as_fd(), scratch.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(io::stdin(), &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(rustix::stdio::dup2_stdin(reader)?)
}

fn drop_privileges(request: &LaunchRequest) -> io::Result<()> {
    close_inherited()?;
    // The worker arms its `KillOnExit` only after this process has started.
    set_parent_process_death_signal(Some(Signal::KILL))?;
    if getppid().map(|id| id.as_raw_pid().cast_unsigned()) != Some(request.worker) {
        return Err(io::Error::other("the worker has gone"));
    }
    let limits = &request.limits;
    for (resource, limit) in [
        (Resource::Data, limits.reserved_bytes()),
        // A little over, so that a file which reaches it is seen to be too large.
        (Resource::Fsize, limits.disk_bytes() + MIB),
        (Resource::Nofile, limits.open_files),
        // Unlike 0, this also keeps a dump from being piped to a crash reporter.
        (Resource::Core, 1),
        (Resource::Memlock, 0),
        (Resource::Sigpending, 1_024),
    ] {
        let limit = Some(getrlimit(resource).maximum.map_or(limit, |hard| hard.min(limit)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    // A program may raise this one, since its stack counts as memory.
    let maximum = getrlimit(Resource::Stack).maximum;
    setrlimit(
        Resource::Stack,
        Rlimit {
            current: Some(maximum.map_or(STACK_BYTES, |hard| hard.min(STACK_BYTES))),
            maximum,
        },
    )?;
    // Without this, root would get its capabilities back from `execve`.
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    Ok(set_capabilities(None, sets)?)
}

/// Marks inherited descriptors close-on-exec. The worker's own parent may have leaked some.
#[allow(unsafe_code, reason = "neither std nor rustix has close_range")]
fn close_inherited() -> io::Result<()> {
    // SAFETY: the call takes three integers, and only marks descriptors, so none is closed.
    match unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } {
        0 => Ok(()),
        _ => Err(io::Error::other(format!(
            "{}; use Linux 5.13 or later",
            io::Error::last_os_error()
        ))),
    }
}

/// Returns `program`, or its bare name to look up in `PATH` if the sandbox cannot read it. An
/// interpreter in a user's home is thus replaced by the system's.
fn readable_program(program: &Path, paths: &AllowedPaths) -> PathBuf {
    let is_readable =
        paths.may_write(program) || program.canonicalize().is_ok_and(|real| paths.may_read(&real));
    match program.file_name() {
        Some(name) if !is_readable => name.into(),
        _ => program.to_owned(),
    }
}
