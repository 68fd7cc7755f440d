//! Keeping the cache within its size.
//!
//! A shared lock on a folder marks it as in use, for every worker that shares the cache, and ends
//! with its process.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use rookery_os::file::{is_lock_of, mark_as_used, open_folder_lock};

/// Keeps a folder in the cache for as long as any copy of this lives.
#[derive(Clone, Debug)]
pub(crate) struct CacheLock {
    _folder: Arc<File>,
}

/// All locks are equal, so that they do not affect the comparison of `ProcessSpec`s.
impl PartialEq for CacheLock {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl CacheLock {
    /// Locks a folder and marks it as just used. Returns `None` if it is missing or being removed.
    pub(super) fn take(folder: &Path) -> Option<Self> {
        let held = open_folder_lock(folder).ok()?;
        // Where a file system has no locks, nothing can be locked for removal either.
        if matches!(held.try_lock_shared(), Err(fs::TryLockError::WouldBlock))
            || !is_lock_of(&held, folder)
        {
            return None;
        }
        // Only the folder's owner may set the time. The cache still works if this fails.
        let _ = mark_as_used(folder);
        Some(Self { _folder: Arc::new(held) })
    }
}

/// Removes the least recently used entries that are not locked, until the cache fits `limit` bytes.
pub(super) fn trim(cache: &Path, limit: u64) -> io::Result<()> {
    let (store, bundles) = (cache.join("files"), cache.join("bundles"));
    let mut entries = Vec::new();
    for entry in fs::read_dir(&store)?.chain(fs::read_dir(&bundles)?).flatten() {
        if let Ok(used) = entry.metadata().and_then(|metadata| metadata.modified())
            && entry.file_name().to_str().is_some_and(is_cache_entry)
        {
            entries.push((used, size(&entry.path()), entry.path()));
        }
    }
    entries.sort();
    let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
    for (_, size, path) in entries {
        if total <= limit {
            break;
        }
        // A worker locks the whole store while it downloads.
        let Ok(lock) = open_folder_lock(if path.starts_with(&store) { &store } else { &path })
        else {
            continue;
        };
        if lock.try_lock().is_ok() {
            // Renamed first, so that a half-removed bundle is never left under its name.
            let bin = tempfile::tempdir_in(&bundles)?;
            if fs::rename(&path, bin.path().join("old")).is_ok() {
                total -= size;
            }
            // A child being started may have a copy of the descriptor, so closing is not enough.
            let _ = lock.unlock();
        }
    }
    Ok(())
}

/// Returns true for a hash or a killed worker's temporary folder. Any other file is the user's.
fn is_cache_entry(name: &str) -> bool {
    name.starts_with(".tmp")
        || name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            entries.map(|entry| size(&entry.path())).sum()
        }
        metadata => metadata.map_or(0, |metadata| metadata.len()),
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn least_recently_used_entries_are_removed_but_not_locked_or_foreign_ones() {
        let cache = tempfile::tempdir().unwrap();
        fs::create_dir(cache.path().join("files")).unwrap();
        let folders = ["a", "b", "c", "d", "z"].map(|name| {
            let folder = cache.path().join("bundles").join(name.repeat(64));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("net"), [0; 100]).unwrap();
            folder
        });
        let _in_use = CacheLock::take(&folders[0]).unwrap();
        for (folder, second) in folders.iter().zip([1, 4, 2, 3, 0]) {
            let used = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
            File::open(folder).unwrap().set_modified(used).unwrap();
        }
        let kept_within = |limit| {
            trim(cache.path(), limit).unwrap();
            folders.each_ref().map(|folder| folder.exists())
        };
        assert_eq!(kept_within(300), [true, true, false, true, true]);
        assert_eq!(kept_within(0), [true, false, false, false, true]);
    }
}
