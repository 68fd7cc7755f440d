//! The folder that holds all that one process tree writes.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::{StatVfsMountFlags, statvfs};

use super::usage::DiskUsage;
use crate::private;

pub(super) const PREFIX: &str = "rookery-scratch-";

/// The program's working folder.
pub(super) const WORK: &str = "work";
/// The program's `HOME` and `TMPDIR`.
pub(super) const HOME: &str = "home";
/// What the program sees as /dev/shm. Only the supervisor opens files here.
pub(super) const SHARED_MEMORY: &str = "shm";
/// Files that the worker writes for the program to read.
pub(super) const GIVEN: &str = "given";
pub(super) const PARTS: [&str; 4] = [WORK, HOME, SHARED_MEMORY, GIVEN];

/// Dropping it removes it.
pub(super) struct ScratchFolder {
    path: PathBuf,
    /// Tells other workers that the folder is in use.
    _lock: File,
}

impl ScratchFolder {
    pub fn new(parent: &Path) -> io::Result<Self> {
        let make = || loop {
            let mut builder = tempfile::Builder::new();
            let path = builder
                .prefix(PREFIX)
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(parent)?
                .keep();
            // A worker that is starting may take the folder for abandoned until it is locked.
            let lock = match File::open(&path) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => continue,
                lock => lock?,
            };
            lock.lock()?;
            if path.exists() {
                let folder = Self { path, _lock: lock };
                PARTS
                    .iter()
                    .try_for_each(|part| private::create_folder(&folder.path.join(part)))?;
                return io::Result::Ok(folder);
            }
        };
        make().map_err(|cause| {
            let parent = parent.display();
            io::Error::other(format!("cannot make a scratch folder in {parent}: {cause}; set TMPDIR to a folder with room"))
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        if let Err(cause) = remove(&self.path) {
            tracing::warn!("cannot remove {}: {cause}", self.path.display());
        }
    }
}

/// Returns the temporary folder, or `spare` if programs cannot be run from there. The path has no links in it.
pub(super) fn choose_parent(spare: Option<&Path>) -> io::Result<PathBuf> {
    let temporary = env::temp_dir();
    let runs_nothing =
        statvfs(&temporary).is_ok_and(|it| it.f_flag.contains(StatVfsMountFlags::NOEXEC));
    let parent = spare.filter(|_| runs_nothing).unwrap_or(&temporary);
    let found = private::create_folder(parent).and_then(|()| parent.canonicalize());
    found.map_err(|cause| {
        io::Error::other(format!("{}: {cause}; set TMPDIR to a folder with room", parent.display()))
    })
}

/// Removes this user's scratch folders that no process has locked.
pub(super) fn remove_abandoned(parent: &Path) {
    let is_own = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry
                .metadata()
                .is_ok_and(|it| it.is_dir() && it.uid() == rustix::process::geteuid().as_raw())
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten().filter(is_own) {
        if let Some(_lock) =
            File::open(entry.path()).ok().filter(|folder| folder.try_lock().is_ok())
        {
            drop(ScratchFolder { path: entry.path(), _lock });
        }
    }
}

fn remove(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        // A program can make folders that their owner may not enter. Measuring them gives the rights back.
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
            DiskUsage::of_folder(&File::open(folder)?, u64::MAX);
            fs::remove_dir_all(folder)
        }
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
