//! Packing a revision as a bundle that any worker can build, with no credentials and no network.
//!
//! The same source always gives the same hashes, so a test can be resumed, and a build found in a cache.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rookery_os::file::is_executable_on_unix;
use rookery_os::path::PathExt;
use rookery_tournament::{BenchCheck, Bundle, BundledFile, ContentHash};
use tempfile::TempDir;

use super::export::files_in;
use super::recipe::{Recipe, quoted};
use super::{BuildSettings, GitError, OWN_FOLDER, Repository, Result, Revision, cargo};
use crate::{bundler::inside, hash_file};

/// A larger file, such as a network, stays out of the archive, so that it is uploaded only once.
const MAX_ARCHIVED_BYTES: u64 = 1 << 20;
const NETWORK_PATTERNS: [&str; 5] = ["*.nnue", "*.nn", "*.net", "*.bin", "*.weights"];

pub struct SourceRequest<'a> {
    pub repository: &'a Repository,
    pub revision: &'a Revision,
    pub build: &'a BuildSettings,
    /// In place of the one in `build`.
    pub network: Option<&'a NetworkFile>,
    /// The engine's options. A file that one of them names is added, unless the source has it.
    pub options: &'a [(String, String)],
    /// The folder that the options' paths start from.
    pub options_folder: &'a Path,
}

#[derive(Clone, Debug)]
pub struct NetworkFile {
    pub name: String,
    pub hash: ContentHash,
    /// `None` if only the arbiter has the file.
    pub path: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct EngineSource {
    pub bundle: Bundle,
    /// Where the bundle's files are on this machine, as long as this value lives.
    pub paths: HashMap<ContentHash, PathBuf>,
    /// The networks that are taken from the working tree, although Git does not track them.
    pub untracked: Vec<PathBuf>,
    folder: Arc<TempDir>,
}

impl NetworkFile {
    pub fn read(path: &Path) -> Result<Self> {
        let hash = hash_file(path).map_err(|cause| GitError::Unreadable(path.into(), cause))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, hash, path: Some(std::path::absolute(path)?) })
    }
}

impl EngineSource {
    pub fn new(request: &SourceRequest) -> Result<Self> {
        let folder = Arc::new(TempDir::with_prefix("rookery-source-")?);
        let [tree, crates] = ["tree", "crates"].map(|name| folder.path().join(name));
        [&tree, &crates].into_iter().try_for_each(fs::create_dir)?;
        let tree = tree.real_path()?;
        request.repository.export(request.revision, &tree)?;
        let recipe = Recipe::new(request.build, &tree, &files_in(&tree)?)?;
        if let Some(manifest) = &recipe.cargo_manifest {
            cargo::vendor(&tree, &tree.join(manifest), &crates, !request.repository.is_confined())?;
        }

        let mut source = Self {
            bundle: Bundle::default(),
            paths: HashMap::new(),
            untracked: Vec::new(),
            folder,
        };
        source.add_untracked_networks(request.repository, &tree)?;
        source.add_files_of_options(request, &tree)?;
        let network = source.add_network(request, &tree)?;
        let network = network.map_or("unset EVALFILE".to_owned(), |path| {
            format!("export EVALFILE=\"$PWD\"/{}", quoted(&path))
        });
        source.archive(&tree, "source.tar")?;
        source.archive(&crates, "crates.tar")?;
        let script = format!(
            "for archive in {OWN_FOLDER}/*.tar; do\n  tar -xof \"$archive\" && rm \"$archive\" || exit\ndone\n\
             unset CARGO_TARGET_DIR MAKEFLAGS\n{network}\n{}",
            recipe.script
        );
        // Another network gives another count.
        let nodes = request.revision.bench.filter(|_| request.network.is_none());
        source.bundle.command = vec![format!("./{}", recipe.program.with_slashes())];
        source.bundle.build = Some(script);
        source.bundle.needs = recipe.needs;
        source.bundle.bench = Some(BenchCheck { nodes });
        Ok(source)
    }

    /// Returns the network's path in the bundle, if the build gets one.
    fn add_network(&mut self, request: &SourceRequest, tree: &Path) -> Result<Option<PathBuf>> {
        let network =
            match (request.network, &request.build.network) {
                (Some(given), _) => given.clone(),
                (None, Some(path)) if is_in(tree, path) => return Ok(Some(path.into())),
                (None, Some(path)) => {
                    // The path may come from someone else's commit, and the file is uploaded.
                    let root = request.repository.root();
                    let whole = root.join(inside(Path::new(path)).map_err(|_| {
                        GitError::PathOutside { key: "network", path: path.clone() }
                    })?);
                    if whole.starts_with(root.join(".git")) {
                        return Err(GitError::PathOutside { key: "network", path: path.clone() });
                    }
                    self.untracked.push(path.into());
                    NetworkFile::read(&whole)?
                }
                (None, None) => return Ok(None),
            };
        // Makefiles do not quote the path, and some engines go by its extension.
        let extension = Path::new(&network.name)
            .extension()
            .filter(|it| it.as_encoded_bytes().iter().all(u8::is_ascii_alphanumeric));
        let place = Path::new(OWN_FOLDER)
            .join("network")
            .with_extension(extension.unwrap_or("nnue".as_ref()));
        self.add(&place, network.hash, network.path, None);
        Ok(Some(place))
    }

    /// Adds the networks that the source names and that lie, untracked, in the working tree. A Makefile
    /// would download these, which a worker cannot do.
    fn add_untracked_networks(&mut self, repository: &Repository, tree: &Path) -> Result<()> {
        let listing = [&["ls-files", "-z", "--others", "--"], &NETWORK_PATTERNS[..]].concat();
        let mut not_yet_mentioned = repository.paths(&listing)?;
        not_yet_mentioned.retain(|path| {
            !tree.join(path).exists()
                && !path.starts_with("target")
                && repository.root().join(path).is_file()
        });
        for file in files_in(tree)?.into_iter().filter(|file| {
            !file.ends_with(".gitignore") && file.extension().is_none_or(|it| it != "md")
        }) {
            if not_yet_mentioned.is_empty() || !is_small_file(&tree.join(&file)) {
                continue;
            }
            let content = fs::read(tree.join(file))?;
            let is_named = |path: &mut PathBuf| {
                mentions(&content, path.file_name().unwrap_or_default().as_encoded_bytes())
            };
            for place in Vec::from_iter(not_yet_mentioned.extract_if(.., is_named)) {
                let network = NetworkFile::read(&repository.root().join(&place))?;
                self.add(&place, network.hash, network.path, None);
                self.untracked.push(place);
            }
        }
        Ok(())
    }

    fn add_files_of_options(&mut self, request: &SourceRequest, tree: &Path) -> Result<()> {
        for (number, (_, value)) in request.options.iter().enumerate() {
            let path = request.options_folder.join(value);
            if path.is_file() && !is_in(tree, value) {
                let hash =
                    hash_file(&path).map_err(|cause| GitError::Unreadable(path.clone(), cause))?;
                let place = Path::new(OWN_FOLDER)
                    .join(format!("option-{number}"))
                    .join(path.file_name().unwrap_or_default());
                self.add(&place, hash, Some(path), Some(value.clone()));
            }
        }
        Ok(())
    }

    /// Adds all that is in a folder: the small files as one archive, and the large ones as they are.
    fn archive(&mut self, folder: &Path, name: &str) -> io::Result<()> {
        let path = self.folder.path().join(name);
        let mut archive = tar::Builder::new(BufWriter::new(File::create(&path)?));
        archive.mode(tar::HeaderMode::Deterministic);
        archive.follow_symlinks(false);
        for file in files_in(folder)? {
            let whole = folder.join(&file);
            if whole.is_symlink() {
                archive.append_path_with_name(whole, file)?;
            } else if is_small_file(&whole) {
                let mut header = tar::Header::new_gnu();
                header.set_metadata_in_mode(&whole.metadata()?, tar::HeaderMode::Deterministic);
                header.set_mode(if is_executable_on_unix(&whole) { 0o755 } else { 0o644 });
                archive.append_data(&mut header, file, File::open(whole)?)?;
            } else {
                self.add(&file, hash_file(&whole)?, Some(whole), None);
            }
        }
        archive.into_inner()?.into_inner()?;
        self.add(&Path::new(OWN_FOLDER).join(name), hash_file(&path)?, Some(path), None);
        Ok(())
    }

    fn add(
        &mut self,
        place: &Path,
        hash: ContentHash,
        path: Option<PathBuf>,
        mention: Option<String>,
    ) {
        self.bundle.files.push(BundledFile {
            path: place.with_slashes(),
            mentions: Vec::from_iter(mention),
            hash,
            executable: path.as_deref().is_some_and(is_executable_on_unix),
            written: false,
        });
        self.paths.extend(path.map(|path| (hash, path)));
    }
}

/// Returns true if the text has the whole name: `testdata.bin` does not mention `data.bin`.
fn mentions(text: &[u8], name: &[u8]) -> bool {
    let is_part_of_a_name = |at: Option<usize>| {
        at.and_then(|at| text.get(at))
            .is_some_and(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
    };
    memchr::memmem::find_iter(text, name).any(|at| {
        !is_part_of_a_name(at.checked_sub(1)) && !is_part_of_a_name(Some(at + name.len()))
    })
}

fn is_in(tree: &Path, path: &str) -> bool {
    inside(Path::new(path)).is_ok_and(|path| tree.join(path).is_file())
}

fn is_small_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_ARCHIVED_BYTES)
}
