//! Adding to an engine the files that it was seen to use, though nothing names them: the program
//! behind a wrapper, a script's modules, a default network.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    LoadError, Loaded,
    layout::{Finder, Mentions},
    named_files,
    program::{absolute, is_executable, is_interpreter, is_log},
};
use crate::{
    Bundle, FileKind, Launch, Program,
    engine::MAX_BUNDLE_FILES,
    source_file::{is_named_as_code_or_network, is_named_for_learning},
};

/// What lies here belongs to the machine, and each worker has its own.
const SYSTEM_FOLDERS: [&str; 17] = [
    "/bin",
    "/dev",
    "/etc",
    "/lib",
    "/lib64",
    "/proc",
    "/run",
    "/sbin",
    "/snap",
    "/sys",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/local/lib",
    "/usr/sbin",
    "/usr/share",
];
const PACKAGE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];
/// Endgame tables are too large to hash or upload, and are the same everywhere.
const TABLE_EXTENSIONS: [&str; 4] = ["rtbw", "rtbz", "cp4", "emd"];

/// How far from an engine's folder its files are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// In its folder, and beside the files that it has already. A copy of it can find these.
    Nearby,
    /// Also any program that it starts, what lies beside that, and any library or network.
    Anywhere,
}

impl Loaded {
    /// Adds those of the files that an engine ran or read which are its own, and gives their paths.
    pub fn add_used_files(
        &mut self,
        engine: &str,
        executed: &BTreeSet<PathBuf>,
        read: &BTreeSet<PathBuf>,
        reach: Reach,
    ) -> Result<Vec<PathBuf>, LoadError> {
        let failed =
            |cause| LoadError { place: None, message: format!("engine {engine:?}: {cause}") };
        let Some((bundle, launch)) = self.local_bundle_and_launch(engine) else {
            return Ok(Vec::new());
        };
        let known = launch.sources.iter().zip(&bundle.files);
        let mut mentions: Mentions =
            known.map(|(source, file)| (source.path.clone(), file.mentions.clone())).collect();
        let mut added = own_files(launch, executed, read, reach);
        added.extend(named_files::modules(mentions.keys().chain(&added)));
        let networks = named_files::networks(mentions.keys().chain(&added), &launch.dir);
        added.extend(own_files(launch, &BTreeSet::new(), &networks, reach));
        added.retain(|path| !mentions.contains_key(path));
        for path in &added {
            let as_the_engine_names_it = path.strip_prefix(&launch.dir).unwrap_or(path);
            mentions.insert(path.clone(), vec![as_the_engine_names_it.display().to_string()]);
        }
        if mentions.len() > MAX_BUNDLE_FILES {
            return Err(failed(format!("it uses more than {MAX_BUNDLE_FILES} files")));
        }
        // This also hashes again a file that the engine wrote to as it started.
        let mut finder = Finder::knowing(&launch.sources);
        (bundle.files, launch.sources) = finder.lay_out(mentions, &launch.dir).map_err(failed)?;
        self.sources.extend(finder.into_sources());
        Ok(added.into_iter().collect())
    }

    /// Whether an engine read a file of its own that nothing names, and that it might also write.
    pub fn has_unnamed_data(&self, engine: &str, read: &BTreeSet<PathBuf>) -> bool {
        self.launches.get(engine).is_some_and(|launch| {
            let is_named = |path: &PathBuf| launch.sources.iter().any(|file| file.path == *path);
            let own = own_files(launch, &BTreeSet::new(), read, Reach::Nearby);
            own.iter().any(|path| {
                !is_named(path) && !is_executable(path) && !is_named_as_code_or_network(path)
            })
        })
    }

    /// Marks the data files that an engine writes to itself, and tells whether there are any.
    pub fn mark_written_files(&mut self, engine: &str, written: &BTreeSet<PathBuf>) -> bool {
        let Some((bundle, launch)) = self.local_bundle_and_launch(engine) else { return false };
        for (file, source) in bundle.files.iter_mut().zip(&launch.sources) {
            file.written = source.kind == FileKind::Data
                && (written.contains(&source.path) || source.is_named_for_learning());
        }
        bundle.files.iter().any(|file| file.written)
    }

    /// The bundle that an engine is run from on this machine, and how it is started.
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
    reach: Reach,
) -> BTreeSet<PathBuf> {
    let interpreters = executed.iter().filter(|path| is_interpreter(&path.to_string_lossy()));
    let installations: Vec<_> = interpreters
        .flat_map(|path| [path.clone(), path.canonicalize().unwrap_or_default()])
        .filter_map(|path| {
            Some(path.parent().filter(|bin| bin.ends_with("bin"))?.parent()?.to_owned())
        })
        .filter(|prefix| prefix.join("lib").is_dir() && !launch.dir.starts_with(prefix))
        .chain(SYSTEM_FOLDERS.map(PathBuf::from))
        .collect();
    let may_be_own = |path: &PathBuf| {
        path.is_file()
            && !installations.iter().any(|folder| path.starts_with(folder))
            && !is_packaged(path)
            && (!is_hidden(path, &launch.dir) || is_named_as_code_or_network(path))
            && !path.extension().is_some_and(|own| TABLE_EXTENSIONS.iter().any(|table| own == *table))
            // A local run hashes files only to identify the engine, and a learning file would change that.
            && !(reach == Reach::Anywhere && is_named_for_learning(path))
            && !is_log("", &path.to_string_lossy())
    };

    let programs = executed.iter().map(|path| absolute(path)).filter(may_be_own);
    let distant_programs = programs.clone().filter(|_| reach == Reach::Anywhere);
    let known_files = launch.sources.iter().map(|source| source.path.clone());
    let folders: BTreeSet<_> = (known_files.chain(distant_programs))
        .filter_map(|path| path.parent().map(Path::to_owned))
        .chain([launch.dir.clone()])
        .collect();
    let others = read.iter().map(|path| source_of(absolute(path))).filter(may_be_own);
    let is_within_reach = |path: &PathBuf| {
        folders.iter().any(|own| path.starts_with(own))
            || reach == Reach::Anywhere && is_named_as_code_or_network(path)
    };
    programs.chain(others).filter(is_within_reach).collect()
}

/// Hidden files hold tools' caches and people's secrets. `dir` itself may lie in a hidden folder.
fn is_hidden(path: &Path, dir: &Path) -> bool {
    let shared = path.iter().zip(dir).take_while(|(a, b)| a == b).count();
    path.iter().skip(shared).any(|part| part.as_encoded_bytes().starts_with(b"."))
}

fn is_packaged(path: &Path) -> bool {
    path.iter().any(|part| PACKAGE_FOLDERS.iter().any(|name| part == *name))
}

/// Python reads `__pycache__/search.cpython-312.pyc` in place of an unchanged `search.py`.
fn source_of(path: PathBuf) -> PathBuf {
    match (path.parent().filter(|folder| folder.ends_with("__pycache__")), path.file_prefix()) {
        (Some(cache), Some(module)) => cache.with_file_name(module).with_extension("py"),
        _ => path,
    }
}
