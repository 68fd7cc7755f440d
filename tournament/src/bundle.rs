//! An engine's program with the files that it needs, each named by its hash.

use std::path::{Component, Path};
use std::{collections::HashSet, fmt};

use serde::{Deserialize, Serialize};

use crate::{BenchCheck, ContentHash, is_runtime_name};

/// The most that one engine's files may weigh on a cluster.
pub const MAX_BUNDLE_BYTES: u64 = 512 << 20;
pub const MAX_BUNDLE_FILES: usize = 4_096;
/// The folder in a bundle whose Python packages the engine can import.
pub const PACKAGES_FOLDER: &str = ".packages";
const MAX_BUILD_BYTES: usize = 16 << 10;
const MAX_NEEDS: usize = 32;

/// A command with the files that it needs, so that it runs on any worker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    /// The program and its arguments, as typed. A program that is none of `files` is an
    /// interpreter, which each worker finds for itself.
    pub command: Vec<String>,
    /// Everything that the engine's folder holds.
    pub files: Vec<BundledFile>,
    /// A shell command that each worker runs once in the engine's folder, before it starts the engine there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// The runtimes that a worker must have, besides those that `command` and `build` name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bench: Option<BenchCheck>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BundledFile {
    /// The file's path relative to the engine's folder.
    pub path: String,
    /// The words of the command and the option values that refer to this file.
    pub mentions: Vec<String>,
    pub hash: ContentHash,
    pub executable: bool,
    /// Whether the engine writes to the file, so that a change does not make it a new engine.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub written: bool,
}

/// Why a [`Bundle`] cannot be run, or cannot be laid out within one folder.
#[derive(Debug, thiserror::Error)]
pub enum InvalidBundle {
    #[error("its command is empty; name the program to run")]
    EmptyCommand,
    #[error("its command holds a NUL character")]
    NulInCommand,
    #[error("its `build` is longer than 16 KiB or holds a NUL character; put it in a script")]
    Build,
    #[error("its `needs` must be at most {MAX_NEEDS} names, each of letters, digits and `+-._`")]
    Needs,
    #[error("it has more than {MAX_BUNDLE_FILES} files; list fewer")]
    TooManyFiles,
    #[error("the path {0:?} does not lie inside the engine's folder")]
    PathOutside(String),
    #[error("two of its files have the path {0:?}")]
    RepeatedPath(String),
}

impl Bundle {
    /// Returns the file that a word of the command or an option's value stands for.
    pub fn file_meant_by(&self, word: &str) -> Option<&BundledFile> {
        self.files.iter().find(|file| file.mentions.iter().any(|mention| mention == word))
    }

    /// Returns `word` with the file that it names, if any, replaced by that file's hash.
    pub(crate) fn with_hash(&self, word: &str) -> String {
        replace_path(word, |path| Some(self.file_meant_by(path)?.hash.to_string()))
    }

    /// Returns the command, with each file named by its hash, and then any build command.
    pub(crate) fn by_content(&self) -> Vec<String> {
        self.command.iter().map(|word| self.with_hash(word)).chain(self.build.clone()).collect()
    }

    /// Checks that there is a command, and that the paths are distinct and inside the folder.
    pub fn check(&self) -> Result<(), InvalidBundle> {
        if self.command.first().is_none_or(String::is_empty) {
            return Err(InvalidBundle::EmptyCommand);
        }
        if self.command.iter().any(|word| word.contains('\0')) {
            return Err(InvalidBundle::NulInCommand);
        }
        if self
            .build
            .as_ref()
            .is_some_and(|build| build.len() > MAX_BUILD_BYTES || build.contains('\0'))
        {
            return Err(InvalidBundle::Build);
        }
        if self.needs.len() > MAX_NEEDS || !self.needs.iter().all(|name| is_runtime_name(name)) {
            return Err(InvalidBundle::Needs);
        }
        if self.files.len() > MAX_BUNDLE_FILES {
            return Err(InvalidBundle::TooManyFiles);
        }
        let mut seen = HashSet::new();
        for BundledFile { path, .. } in &self.files {
            let inside =
                Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            if path.is_empty() || path.contains('\0') || !inside {
                return Err(InvalidBundle::PathOutside(path.clone()));
            }
            if !seen.insert(Path::new(path)) {
                return Err(InvalidBundle::RepeatedPath(path.clone()));
            }
        }
        Ok(())
    }
}

/// Returns the parts of a word that may name a file: all of it, and what follows the first `=`.
pub fn possible_paths(word: &str) -> impl Iterator<Item = &str> {
    std::iter::once(word).chain(word.split_once('=').map(|(_, value)| value))
}

/// Returns `word` with the first of its [`possible_paths`] that `replacement` knows replaced.
pub fn replace_path(word: &str, replacement: impl Fn(&str) -> Option<String>) -> String {
    let replace =
        |path: &str| Some(word[..word.len() - path.len()].to_owned() + &replacement(path)?);
    possible_paths(word).find_map(replace).unwrap_or_else(|| word.to_owned())
}

/// The machines that a program runs on. The default is every machine.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// As in `x86_64-linux`, `x86_64` or `linux`. Empty means any platform.
    pub platform: String,
    /// The processor features that the program needs, sorted.
    pub cpu: Vec<String>,
}

/// An engine's program, compiled for one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub target: Target,
    pub bundle: Bundle,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.platform.is_empty() { "a machine" } else { &self.platform })?;
        if !self.cpu.is_empty() {
            write!(f, " with {}", self.cpu.join("+"))?;
        }
        Ok(())
    }
}

#[test]
fn a_path_that_leaves_the_folder_is_refused() {
    for path in ["../bot", "/bin/bot", "a/../../bot", ""] {
        let (path, mentions, hash) = (path.to_owned(), Vec::new(), ContentHash::of(b""));
        let file = BundledFile { path, mentions, hash, executable: false, written: false };
        let bundle = Bundle { command: vec!["bot".into()], files: vec![file], ..Bundle::default() };
        assert!(matches!(bundle.check(), Err(InvalidBundle::PathOutside(_))), "{bundle:?}");
    }
}
