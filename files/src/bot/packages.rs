//! A Python bot's packages. The author's pip chooses wheels for the workers, and each worker unpacks them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use rookery_tournament::{
    BundledFile, MAX_BUNDLE_BYTES, PACKAGES_FOLDER, Program, python_minor_version,
};
use serde::Deserialize;

use super::LoadedBot;
use crate::toml_file::TomlFile;
use crate::{LoadCause, LoadError, SourceFile};

const REQUIREMENTS: &str = "requirements.txt";
const PROJECT: &str = "pyproject.toml";
const MAX_PROJECT_BYTES: u64 = 1 << 20;
/// A wheel may need glibc 2.28, which Debian 10 and RHEL 8 have.
const GLIBC_MINOR_VERSIONS: std::ops::RangeInclusive<u8> = 17..=28;
/// The earliest time that a zip can hold. With it, a wheel that pip builds is the same every time.
const START_OF_1980: &str = "315532800";
const MAX_QUOTED_LINES: usize = 8;

/// The machines that packages are chosen for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PythonTarget {
    /// As in `x86_64-linux`.
    pub platform: String,
    /// 12 for Python 3.12.
    pub minor_version: u8,
}

#[derive(Debug, thiserror::Error)]
pub enum PackagesError {
    #[error(transparent)]
    Project(#[from] LoadError),
    #[error(
        "{PROJECT} lists its packages only for Poetry; put them in `dependencies` under [project], or in a {REQUIREMENTS}"
    )]
    Poetry,
    #[error("cannot run `python3 -m pip` to fetch the bot's packages: {0}; install Python and pip")]
    NoPython(io::Error),
    #[error("pip cannot fetch the bot's packages for Python 3.{} on {}; each needs a wheel for that, or must be pure Python. It says:\n{said}", target.minor_version, target.platform)]
    Pip { target: PythonTarget, said: String },
    #[error(
        "the requirement {0:?} is source code; build it into a wheel with `pip wheel`, and name that"
    )]
    NotAWheel(String),
    #[error(
        "with its packages, the bot is past the upload limit of 512 MiB; ask the operator to install them for all bots"
    )]
    TooLarge,
    #[error("cannot keep the bot's packages in a temporary folder: {0}")]
    Folder(#[from] io::Error),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProjectFile {
    project: ProjectTable,
    tool: toml::Table,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProjectTable {
    dependencies: Option<Vec<String>>,
}

/// What to ask pip for, from the folder that relative paths start in.
struct Requirements {
    folder: PathBuf,
    arguments: Vec<OsString>,
}

impl LoadedBot {
    /// Whether the bot has Python code, and a file that may list its packages.
    pub fn may_need_packages(&self) -> bool {
        let is_python = |file: &&BundledFile| file.path.ends_with(".py");
        self.engine.files().iter().any(is_python)
            && self.source_of(REQUIREMENTS).or(self.source_of(PROJECT)).is_some()
    }

    /// Returns 12 if the bot's command starts with `python3.12`.
    pub fn python_minor_version(&self) -> Option<u8> {
        python_minor_version(self.engine.bundles().next()?.command.first()?.rsplit('/').next()?)
    }

    /// Downloads the packages that the bot lists, and adds them to its files. Returns their file names. Blocks.
    pub fn add_packages(&mut self, target: &PythonTarget) -> Result<Vec<String>, PackagesError> {
        let Some(requirements) = self.requirements()? else { return Ok(Vec::new()) };
        let scratch = tempfile::tempdir()?;
        let wheels = requirements.download(target, scratch.path())?;
        self.temporary.push(scratch);
        let Program::Bundle(bundle) = &mut self.engine.program else { return Ok(Vec::new()) };
        let mut names = Vec::new();
        for SourceFile { path, hash, size, .. } in wheels {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if !name.ends_with(".whl") {
                return Err(PackagesError::NotAWheel(name));
            }
            let place = format!("{PACKAGES_FOLDER}/{name}");
            bundle.files.push(BundledFile {
                path: place,
                mentions: Vec::new(),
                hash,
                executable: false,
                written: false,
            });
            self.sources.push((path, size));
            names.push(name);
        }
        if self.sources.iter().map(|(_, size)| size).sum::<u64>() > MAX_BUNDLE_BYTES {
            return Err(PackagesError::TooLarge);
        }
        let mut python = "python3".to_owned();
        // Compiled packages work with only one platform and one version of Python.
        if names.iter().any(|name| !name.ends_with("-none-any.whl")) {
            python = format!("python3.{}", target.minor_version);
            self.engine.target.platform.clone_from(&target.platform);
            if bundle.command[0].ends_with("python3") {
                bundle.command[0].clone_from(&python);
            }
        }
        if !names.is_empty() {
            bundle.build =
                Some(unpacking_script(&python) + bundle.build.as_deref().unwrap_or_default());
        }
        Ok(names)
    }

    fn source_of(&self, place: &str) -> Option<&Path> {
        let position =
            self.engine.bundles().next()?.files.iter().position(|file| file.path == place)?;
        Some(&self.sources.get(position)?.0)
    }

    fn requirements(&self) -> Result<Option<Requirements>, PackagesError> {
        let beside =
            |file: &Path, arguments| Requirements { folder: file.with_file_name(""), arguments };
        if let Some(file) = self.source_of(REQUIREMENTS) {
            return Ok(Some(beside(file, vec!["--requirement".into(), file.into()])));
        }
        let Some(file) = self.source_of(PROJECT) else { return Ok(None) };
        let too_large = LoadCause::TooLarge { kind: PROJECT, limit: "1 MiB" };
        let ProjectFile { project, tool } =
            TomlFile::read(file, MAX_PROJECT_BYTES, too_large)?.parse_any_keys()?;
        match project.dependencies {
            None if tool.contains_key("poetry") => Err(PackagesError::Poetry),
            Some(names) if !names.is_empty() => Ok(Some(beside(
                file,
                ["--".to_owned()].into_iter().chain(names).map(Into::into).collect(),
            ))),
            _ => Ok(None),
        }
    }
}

impl Requirements {
    /// Returns the wheels, in the order of their names.
    fn download(
        &self,
        target: &PythonTarget,
        scratch: &Path,
    ) -> Result<Vec<SourceFile>, PackagesError> {
        let (chosen, built_here) = (scratch.join("chosen"), scratch.join("built"));
        [&chosen, &built_here].iter().try_for_each(fs::create_dir)?;
        let architecture = target.platform.split('-').next().unwrap_or_default();
        let download = || {
            let mut pip = self.pip("download");
            pip.args([
                "--only-binary=:all:",
                "--implementation=cp",
                &format!("--python-version=3.{}", target.minor_version),
            ]);
            pip.args(
                GLIBC_MINOR_VERSIONS
                    .rev()
                    .map(|minor| format!("--platform=manylinux_2_{minor}_{architecture}")),
            );
            pip.arg(format!("--platform=manylinux2014_{architecture}"));
            self.run(pip.arg("--find-links").arg(&built_here).arg("--dest").arg(&chosen), target)
        };
        if let Err(first_failure) = download() {
            // Some packages are published only as source, as python-chess is. A wheel that is built here suits
            // any machine if the package is pure Python, and otherwise the second download refuses it.
            // Without PEP 517, Debian's pip runs a `setup.py` that `PYTHONSAFEPATH` keeps from importing its package.
            self.run(
                self.pip("wheel").args(["--use-pep517", "--wheel-dir"]).arg(&built_here),
                target,
            )
            .map_err(|_| first_failure)?;
            download()?;
        }
        let wheels = fs::read_dir(chosen)?.map(|entry| SourceFile::read(&entry?.path()));
        let mut wheels = wheels.collect::<io::Result<Vec<_>>>()?;
        wheels.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(wheels)
    }

    fn pip(&self, subcommand: &str) -> Command {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", subcommand, "--quiet", "--no-input", "--disable-pip-version-check"]);
        // `PYTHONSAFEPATH` keeps the bot's own modules from being taken for Python's.
        pip.current_dir(&self.folder)
            .env("PYTHONSAFEPATH", "1")
            .env_remove("ROOKERY_TOKEN")
            .env("SOURCE_DATE_EPOCH", START_OF_1980);
        pip
    }

    fn run(&self, pip: &mut Command, target: &PythonTarget) -> Result<(), PackagesError> {
        let output = pip.args(&self.arguments).output().map_err(PackagesError::NoPython)?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let lines = Vec::from_iter(stderr.lines().map(|line| format!("  {line:.300}")));
        let said = lines[lines.len().saturating_sub(MAX_QUOTED_LINES)..].join("\n");
        if output.status.success() {
            Ok(())
        } else {
            Err(PackagesError::Pip { target: target.clone(), said })
        }
    }
}

/// Returns the start of a build that unpacks the wheels. It also compiles them, which each start would otherwise do.
fn unpacking_script(python: &str) -> String {
    format!(
        r#"cd {PACKAGES_FOLDER} || exit
for wheel in *.whl; do
  {python} -I -m zipfile -e "$wheel" . && rm "$wheel" || exit
done
for folder in *.data/purelib *.data/platlib; do
  [ ! -d "$folder" ] || cp -R "$folder"/. . || exit
done
{python} -I -m compileall -qq -x /tests/ --invalidation-mode unchecked-hash .
export PYTHONPATH="$PWD"
cd ..
"#
    )
}
