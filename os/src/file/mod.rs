//! Permissions, identity and links of files.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs::{self, File};
use std::{io, path::Path, thread, time::Duration};

use backon::{BlockingRetryable, ConstantBuilder};

pub use self::system::{
    ChangeStamp, create_new, is_executable, is_executable_on_unix, is_lock_of, make_readable,
    mark_as_used, open_folder_lock, symlink, sync_file, sync_folder,
};
use crate::path::PathExt;

/// The folders whose files belong to the machine, and never to an engine.
#[rustfmt::skip]
pub const SYSTEM_FOLDERS: &[&str] = &[
    "/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/snap", "/sys", "/usr/bin",
    "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local/lib", "/usr/sbin", "/usr/share",
];

/// Identifies a file by its device and its number there, whatever paths lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(u64, u64);

/// Copies a regular file, or a link as a link. Anything else is left out.
pub fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    match from.symlink_metadata()?.file_type() {
        // Git lists a path once for each side of a conflict.
        _ if to.symlink_metadata().is_ok() => Ok(()),
        kind if kind.is_symlink() => symlink(fs::read_link(from)?, to),
        kind if kind.is_file() => fs::copy(from, to).map(drop),
        _ => Ok(()),
    }
}

/// Removes everything under `folder` but folders, regular files, and relative links to those within `folder`.
/// No program may be changing the folder.
pub fn remove_special_files(folder: &Path) -> io::Result<()> {
    let root = folder.real_path()?;
    let (mut folders, mut links) = (vec![root.clone()], Vec::new());
    while let Some(folder) = folders.pop() {
        system::make_folder_writable(&folder)?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            match entry.file_type()? {
                kind if kind.is_dir() => folders.push(entry.path()),
                kind if kind.is_symlink() => links.push(entry.path()),
                kind if kind.is_file() => {
                    make_readable(&entry.path(), is_executable(&entry.path()))?
                }
                _ => fs::remove_file(entry.path())?,
            }
        }
    }
    let stays_inside = |link: &Path| {
        link.read_link().is_ok_and(|target| target.is_relative())
            && link.real_path().is_ok_and(|end| end.starts_with(&root))
    };
    links.iter().filter(|link| !stays_inside(link)).try_for_each(fs::remove_file)
}

/// Waits until all that is in a folder, at any depth, is on disk.
#[cfg(target_os = "linux")]
pub fn sync_tree(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

/// Waits until all that is in a folder, at any depth, is on disk.
#[cfg(not(target_os = "linux"))]
pub fn sync_tree(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_type()? {
            kind if kind.is_dir() => sync_tree(&entry.path())?,
            kind if kind.is_file() => sync_file(&entry.path())?,
            _ => {}
        }
    }
    sync_folder(folder)
}

/// Renames a file or a folder. Windows refuses that while a file is open, as when a virus scanner
/// reads a new one, so there it is tried for two seconds.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let retries = ConstantBuilder::new().with_delay(Duration::from_millis(20)).with_max_times(100);
    let may_pass = |error: &io::Error| {
        cfg!(windows) && error.kind() != io::ErrorKind::NotFound && !to.is_dir()
    };
    (|| fs::rename(from, to)).retry(retries).sleep(thread::sleep).when(may_pass).call()
}

/// Opens a file that exists only to be locked, and creates it if it is missing.
pub fn open_lock_file(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Returns a reader of `file` from `offset` on. Any number of them may read one file at once.
pub fn read_from(file: &File, offset: u64) -> impl io::Read {
    ReaderAt { file, offset }
}

struct ReaderAt<'a> {
    file: &'a File,
    offset: u64,
}

impl io::Read for ReaderAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = system::read_at(self.file, buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}
