//! Measuring what a process tree uses.

mod disk;
mod process;

pub(super) use self::disk::DiskUsage;
pub(super) use self::process::{ProcessUsage, UnnamedFiles};
