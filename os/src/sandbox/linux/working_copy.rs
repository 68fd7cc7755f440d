//! Filling a bot's working folder, at each start of the bot.

use std::collections::VecDeque;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::limits::Limits;

/// Copies a bot's files into a folder that exists, so that the bot may change them.
///
/// No more is copied than the bot may write, starting with the top folder and the smallest files. The rest is
/// linked to, and so is read-only. So are folders of packages and of a build's intermediate files.
pub(super) fn copy_files(from: &Path, to: &Path, limits: &Limits) -> io::Result<()> {
    let (mut bytes_left, mut files_left) = (limits.disk_bytes(), limits.files);
    let mut folders = VecDeque::from([(from.to_owned(), to.to_owned())]);
    while let Some((from, to)) = folders.pop_front() {
        let entries = smallest_first(&from)?;
        files_left = files_left.saturating_sub(entries.len() as u64);
        for (name, kind) in entries {
            let (source, copy) = (from.join(&name), to.join(&name));
            if kind.is_symlink() {
                symlink(fs::read_link(source)?, copy)?;
            } else if kind.is_dir() && files_left > 0 && !is_generated(&source) {
                fs::create_dir(&copy)?;
                folders.push_back((source, copy));
            } else if kind.is_file() && kind.len() <= bytes_left {
                bytes_left -= kind.len();
                fs::copy(source, copy)?;
            } else {
                symlink(source, copy)?;
            }
        }
    }
    Ok(())
}

fn smallest_first(folder: &Path) -> io::Result<Vec<(PathBuf, fs::Metadata)>> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        entry.and_then(|it| Ok((it.file_name().into(), it.metadata()?)))
    };
    let mut entries: Vec<(PathBuf, fs::Metadata)> =
        fs::read_dir(folder)?.map(describe).collect::<io::Result<_>>()?;
    entries.sort_by(|(a, of_a), (b, of_b)| (of_a.len(), a).cmp(&(of_b.len(), b)));
    Ok(entries)
}

/// No hidden folder is uploaded, so such a one holds packages. Cargo tags its `target` as a cache.
fn is_generated(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        || folder.join("CACHEDIR.TAG").exists()
}

#[test]
fn what_is_past_the_limit_on_disk_space_is_only_linked_to() {
    let [from, to] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    fs::create_dir(from.path().join("data")).unwrap();
    let files = [("a", 700 << 10), ("b", 600 << 10), ("data/c", 1), ("data/d", 600 << 10)];
    for (name, bytes) in files {
        fs::write(from.path().join(name), vec![0; bytes]).unwrap();
    }
    copy_files(from.path(), to.path(), &Limits { disk_mb: 1, ..Limits::of_bot(64, 1) }).unwrap();
    assert_eq!(
        files.map(|(name, _)| to.path().join(name).is_symlink()),
        [true, false, false, true]
    );
}
