//! What the name of a file says about it.

use std::path::{self, Path};

use rookery_os::program::without_exe_suffix;

/// Interpreters need their own installation, so a copy would not run: each worker uses its own.
const INTERPRETERS: [&str; 17] = [
    "bash", "bun", "dash", "deno", "dotnet", "env", "java", "julia", "lua", "node", "perl", "php",
    "pypy", "python", "ruby", "sh", "wine",
];
const CODE_EXTENSIONS: [&str; 12] =
    ["class", "dll", "jar", "jl", "js", "lua", "mjs", "php", "pl", "py", "rb", "sh"];

pub(crate) const NETWORK_EXTENSIONS: [&str; 9] =
    ["bin", "net", "nn", "nnue", "npz", "onnx", "pt", "safetensors", "weights"];

pub(crate) fn is_named_as_script(path: &Path) -> bool {
    path.extension().is_some_and(|own| CODE_EXTENSIONS.iter().any(|code| own == *code))
}

pub fn is_named_as_network(path: &Path) -> bool {
    path.extension().is_some_and(|own| NETWORK_EXTENSIONS.iter().any(|network| own == *network))
}

pub(crate) fn is_named_as_code_or_network(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_named_as_script(path)
        || is_named_as_network(path)
        || name.split('.').skip(1).any(|part| part == "so")
}

/// Returns whether a file's name says that an engine keeps what it learns there. A network that was
/// "learned" is not such a file.
pub fn is_named_for_learning(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
    says(&["learn", "experience"]) && !says(&["net", "nnue", "weight", "model"])
        || [".exp", ".lrn", ".log"].iter().any(|ending| name.ends_with(ending))
}

/// Returns whether a word, under this option or after this flag, names the engine's own log. A log
/// changes as the engine plays, so it is no part of the engine.
pub(crate) fn is_log(key: &str, word: &str) -> bool {
    let key = word.split_once('=').map_or(key, |(flag, _)| flag).to_ascii_lowercase();
    let says_log = key
        .split(|letter: char| !letter.is_ascii_alphabetic())
        .any(|part| part == "log" || part.contains("logfile"));
    says_log || word.ends_with(".log")
}

pub(crate) fn is_interpreter(typed: &str) -> bool {
    let name = without_exe_suffix(typed.rsplit(path::is_separator).next().unwrap_or(typed));
    INTERPRETERS
        .contains(&name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.'))
}
