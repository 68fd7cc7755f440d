//! Engines that workers build from a Git repository.
//!
//! Nothing here changes the repository or its working tree.

mod cargo;
mod error;
mod export;
mod recipe;
mod repository;
mod source;

pub use self::error::GitError;
pub(crate) use self::export::files_in;
pub use self::recipe::BuildSettings;
pub use self::repository::{Repository, Revision};
pub use self::source::{EngineSource, NetworkFile, SourceRequest};

/// The folder in an engine's bundle that holds what Rookery adds to the source.
const OWN_FOLDER: &str = ".rookery";

type Result<T, E = GitError> = std::result::Result<T, E>;
