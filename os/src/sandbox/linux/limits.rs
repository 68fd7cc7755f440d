//! What one process tree may use, all of its processes together.

use serde::{Deserialize, Serialize};

use super::LimitExceeded;

pub(super) const MIB: u64 = 1 << 20;
pub(super) const STACK_BYTES: u64 = 8 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Limits {
    pub memory_mb: u64,
    pub cores: u32,
    /// Processes and threads.
    pub tasks: u64,
    /// What the tree may add to the files that it starts with.
    pub disk_mb: u64,
    pub files: u64,
    /// For each process.
    pub open_files: u64,
}

impl Limits {
    pub fn of_bot(memory_mb: u64, cores: u32) -> Self {
        // There is room for the threads of two language runtimes: their timers, compilers and collectors.
        let tasks = 2 * u64::from(cores) + 64;
        Self { memory_mb, cores, tasks, disk_mb: 64, files: 4_096, open_files: 256 }
    }

    pub fn of_build(cores: u32) -> Self {
        // `make -j` starts a compiler for every source file at once.
        Self {
            memory_mb: 8_192,
            cores,
            tasks: 1_024,
            disk_mb: 4_096,
            files: 200_000,
            open_files: 1_024,
        }
    }

    pub fn memory_bytes(&self) -> u64 {
        self.memory_mb.saturating_mul(MIB)
    }

    pub fn disk_bytes(&self) -> u64 {
        self.disk_mb.saturating_mul(MIB)
    }

    /// The limit on one process's reserved memory. Programs reserve more than they touch, so this is
    /// only a backstop to the limit on resident memory.
    pub fn reserved_bytes(&self) -> u64 {
        self.memory_bytes().saturating_mul(2).saturating_add(self.tasks * STACK_BYTES)
    }

    pub fn exceeded_disk(&self) -> LimitExceeded {
        LimitExceeded::Disk { megabytes: self.disk_mb, files: self.files }
    }
}
