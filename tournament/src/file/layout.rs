//! Hashing an engine's files, and giving each its place in the engine's folder on a worker.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use super::program::is_executable;
use crate::{BundledFile, ContentHash, SourceFile};

/// Absolute paths, each with the words that mean it.
pub(super) type Mentions = BTreeMap<PathBuf, Vec<String>>;

/// Hashes each file once, however many engines share it.
#[derive(Default)]
pub(super) struct Finder {
    files: HashMap<PathBuf, SourceFile>,
}

impl Finder {
    /// One that reads again only those of these files that have changed.
    pub fn knowing(files: &[SourceFile]) -> Self {
        let unchanged = files.iter().filter(|file| !file.has_changed());
        Self { files: unchanged.map(|file| (file.path.clone(), file.clone())).collect() }
    }

    pub fn into_sources(self) -> HashMap<ContentHash, PathBuf> {
        self.files.into_iter().map(|(path, file)| (file.hash, path)).collect()
    }

    /// The files as a bundle has them and as they lie here, in the same order.
    ///
    /// Files keep their places relative to `dir`, and those from outside it their places relative
    /// to each other, so that a program still finds what lies beside it.
    pub fn lay_out(
        &mut self,
        mentions: Mentions,
        dir: &Path,
    ) -> Result<(Vec<BundledFile>, Vec<SourceFile>), String> {
        let outside: Vec<_> =
            mentions.keys().filter(|path| !path.starts_with(dir)).cloned().collect();
        let holds_all = |folder: &&Path| outside.iter().all(|path| path.starts_with(folder));
        let root = outside
            .first()
            .and_then(|first| first.ancestors().skip(1).find(holds_all))
            .unwrap_or(dir);
        let from_root = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        let top = |path: &Path| dir.join(from_root(path).iter().next().unwrap_or_default());
        let clash =
            outside.iter().any(|path| mentions.keys().any(|inside| inside.starts_with(top(path))));
        let shelf = Path::new(if clash { ".outside" } else { "" });

        let bundled = |(path, mentions): (PathBuf, Vec<String>)| {
            let place = path
                .strip_prefix(dir)
                .map_or_else(|_| shelf.join(from_root(&path)), Path::to_owned);
            let source = match self.files.get(&path) {
                Some(known) => known.clone(),
                None => SourceFile::read(&path)
                    .map_err(|cause| format!("cannot read {}: {cause}", path.display()))?,
            };
            let file = BundledFile {
                path: place.to_string_lossy().into_owned(),
                mentions,
                hash: source.hash,
                executable: is_executable(&path),
                written: false,
            };
            self.files.insert(path, source.clone());
            Ok((file, source))
        };
        mentions.into_iter().map(bundled).collect()
    }
}
