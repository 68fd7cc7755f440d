//! The disk space that a folder takes, while a program may be changing the folder.

use std::collections::HashSet;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use rustix::fs::{Mode, OFlags};

use crate::sandbox::system::supervisor::path_of;

const RIGHTS_OF_OWNER: u32 = 0o700;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::sandbox::system) struct DiskUsage {
    pub bytes: u64,
    pub files: u64,
}

impl DiskUsage {
    /// Follows no link, and stops counting after `max_files`. Gives the owner all rights to each folder.
    pub fn of_folder(folder: &File, max_files: u64) -> Self {
        let (mut usage, mut counted) = (Self::default(), HashSet::new());
        // Each folder is read through a descriptor, so that swapping it for a link leads nowhere else.
        let mut pending = Vec::from_iter(folder.try_clone().ok().and_then(open_entries));
        while let Some((_, entries)) = pending.last_mut().filter(|_| usage.files <= max_files) {
            let Some(Ok(entry)) = entries.next() else {
                pending.pop();
                continue;
            };
            let Ok(file) = entry.metadata() else { continue };
            usage.files += 1;
            usage.bytes += if counted.insert(file.ino()) { bytes_of(&file) } else { 0 };
            if file.is_dir() {
                let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
                let inner = rustix::fs::open(entry.path(), flags, Mode::empty());
                pending.extend(inner.ok().map(File::from).and_then(open_entries));
            }
        }
        usage
    }

    /// What is used of the whole file system that holds `folder`, removed files included.
    pub fn of_file_system(folder: &File) -> io::Result<Self> {
        let system = rustix::fs::fstatvfs(folder)?;
        Ok(Self {
            bytes: (system.f_blocks - system.f_bfree) * system.f_frsize,
            files: system.f_files - system.f_ffree,
        })
    }
}

fn open_entries(folder: File) -> Option<(File, fs::ReadDir)> {
    let mode = folder.metadata().ok()?.mode();
    if mode & RIGHTS_OF_OWNER != RIGHTS_OF_OWNER {
        fs::set_permissions(path_of(&folder), Permissions::from_mode(mode | RIGHTS_OF_OWNER))
            .ok()?;
    }
    let entries = fs::read_dir(path_of(&folder)).ok()?;
    Some((folder, entries))
}

pub(super) fn bytes_of(file: &Metadata) -> u64 {
    file.blocks() * 512
}

#[test]
fn links_are_not_followed_and_a_file_with_two_names_counts_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir_all(path("a/b")).unwrap();
    fs::write(path("a/b/file"), vec![1; 1 << 20]).unwrap();
    fs::hard_link(path("a/b/file"), path("again")).unwrap();
    std::os::unix::fs::symlink("/usr", path("link")).unwrap();
    fs::set_permissions(path("a"), Permissions::from_mode(0o0)).unwrap();
    let usage = DiskUsage::of_folder(&File::open(folder.path()).unwrap(), 100);
    assert_eq!((usage.files, usage.bytes >> 20), (5, 1));
}
