//! Acting as `rookery match` when the binary has been copied under another runner's name.
//!
//! OpenBench and Fishtest ask their runner for its version, and replace one that they do not accept.

use std::env;
use std::path::{Path, PathBuf};

use super::Arguments;
use crate::{Output, Result};

/// The release of fastchess whose flags and output `match` follows.
const FASTCHESS_VERSION: &str = "1.8.2";
const MAX_WORKER_SOURCE_BYTES: u64 = 1 << 20;

/// Runs `match` if the binary's name begins with `fastchess` or `cutechess`, or returns `None`.
pub fn run_if_aliased() -> Option<Result<()>> {
    let mut arguments = env::args_os();
    let program = PathBuf::from(arguments.next()?);
    let name = program.file_name()?.to_str()?;
    if !name.starts_with("fastchess") && !name.starts_with("cutechess") {
        return None;
    }
    let mut words: Vec<_> = arguments.map(|word| word.to_string_lossy().into_owned()).collect();
    let out = Output { json: false };
    match words.first().map(String::as_str) {
        None => words.push("-help".into()),
        Some("--version" | "-version" | "-v") if name.starts_with("fastchess") => {
            return Some(out.text(fastchess_version(&program)));
        }
        // A match starts this same file again, for a built-in bot or the tracer.
        Some(word) if !word.starts_with('-') => return None,
        Some(_) if name.starts_with("cutechess") => {
            words.splice(..0, ["-output".into(), "format=cutechess".into()]);
        }
        Some(_) => {}
    }
    Some(super::run(Arguments { words }, out))
}

/// OpenBench reads the first version number, and Fishtest the commit at the end of that line.
fn fastchess_version(program: &Path) -> String {
    let commit = commit_that_fishtest_wants(program).unwrap_or_else(|| "0".repeat(8));
    let own = env!("CARGO_PKG_VERSION");
    format!(
        "fastchess alpha {FASTCHESS_VERSION} 00000000-{commit}\nThis is Rookery {own}, standing in for fastchess."
    )
}

/// Fishtest's worker keeps its runner in `testing/`, beside `worker.py`, and an update of the worker
/// may ask for another commit.
fn commit_that_fishtest_wants(program: &Path) -> Option<String> {
    let worker = std::path::absolute(program).ok()?.parent()?.parent()?.join("worker.py");
    let source = rookery_text::read(&worker, MAX_WORKER_SOURCE_BYTES).ok()?;
    let value = source.lines().find_map(|line| line.strip_prefix("FASTCHESS_SHA"))?;
    Some(value.split(['"', '\'']).nth(1)?.chars().take_while(char::is_ascii_hexdigit).collect())
}
