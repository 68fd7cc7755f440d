//! Seeing which files an engine uses.
//!
//! The engine is started under `rookery trace`, which writes a record for each file that it or a
//! child of it names in a system call. Tracing is slow, so no game is ever played under it.

#[cfg_attr(
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")),
    path = "linux.rs"
)]
#[cfg_attr(
    not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))),
    path = "absent.rs"
)]
mod system;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use self::system::{Trace, run};

/// The subcommand of `rookery` that must call [`run`].
pub const SUBCOMMAND: &str = "trace";

/// The files that a process used, by their absolute paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileUse {
    pub executed: BTreeSet<PathBuf>,
    /// The files that the process opened, but never for writing.
    pub read: BTreeSet<PathBuf>,
    /// The files that the process opened for writing, or renamed another file to.
    pub written: BTreeSet<PathBuf>,
    /// The files that the process looked for and did not find.
    pub missing: BTreeSet<PathBuf>,
}
