//! Files, as Windows has them.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
pub use std::os::windows::fs::symlink_file as symlink;
use std::os::windows::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::SystemTime;

use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, FILE_WRITE_ATTRIBUTES};

use super::{FileId, open_lock_file};
use crate::path::PathExt;

const PROGRAM_EXTENSIONS: [&str; 4] = ["exe", "com", "bat", "cmd"];

impl FileId {
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = winapi_util::file::information(File::options().access_mode(0).open(path)?)?;
        Ok(Self(file.volume_serial_number(), file.file_index()))
    }
}

/// A value that changes whenever a file is written or replaced: its size and its times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChangeStamp(u64, u64, u64);

impl ChangeStamp {
    pub fn of(file: &Metadata) -> Self {
        Self(file.len(), file.creation_time(), file.last_write_time())
    }
}

/// Returns true for a regular file that may be run as a program.
pub fn is_executable(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    PROGRAM_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && path.is_file()
}

/// Returns true if a copy of the file on a Unix worker should have its executable bit. Windows has
/// no such bit, so the file's first bytes decide.
pub fn is_executable_on_unix(path: &Path) -> bool {
    let mut start = [0; 4];
    let was_read = File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_executable(path) || was_read && (start.starts_with(b"#!") || start == object::elf::ELFMAG)
}

/// Lets a file be replaced and removed. Its folder decides who may read it, and its name whether it runs.
pub fn make_readable(path: &Path, _executable: bool) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    #[expect(clippy::permissions_set_readonly_false, reason = "this gives no other user a right")]
    permissions.set_readonly(false);
    fs::set_permissions(path, permissions)
}

/// Creates a file. Fails if the file exists.
pub fn create_new(path: &Path, _executable: bool) -> io::Result<File> {
    File::create_new(path)
}

pub(super) fn make_folder_writable(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Opens the file whose lock is a folder's lock. Windows cannot lock a folder, nor rename one with
/// an open file in it, so this is `.NAME.lock` beside the folder.
pub fn open_folder_lock(folder: &Path) -> io::Result<File> {
    let folder = folder.real_path()?;
    let name = format!(".{}.lock", folder.file_name().unwrap_or_default().display());
    open_lock_file(&folder.with_file_name(name))
}

/// Returns false if the folder has been removed since its lock was opened.
pub fn is_lock_of(_lock: &File, folder: &Path) -> bool {
    folder.is_dir()
}

/// Sets a folder's modification time to now.
pub fn mark_as_used(folder: &Path) -> io::Result<()> {
    let mut options = File::options();
    options.access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    options.open(folder)?.set_modified(SystemTime::now())
}

/// Waits until a file's content is on disk.
pub fn sync_file(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.sync_all()
}

/// Does nothing, since NTFS writes a folder's changes to its journal by itself.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}
