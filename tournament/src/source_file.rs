//! A file of an engine that is run in place, and whether it is still what was hashed.

use std::{
    fs::File,
    io::{self, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use crate::ContentHash;

const CODE_EXTENSIONS: [&str; 12] =
    ["class", "dll", "jar", "jl", "js", "lua", "mjs", "php", "pl", "py", "rb", "sh"];

pub(crate) const NETWORK_EXTENSIONS: [&str; 9] =
    ["bin", "net", "nn", "nnue", "npz", "onnx", "pt", "safetensors", "weights"];

/// Whether a file's name says that it is a script or a module.
pub(crate) fn is_named_as_script(path: &Path) -> bool {
    path.extension().is_some_and(|own| CODE_EXTENSIONS.iter().any(|code| own == *code))
}

/// Whether a file's name says that it is a neural network.
pub fn is_named_as_network(path: &Path) -> bool {
    path.extension().is_some_and(|own| NETWORK_EXTENSIONS.iter().any(|network| own == *network))
}

/// Whether a file's name says that it is a script, a shared library or a network.
pub(crate) fn is_named_as_code_or_network(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_named_as_script(path)
        || is_named_as_network(path)
        || name.split('.').skip(1).any(|part| part == "so")
}

/// Whether a file's name says that an engine keeps what it learns there. A network that was
/// "learned" is not such a file.
pub(crate) fn is_named_for_learning(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
    says(&["learn", "experience"]) && !says(&["net", "nnue", "weight", "model"])
        || [".exp", ".lrn", ".log"].iter().any(|ending| name.ends_with(ending))
}

/// One of an engine's files, as it was when the tournament was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// An absolute path.
    pub path: PathBuf,
    /// The hash of its content.
    pub hash: ContentHash,
    /// What it holds.
    pub kind: FileKind,
    stamp: Stamp,
}

/// What a file of an engine holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A compiled program or library. A running process keeps the one that it started with.
    Binary,
    /// A script or a module.
    Script,
    /// Anything else. Only these may be the engine's own to write.
    Data,
}

/// The inode, the size and the time of the last change. Unlike the time of modification, a program
/// cannot set that time back.
type Stamp = (u64, u64, i64, i64);

fn stamp(path: &Path) -> io::Result<Stamp> {
    path.metadata().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

impl SourceFile {
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        // Before the hash, so that a change between the two is noticed later.
        let stamp = stamp(path)?;
        let mut start = Vec::new();
        File::open(path)?.take(4).read_to_end(&mut start)?;
        let kind = match &start[..] {
            b"\x7fELF" => FileKind::Binary,
            [b'#', b'!', ..] => FileKind::Script,
            _ if is_named_as_script(path) => FileKind::Script,
            _ => FileKind::Data,
        };
        Ok(Self { path: path.to_owned(), hash: ContentHash::of_file(path)?, kind, stamp })
    }

    /// Whether it is gone or has another content. This reads the file only if it has been touched.
    pub fn has_changed(&self) -> bool {
        stamp(&self.path).ok() != Some(self.stamp)
            && ContentHash::of_file(&self.path).ok() != Some(self.hash)
    }

    /// Whether its name says that an engine keeps what it learns there.
    pub fn is_named_for_learning(&self) -> bool {
        is_named_for_learning(&self.path)
    }
}
