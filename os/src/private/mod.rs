//! Files and folders that only their owner may read.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use self::system::{create_file, create_folder, restrict};
