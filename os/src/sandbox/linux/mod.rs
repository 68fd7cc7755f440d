//! The sandbox, which only Linux has.
//!
//! |Part|Its job|
//! |-|-|
//! |`launcher`|The `rookery` binary, run again. It gives up its rights, and then becomes the program.|
//! |`supervisor`|A thread of the worker. It answers the system calls that the launcher's filter does not allow outright.|
//! |`monitor`|A thread of the worker. It measures the process tree, and kills a tree that exceeds a limit.|
//!
//! No process can leave the tree's process group, so one signal stops, resumes or kills them all.

mod cgroup;
mod confined;
mod core_limit;
mod launcher;
mod limits;
mod monitor;
mod paths;
mod scratch;
mod supervisor;
mod tree;
mod usage;
mod working_copy;

use std::path::{self, Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::{env, io};

use self::cgroup::CgroupParents;
pub(crate) use self::confined::{ConfinedTree, PreparedSandbox};
pub use self::launcher::{LauncherError, enter};
use self::limits::Limits;
use super::{GivenFolder, LimitExceeded, Refusal, SandboxSettings, system_search_path};
use crate::program::Header;

/// Lists protections to do without, such as `namespaces,cgroups`.
const WITHOUT: &str = "ROOKERY_SANDBOX_WITHOUT";

/// A working sandbox. Only a machine that can confine programs can create one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sandbox {
    /// With absolute paths.
    settings: Arc<SandboxSettings>,
    scratch_parent: PathBuf,
    has_namespaces: bool,
    cgroups: Option<Arc<CgroupParents>>,
}

/// The sandbox of one program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confinement {
    sandbox: Sandbox,
    limits: Limits,
    profile: Profile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Profile {
    /// The program works in a private copy of its folder.
    Bot,
    /// The program works in the folder itself, so that what it makes is kept.
    Build,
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
    #[error("the runtime {}: {}", .0.display(), .1)]
    Runtime(PathBuf, io::Error),
}

impl Sandbox {
    /// Finds out which protections this machine has, and removes what killed workers have left.
    pub fn open(mut settings: SandboxSettings) -> Result<Self, SandboxError> {
        procfs::process::Process::myself().map_err(|_| SandboxError::NoProc)?;
        let scratch_parent = scratch::choose_parent(settings.spare_folder.as_deref())?;
        scratch::remove_abandoned(&scratch_parent);
        let secrets = settings.secrets.iter().chain([&scratch_parent]);
        settings.secrets = secrets.map(path::absolute).collect::<Result<_, _>>()?;
        for runtime in &mut settings.runtimes {
            *runtime = runtime
                .canonicalize()
                .map_err(|cause| SandboxError::Runtime(runtime.clone(), cause))?;
        }
        let mut sandbox = Self {
            settings: settings.into(),
            scratch_parent,
            has_namespaces: false,
            cgroups: None,
        };
        sandbox.try_out()?;
        let without = env::var(WITHOUT).unwrap_or_default();
        if !without.contains("namespaces") {
            sandbox = Self { has_namespaces: true, ..sandbox.clone() }
                .if_it_works_else(sandbox, "namespaces");
        }
        if !without.contains("cgroups") {
            let cgroups = CgroupParents::find(&sandbox.scratch_parent).map(Arc::new);
            sandbox = Self { cgroups, ..sandbox.clone() }.if_it_works_else(sandbox, "cgroups");
        }
        Ok(sandbox)
    }

    /// The names of the kernel's protections that this sandbox uses.
    pub fn protections(&self) -> Vec<&'static str> {
        let optional =
            [self.has_namespaces.then_some("namespaces"), self.cgroups.as_ref().map(|_| "cgroups")];
        ["landlock", "seccomp"].into_iter().chain(optional.into_iter().flatten()).collect()
    }

    /// The folders in which a confined program's interpreter is looked for, in order.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let runtimes = self.settings.runtimes.iter().map(|runtime| runtime.join("bin"));
        runtimes.chain(system_search_path()).collect()
    }

    /// Returns the sandbox of a bot that may use this much memory, and keep so many cores busy.
    pub fn confinement(&self, memory_mb: u64, cores: u32) -> Confinement {
        Confinement {
            sandbox: self.clone(),
            limits: Limits::of_bot(memory_mb, cores),
            profile: Profile::Bot,
        }
    }

    /// Returns the sandbox of a build, whose changes to its folder are kept. That folder may then hold links
    /// to anywhere, and pipes, so it must go through [`crate::file::remove_special_files`].
    pub fn build_confinement(&self, cores: u32) -> Confinement {
        Confinement {
            sandbox: self.clone(),
            limits: Limits::of_build(cores),
            profile: Profile::Build,
        }
    }

    /// Returns this sandbox if it works, and otherwise `weaker`, which lacks `protection`.
    fn if_it_works_else(self, weaker: Self, protection: &str) -> Self {
        match self.try_out() {
            Ok(()) => self,
            Err(cause) => {
                tracing::debug!("the sandbox does without {protection}: {cause}");
                weaker
            }
        }
    }

    fn try_out(&self) -> Result<(), SandboxError> {
        let empty = scratch::ScratchFolder::new(&self.scratch_parent)?;
        self.confinement(1_024, 1).try_launcher(empty.path())
    }
}

impl Confinement {
    /// Returns true if the sandbox itself keeps `program` from starting in `dir`. The launcher's exit
    /// status cannot tell, since an engine may exit with any.
    pub fn refuses(&self, program: &Path, dir: &Path) -> bool {
        is_32_bit(program) || self.try_launcher(dir).is_err()
    }

    /// Runs the launcher with no program.
    fn try_launcher(&self, dir: &Path) -> Result<(), SandboxError> {
        let output = PreparedSandbox::new(self, dir)?.try_launcher()?;
        match String::from_utf8_lossy(&output.stderr).trim() {
            _ if output.status.success() => Ok(()),
            "" => Err(SandboxError::LauncherEnded(output.status)),
            stderr => Err(SandboxError::LauncherRefused { stderr: stderr.to_owned() }),
        }
    }
}

fn is_32_bit(program: &Path) -> bool {
    Header::read(program).is_some_and(|header| header.is_32_bit)
}
