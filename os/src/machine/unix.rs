//! The machine, as Unix describes it.

#[cfg_attr(target_os = "linux", path = "linux_memory.rs")]
#[cfg_attr(target_os = "macos", path = "macos_memory.rs")]
mod memory;

use std::{env, path::PathBuf, time::Duration};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::system::uname;
use rustix::time::{ClockId, clock_gettime};

pub use self::memory::memory_bytes;

/// macOS reports no maximum, but refuses a limit above this.
const MACOS_MAX_OPEN_FILES: u64 = 10_240;

pub fn host_name() -> String {
    uname().nodename().to_string_lossy().into_owned()
}

/// Returns the folder for this user's caches.
pub fn cache_folder() -> PathBuf {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    chosen.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"))
}

/// Returns the processor time that this thread spends on `work`.
pub fn time_of(work: impl FnOnce()) -> Duration {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let began = now();
    work();
    now().saturating_sub(began)
}

/// Returns the processor time that this process has used, without its children's.
pub fn process_cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

/// Returns how many files this process may have open, or `None` for any number.
pub fn open_file_limit() -> Option<u64> {
    getrlimit(Resource::Nofile).current
}

/// Raises the limit on open files as far as is allowed. A refusal leaves it as it was.
pub fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    let current = limit.maximum.or(limit.current.max(Some(MACOS_MAX_OPEN_FILES)));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
}
