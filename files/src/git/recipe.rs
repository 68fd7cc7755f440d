//! Working out how to build an engine's source, as OpenBench would.

use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use rookery_os::path::PathExt;

use super::{GitError, Result, cargo};
use crate::bundler::inside;

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
/// Where engines keep their Makefiles, the likeliest first.
const USUAL_FOLDERS: [&str; 3] = ["", "src", "source"];
const MAX_FOLDER_DEPTH: usize = 2;
/// The value of `EXE`, unless `program` is set.
const DEFAULT_PROGRAM: &str = "rookery-engine";

/// How to build an engine. Every key is optional.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table, as in `{ dir = \"src\", command = \"make -j\", program = \"engine\" }`"
)]
pub struct BuildSettings {
    /// The folder to build in. The default is the one with the Makefile or the Cargo.toml.
    pub dir: Option<String>,
    /// A shell command, in place of `make` or `cargo build`.
    pub command: Option<String>,
    /// The program that the build makes, from `dir`.
    pub program: Option<String>,
    /// A neural network, from the top of the repository, which the build gets as `EVALFILE`.
    pub network: Option<String>,
    /// The compiler that `make` gets as `CC` or `CXX`.
    pub compiler: Option<String>,
}

pub(super) struct Recipe {
    /// Shell commands that start at the top of the source. They use `EVALFILE` if it is set.
    pub script: String,
    /// From the top of the source.
    pub program: PathBuf,
    pub needs: Vec<String>,
    /// The Cargo.toml whose dependencies the build needs, from the top of the source.
    pub cargo_manifest: Option<PathBuf>,
}

impl Recipe {
    /// `files` lists what is in the folder `source`.
    pub fn new(settings: &BuildSettings, source: &Path, files: &[PathBuf]) -> Result<Self> {
        let dir = match &settings.dir {
            Some(dir) if !source.join(relative("dir", dir)?).is_dir() => {
                return Err(GitError::NoSuchFolder(dir.clone()));
            }
            Some(dir) => relative("dir", dir)?,
            None if settings.command.is_some() => PathBuf::new(),
            None => build_folder(source, files),
        };
        let manifests = dir.ancestors().map(|folder| folder.join("Cargo.toml"));
        let cargo_manifest = manifests.into_iter().find(|path| source.join(path).is_file());
        let mut needs = Vec::from_iter(cargo_manifest.iter().map(|_| "cargo".to_owned()));
        let mut program = settings.program.clone().unwrap_or(DEFAULT_PROGRAM.to_owned());
        let makefile = makefile_in(&source.join(&dir));
        // Some Makefiles of Cargo projects are only a list of chores.
        let makefile = makefile.filter(|text| text.contains("EXE") || cargo_manifest.is_none());

        let command = match (&settings.command, makefile, &cargo_manifest) {
            (Some(command), ..) => command.clone(),
            (None, Some(makefile), _) => {
                let compiler = Compiler::choose(settings, &makefile, files)
                    .filter(|_| cargo_manifest.is_none());
                needs.extend(compiler.as_ref().and_then(Compiler::runtime));
                let compiler = compiler.map(|it| it.argument()).unwrap_or_default();
                format!(
                    "make -j\"$(nproc)\" EXE=\"$EXE\"{compiler} ${{EVALFILE:+\"EVALFILE=$EVALFILE\"}}"
                )
            }
            (None, None, Some(manifest)) => {
                if settings.program.is_none() {
                    program = format!("target/release/{}", cargo::program(&source.join(manifest))?);
                }
                let flags = if cargo::has_own_settings(source) {
                    ""
                } else {
                    "RUSTFLAGS=-Ctarget-cpu=native "
                };
                let name = Path::new(&program).file_name().unwrap_or_default();
                format!(
                    "{flags}cargo build --release --target-dir target --bin {}",
                    quoted(Path::new(name))
                )
            }
            // The program is in the repository, so there is nothing to build.
            (None, None, None) if settings.program.is_some() => ":".to_owned(),
            (None, None, None) => return Err(GitError::NoBuild),
        };
        let (folder, exe) = (quoted(&Path::new(".").join(&dir)), quoted(Path::new(&program)));
        // Make gets `EXE` as an argument, and would hand an exported one to unrelated Makefiles.
        let export = if settings.command.is_some() { "export EXE\n" } else { "" };
        let script = format!(
            "cd {folder} || exit\nEXE={exe}\n{export}(\n{command}\n) || exit\n\
             test -f \"$EXE\" -a -x \"$EXE\" || {{ echo \"The build made no program $EXE. Name the engine's program in build.program.\"; exit 1; }}\n"
        );
        Ok(Self { script, program: within_source(&dir, &program)?, needs, cargo_manifest })
    }
}

/// Returns the folder of the likeliest Makefile, or else of a Cargo.toml, or else the top.
fn build_folder(source: &Path, files: &[PathBuf]) -> PathBuf {
    let rank = |file: &PathBuf| {
        let folder = file.parent().filter(|folder| folder.iter().count() <= MAX_FOLDER_DEPTH)?;
        let is_makefile = MAKEFILES.iter().any(|name| file.ends_with(name));
        let takes_exe = is_makefile
            && makefile_in(&source.join(folder)).is_some_and(|text| text.contains("EXE"));
        let usual = USUAL_FOLDERS.iter().position(|usual| folder == Path::new(usual));
        // The lowest wins: a usual folder, then a Makefile with `EXE`, then Cargo, then the shallowest.
        let order = (usual.is_none(), !takes_exe, is_makefile, usual, folder.iter().count());
        (is_makefile || file.ends_with("Cargo.toml")).then(|| (order, folder.to_owned()))
    };
    files.iter().filter_map(rank).min().map(|(_, folder)| folder).unwrap_or_default()
}

fn makefile_in(folder: &Path) -> Option<String> {
    let bytes = MAKEFILES.iter().find_map(|name| fs::read(folder.join(name)).ok())?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

enum Compiler {
    Named(String),
    /// Clang if the Makefile prefers it and the worker has it, and otherwise GCC.
    Usual {
        is_cpp: bool,
        prefers_clang: bool,
    },
}

impl Compiler {
    /// Returns `None` for an engine that is not written in C or C++.
    fn choose(settings: &BuildSettings, makefile: &str, files: &[PathBuf]) -> Option<Self> {
        if let Some(name) = &settings.compiler {
            return Some(Self::Named(name.clone()));
        }
        let count = |extensions: &[&str]| {
            files
                .iter()
                .filter(|file| extensions.iter().any(|it| file.extension() == Some(it.as_ref())))
                .count()
        };
        let (c, cpp) = (count(&["c"]), count(&["cc", "cpp", "cxx"]));
        // The C files of a C++ engine are often a library for tablebases.
        let is_cpp = cpp >= c || cpp > 0 && !makefile.contains("$(CC)");
        let variable = if is_cpp { "CXX" } else { "CC" };
        let mut assignments = makefile.lines().filter_map(|line| line.split_once('='));
        let default =
            assignments.find(|(name, _)| name.trim_end_matches([' ', '\t', ':', '?']) == variable);
        let prefers_clang = default.is_some_and(|(_, value)| value.contains("clang"));
        (c + cpp > count(&["cs", "go", "java", "nim", "zig"]))
            .then_some(Self::Usual { is_cpp, prefers_clang })
    }

    fn runtime(&self) -> Option<String> {
        match self {
            Self::Named(name) => {
                rookery_tournament::is_well_known_runtime(name).then(|| name.clone())
            }
            Self::Usual { is_cpp, .. } => Some(if *is_cpp { "g++" } else { "gcc" }.to_owned()),
        }
    }

    fn argument(&self) -> String {
        match *self {
            Self::Named(ref name) => format!(
                " {}={}",
                if name.contains("++") { "CXX" } else { "CC" },
                quoted(Path::new(name))
            ),
            Self::Usual { is_cpp: true, prefers_clang: true } => {
                " CXX=$(command -v clang++ >/dev/null && echo clang++ || echo g++)".into()
            }
            Self::Usual { is_cpp: false, prefers_clang: true } => {
                " CC=$(command -v clang >/dev/null && echo clang || echo gcc)".into()
            }
            Self::Usual { is_cpp: true, .. } => " CXX=g++".into(),
            Self::Usual { is_cpp: false, .. } => " CC=gcc".into(),
        }
    }
}

fn relative(key: &'static str, path: &str) -> Result<PathBuf> {
    inside(Path::new(path)).map_err(|_| GitError::PathOutside { key, path: path.to_owned() })
}

/// Joins the paths. `program` may start by going up, as `../bin/engine` does.
fn within_source(dir: &Path, program: &str) -> Result<PathBuf> {
    match (program.strip_prefix("../"), dir.parent()) {
        (Some(rest), Some(parent)) => within_source(parent, rest),
        _ => Ok(dir.join(relative("program", program)?)),
    }
}

pub(super) fn quoted(path: &Path) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(&path.with_slashes())
        .unwrap_or_default()
        .into_owned()
}

#[test]
fn the_makefile_that_takes_exe_is_found_and_gets_the_compiler_of_the_engines_language() {
    let recipe = |files: &[(&str, &str)]| {
        let source = tempfile::tempdir().unwrap();
        for (path, text) in files {
            fs::create_dir_all(source.path().join(path).parent().unwrap()).unwrap();
            fs::write(source.path().join(path), text).unwrap();
        }
        let files = super::export::files_in(source.path()).unwrap();
        Recipe::new(&BuildSettings::default(), source.path(), &files)
    };
    let c = recipe(&[
        ("Makefile", "docs:"),
        ("src/makefile", "$(CC) -o $(EXE)"),
        ("src/a.c", ""),
        ("lib/Makefile", "EXE"),
    ])
    .unwrap();
    assert_eq!((c.program, c.script.contains(" CC=gcc ")), ("src/rookery-engine".into(), true));
    let cpp = recipe(&[
        ("code/Makefile", "CXX ?= clang++\nEXE = a"),
        ("code/a.cpp", ""),
        ("tb/a.c", ""),
        ("tb/b.c", ""),
    ])
    .unwrap();
    assert_eq!(
        (cpp.program, cpp.script.contains("echo clang++")),
        ("code/rookery-engine".into(), true)
    );
    assert!(matches!(recipe(&[("a.c", "")]), Err(GitError::NoBuild)));
}
