//! What the sandbox has refused a program, and what the program's author can do about it.

use std::path::{Path, PathBuf};

const MAX_PATH_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("The sandbox refused to let it read {}; put what the program needs in its own folder, and name it by a relative path", quoted(.0))]
    Read(PathBuf),
    #[error("The sandbox refused to let it write {}; write in the working folder, or in $TMPDIR", quoted(.0))]
    Write(PathBuf),
    #[error(
        "The sandbox refused to let it open a network socket; a program has no network, so put what it would fetch in its own folder"
    )]
    Network,
    #[error(
        "The sandbox refused to let it connect to a socket outside its folders; use pipes, socket pairs, or a socket in $TMPDIR"
    )]
    OutsideSocket,
    #[error(
        "The sandbox refused to let it signal, inspect or change a process that it did not start"
    )]
    OtherProcess,
    #[error("The sandbox refused to let it send SIGCONT; only the worker resumes a program")]
    Resume,
    #[error(
        "The sandbox refused to let it use System V's shared memory, semaphores and queues; use `shm_open`, `sem_open` or `mmap`"
    )]
    SystemV,
    #[error(
        "The sandbox refused to let it make the system call with the number {0}; do without it"
    )]
    Call(i64),
}

fn quoted(path: &Path) -> String {
    format!("{:?}", String::from_iter(path.to_string_lossy().chars().take(MAX_PATH_CHARS)))
}
