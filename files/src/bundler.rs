//! Collecting an engine's files, hashing them, and giving each its place in the engine's folder.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use rookery_os::file::is_executable_on_unix;
use rookery_os::path::PathExt;
use rookery_tournament::{BundledFile, MAX_BUNDLE_BYTES, MAX_BUNDLE_FILES};

use crate::SourceFile;

/// The most files and folders that are looked at. The limit also ends a cycle of links.
pub(crate) const MAX_ENTRIES: usize = 4 * MAX_BUNDLE_FILES;

/// The files that have been hashed, by path, so that one which engines share is read only once.
pub(crate) type HashedFiles = HashMap<PathBuf, SourceFile>;

#[derive(Debug, thiserror::Error)]
pub enum BundlerError {
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("cannot read {0:?} in the bot's folder: {1}")]
    UnreadableInBot(PathBuf, io::Error),
    #[error("the path {0:?} is absolute or has `..`; keep every file inside the bot's folder")]
    PathOutside(PathBuf),
    #[error("{0:?} is a link that leads out of the bot's folder; put the file itself there")]
    LinkOutside(PathBuf),
    #[error("{0:?} is a device, pipe or socket; leave it out")]
    SpecialFile(PathBuf),
    #[error("the name {0:?} is not UTF-8; rename it")]
    NotUtf8(PathBuf),
    #[error("it has more than {MAX_BUNDLE_FILES} files; leave some out")]
    TooManyFiles,
    #[error("it is past the upload limit of 512 MiB unpacked; leave something out")]
    TooLarge,
}

/// Makes the files of one bundle. Its methods take paths from the engine's folder.
pub(crate) struct Bundler {
    /// The folder that the engine starts in, as an absolute path.
    dir: PathBuf,
    /// Whether the files are a submitted bot's, and so untrusted. A bot gets no file from outside
    /// `dir`, no hidden file from a folder, and no more than can be uploaded.
    is_bot: bool,
    /// Each file's absolute path, with the words of the command and the options that refer to it.
    mentions: BTreeMap<PathBuf, Vec<String>>,
    entries: usize,
    bytes: u64,
}

impl Bundler {
    /// Returns a bundler for a user's own engine, whose files may lie anywhere.
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, is_bot: false, mentions: BTreeMap::new(), entries: 0, bytes: 0 }
    }

    pub fn for_bot(folder: &Path) -> io::Result<Self> {
        Ok(Self { is_bot: true, ..Self::new(folder.real_path()?) })
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.dir.join(path).is_file()
    }

    /// Returns the absolute path and the metadata of a file or folder that the engine may have.
    pub fn inspect(&self, path: &Path) -> Result<(PathBuf, Metadata), BundlerError> {
        let unreadable = |cause| self.unreadable(path, cause);
        let whole = self.dir.join(if self.is_bot { inside(path)? } else { path.to_owned() });
        if self.is_bot && !whole.real_path().map_err(unreadable)?.starts_with(&self.dir) {
            return Err(BundlerError::LinkOutside(path.to_owned()));
        }
        match whole.metadata().map_err(unreadable)? {
            kind if kind.is_file() || kind.is_dir() => Ok((whole, kind)),
            _ => Err(BundlerError::SpecialFile(path.to_owned())),
        }
    }

    /// Adds a file with the words that refer to it, or everything in a folder.
    pub fn add(&mut self, path: &Path, mentions: &[String]) -> Result<(), BundlerError> {
        let (whole, kind) = self.inspect(path)?;
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(BundlerError::TooManyFiles);
        }
        if kind.is_dir() {
            let listing = fs::read_dir(whole)
                .and_then(|entries| entries.take(MAX_ENTRIES + 1).collect::<Result<Vec<_>, _>>());
            let mut listing = listing.map_err(|cause| self.unreadable(path, cause))?;
            listing.retain(|entry| {
                !(self.is_bot && (is_hidden(entry) || is_generated(&entry.path())))
            });
            return listing.iter().try_for_each(|it| self.add(&path.join(it.file_name()), &[]));
        }
        if !self.mentions.contains_key(&whole) {
            self.bytes = self.bytes.saturating_add(kind.len());
        }
        self.mentions.entry(whole).or_default().extend_from_slice(mentions);
        match self.is_bot {
            _ if self.mentions.len() > MAX_BUNDLE_FILES => Err(BundlerError::TooManyFiles),
            true if self.bytes > MAX_BUNDLE_BYTES => Err(BundlerError::TooLarge),
            true if path.to_str().is_none() => Err(BundlerError::NotUtf8(path.to_owned())),
            _ => Ok(()),
        }
    }

    pub fn remove(&mut self, path: &Path) {
        self.mentions.remove(&self.dir.join(path));
    }

    /// Hashes the files. Returns their bundled and their local descriptions, in the same order.
    ///
    /// Files keep their places relative to the engine's folder, and those from outside it their
    /// places relative to each other, so that a program still finds what lies beside it.
    pub fn finish(
        &self,
        hashed: &mut HashedFiles,
    ) -> Result<(Vec<BundledFile>, Vec<SourceFile>), BundlerError> {
        let (dir, paths) = (&self.dir, || self.mentions.keys());
        let outside: Vec<_> = paths().filter(|path| !path.starts_with(dir)).collect();
        let holds_all = |folder: &&Path| outside.iter().all(|path| path.starts_with(folder));
        let root = outside.first().and_then(|first| first.ancestors().skip(1).find(holds_all));
        let from_root =
            |path: &Path| path.strip_prefix(root.unwrap_or(dir)).unwrap_or(path).to_owned();
        let top = |path: &Path| dir.join(from_root(path).iter().next().unwrap_or_default());
        let clash = outside.iter().any(|path| paths().any(|inside| inside.starts_with(top(path))));
        let prefix = Path::new(if clash { ".outside" } else { "" });
        let bundled = |(path, mentions): (&PathBuf, &Vec<String>)| {
            let outside = |_| prefix.join(from_root(path));
            let place = path.strip_prefix(dir).map_or_else(outside, Path::to_owned);
            let source = hashed.get(path).cloned().map_or_else(|| SourceFile::read(path), Ok);
            let source = source.map_err(|cause| self.unreadable(path, cause))?;
            hashed.insert(path.clone(), source.clone());
            let file = BundledFile {
                path: place.with_slashes(),
                mentions: mentions.clone(),
                hash: source.hash,
                executable: is_executable_on_unix(path),
                written: false,
            };
            Ok((file, source))
        };
        self.mentions.iter().map(bundled).collect()
    }

    fn unreadable(&self, path: &Path, cause: io::Error) -> BundlerError {
        let relative = path.strip_prefix(&self.dir).unwrap_or(path);
        match self.is_bot {
            true => BundlerError::UnreadableInBot(relative.into(), cause),
            false => BundlerError::Unreadable(path.into(), cause),
        }
    }
}

/// Returns true for a hidden file, and for the folders that macOS and Python leave about.
pub(crate) fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX" || name == "__pycache__"
}

/// Returns true for a Python virtual environment, and for a folder that is tagged as a cache, as Cargo's `target` is.
fn is_generated(folder: &Path) -> bool {
    ["pyvenv.cfg", "CACHEDIR.TAG"].iter().any(|mark| folder.join(mark).exists())
}

/// Returns the path without any `./`, unless it is absolute or has `..`.
pub(crate) fn inside(path: &Path) -> Result<PathBuf, BundlerError> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    let is_inside = parts.clone().all(|part| matches!(part, Component::Normal(_)));
    is_inside.then(|| parts.collect()).ok_or_else(|| BundlerError::PathOutside(path.to_owned()))
}
