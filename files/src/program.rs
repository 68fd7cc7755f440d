//! Finding an engine's program and files on this machine, and bundling them for any other.

use std::env::consts::EXE_SUFFIX;
use std::path::{self, Component, Path, PathBuf};

use rookery_os::path::PathExt;
use rookery_os::program::{find_installed, is_program, without_exe_suffix};
use rookery_tournament::{Bundle, possible_paths};

use crate::bundler::{Bundler, BundlerError, HashedFiles};
use crate::file_names::{is_interpreter, is_log};
use crate::launch::{Launch, NamedFile};
use crate::source_file::read_start;

const MAKE_EXECUTABLE: &str = if cfg!(windows) { "name a .exe file" } else { "`chmod +x` it" };

/// What a user has written about an engine's program and files.
pub(crate) struct ProgramRequest<'a> {
    pub command: &'a [String],
    pub files: &'a [&'a str],
    pub options: &'a [(String, String)],
    /// The folder that the engine starts in. Paths are tried from here, and then from `base`.
    pub dir: &'a Path,
    pub base: &'a Path,
}

/// Why an engine's program, or one of its files, cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    #[error("`dir` is {0}, which is not a folder")]
    DirIsNoFolder(PathBuf),
    #[error("name the engine's program")]
    NoCommand,
    #[error("`command` is empty; name the program to run")]
    EmptyCommand,
    #[error("the command has an unclosed quote; close it, or write a list of strings")]
    UnclosedQuote,
    #[error("the script {0} does not exist")]
    NoScript(PathBuf),
    #[error("{0} has Windows line ends, which break its #! line; save it with LF")]
    WindowsLineEnds(PathBuf),
    #[error("{0} is a folder; name the program in it")]
    IsFolder(PathBuf),
    #[error("{0} is not executable; {MAKE_EXECUTABLE}, or put its interpreter first in `command`")]
    NotExecutable(PathBuf),
    #[error(
        "the program {typed:?} is not found in {dir} or in PATH; install it, or give its path in `command`"
    )]
    NotInstalled { typed: String, dir: PathBuf },
    #[error(
        "the program {typed:?} is not found: {path} does not exist; build it, or fix `command`"
    )]
    NotFound { typed: String, path: PathBuf },
    /// `index` counts the entries of `files`.
    #[error("{path} does not exist; fix `files`")]
    ListedNotFound { index: usize, path: PathBuf },
    #[error("{cause}")]
    Listed { index: usize, cause: BundlerError },
    #[error(transparent)]
    File(#[from] BundlerError),
}

#[derive(Debug, thiserror::Error)]
#[error("engine {engine:?}: {cause}")]
pub struct EngineProgramError {
    pub engine: String,
    pub cause: ProgramError,
}

impl ProgramRequest<'_> {
    /// Returns the engine as a bundle, and how to start it where it is.
    pub fn find(&self, hashed: &mut HashedFiles) -> Result<(Bundle, Launch), ProgramError> {
        let (dir, base) = (absolute(self.dir), absolute(self.base));
        if !dir.is_dir() {
            return Err(ProgramError::DirIsNoFolder(dir));
        }
        let locate = |word: &str| {
            [&dir, &base].into_iter().map(|from| absolute(&from.join(word))).find(|it| it.exists())
        };
        let command = self.command.split_first().filter(|(typed, _)| !typed.is_empty());
        let (typed, arguments) = command.ok_or(ProgramError::EmptyCommand)?;
        // A program of that name beside the tournament file is most likely another build.
        let nearby = [format!("{typed}{EXE_SUFFIX}"), typed.clone()]
            .iter()
            .find_map(|name| locate(name).filter(|path| resolves_from_dir(&dir, name, path)));
        let program = find_program(typed, nearby, &dir)?;

        let mut bundler = Bundler::new(dir.clone());
        if !is_installed_interpreter(typed, &program) || arguments.is_empty() {
            bundler.add(&program, std::slice::from_ref(typed))?;
        } else if let Some(script) = arguments.iter().find(|word| !word.starts_with('-'))
            && locate(script).is_some_and(|path| !resolves_from_dir(&dir, script, &path))
        {
            return Err(ProgramError::NoScript(absolute(&dir.join(script))));
        }
        let flags = self.command.iter().map(|word| if word.starts_with('-') { word } else { "" });
        let options = self.options.iter().map(|(name, value)| (name.as_str(), value));
        let words = flags.zip(arguments).chain(options).filter(|(key, word)| !is_log(key, word));
        let file = |text: &str| Some((text.to_owned(), locate(text).filter(|it| it.is_file())?));
        let named: Vec<_> =
            words.filter_map(|(_, word)| possible_paths(word).find_map(file)).collect();
        for (mention, path) in &named {
            bundler.add(path, std::slice::from_ref(mention))?;
        }
        for (index, typed) in self.files.iter().enumerate() {
            let missing = || ProgramError::ListedNotFound { index, path: dir.join(typed) };
            let added = bundler.add(&locate(typed).ok_or_else(missing)?, &[]);
            added.map_err(|cause| ProgramError::Listed { index, cause })?;
        }
        let (files, sources) = bundler.finish(hashed)?;

        let named = named.into_iter().map(|(mention, source)| {
            // The engine reads a path from `dir`, and needs help only with one found from `base`.
            let path = if dir.join(&mention).exists() { Path::new(&mention) } else { &source };
            NamedFile { hash: hashed[&source].hash, path: path.display().to_string(), mention }
        });
        let mut launch =
            Launch::new(program, arguments.to_vec(), dir.clone()).with_named_files(named.collect());
        launch.sources = sources;
        Ok((Bundle { command: self.command.to_vec(), files, ..Bundle::default() }, launch))
    }
}

/// Returns the file name of the program, or of the script that an interpreter runs.
pub fn default_name(command: &[String]) -> String {
    let program = command.iter().find(|word| !is_interpreter(word) && !word.starts_with('-'));
    let name = program.or(command.first()).and_then(|word| Path::new(word).file_name());
    without_exe_suffix(&name.unwrap_or_default().to_string_lossy()).to_owned()
}

fn find_program(typed: &str, nearby: Option<PathBuf>, dir: &Path) -> Result<PathBuf, ProgramError> {
    let is_bare = !typed.contains(path::is_separator);
    match nearby {
        Some(path) if has_windows_shebang(&path) && cfg!(unix) => {
            Err(ProgramError::WindowsLineEnds(path))
        }
        Some(path) if is_program(&path) => Ok(path),
        _ if is_bare && let Some(path) = find_installed(typed) => Ok(absolute(&path)),
        Some(path) if path.is_dir() => Err(ProgramError::IsFolder(path)),
        Some(path) => Err(ProgramError::NotExecutable(path)),
        None if is_bare => Err(ProgramError::NotInstalled { typed: typed.into(), dir: dir.into() }),
        None => {
            Err(ProgramError::NotFound { typed: typed.into(), path: absolute(&dir.join(typed)) })
        }
    }
}

/// Returns whether a `#!` line ends in CR, which the kernel takes as part of the interpreter's name.
fn has_windows_shebang(path: &Path) -> bool {
    let start = read_start(path).unwrap_or_default();
    start.starts_with(b"#!")
        && start.split(|&byte| byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"))
}

/// Returns whether `path`, which `typed` was found to mean, is what an engine that starts in `dir`
/// should get.
fn resolves_from_dir(dir: &Path, typed: &str, path: &Path) -> bool {
    path.starts_with(dir) || dir.join(typed).exists()
}

/// Returns whether `program` is an installed interpreter, and not a user's program of the same name.
fn is_installed_interpreter(typed: &str, program: &Path) -> bool {
    let is_in_path = find_installed(&program.file_name().unwrap_or_default().to_string_lossy())
        .is_some_and(|found| found.real_path().ok() == program.real_path().ok());
    let folder = program.parent().unwrap_or(program);
    let is_in_a_prefix = folder.ends_with("bin") && folder.with_file_name("lib").is_dir();
    is_interpreter(typed) && (is_in_path || is_in_a_prefix)
}

/// Resolves `..` as the kernel does, and leaves other links alone: a program may act on the name it is run by.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let whole = path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    whole
        .components()
        .fold(PathBuf::new(), |mut so_far, part| {
            if part == Component::ParentDir {
                so_far = so_far.real_path().unwrap_or(so_far);
                so_far.pop();
            } else {
                so_far.push(part);
            }
            so_far
        })
        .with_case_as_on_disk()
}
