//! Running untrusted programs, and all the processes that they start, in a sandbox.

mod refusal;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "absent.rs")]
mod system;

use std::path::PathBuf;

pub use self::refusal::Refusal;
pub(crate) use self::system::{ConfinedTree, PreparedSandbox};
pub use self::system::{Confinement, LauncherError, Sandbox, SandboxError, enter};

/// The subcommand of the launcher, which must hand its arguments to [`enter`].
pub const SUBCOMMAND: &str = "confine";
/// Only system folders, since a version manager's files are in somebody's home.
const SYSTEM_PATH: [&str; 4] = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/games"];
/// The most that a tree may print after one request, on standard output and error together.
const MAX_OUTPUT_BYTES: u64 = 32 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SandboxSettings {
    /// The `rookery` binary.
    pub launcher: PathBuf,
    /// Paths that no program may read, even if they lie among the system's files.
    pub secrets: Vec<PathBuf>,
    /// More folders that every program may read. The `bin` in each comes first in `PATH`.
    pub runtimes: Vec<PathBuf>,
    /// Where scratch folders go if programs cannot be run from the temporary folder.
    pub spare_folder: Option<PathBuf>,
}

/// A folder in which the worker can leave files for a confined program.
pub struct GivenFolder {
    pub path_for_worker: PathBuf,
    pub path_for_program: PathBuf,
}

/// A limit that a confined program has exceeded. The message follows the program's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LimitExceeded {
    #[error("wanted more than its {0} MiB of memory")]
    Memory(u64),
    #[error("started more than {0} processes and threads")]
    Tasks(u64),
    #[error("kept more than {megabytes} MiB or {files} files in its folders")]
    Disk { megabytes: u64, files: u64 },
    #[error("printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)]
    Output,
    #[error("took more than {0} seconds")]
    Time(u64),
}

/// The folders in which every sandbox looks for an interpreter.
pub fn system_search_path() -> [PathBuf; 4] {
    SYSTEM_PATH.map(PathBuf::from)
}
