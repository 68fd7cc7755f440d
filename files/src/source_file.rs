//! A file of an engine that is run in place, and whether it is still what was hashed.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rookery_os::{file::ChangeStamp, program::Header};
use rookery_tournament::ContentHash;

use crate::file_names::is_named_as_script;

/// One of an engine's files, as it was when the tournament was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// An absolute path.
    pub path: PathBuf,
    pub hash: ContentHash,
    pub kind: FileKind,
    pub(crate) size: u64,
    stamp: ChangeStamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A compiled program or library. A running process keeps the one that it started with.
    Binary,
    Script,
    /// Anything else. An engine may write only to this kind of file.
    Data,
}

impl SourceFile {
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        // Before the hash, so that a change between the two is noticed later.
        let metadata = path.metadata()?;
        let kind = match Header::read(path) {
            Some(_) => FileKind::Binary,
            None if is_named_as_script(path) || read_start(path)?.starts_with(b"#!") => {
                FileKind::Script
            }
            None => FileKind::Data,
        };
        let (size, stamp) = (metadata.len(), ChangeStamp::of(&metadata));
        Ok(Self { path: path.to_owned(), hash: hash_file(path)?, kind, size, stamp })
    }

    /// Returns true if the file is gone or has other content. It is read only if it has been touched.
    pub fn has_changed(&self) -> bool {
        !self.path.metadata().is_ok_and(|file| ChangeStamp::of(&file) == self.stamp)
            && hash_file(&self.path).ok() != Some(self.hash)
    }
}

/// Hashes a file without holding it in memory.
pub fn hash_file(path: &Path) -> io::Result<ContentHash> {
    ContentHash::of_reader(File::open(path)?)
}

/// Returns as much of the start of a file as the kernel reads of a `#!` line.
pub(crate) fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(256).read_to_end(&mut start).map(|_| start)
}
