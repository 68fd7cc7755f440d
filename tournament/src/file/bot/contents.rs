//! Choosing the files of a bot's folder, and never any from outside it.

use std::{
    collections::BTreeMap,
    fs::{self, DirEntry, Metadata},
    os::unix::fs::PermissionsExt,
    path::{Component, Path, PathBuf},
};

use super::TOO_LARGE;
use crate::{
    BundledFile, ContentHash, MAX_BUNDLE_BYTES,
    engine::{MAX_BUNDLE_FILES, possible_paths},
};

/// Files and folders. It also ends a walk that links lead round in circles.
pub(super) const MAX_ENTRIES: usize = 4 * MAX_BUNDLE_FILES;

pub(super) struct Contents {
    root: PathBuf,
    files: BTreeMap<PathBuf, Chosen>,
    bytes: u64,
    entries: usize,
}

struct Chosen {
    source: PathBuf,
    size: u64,
    executable: bool,
    mentions: Vec<String>,
}

/// Each file's place on this machine, and its size.
type Sources = Vec<(PathBuf, u64)>;

impl Contents {
    pub fn of(root: &Path) -> Result<Self, String> {
        let root = root.canonicalize().map_err(|cause| format!("cannot read it: {cause}"))?;
        Ok(Self { root, files: BTreeMap::new(), bytes: 0, entries: 0 })
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).is_file()
    }

    /// Follows a path to a file or folder inside the root.
    pub fn inspect(&self, path: &Path) -> Result<(PathBuf, Metadata), String> {
        let unreadable = |cause| format!("cannot read {path:?} in the bot's folder: {cause}");
        let source = self.root.join(inside(path)?).canonicalize().map_err(unreadable)?;
        if !source.starts_with(&self.root) {
            return Err(leads_out(path));
        }
        match source.metadata().map_err(unreadable)? {
            kind if kind.is_file() || kind.is_dir() => Ok((source, kind)),
            _ => Err(is_special(path)),
        }
    }

    /// Adds a file, or all in a folder that is not hidden.
    pub fn add(&mut self, path: &Path) -> Result<(), String> {
        let (source, kind) = self.inspect(path)?;
        let path = inside(path)?;
        self.entries += 1;
        if self.entries > MAX_ENTRIES || self.files.len() > MAX_BUNDLE_FILES {
            return Err(too_many());
        }
        if kind.is_dir() {
            let listing = fs::read_dir(source)
                .and_then(|entries| entries.take(MAX_ENTRIES + 1).collect::<Result<Vec<_>, _>>());
            let listing = listing.map_err(|cause| format!("cannot read {path:?}: {cause}"))?;
            let mut shown = listing.iter().filter(|entry| !is_hidden(entry));
            return shown.try_for_each(|entry| self.add(&path.join(entry.file_name())));
        }
        self.files.entry(path).or_insert_with(|| {
            self.bytes = self.bytes.saturating_add(kind.len());
            let executable = kind.permissions().mode() & 0o111 != 0;
            Chosen { source, size: kind.len(), executable, mentions: Vec::new() }
        });
        if self.bytes > MAX_BUNDLE_BYTES { Err(TOO_LARGE.into()) } else { Ok(()) }
    }

    /// Adds the file that a word of the command or an option's value names, if there is one.
    pub fn add_named(&mut self, word: &str) -> Result<(), String> {
        match possible_paths(word).find(|path| self.has(path)) {
            Some(path) => self.mention(path, false),
            None => Ok(()),
        }
    }

    /// It is made executable, since a zip from Windows does not say.
    pub fn add_program(&mut self, path: &str) -> Result<(), String> {
        self.mention(path, true)
    }

    fn mention(&mut self, typed: &str, executable: bool) -> Result<(), String> {
        self.add(Path::new(typed))?;
        if let Some(file) = self.files.get_mut(&inside(Path::new(typed))?) {
            file.executable |= executable;
            file.mentions.push(typed.to_owned());
        }
        Ok(())
    }

    pub fn hashed(self) -> Result<(Vec<BundledFile>, Sources), String> {
        let file = |(path, Chosen { source, size, executable, mentions }): (PathBuf, Chosen)| {
            let hash = ContentHash::of_file(&source)
                .map_err(|cause| format!("cannot read {path:?}: {cause}"))?;
            let path = path.into_os_string().into_string();
            let path = path.map_err(|path| format!("the name {path:?} is not UTF-8; rename it"))?;
            Ok((BundledFile { path, mentions, hash, executable, written: false }, (source, size)))
        };
        self.files.into_iter().map(file).collect()
    }
}

/// Also what macOS and Python leave about.
pub(super) fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX" || name == "__pycache__"
}

/// The path without any `./`, unless it is absolute or has `..`.
pub(super) fn inside(path: &Path) -> Result<PathBuf, String> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    if parts.clone().all(|part| matches!(part, Component::Normal(_))) {
        return Ok(parts.collect());
    }
    Err(format!(
        "the path {path:?} is absolute or has `..`; keep every file inside the bot's folder"
    ))
}

pub(super) fn leads_out(path: &Path) -> String {
    format!("{path:?} is a link that leads out of the bot's folder; put the file itself there")
}

pub(super) fn is_special(path: &Path) -> String {
    format!("{path:?} is a device, pipe or socket; leave it out")
}

pub(super) fn too_many() -> String {
    format!("it has more than {MAX_BUNDLE_FILES} files; leave some out")
}
