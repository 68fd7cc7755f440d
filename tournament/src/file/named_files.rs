//! The modules and networks that an engine's own code names. Watching the engine start does not show
//! those that it loads only later, such as at its first move.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use super::program::is_executable;
use crate::source_file::{NETWORK_EXTENSIONS, is_named_as_script};

const MAX_SCRIPT_BYTES: u64 = 1 << 20;
/// A larger program has its network built in.
const MAX_PROGRAM_BYTES: u64 = 16 << 20;
const MAX_PATH_BYTES: usize = 200;

/// The modules that these files import, and those that the modules import in turn.
pub(super) fn modules<'a>(files: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<PathBuf> {
    let mut unread: Vec<_> = files.filter(|path| is_named_as_script(path)).cloned().collect();
    let mut modules = BTreeSet::new();
    while let Some(script) = unread.pop() {
        unread.extend(
            imported_by(&script).into_iter().filter(|module| modules.insert(module.clone())),
        );
    }
    modules
}

/// For `from nets.small import load` in `bot.py`, whichever of `nets/small.py` and `load.py` exist.
fn imported_by(script: &Path) -> Vec<PathBuf> {
    let is_small = script.metadata().is_ok_and(|file| file.len() <= MAX_SCRIPT_BYTES);
    let text = is_small.then(|| fs::read_to_string(script).ok()).flatten().unwrap_or_default();
    let statements = text.lines().filter_map(|line| line.split('#').next());
    let imports = statements.filter(|line| line.contains("import") || line.contains("require"));
    let names =
        imports.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)));
    let module = |name: &str| {
        let relative = name.trim_matches('.').replace('.', "/");
        let path = script.with_file_name(&relative).with_extension(script.extension()?);
        (!relative.is_empty() && path.is_file()).then_some(path)
    };
    names.filter_map(module).collect()
}

/// The networks whose paths from `dir` stand in the text of these scripts and programs.
pub(super) fn networks<'a>(
    files: impl Iterator<Item = &'a PathBuf>,
    dir: &Path,
) -> BTreeSet<PathBuf> {
    let is_small = |path: &Path| path.metadata().is_ok_and(|file| file.len() <= MAX_PROGRAM_BYTES);
    let code =
        files.filter(|path| (is_named_as_script(path) || is_executable(path)) && is_small(path));
    let mut networks = BTreeSet::new();
    for bytes in code.filter_map(|path| fs::read(path).ok()) {
        for ending in NETWORK_EXTENSIONS.map(|extension| format!(".{extension}")) {
            let ends = memchr::memmem::find_iter(&bytes, &ending).map(|at| at + ending.len());
            networks.extend(ends.filter_map(|end| file_named_at_end(&bytes[..end], dir)));
        }
    }
    networks
}

fn file_named_at_end(text: &[u8], dir: &Path) -> Option<PathBuf> {
    let is_in_a_path = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    let length = text.iter().rev().take(MAX_PATH_BYTES).take_while(is_in_a_path).count();
    let path = dir.join(str::from_utf8(&text[text.len() - length..]).ok()?);
    path.is_file().then_some(path)
}
