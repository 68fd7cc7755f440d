//! Trying engines as a worker would have them: in a folder with nothing but their bundles.

use std::{
    collections::{BTreeSet, HashMap},
    fs, io,
    path::{Path, PathBuf},
};

use rookery_tournament::{
    Engine, Host, Launch, LoadError, Loaded, Program, Reach, is_named_as_network,
};
use rookery_worker::{Bundles, Programs, Purpose};

use crate::preflight::{own_programs, run_trial};

/// An engine may find that it lacks a second file only once it has the first.
const MAX_ROUNDS: usize = 8;

/// Why engines cannot be tried in a copy of their files.
#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    /// The copy cannot be made.
    #[error("cannot try the engines in a temporary folder: {0}")]
    Folder(#[from] io::Error),
    /// A file that an engine needs cannot be added to it.
    #[error(transparent)]
    File(#[from] LoadError),
}

/// Has each engine make a move in a copy of its bundle, and adds to the bundle the files that it
/// then misses. Gives a sentence for each engine that would still play otherwise than it does in
/// place. This blocks.
pub fn complete_bundles(
    loaded: &mut Loaded,
    in_place: &Programs,
) -> Result<Vec<String>, CopyError> {
    let mut errors = Vec::new();
    for engine in own_programs(loaded) {
        // A copy would not miss a network that the engine finds by listing a folder.
        if loaded.launches.get(&engine.name).is_some_and(|launch| holds_a_network(&launch.dir, 2)) {
            let mut networks = run_trial(loaded, &engine, in_place, Purpose::FilesRead).files.read;
            networks.retain(|path| is_named_as_network(path));
            loaded.add_used_files(&engine.name, &BTreeSet::new(), &networks, Reach::Nearby)?;
        }
        errors.extend(complete_bundle(loaded, &engine.name, in_place)?);
    }
    Ok(errors)
}

/// Looks this many folders down.
fn holds_a_network(path: &Path, depth: usize) -> bool {
    let mut entries = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.any(|path| is_named_as_network(&path) || depth > 0 && holds_a_network(&path, depth - 1))
}

fn complete_bundle(
    loaded: &mut Loaded,
    name: &str,
    in_place: &Programs,
) -> Result<Option<String>, CopyError> {
    for _ in 0..MAX_ROUNDS {
        let Some(engine) = own_programs(loaded).into_iter().find(|own| own.name == name) else {
            break;
        };
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path().canonicalize()?.join("engine");
        let Some(launch) = copy(loaded, &engine, &folder)? else { break };
        let bundles = Bundles::Local([(name.to_owned(), launch)].into());
        let trial_run = run_trial(
            loaded,
            &engine,
            &Programs { bundles, ..in_place.clone() },
            Purpose::FilesRead,
        );

        let missed = trial_run.files.missing.difference(&trial_run.files.written);
        let left_behind: BTreeSet<_> = missed
            .filter_map(|path| original(loaded, &engine, path.strip_prefix(&folder).ok()?))
            .collect();
        if !loaded.add_used_files(name, &BTreeSet::new(), &left_behind, Reach::Nearby)?.is_empty() {
            continue;
        }
        let is_in_place = |path: &&PathBuf| {
            is_named_as_network(path) && loaded.sources.values().any(|own| own == *path)
        };
        if let Some(file) = trial_run.files.read.iter().find(is_in_place) {
            return Ok(Some(format!(
                "engine {name:?} opens {} by its absolute path, which it would not find on a worker; \
                 have it use a path from its `dir`, or name the file in one of its `options`",
                file.display()
            )));
        }
        let cause = match (left_behind.first(), trial_run.failure) {
            (Some(file), _) => format!(
                "engine {name:?} looks for {}, which it would not find on a worker; keep that file \
                 within its `dir`, and list it in `files`",
                file.display()
            ),
            (None, Some(failure))
                if run_trial(loaded, &engine, in_place, Purpose::FilesRead).failure.is_none() =>
            {
                format!(
                    "{failure}\nIt plays here, but not with only what would be uploaded: add what it \
                 lacks to its `files`"
                )
            }
            (None, _) => break,
        };
        return Ok(Some(cause));
    }
    Ok(None)
}

/// The file that an engine would have found in place, where its copy looked for `place`.
fn original(loaded: &Loaded, engine: &Engine, place: &Path) -> Option<PathBuf> {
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
pub fn lay_out(loaded: &Loaded, scratch: &Path) -> io::Result<HashMap<String, Launch>> {
    let (mut folders, mut launches) = (HashMap::new(), HashMap::new());
    for engine in loaded.tournament.engines.iter().filter(|engine| !engine.withdrawn) {
        let next = scratch.join(folders.len().to_string());
        let folder = folders.entry(format!("{:?}", engine.files())).or_insert(next);
        launches.extend(copy(loaded, engine, folder)?.map(|launch| (engine.name.clone(), launch)));
    }
    Ok(launches)
}

/// Fills `folder` unless it exists, and says how to start the engine there. `None` for a built-in bot.
fn copy(loaded: &Loaded, engine: &Engine, folder: &Path) -> io::Result<Option<Launch>> {
    let mut engine = engine.clone();
    Host::here().choose_build(&mut engine);
    let Program::Bundle(bundle) = &engine.program else { return Ok(None) };
    if !folder.exists() {
        fs::create_dir(folder)?;
        for file in &bundle.files {
            let Some(source) = loaded.sources.get(&file.hash) else { continue };
            let copy = folder.join(&file.path);
            fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            fs::copy(source, copy)?;
        }
    }
    Ok(Some(bundle.launch_in(folder, &engine.options)))
}
