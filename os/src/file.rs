//! Permissions, identity and links of files.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// The folders whose files belong to the machine, and never to an engine.
#[rustfmt::skip]
pub const SYSTEM_FOLDERS: &[&str] = &[
    "/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/snap", "/sys", "/usr/bin",
    "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local/lib", "/usr/sbin", "/usr/share",
];
/// Debian installs engines in this folder, and leaves it out of root's `PATH`.
pub const GAMES_FOLDER: &str = "/usr/games";

/// Identifies a file by device and inode, whatever paths lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl FileId {
    pub fn of(file: &Metadata) -> Self {
        Self(file.dev(), file.ino())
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

/// Lets everyone read a file, and run it if `executable`. Only its owner may write it.
pub fn make_readable(path: &Path, executable: bool) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(if executable { 0o755 } else { 0o644 }))
}

/// Creates a file that only its owner may read, and run if `executable`. Fails if the file exists.
pub fn create_new(path: &Path, executable: bool) -> io::Result<File> {
    let mode = if executable { 0o700 } else { 0o600 };
    File::options().write(true).create_new(true).mode(mode).open(path)
}

/// Copies a regular file, or a link as a link. Anything else is left out.
pub fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    match from.symlink_metadata()?.file_type() {
        // Git lists a path once for each side of a conflict.
        _ if to.symlink_metadata().is_ok() => Ok(()),
        kind if kind.is_symlink() => std::os::unix::fs::symlink(fs::read_link(from)?, to),
        kind if kind.is_file() => fs::copy(from, to).map(drop),
        _ => Ok(()),
    }
}

/// Removes everything under `folder` but folders, regular files, and relative links to those within `folder`.
/// No program may be changing the folder.
pub fn remove_special_files(folder: &Path) -> io::Result<()> {
    let root = folder.canonicalize()?;
    let (mut folders, mut links) = (vec![root.clone()], Vec::new());
    while let Some(folder) = folders.pop() {
        fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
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
            && link.canonicalize().is_ok_and(|end| end.starts_with(&root))
    };
    links.iter().filter(|link| !stays_inside(link)).try_for_each(fs::remove_file)
}

/// Waits until all that has been written to the file system of `path` is on disk.
pub fn sync_file_system(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(path)?)?)
}

/// Creates a symbolic link at `link` that leads to `target`.
pub use std::os::unix::fs::symlink;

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
        let length = self.file.read_at(buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}
