//! Why an engine cannot be taken from a Git repository.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run {program}: {cause}; install it")]
    NotInstalled { program: &'static str, cause: io::Error },
    #[error("`{command}` failed: {said}")]
    Failed { command: String, said: String },
    #[error("{folder} is in no Git repository that can be read ({said}); go to your engine's")]
    NoRepository { folder: PathBuf, said: String },
    #[error("the repository has no commit called {0:?}; `git fetch` may bring it")]
    NoSuchRevision(String),
    #[error(
        "the repository has no branch `main` or `master`; give --base, or set `base` in rookery.toml"
    )]
    NoDefaultBranch,
    #[error(
        "this commit has no history in common with {0}; give --base, or in a shallow clone run `git fetch --unshallow`"
    )]
    NoForkPoint(String),
    #[error("{good} is not an ancestor of {bad}; give the older commit first")]
    NotAnAncestor { good: String, bad: String },
    #[error("the submodule {path:?} lacks commit {commit}; run `git fetch --recurse-submodules`")]
    SubmoduleLacksCommit { path: PathBuf, commit: String },
    #[error(
        "found no Makefile and no Cargo.toml; say how to build the engine, as in `build = {{ command = \"./build.sh\", program = \"engine\" }}`"
    )]
    NoBuild,
    #[error("the source has no folder {0:?}; correct `build.dir`")]
    NoSuchFolder(String),
    #[error("`build.{key}` is {path:?}, which lies outside the repository; give a path inside it")]
    PathOutside { key: &'static str, path: String },
    #[error("the Cargo project has {} programs; name the engine's in `build.program`, as in \"target/release/{}\"", .0.len(), .0.first().map_or("engine", String::as_str))]
    WhichProgram(Vec<String>),
    #[error(
        "it has a submodule at {0:.200?}, and the arbiter fetches only from listed addresses; ask an admin to list that one too"
    )]
    UnlistedSubmodule(String),
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("cannot copy the source to a temporary folder: {0}")]
    Copy(#[from] io::Error),
}
