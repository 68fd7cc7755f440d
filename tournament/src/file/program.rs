//! Finding an engine's program and files on this machine, and bundling them for any other.

use std::{
    fs,
    io::Read,
    os::unix::fs::PermissionsExt,
    path::{self, Component, Path, PathBuf},
};

use super::layout::{Finder, Mentions};
use crate::{
    Bundle, Launch,
    engine::{MAX_BUNDLE_FILES, possible_paths},
};

/// These need their own installation, so a copy would not run: each worker uses its own.
const INTERPRETERS: [&str; 17] = [
    "bash", "bun", "dash", "deno", "dotnet", "env", "java", "julia", "lua", "node", "perl", "php",
    "pypy", "python", "ruby", "sh", "wine",
];

/// Debian installs engines here, and leaves it out of root's `PATH`.
const GAMES_FOLDER: &str = "/usr/games";

/// What a tournament file says of one engine.
pub(super) struct Wanted<'a> {
    pub command: &'a [String],
    pub files: &'a [&'a str],
    pub options: &'a [(String, String)],
    /// The folder that it starts in. The paths in `options` and `files` are tried from here, then
    /// from `base`.
    pub dir: &'a Path,
    pub base: &'a Path,
}

pub(super) struct NotFound {
    pub key: Key,
    pub message: String,
}

/// The key whose value is at fault.
pub(super) enum Key {
    Command,
    Dir,
    File(usize),
}

impl Finder {
    /// The engine as a bundle, and how to start it where it is.
    pub fn find(&mut self, wanted: &Wanted<'_>) -> Result<(Bundle, Launch), NotFound> {
        let at = |key| move |message| NotFound { key, message };
        let (dir, base) = (absolute(wanted.dir), absolute(wanted.base));
        if !dir.is_dir() {
            return Err(at(Key::Dir)(format!("`dir` is {}, which is not a folder", dir.display())));
        }
        let locate = |word: &str| {
            [&dir, &base]
                .into_iter()
                .map(|from| absolute(&from.join(word)))
                .find(|path| path.exists())
        };

        let Some((typed, arguments)) =
            wanted.command.split_first().filter(|(typed, _)| !typed.is_empty())
        else {
            return Err(at(Key::Command)("`command` is empty; name the program to run".into()));
        };
        // A program of that name beside the tournament file is most likely another build.
        let program = find_program(
            typed,
            locate(typed).filter(|path| resolves_from_dir(&dir, typed, path)),
            &dir,
        )
        .map_err(at(Key::Command))?;
        let mut mentions = Mentions::new();
        if is_installed_interpreter(typed, &program) && !arguments.is_empty() {
            let script = arguments.iter().find(|word| !word.starts_with('-'));
            let misplaced = |word: &&String| {
                locate(word).is_some_and(|path| !resolves_from_dir(&dir, word, &path))
            };
            if let Some(script) = script.filter(misplaced) {
                let missing = absolute(&dir.join(script));
                return Err(at(Key::Command)(format!(
                    "the script {} does not exist",
                    missing.display()
                )));
            }
        } else {
            mentions.insert(program.clone(), vec![typed.clone()]);
        }
        let mut in_place = |key: &str, word: &String| {
            if is_log(key, word) {
                return word.clone();
            }
            let named = possible_paths(word)
                .find_map(|text| Some((text, locate(text).filter(|path| path.is_file())?)));
            let Some((text, path)) = named else { return word.clone() };
            mentions.entry(path.clone()).or_default().push(text.to_owned());
            // The engine reads the path from `dir`; it needs help only with one found from `base`.
            if dir.join(text).exists() {
                word.clone()
            } else {
                format!("{}{}", &word[..word.len() - text.len()], path.display())
            }
        };
        let mut launch = Launch {
            arguments: wanted
                .command
                .iter()
                .zip(arguments)
                .map(|(before, word)| {
                    in_place(if before.starts_with('-') { before } else { "" }, word)
                })
                .collect(),
            options: wanted
                .options
                .iter()
                .map(|(name, value)| (name.clone(), in_place(name, value)))
                .collect(),
            program,
            dir: dir.clone(),
            confinement: None,
            sources: Vec::new(),
        };
        for (index, typed) in wanted.files.iter().enumerate() {
            let path = locate(typed).ok_or_else(|| {
                format!("{} does not exist; fix `files`", dir.join(typed).display())
            });
            path.and_then(|path| add_listed(path, &mut mentions)).map_err(at(Key::File(index)))?;
        }
        let files;
        (files, launch.sources) = self.lay_out(mentions, &dir).map_err(at(Key::Command))?;
        Ok((Bundle { command: wanted.command.to_vec(), files }, launch))
    }
}

/// Splits a command as a shell would, unless the whole line is a path with spaces.
pub(super) fn split(line: &str, dir: &Path) -> Result<Vec<String>, String> {
    if dir.join(line).is_file() {
        return Ok(vec![line.to_owned()]);
    }
    shlex::split(line).ok_or_else(|| {
        "the command has an unclosed quote; close it, or write a list of strings".into()
    })
}

/// The file name of the program, or of the script that an interpreter runs.
pub fn default_name(command: &[String]) -> String {
    let telling = command
        .iter()
        .find(|word| !is_interpreter(word) && !word.starts_with('-'))
        .or(command.first());
    telling
        .and_then(|word| Path::new(word).file_name())
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn find_program(typed: &str, nearby: Option<PathBuf>, dir: &Path) -> Result<PathBuf, String> {
    let installed =
        || which::which(typed).or_else(|_| which::which_in(typed, Some(GAMES_FOLDER), dir)).ok();
    match nearby {
        Some(path) if has_windows_shebang(&path) => Err(format!(
            "{} has Windows line ends, which break its #! line; save it with LF",
            path.display()
        )),
        Some(path) if is_executable(&path) => Ok(path),
        _ if is_bare(typed)
            && let Some(path) = installed() =>
        {
            Ok(absolute(&path))
        }
        Some(path) if path.is_dir() => {
            Err(format!("{} is a folder; name the program in it", path.display()))
        }
        Some(path) => Err(format!(
            "{} is not executable; `chmod +x` it, or put its interpreter first in `command`",
            path.display()
        )),
        None if is_bare(typed) => Err(format!(
            "the program {typed:?} is not found in {} or in PATH; install it, or give its path in `command`",
            dir.display()
        )),
        None => Err(format!(
            "the program {typed:?} is not found: {} does not exist; build it, or fix `command`",
            absolute(&dir.join(typed)).display()
        )),
    }
}

/// Adds a file that `files` lists, or everything in a folder that it lists.
fn add_listed(path: PathBuf, mentions: &mut Mentions) -> Result<(), String> {
    if mentions.len() > MAX_BUNDLE_FILES {
        return Err(format!("it has more than {MAX_BUNDLE_FILES} files; list fewer"));
    }
    if path.is_file() {
        mentions.entry(path).or_default();
        return Ok(());
    }
    let unreadable = |cause| format!("cannot read {}: {cause}", path.display());
    fs::read_dir(&path)
        .map_err(unreadable)?
        .try_for_each(|entry| add_listed(entry.map_err(unreadable)?.path(), mentions))
}

/// Whether a word, under this option or after this flag, names the engine's own log. That changes
/// as the engine plays, so it is no part of the engine.
pub(super) fn is_log(key: &str, word: &str) -> bool {
    let key = word.split_once('=').map_or(key, |(flag, _)| flag).to_ascii_lowercase();
    let says_log = key
        .split(|letter: char| !letter.is_ascii_alphabetic())
        .any(|part| part == "log" || part.contains("logfile"));
    says_log || word.ends_with(".log")
}

/// The kernel would look for an interpreter whose name ends in a carriage return.
fn has_windows_shebang(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = fs::File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    start.starts_with(b"#!")
        && start.split(|&byte| byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"))
}

fn is_bare(typed: &str) -> bool {
    !typed.contains('/')
}

/// Whether `path`, which `typed` was found to mean, is what an engine that starts in `dir` should get.
fn resolves_from_dir(dir: &Path, typed: &str, path: &Path) -> bool {
    path.starts_with(dir) || dir.join(typed).exists()
}

/// Tells an installation from a program of the user's own that has an interpreter's name.
fn is_installed_interpreter(typed: &str, program: &Path) -> bool {
    let is_in_path = which::which_global(program.file_name().unwrap_or_default())
        .is_ok_and(|found| found.canonicalize().ok() == program.canonicalize().ok());
    let folder = program.parent().unwrap_or(program);
    let is_in_a_prefix = folder.ends_with("bin") && folder.with_file_name("lib").is_dir();
    is_interpreter(typed) && (is_in_path || is_in_a_prefix)
}

pub(super) fn is_interpreter(typed: &str) -> bool {
    let name = typed.rsplit('/').next().unwrap_or(typed);
    INTERPRETERS
        .contains(&name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.'))
}

pub(super) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Resolves `..` as the kernel does, and leaves other links alone: a program may act on the name it is run by.
pub(super) fn absolute(path: &Path) -> PathBuf {
    let whole = path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    whole.components().fold(PathBuf::new(), |mut so_far, part| {
        if part == Component::ParentDir {
            so_far = so_far.canonicalize().unwrap_or(so_far);
            so_far.pop();
        } else {
            so_far.push(part);
        }
        so_far
    })
}
