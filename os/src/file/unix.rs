//! Files, as Unix has them.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::SystemTime;

use super::FileId;

impl FileId {
    pub fn of(path: &Path) -> io::Result<Self> {
        path.metadata().map(|file| Self(file.dev(), file.ino()))
    }
}

/// A value that changes whenever a file is written or replaced: its inode, size and change time.
/// Unlike the modification time, a program cannot set it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChangeStamp(u64, u64, i64, i64);

impl ChangeStamp {
    pub fn of(file: &Metadata) -> Self {
        Self(file.ino(), file.len(), file.ctime(), file.ctime_nsec())
    }
}

/// Returns true for a regular file that may be run as a program.
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Returns true if a copy of the file on a Unix worker should have its executable bit.
pub fn is_executable_on_unix(path: &Path) -> bool {
    is_executable(path)
}

/// Lets everyone read a file, and run it if `executable`. Only its owner may write it.
pub fn make_readable(path: &Path, executable: bool) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(if executable { 0o755 } else { 0o644 }))
}

/// Creates a file that only its owner may read, and run if `executable`. Fails if the file exists.
pub fn create_new(path: &Path, executable: bool) -> io::Result<File> {
    let mode = if executable { 0o700 } else { 0o600 };
    File::options().write(true).create_new(true).mode(mode).open(path)
}

pub(super) fn make_folder_writable(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

/// Opens the file whose lock is a folder's lock: the folder itself.
pub fn open_folder_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Returns false if the folder has been removed or replaced since its lock was opened.
pub fn is_lock_of(lock: &File, folder: &Path) -> bool {
    lock.metadata()
        .is_ok_and(|held| FileId::of(folder).ok() == Some(FileId(held.dev(), held.ino())))
}

/// Sets a folder's modification time to now.
pub fn mark_as_used(folder: &Path) -> io::Result<()> {
    File::open(folder)?.set_modified(SystemTime::now())
}

/// Waits until a file's content is on disk.
pub fn sync_file(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Waits until the names in a folder are on disk.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    sync_file(folder)
}

pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}
