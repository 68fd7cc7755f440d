//! Adding to an engine the files that it was seen to use, though nothing names them: the program
//! behind a wrapper, a script's modules, a default network.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rookery_os::file::{SYSTEM_FOLDERS, is_executable};
use rookery_os::path::PathExt;
use rookery_tournament::{Bundle, Program};

use crate::bundler::{Bundler, BundlerError, HashedFiles};
use crate::file_names::{
    is_interpreter, is_log, is_named_as_code_or_network, is_named_for_learning,
};
use crate::program::absolute;
use crate::{EngineProgramError, FileKind, Launch, LoadedTournament, named_files};

const PACKAGE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];
/// Endgame tables are too large to hash or upload, and are the same everywhere.
const TABLE_EXTENSIONS: [&str; 4] = ["rtbw", "rtbz", "cp4", "emd"];

/// How far from an engine's folder its files are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileScope {
    /// In the engine's folder, and beside its known files. A copy of the engine can find these.
    Nearby,
    /// Also any program that the engine starts, the files beside that program, and any library or
    /// network.
    Anywhere,
}

impl LoadedTournament {
    /// Adds to an engine's bundle its own files among those that it ran or read. Returns the new paths.
    pub fn add_used_files(
        &mut self,
        engine: &str,
        executed: &BTreeSet<PathBuf>,
        read: &BTreeSet<PathBuf>,
        scope: FileScope,
    ) -> Result<Vec<PathBuf>, EngineProgramError> {
        let failed =
            |it: BundlerError| EngineProgramError { engine: engine.into(), cause: it.into() };
        let Some((bundle, launch)) = self.local_bundle_and_launch(engine) else {
            return Ok(Vec::new());
        };
        let known: BTreeSet<_> = launch.sources.iter().map(|source| source.path.clone()).collect();
        let mut added = own_files(launch, executed, read, scope);
        added.extend(named_files::modules(known.iter().chain(&added)));
        let networks = named_files::networks(known.iter().chain(&added), &launch.dir);
        added.extend(own_files(launch, &BTreeSet::new(), &networks, scope));
        added.retain(|path| !known.contains(path));

        let mut bundler = Bundler::new(launch.dir.clone());
        for (source, file) in launch.sources.iter().zip(&bundle.files) {
            bundler.add(&source.path, &file.mentions).map_err(failed)?;
        }
        for path in &added {
            let as_the_engine_names_it = path.strip_prefix(&launch.dir).unwrap_or(path);
            bundler.add(path, &[as_the_engine_names_it.display().to_string()]).map_err(failed)?;
        }
        // A file that the engine wrote to as it started is hashed again.
        let unchanged = launch.sources.iter().filter(|file| !file.has_changed());
        let mut hashed: HashedFiles = unchanged.map(|it| (it.path.clone(), it.clone())).collect();
        (bundle.files, launch.sources) = bundler.finish(&mut hashed).map_err(failed)?;
        self.sources.extend(hashed.into_values().map(|file| (file.hash, file.path)));
        Ok(added.into_iter().collect())
    }

    /// Returns whether an engine read a file of its own that nothing names, and that it might also
    /// write.
    pub fn has_unnamed_data(&self, engine: &str, read: &BTreeSet<PathBuf>) -> bool {
        self.launches.get(engine).is_some_and(|launch| {
            let is_named = |path: &PathBuf| launch.sources.iter().any(|file| file.path == *path);
            let own = own_files(launch, &BTreeSet::new(), read, FileScope::Nearby);
            own.iter().any(|path| {
                !is_named(path) && !is_executable(path) && !is_named_as_code_or_network(path)
            })
        })
    }

    /// Marks the data files that an engine writes to itself, and returns whether there are any.
    pub fn mark_written_files(&mut self, engine: &str, written: &BTreeSet<PathBuf>) -> bool {
        let Some((bundle, launch)) = self.local_bundle_and_launch(engine) else { return false };
        for (file, source) in bundle.files.iter_mut().zip(&launch.sources) {
            file.written = source.kind == FileKind::Data
                && (written.contains(&source.path) || is_named_for_learning(&source.path));
        }
        bundle.files.iter().any(|file| file.written)
    }

    /// Returns the bundle that an engine is run from on this machine, and how it is started.
    fn local_bundle_and_launch(&mut self, name: &str) -> Option<(&mut Bundle, &mut Launch)> {
        let launch = self.launches.get_mut(name)?;
        let engine = self.tournament.engines.iter_mut().find(|engine| engine.name == name)?;
        let Program::Bundle(last) = &mut engine.program else { return None };
        let mut bundles = engine.builds.iter_mut().map(|build| &mut build.bundle).chain([last]);
        let hashes = || launch.sources.iter().map(|source| source.hash);
        let bundle =
            bundles.find(|bundle| bundle.files.iter().map(|file| file.hash).eq(hashes()))?;
        Some((bundle, launch))
    }
}

fn own_files(
    launch: &Launch,
    executed: &BTreeSet<PathBuf>,
    read: &BTreeSet<PathBuf>,
    scope: FileScope,
) -> BTreeSet<PathBuf> {
    let interpreters = executed.iter().filter(|path| is_interpreter(&path.to_string_lossy()));
    let installations: Vec<_> = interpreters
        .flat_map(|path| [path.clone(), path.real_path().unwrap_or_default()])
        .filter_map(|path| {
            Some(path.parent().filter(|bin| bin.ends_with("bin"))?.parent()?.to_owned())
        })
        .filter(|prefix| prefix.join("lib").is_dir() && !launch.dir.starts_with(prefix))
        .chain(SYSTEM_FOLDERS.iter().map(PathBuf::from))
        .collect();
    let may_be_own = |path: &PathBuf| {
        path.is_file()
            && !installations.iter().any(|folder| path.starts_with(folder))
            && !is_packaged(path)
            && (!is_hidden(path, &launch.dir) || is_named_as_code_or_network(path))
            && !path.extension().is_some_and(|own| TABLE_EXTENSIONS.iter().any(|table| own == *table))
            // A local run hashes files only to identify the engine, and a learning file would change that.
            && !(scope == FileScope::Anywhere && is_named_for_learning(path))
            && !is_log("", &path.to_string_lossy())
    };

    let programs = executed.iter().map(|path| absolute(path)).filter(may_be_own);
    let distant_programs = programs.clone().filter(|_| scope == FileScope::Anywhere);
    let known_files = launch.sources.iter().map(|source| source.path.clone());
    let folders: BTreeSet<_> = (known_files.chain(distant_programs))
        .filter_map(|path| path.parent().map(Path::to_owned))
        .chain([launch.dir.clone()])
        .collect();
    let others = read.iter().map(|path| source_of(absolute(path))).filter(may_be_own);
    let is_in_scope = |path: &PathBuf| {
        folders.iter().any(|own| path.starts_with(own))
            || scope == FileScope::Anywhere && is_named_as_code_or_network(path)
    };
    programs.chain(others).filter(is_in_scope).collect()
}

/// Returns whether `path` is hidden, as caches and secrets are. Folders shared with `dir` do not count.
fn is_hidden(path: &Path, dir: &Path) -> bool {
    let shared = path.iter().zip(dir).take_while(|(a, b)| a == b).count();
    path.iter().skip(shared).any(|part| part.as_encoded_bytes().starts_with(b"."))
}

fn is_packaged(path: &Path) -> bool {
    path.iter().any(|part| PACKAGE_FOLDERS.iter().any(|name| part == *name))
}

/// Maps a Python cache such as `__pycache__/search.cpython-312.pyc` to its source, `search.py`.
fn source_of(path: PathBuf) -> PathBuf {
    match (path.parent().filter(|folder| folder.ends_with("__pycache__")), path.file_prefix()) {
        (Some(cache), Some(module)) => cache.with_file_name(module).with_extension("py"),
        _ => path,
    }
}
