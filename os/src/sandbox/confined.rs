//! The worker's side of one confined process.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{self, Command, ExitStatus};
use std::{env, fs, io};

use rustix::process::Signal;
use tempfile::TempDir;

use super::monitor::{LimitExceeded, LimitMonitor};
use super::{Confinement, Sandbox, usage};

/// Only system folders: a version manager's shim would have to start a process, which is refused.
const PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/games";

/// The one folder that an engine may write. Dropping it removes it.
pub(crate) struct ScratchFolder(TempDir);

impl ScratchFolder {
    pub fn new() -> io::Result<Self> {
        let make = || {
            tempfile::Builder::new()
                .prefix("rookery-scratch-")
                .permissions(fs::Permissions::from_mode(0o700))
                // The monitor compares this path with those in /proc, which are canonical.
                .tempdir_in(env::temp_dir().canonicalize()?)
        };
        make().map(Self).map_err(|cause| {
            io::Error::other(format!(
                "cannot make a scratch folder in {}: {cause}; set TMPDIR to a folder with room",
                env::temp_dir().display()
            ))
        })
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Returns the launcher's command. The caller may add a program and its arguments.
    pub fn launcher(&self, confinement: &Confinement) -> Command {
        let Confinement { sandbox: Sandbox { launcher, hidden }, memory_mb, cores } = confinement;
        let mut command = Command::new(launcher);
        command
            .env_clear()
            .envs([("HOME", self.path()), ("TMPDIR", self.path())])
            .envs([("PATH", PATH), ("LANG", "C.UTF-8"), ("MALLOC_ARENA_MAX", "1")])
            // Numerical libraries would start a thread for each of the machine's cores.
            .env("OMP_NUM_THREADS", cores.to_string())
            .args([Sandbox::SUBCOMMAND, "--"])
            .args([process::id().into(), *memory_mb, (*cores).into()].map(|n| n.to_string()))
            .arg(self.path())
            .args(hidden)
            .arg("run");
        command
    }
}

/// A confined process, from its start until just before it is reaped.
pub(crate) struct ConfinedProcess {
    pub monitor: LimitMonitor,
    pub scratch: ScratchFolder,
    pub memory_mb: u64,
}

impl ConfinedProcess {
    /// Returns the limit that ended the process, if one did.
    pub fn exceeded_limit(&self, status: Option<ExitStatus>) -> Option<LimitExceeded> {
        if let Some(limit) = self.monitor.exceeded_limit() {
            return Some(limit);
        }
        // The seccomp filter sends `SIGSYS` for an allocation that is larger than the limit.
        if status?.signal() == Some(Signal::SYS.as_raw()) {
            return Some(LimitExceeded::Memory(self.memory_mb));
        }
        usage::exceeds_disk_limit(self.scratch.path(), None).then_some(LimitExceeded::Disk)
    }
}
