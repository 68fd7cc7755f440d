//! Trying engines as a worker would have them: in a folder with nothing but their bundles.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rookery_files::{
    EngineProgramError, FileScope, Launch, LoadedTournament, is_named_as_network, this_host,
};
use rookery_os::path::PathExt;
use rookery_tournament::{BundledFile, Engine, Program};
use rookery_worker::{BundlePolicy, Programs, TrialPurpose};

use crate::EngineProblem;
use crate::preflight::{own_programs, run_trial};

/// The most trials of one engine, which may look for a second file only once it has the first.
const MAX_ROUNDS: usize = 8;

/// Why engines cannot be tried in a copy of their files.
#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error("cannot try the engines in a temporary folder: {0}")]
    Folder(#[from] io::Error),
    #[error(transparent)]
    File(#[from] EngineProgramError),
}

/// Has each engine make a move in a copy of its bundle, and adds the files that it fails to find.
/// Returns a problem for each engine that still behaves differently than in its own folder. Blocks.
pub fn complete_bundles(
    loaded: &mut LoadedTournament,
    in_place: &Programs,
) -> Result<Vec<EngineProblem>, CopyError> {
    let mut errors = Vec::new();
    for engine in own_programs(loaded) {
        // A copy would not miss a network that the engine finds by listing a folder.
        if loaded.launches.get(&engine.name).is_some_and(|launch| holds_a_network(&launch.dir, 2)) {
            let mut networks =
                run_trial(loaded, &engine, in_place, TrialPurpose::FilesRead).files.read;
            networks.retain(|path| is_named_as_network(path));
            loaded.add_used_files(&engine.name, &BTreeSet::new(), &networks, FileScope::Nearby)?;
        }
        errors.extend(complete_bundle(loaded, &engine.name, in_place)?);
    }
    Ok(errors)
}

/// Returns whether `path` holds a neural network, searching `depth` levels of subfolders.
fn holds_a_network(path: &Path, depth: usize) -> bool {
    let mut entries = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.any(|path| is_named_as_network(&path) || depth > 0 && holds_a_network(&path, depth - 1))
}

fn complete_bundle(
    loaded: &mut LoadedTournament,
    name: &str,
    in_place: &Programs,
) -> Result<Option<EngineProblem>, CopyError> {
    for _ in 0..MAX_ROUNDS {
        let Some(engine) = own_programs(loaded).into_iter().find(|own| own.name == name) else {
            break;
        };
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path().real_path()?.join("engine");
        let Some(launch) = copy(loaded, &engine, &folder)? else { break };
        let bundles = BundlePolicy::Local([(name.to_owned(), launch)].into());
        let in_copy = Programs { bundles, ..in_place.clone() };
        let trial_run = run_trial(loaded, &engine, &in_copy, TrialPurpose::FilesRead);
        let missed = trial_run.files.missing.difference(&trial_run.files.written);
        let left_behind: BTreeSet<_> = missed
            .filter_map(|path| original(loaded, &engine, path.strip_prefix(&folder).ok()?))
            .collect();
        let added =
            loaded.add_used_files(name, &BTreeSet::new(), &left_behind, FileScope::Nearby)?;
        if !added.is_empty() {
            continue;
        }
        let is_in_place = |path: &&PathBuf| {
            is_named_as_network(path) && loaded.sources.values().any(|own| own == *path)
        };
        if let Some(file) = trial_run.files.read.iter().find(is_in_place).cloned() {
            return Ok(Some(EngineProblem::AbsolutePath { engine: engine.name, file }));
        }
        if let Some(file) = left_behind.first().cloned() {
            return Ok(Some(EngineProblem::FileLeftBehind { engine: engine.name, file }));
        }
        let plays_in_place =
            |_: &_| run_trial(loaded, &engine, in_place, TrialPurpose::FilesRead).failure.is_none();
        return Ok(trial_run.failure.filter(plays_in_place).map(EngineProblem::CopyFails));
    }
    Ok(None)
}

/// Returns the original file that corresponds to `place`, a relative path that the copy looked for.
fn original(loaded: &LoadedTournament, engine: &Engine, place: &Path) -> Option<PathBuf> {
    let launch = loaded.launches.get(&engine.name)?;
    let files = engine.bundles().flat_map(|bundle| &bundle.files);
    // A file from outside `dir` has its place relative to some other folder.
    let roots = files.filter_map(|file| {
        let source =
            loaded.sources.get(&file.hash).filter(|source| source.ends_with(&file.path))?;
        source.ancestors().nth(Path::new(&file.path).components().count())
    });
    let mut candidates = [&*launch.dir].into_iter().chain(roots).map(|root| root.join(place));
    candidates.find(|path| path.is_file() && !path.iter().any(|part| part == "__pycache__"))
}

/// Copies each engine's files to a folder of its own in `scratch`.
pub fn lay_out(loaded: &LoadedTournament, scratch: &Path) -> io::Result<HashMap<String, Launch>> {
    let (mut folders, mut launches) = (HashMap::new(), HashMap::new());
    for engine in loaded.tournament.engines.iter().filter(|engine| !engine.settings.withdrawn) {
        let next = scratch.join(folders.len().to_string());
        let folder = folders.entry(format!("{:?}", engine.files())).or_insert(next);
        launches.extend(copy(loaded, engine, folder)?.map(|launch| (engine.name.clone(), launch)));
    }
    Ok(launches)
}

/// Fills `folder` unless it exists. Returns how to start the engine there, or `None` if it has no
/// files.
fn copy(loaded: &LoadedTournament, engine: &Engine, folder: &Path) -> io::Result<Option<Launch>> {
    let mut engine = engine.clone();
    this_host().choose_build(&mut engine);
    let Program::Bundle(bundle) = &engine.program else { return Ok(None) };
    if !folder.exists() {
        fs::create_dir(folder)?;
        let source_of =
            |file: &BundledFile| loaded.sources.get(&file.hash).cloned().unwrap_or_default();
        rookery_files::lay_out(&bundle.files, source_of, folder)?;
    }
    Ok(Some(Launch::in_folder(bundle, folder)))
}
