//! Measuring what a process tree uses.

mod disk;
mod process;
mod shared_mappings;

pub(super) use self::disk::DiskUsage;
pub(super) use self::process::{ProcessUsage, UnnamedFiles};
pub(super) use self::shared_mappings::SharedMappings;
