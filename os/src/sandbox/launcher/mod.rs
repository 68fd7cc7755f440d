//! The launcher: a process that drops its privileges, and then executes the engine.

mod files;
mod system_calls;

use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use rustix::process::{
    Resource, Rlimit, Signal, getppid, getrlimit, set_parent_process_death_signal, setrlimit,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

use super::{LauncherError, MAX_SCRATCH_BYTES, MIB, is_32_bit, max_threads};
use crate::process::retry_while_busy;

const STACK_BYTES: u64 = 8 * MIB;
const MAX_DESCRIPTORS: u64 = 256;

/// `PARENT MEMORY_MB CORES SCRATCH [HIDDEN]... run [PROGRAM [ARGUMENT]...]`
struct LaunchRequest<'a> {
    parent: i32,
    memory_mb: u64,
    cores: u32,
    scratch: &'a Path,
    hidden: &'a [OsString],
    command: &'a [OsString],
}

impl<'a> LaunchRequest<'a> {
    fn read(arguments: &'a [OsString]) -> Option<Self> {
        let (own, rest) = arguments.split_at(arguments.iter().position(|word| word == "run")?);
        let [parent, memory_mb, cores, scratch, hidden @ ..] = own else { return None };
        Some(Self {
            parent: parent.to_str()?.parse().ok()?,
            memory_mb: memory_mb.to_str()?.parse().ok()?,
            cores: cores.to_str()?.parse().ok()?,
            scratch: Path::new(scratch),
            hidden,
            command: &rest[1..],
        })
    }

    /// Returns the limit on reserved memory. Programs reserve more than they touch, so this is only
    /// a backstop to the monitor's limit on resident memory.
    fn data_bytes(&self) -> u64 {
        let slack = max_threads(self.cores) * STACK_BYTES;
        self.memory_mb.saturating_mul(2 * MIB).saturating_add(slack)
    }
}

pub(super) fn enter(arguments: &[OsString]) -> Result<(), LauncherError> {
    let (request, folder) = confine(arguments)?;
    let Some((program, arguments)) = request.command.split_first() else { return Ok(()) };
    let program = readable_program(Path::new(program), &folder);
    if is_32_bit(&program) {
        return Err(LauncherError::Is32Bit);
    }
    let Err(cause) =
        retry_while_busy(|| Err::<Infallible, _>(Command::new(&program).args(arguments).exec()));
    Err(LauncherError::Exec { program, cause })
}

/// Returns the request, and the folder that the engine may read.
fn confine(arguments: &[OsString]) -> Result<(LaunchRequest<'_>, PathBuf), LauncherError> {
    let request = LaunchRequest::read(arguments).ok_or(LauncherError::BadArguments)?;
    let folder = env::current_dir().map_err(LauncherError::NoFolder)?;
    drop_privileges(&request).map_err(LauncherError::Rights)?;
    files::restrict(&folder, request.scratch, request.hidden)?;
    system_calls::restrict(request.data_bytes()).map_err(|it| LauncherError::Seccomp(it.into()))?;
    Ok((request, folder))
}

fn drop_privileges(request: &LaunchRequest) -> io::Result<()> {
    close_inherited()?;
    // The worker arms its `KillOnExit` only after this process has started.
    set_parent_process_death_signal(Some(Signal::KILL))?;
    if getppid().map(|id| id.as_raw_nonzero().get()) != Some(request.parent) {
        return Err(io::Error::other("the worker has gone"));
    }
    for (resource, limit) in [
        (Resource::Data, request.data_bytes()),
        (Resource::Stack, STACK_BYTES),
        // A little over, so that a file which reaches it is seen to be too large.
        (Resource::Fsize, MAX_SCRATCH_BYTES + MIB),
        (Resource::Nofile, MAX_DESCRIPTORS),
        // Unlike 0, this also keeps a dump from being piped to a crash reporter.
        (Resource::Core, 1),
        (Resource::Memlock, 0),
        (Resource::Sigpending, 1_024),
    ] {
        let limit = Some(getrlimit(resource).maximum.map_or(limit, |hard| hard.min(limit)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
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
fn readable_program(program: &Path, folder: &Path) -> PathBuf {
    let is_readable = |real: PathBuf| real.starts_with(folder) || files::is_system_file(&real);
    match program.file_name() {
        Some(name) if !program.canonicalize().is_ok_and(is_readable) => name.into(),
        _ => program.to_owned(),
    }
}
