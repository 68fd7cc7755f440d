//! Confining programs that nobody has vouched for.
//!
//! The `rookery` binary is run again as a launcher, which gives up its rights and then becomes the
//! engine. What the kernel cannot limit without privileges, a warden thread watches from outside.

mod confined;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod launcher;
mod monitor;
mod share;
mod usage;

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::Read,
    path::{self, Path, PathBuf},
    process::Stdio,
};

use rookery_tournament::{Confinement, Engine, Launch};

pub(crate) use self::{
    confined::{ConfinedProcess, Scratch},
    monitor::LimitExceeded,
};

const MIB: u64 = 1 << 20;
const MAX_SCRATCH_BYTES: u64 = 64 * MIB;

/// Leaves room for those of a runtime: timers, compilers and collectors.
fn max_threads(cores: u32) -> u64 {
    2 * u64::from(cores) + 32
}

/// Proof that this machine can confine programs.
#[derive(Clone, Debug)]
pub struct Sandbox {
    launcher: PathBuf,
    hidden: Vec<PathBuf>,
}

/// Why this machine cannot confine programs.
#[derive(Debug, thiserror::Error)]
#[error("this machine cannot sandbox programs: {0}")]
pub struct SandboxError(String);

impl Sandbox {
    /// The subcommand of the launcher, which must hand its arguments to [`enter_sandbox`].
    pub const SUBCOMMAND: &str = "confine";

    /// Tries the sandbox out, with `launcher` as the `rookery` binary. No engine will be able to
    /// read `secrets`, even if they lie among the system's libraries.
    pub fn open(launcher: PathBuf, secrets: &[PathBuf]) -> Result<Self, SandboxError> {
        let refusal = |cause: std::io::Error| SandboxError(cause.to_string());
        let hidden = secrets.iter().cloned().chain([env::temp_dir()]).map(path::absolute);
        let sandbox = Self { launcher, hidden: hidden.collect::<Result<_, _>>().map_err(refusal)? };
        let scratch = Scratch::new().map_err(refusal)?;
        let mut trial = scratch.launcher(&sandbox.confinement(Engine::BASE_MEMORY_MB, 1));
        let output =
            trial.current_dir(scratch.path()).stdin(Stdio::null()).output().map_err(refusal)?;
        if !output.status.success() {
            return Err(SandboxError(match String::from_utf8_lossy(&output.stderr).trim() {
                "" => format!("its launcher ended ({})", output.status),
                cause => cause.to_owned(),
            }));
        }
        if usage::Usage::of(rustix::process::getpid()).is_none() {
            return Err(SandboxError("/proc cannot be read; mount it".into()));
        }
        Ok(sandbox)
    }

    /// Confines `launch` within the engine's limits. It may read all of its `dir`.
    pub fn confine(&self, launch: Launch, engine: &Engine) -> Launch {
        Launch {
            confinement: Some(self.confinement(engine.memory_limit_mb(), engine.cores())),
            ..launch
        }
    }

    fn confinement(&self, memory_mb: u64, cores: u32) -> Confinement {
        let Self { launcher, hidden } = self.clone();
        Confinement { launcher, hidden, memory_mb, cores }
    }
}

/// The launcher: confines this process, which must have one thread, and turns it into the program
/// that `arguments` name. With no program it only tries the sandbox, and returns.
///
/// # Errors
/// Why the sandbox could not be set up, or the program not be run.
pub fn enter_sandbox(arguments: &[OsString]) -> Result<(), String> {
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    return launcher::enter(arguments);
    #[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
    {
        let _ = arguments;
        Err("that needs Linux on x86-64 or AArch64".into())
    }
}

/// Whether the sandbox itself stands in a launch's way. The launcher's exit status cannot tell, since
/// an engine may exit with any.
pub(crate) fn refuses(launch: &Launch) -> bool {
    let Some(confinement) = &launch.confinement else { return false };
    let trial = Scratch::new().and_then(|scratch| {
        scratch.launcher(confinement).current_dir(&launch.dir).stdin(Stdio::null()).output()
    });
    is_32_bit(&launch.program) || !trial.is_ok_and(|trial| trial.status.success())
}

/// The filter would kill it at its first call, with no word of why.
fn is_32_bit(program: &Path) -> bool {
    let mut start = [0; 5];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"\x7fELF\x01"
}
