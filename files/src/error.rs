//! What can be wrong with a tournament file, a board file or a bot.

use std::io;

use rookery_rules::{BoardError, nearest_name};
use rookery_tournament::{BadEngineRef, BadTimeControl, InvalidBot, InvalidTournament};

use crate::archive::ArchiveError;
use crate::bundler::BundlerError;
use crate::{BookError, EngineProgramError, Located, OpeningError, ProgramError};

pub(crate) const MAX_BUILDS: usize = 64;

/// Why a file cannot be used, and where.
pub type LoadError = Located<LoadCause>;

pub(crate) type Result<T, E = LoadError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum LoadCause {
    // Any file.
    #[error("cannot read it: {0}; check the path")]
    Unreadable(io::Error),
    #[error(transparent)]
    NotText(io::Error),
    #[error("too large: a {kind} is at most {limit}")]
    TooLarge { kind: &'static str, limit: &'static str },
    #[error("{}{hint}", in_plain_words(cause.message()))]
    Toml { cause: toml::de::Error, hint: &'static str },
    #[error("unknown key `{key}`; {}", suggest(key, known))]
    UnknownKey { key: String, known: Vec<String> },
    #[error("unknown key `{0}` in this table; move it above the first [table] of the file")]
    MisplacedKey(String),
    #[error(
        r"a backslash in double quotes starts an escape, such as \n; write the path in single quotes, as in 'C:\engines\new.exe', or with /"
    )]
    BackslashInPath,
    #[error("`{key}` cannot be {typed:?}; {}", suggest(typed, choices))]
    BadChoice { key: &'static str, typed: String, choices: Vec<String> },

    // Boards and openings.
    #[error(
        "{typed:?} is neither a built-in configuration nor a board file; {}",
        suggest(typed, known)
    )]
    UnknownBoard { typed: String, known: Vec<String> },
    #[error(transparent)]
    Board(#[from] BoardError),
    #[error(transparent)]
    BoardFile(LoadError),
    #[error("openings come from `file` or from `random_plies`; drop one")]
    TwoKindsOfOpenings,
    #[error(
        "`format`, `order`, `plies` and `start` are for a book; add its `file`, or use `random_plies` alone"
    )]
    BookKeysWithoutBook,
    #[error(transparent)]
    Book(#[from] BookError),
    #[error("configuration {configuration:?}: {cause}")]
    Openings { configuration: String, cause: OpeningError },

    // Tournaments.
    #[error("cannot draw a seed: {0}; set `seed`")]
    NoSeed(getrandom::Error),
    #[error(
        "`time_control` is missing; add it above the first table, as in `time_control = \"10+0.1\"`"
    )]
    NoTimeControl,
    #[error(transparent)]
    TimeControl(#[from] BadTimeControl),
    #[error("{0} is not a number of seconds from 0 to 86400")]
    BadSeconds(f64),
    #[error("`rounds` must be at least 1")]
    NoRounds,
    #[error("[{0}] needs `format = \"{0}\"`; add that, or drop the table")]
    TableOfOtherFormat(&'static str),
    #[error(
        "{0:.60?} is not a date with a time and a time zone; write it as in 2027-01-15T18:00:00+01:00, or with Z for UTC"
    )]
    BadTime(String),
    #[error(
        "{0:.100?} lies outside the uploaded files; put the tournament file in a zip with its books and boards"
    )]
    OutsideUpload(String),
    #[error(
        "an uploaded tournament file names only `registered` and `builtin` engines; upload each program as a bot first"
    )]
    ProgramInUpload,
    #[error(
        "the archive must hold one tournament file, a .toml with `configurations`, and it has {0}"
    )]
    TournamentFiles(usize),
    #[error("this format needs an [sprt] table, with `elo0` and `elo1`")]
    NoSprtTable,
    #[error("no engine is called {name:?}; {}", suggest(name, known))]
    UnknownChallenger { name: String, known: Vec<String> },
    #[error(transparent)]
    Tournament(#[from] InvalidTournament),

    // Tunes and datagens.
    #[error("this format needs a [{0}] table, with {1}")]
    NoTable(&'static str, &'static str),
    #[error("a tune needs either `parameters`, with at least one name or pattern, or `file`")]
    ParametersOrFile,
    #[error(transparent)]
    Parameter(#[from] crate::ParameterError),
    #[error(
        "`rounds` is not for a tune or a datagen, whose length is its `games` or its `positions`"
    )]
    RoundsInSelfPlay,
    #[error("`genfens` makes its own moves, and takes only a `file` and `max_score` beside it")]
    KeysBesideGenfens,
    #[error("all of a datagen's configurations must have the same `max_score`")]
    SeveralMaxScores,

    // Engines.
    #[error(
        "an engine needs exactly one of `command = \"./program\"`, `git = \"URL\"`, `builtin = \"alphabeta\"` and `registered = \"mine@3\"`"
    )]
    NotOneProgram,
    #[error("a built-in engine takes no `files` or `dir`")]
    BuiltinWithFiles,
    #[error("a `registered` engine takes no `command` or `builtin`")]
    RegisteredWithProgram,
    #[error("a `registered` engine takes no `files`, `dir`, `protocol` or `ponder`")]
    RegisteredWithFiles,
    #[error(transparent)]
    EngineRef(#[from] BadEngineRef),
    #[error("`configurations` is empty; leave it out to play them all")]
    NoConfigurations,
    #[error("an engine has at most {MAX_BUILDS} builds; list fewer")]
    TooManyBuilds,
    #[error("`platform` cannot be {0:?}; write one such as `x86_64-linux` or `aarch64-linux`")]
    BadPlatform(String),
    #[error(transparent)]
    Command(#[from] ProgramError),
    #[error(transparent)]
    Program(#[from] EngineProgramError),

    // Engines from Git.
    #[error(
        "an engine with `git` takes no `command`, `builds`, `builtin`, `registered`, `files` or `dir`; use `build`"
    )]
    GitWithProgram,
    #[error("`rev`, `build` and `bench` are for an engine with `git`")]
    GitKeysWithoutGit,
    #[error(transparent)]
    Git(crate::GitError),
    #[error("preset {name:?}: {cause}")]
    Preset { name: String, cause: Box<LoadCause> },
    #[error("`max_score` is for `random_plies`")]
    MaxScoreWithoutRandomPlies,

    // Bots.
    #[error("it is a device, pipe or socket; give a file or a folder")]
    SpecialFile,
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error("it has no bot.toml; add one, with a line such as `command = \"./bot\"`")]
    NoManifest,
    #[error("`{0}` is no option; move it above [options]")]
    KeyAmongOptions(String),
    #[error("{0:?} is a folder; name the program in it")]
    CommandIsFolder(String),
    #[error(
        "no shell runs `command`, so {0:?} sets no variable; set it in a script, and name that script"
    )]
    VariableBeforeCommand(String),
    #[error(
        "the shell script {0:?} has Windows line endings, which a shell cannot read; save it with LF"
    )]
    ScriptWithCrlf(String),
    #[error(
        "{0:?} is not a Linux program, a script with a #! line, or a tar, tar.gz or zip archive; \
         build it for Linux, or name its interpreter in a bot.toml"
    )]
    NotAProgram(String),
    #[error(transparent)]
    BotFile(#[from] BundlerError),
    #[error(transparent)]
    Bot(#[from] InvalidBot),
}

/// Returns a hint with the choice nearest to what was typed, or with all choices if none is near.
fn suggest(typed: &str, choices: &[String]) -> String {
    match nearest_name(typed, choices) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("use one of `{}`", choices.join("`, `")),
    }
}

/// Replaces the Rust words in a message of serde's, which describes a wrong type only as text.
fn in_plain_words(message: &str) -> String {
    message
        .replace("missing field", "missing key")
        .replace("expected u32", "expected a whole number from 0 to 4294967295")
        .replace("expected u64", "expected a whole number from 0")
        .replace("a nonzero u32", "a whole number from 1")
        .replace("a nonzero u64", "a whole number from 1")
        .replace("expected i32", "expected a whole number")
        .replace("expected f64", "expected a number")
        .replace("expected a sequence", "expected a list in square brackets")
}
