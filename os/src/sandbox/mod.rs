//! Running untrusted programs in a sandbox.
//!
//! The `rookery` binary is run again as a launcher, which drops its privileges and then becomes the
//! engine. What the kernel cannot limit without privileges, a monitor thread watches from outside.

mod confined;
mod core_limit;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod launcher;
mod monitor;
mod usage;

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::{ExitStatus, Output, Stdio};
use std::{env, io};

pub(crate) use self::confined::{ConfinedProcess, ScratchFolder};
pub use self::monitor::LimitExceeded;
pub(crate) use self::monitor::LimitMonitor;
use crate::program::Header;

const MIB: u64 = 1 << 20;
const MAX_SCRATCH_BYTES: u64 = 64 * MIB;
/// The limit on memory when the launcher is only tried out.
const TRIAL_MEMORY_MB: u64 = 1_024;

/// Leaves room for the threads of a language's runtime: timers, compilers and collectors.
fn max_threads(cores: u32) -> u64 {
    2 * u64::from(cores) + 32
}

/// A working sandbox. Only a machine that can confine programs can create one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sandbox {
    /// The `rookery` binary.
    launcher: PathBuf,
    /// Absolute paths that no program may read, even if they lie among the system's files.
    hidden: Vec<PathBuf>,
}

/// The sandbox of one program, which may read the folder that it starts in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confinement {
    sandbox: Sandbox,
    pub(crate) memory_mb: u64,
    cores: u32,
}

/// Why this machine cannot confine programs.
#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("this machine cannot sandbox programs: {0}")]
    Io(#[from] io::Error),
    #[error("this machine cannot sandbox programs: its launcher ended ({0})")]
    LauncherEnded(ExitStatus),
    #[error("this machine cannot sandbox programs: {stderr}")]
    LauncherRefused { stderr: String },
    #[error("this machine cannot sandbox programs: /proc cannot be read; mount it")]
    NoProc,
}

/// Why the launcher could not confine itself, or could not run the program.
#[derive(Debug, thiserror::Error)]
pub enum LauncherError {
    #[error("the sandbox needs Linux on x86-64 or AArch64")]
    Unsupported,
    #[error("only rookery itself uses this command")]
    BadArguments,
    #[error("cannot find the current folder: {0}")]
    NoFolder(io::Error),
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
    /// The seccomp filter would kill a 32-bit program at its first system call, with no message.
    #[error("the sandbox runs no 32-bit programs")]
    Is32Bit,
    #[error("the sandbox cannot run {program}: {cause}")]
    Exec { program: PathBuf, cause: io::Error },
}

impl Sandbox {
    /// The subcommand of the launcher, which must hand its arguments to [`enter`].
    pub const SUBCOMMAND: &str = "confine";

    /// Tries the sandbox out, with `launcher` as the `rookery` binary. No engine will be able to
    /// read `secrets`, even if they lie among the system's libraries.
    pub fn open(launcher: PathBuf, secrets: &[PathBuf]) -> Result<Self, SandboxError> {
        let hidden = secrets.iter().cloned().chain([env::temp_dir()]).map(path::absolute);
        let sandbox = Self { launcher, hidden: hidden.collect::<Result<_, _>>()? };
        let output = sandbox.confinement(TRIAL_MEMORY_MB, 1).try_launcher(None)?;
        if !output.status.success() {
            return Err(match String::from_utf8_lossy(&output.stderr).trim() {
                "" => SandboxError::LauncherEnded(output.status),
                stderr => SandboxError::LauncherRefused { stderr: stderr.to_owned() },
            });
        }
        usage::Usage::of(rustix::process::getpid()).ok_or(SandboxError::NoProc)?;
        Ok(sandbox)
    }

    /// Returns the sandbox of a program that may use this much memory, and keep so many cores busy.
    pub fn confinement(&self, memory_mb: u64, cores: u32) -> Confinement {
        Confinement { sandbox: self.clone(), memory_mb, cores }
    }
}

impl Confinement {
    /// Returns true if the sandbox itself keeps `program` from starting in `dir`. The launcher's exit
    /// status cannot tell, since an engine may exit with any.
    pub fn refuses(&self, program: &Path, dir: &Path) -> bool {
        is_32_bit(program) || !self.try_launcher(Some(dir)).is_ok_and(|it| it.status.success())
    }

    /// Runs the launcher with no program, in `dir` or else in its scratch folder.
    fn try_launcher(&self, dir: Option<&Path>) -> io::Result<Output> {
        let scratch = ScratchFolder::new()?;
        let dir = dir.unwrap_or(scratch.path());
        scratch.launcher(self).current_dir(dir).stdin(Stdio::null()).output()
    }
}

/// The launcher: confines this process, which must have one thread, and turns it into the program
/// that `arguments` name. With no program it only tries the sandbox, and returns.
pub fn enter(arguments: &[OsString]) -> Result<(), LauncherError> {
    cfg_select! {
        any(target_arch = "x86_64", target_arch = "aarch64") => launcher::enter(arguments),
        _ => Err(LauncherError::Unsupported),
    }
}

fn is_32_bit(program: &Path) -> bool {
    Header::read(program).is_some_and(|header| header.is_32_bit)
}
