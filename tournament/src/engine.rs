//! An entrant: its settings, its files, and how it is started.

use std::{
    collections::HashSet,
    path::{Component, Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{Build, ContentHash, EngineBook, EngineRef, SourceFile, Target, TimeControl};

/// The most that one engine's files may weigh on a cluster.
pub const MAX_BUNDLE_BYTES: u64 = 512 << 20;
pub(crate) const MAX_BUNDLE_FILES: usize = 4_096;

/// An entrant of a tournament.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Engine {
    /// Unique within its tournament.
    pub name: String,
    /// What to run where none of `builds` fits.
    pub program: Program,
    /// Where `program` runs.
    pub target: Target,
    /// What to run instead on some machines. The first that fits wins.
    pub builds: Vec<Build>,
    /// What it speaks.
    pub protocol: Protocol,
    /// Names and values, set in this order.
    pub options: Vec<(String, String)>,
    /// Whether every `go` lists the legal moves.
    pub legal_moves: bool,
    /// Its own time control, for odds games.
    pub time_control: Option<TimeControl>,
    /// The names of the configurations that it plays; empty for all.
    pub configurations: Vec<String>,
    /// Whether it plays no more games.
    pub withdrawn: bool,
    /// Whether it may think on its opponent's time.
    pub ponder: bool,
    /// How many threads it is told to use, unless its options say.
    pub threads: Option<u32>,
    /// The memory that it needs, in MiB.
    pub memory_mb: Option<u64>,
    /// Whether each game gets a new process.
    pub restart: bool,
    /// Its own margin, instead of the tournament's.
    pub time_margin: Option<Duration>,
    /// Lines that it is sent before any other.
    pub init: Vec<String>,
    /// Whether its scores are from White's side, whoever moves.
    pub white_pov: bool,
    /// A book that makes its first moves for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub book: Option<EngineBook>,
    /// The name of the token that it belongs to, if it is registered or an author's. Only an
    /// arbiter sets this or `version`, and neither crosses the network.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The version in the registry that it is, whatever its `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<EngineRef>,
}

/// How an engine is spoken to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    /// The Universal Chess Interface.
    #[default]
    Uci,
    /// The XBoard protocol, version 2.
    Xboard,
}

/// What an engine runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    /// A bot inside the `rookery` binary.
    Builtin(Builtin),
    /// A user's own program.
    Bundle(Bundle),
    /// A bot in an arbiter's registry. The arbiter puts its bundle here before it stores anything.
    Registered(EngineRef),
    /// Nothing: a person moves, through the arbiter. No ordinary tournament has one.
    Person,
}

/// A bot inside the `rookery` binary.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Builtin {
    /// As in `rookery bot NAME`.
    pub name: String,
    /// Rises when its play changes.
    pub version: u32,
}

/// A command with the files that it needs, so that it runs on any worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    /// The program and its arguments, as typed. A program that is none of `files` is an
    /// interpreter, which each worker finds for itself.
    pub command: Vec<String>,
    /// Everything that the engine's folder holds.
    pub files: Vec<BundledFile>,
}

/// One file in an engine's folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BundledFile {
    /// Where it lies in the engine's folder.
    pub path: String,
    /// The words of the command and the option values that mean this file.
    pub mentions: Vec<String>,
    /// The hash of its content.
    pub hash: ContentHash,
    /// Whether it may be run.
    pub executable: bool,
    /// Whether the engine itself writes to it, so that a change is no sign of another engine.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub written: bool,
}

/// How to start an engine on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// An absolute path, or a bare name to look up in `PATH`.
    pub program: PathBuf,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// The folder that it starts in.
    pub dir: PathBuf,
    /// The options to set, in order.
    pub options: Vec<(String, String)>,
    /// The sandbox that it runs in, if any.
    pub confinement: Option<Confinement>,
    /// The files that it is run from, where they lie in the user's own folders and so may change.
    pub sources: Vec<SourceFile>,
}

/// The sandbox of one engine, which may read the folder that it starts in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confinement {
    /// The `rookery` binary, which sets the sandbox up.
    pub launcher: PathBuf,
    /// Absolute paths that it may not read, even if they lie among the system's files.
    pub hidden: Vec<PathBuf>,
    /// The most memory that it may use, in MiB.
    pub memory_mb: u64,
    /// How many cores it may keep busy.
    pub cores: u32,
}

impl Engine {
    /// An engine that plays every configuration with no options.
    pub fn new(name: String, program: Program) -> Self {
        Self {
            name,
            program,
            target: Target::default(),
            builds: Vec::new(),
            protocol: Protocol::Uci,
            options: Vec::new(),
            legal_moves: false,
            time_control: None,
            configurations: Vec::new(),
            withdrawn: false,
            ponder: false,
            threads: None,
            memory_mb: None,
            restart: false,
            time_margin: None,
            init: Vec::new(),
            white_pov: false,
            book: None,
            owner: None,
            version: None,
        }
    }

    /// Whether it stands for a person.
    pub fn is_person(&self) -> bool {
        matches!(self.program, Program::Person)
    }

    /// Whether it is entered for the configuration of this name.
    pub fn plays(&self, configuration: &str) -> bool {
        self.configurations.is_empty()
            || self.configurations.iter().any(|name| name == configuration)
    }

    /// What makes it the same engine in any tournament: its files' contents or its bot and version,
    /// with its arguments and options.
    pub fn identity(&self) -> ContentHash {
        let mut files: Vec<_> = self.files().iter().map(|file| file.hash.to_string()).collect();
        files.sort();
        let (command, options) = self.by_content();
        let builtin = match &self.program {
            Program::Builtin(builtin) => Some(builtin),
            Program::Bundle(_) | Program::Registered(_) | Program::Person => None,
        };
        let builds: Vec<_> =
            self.builds.iter().map(|build| (&build.target, build.bundle.by_content())).collect();
        let parts =
            serde_json::json!([builtin, files, command, options, self.threads, self.init, builds]);
        ContentHash::of(parts.to_string().as_bytes())
    }

    /// The command and the sorted options with each file named by its hash, so that moving one changes nothing.
    pub(crate) fn by_content(&self) -> (Vec<String>, Vec<(String, String)>) {
        let (command, mut options) = match &self.program {
            Program::Builtin(_) | Program::Registered(_) | Program::Person => {
                (Vec::new(), self.options.clone())
            }
            Program::Bundle(bundle) => {
                let hashed = |word: &String| bundle.rewrite(word, |file| file.hash.to_string());
                let options =
                    self.options.iter().map(|(name, value)| (name.clone(), hashed(value)));
                (bundle.by_content(), options.collect())
            }
        };
        options.sort();
        (command, options)
    }

    /// The files of all its builds, each content once.
    pub fn files(&self) -> Vec<&BundledFile> {
        let mut seen = HashSet::new();
        let files = self.bundles().flat_map(|bundle| &bundle.files);
        files.filter(|file| seen.insert(file.hash)).collect()
    }

    /// Every bundle that it may be run from, in order of choice.
    pub fn bundles(&self) -> impl Iterator<Item = &Bundle> {
        self.builds.iter().map(|build| &build.bundle).chain(match &self.program {
            Program::Builtin(_) | Program::Registered(_) | Program::Person => None,
            Program::Bundle(bundle) => Some(bundle),
        })
    }

    pub(crate) fn targets(&self) -> impl Iterator<Item = &Target> {
        self.builds.iter().map(|build| &build.target).chain([&self.target])
    }
}

impl Bundle {
    /// The command, with each file named by its hash.
    pub(crate) fn by_content(&self) -> Vec<String> {
        self.command.iter().map(|word| self.rewrite(word, |file| file.hash.to_string())).collect()
    }

    /// How to start the program once its files lie in `folder`, an absolute path.
    pub fn launch_in(&self, folder: &Path, options: &[(String, String)]) -> Launch {
        let typed = self.command.first().map_or("", String::as_str);
        let program = match self.file_meant_by(typed) {
            Some(file) => folder.join(&file.path),
            None if Path::new(typed).exists() => typed.into(),
            None => Path::new(typed).file_name().unwrap_or_default().into(),
        };
        let moved = |word: &str| self.rewrite(word, |file| file.path.clone());
        Launch {
            program,
            arguments: self.command.iter().skip(1).map(|word| moved(word)).collect(),
            dir: folder.to_owned(),
            options: options.iter().map(|(name, value)| (name.clone(), moved(value))).collect(),
            confinement: None,
            sources: Vec::new(),
        }
    }

    /// Replaces the file that `word` names, alone or as in `--net=FILE`.
    pub(crate) fn rewrite(&self, word: &str, with: impl Fn(&BundledFile) -> String) -> String {
        let rewritten = possible_paths(word).find_map(|path| {
            let prefix = &word[..word.len() - path.len()];
            self.file_meant_by(path).map(|file| format!("{prefix}{}", with(file)))
        });
        rewritten.unwrap_or_else(|| word.to_owned())
    }

    pub(crate) fn file_meant_by(&self, word: &str) -> Option<&BundledFile> {
        self.files.iter().find(|file| file.mentions.iter().any(|mention| mention == word))
    }

    /// Refuses a bundle that cannot be run, or laid out within one folder.
    pub fn check(&self) -> Result<(), String> {
        if self.command.first().is_none_or(String::is_empty) {
            return Err("its command is empty; name the program to run".into());
        }
        if self.command.iter().any(|word| word.contains('\0')) {
            return Err("its command holds a NUL character".into());
        }
        if self.files.len() > MAX_BUNDLE_FILES {
            return Err(format!("it has more than {MAX_BUNDLE_FILES} files; list fewer"));
        }
        let mut seen = HashSet::new();
        for BundledFile { path, .. } in &self.files {
            let inside =
                Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            if path.is_empty() || path.contains('\0') || !inside {
                return Err(format!("the path {path:?} does not lie inside the engine's folder"));
            }
            if !seen.insert(Path::new(path)) {
                return Err(format!("two of its files have the path {path:?}"));
            }
        }
        Ok(())
    }
}

/// The parts of a word that may name a file: all of it, and what follows the first `=`.
pub(crate) fn possible_paths(word: &str) -> impl Iterator<Item = &str> {
    std::iter::once(word).chain(word.split_once('=').map(|(_, value)| value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(path: &str, mention: &str) -> BundledFile {
        let hash = blake3::hash(path.as_bytes()).into();
        let mentions = vec![mention.into()];
        BundledFile { path: path.into(), mentions, hash, executable: false, written: false }
    }

    #[test]
    fn words_that_name_files_follow_them_into_the_folder() {
        let bundle = Bundle {
            command: ["../bot", "--net=/nets/a.nnue", "-q"].map(String::from).into(),
            files: vec![file("bot", "../bot"), file("a.nnue", "/nets/a.nnue")],
        };
        let launch =
            bundle.launch_in(Path::new("/w"), &[("EvalFile".into(), "/nets/a.nnue".into())]);
        assert_eq!(launch.program, Path::new("/w/bot"));
        assert_eq!(launch.arguments, ["--net=a.nnue", "-q"]);
        assert_eq!(launch.options, [("EvalFile".into(), "a.nnue".into())]);
    }

    #[test]
    fn a_path_that_leaves_the_folder_is_refused() {
        for path in ["../bot", "/bin/bot", "a/../../bot", ""] {
            let bundle = Bundle { command: vec!["bot".into()], files: vec![file(path, "bot")] };
            assert!(bundle.check().unwrap_err().contains("inside the engine's folder"), "{path}");
        }
    }
}
