//! The modules and networks that an engine's own code names. Watching the engine start does not show
//! those that it loads only later, such as at its first move.

use std::path::{Path, PathBuf};
use std::{collections::BTreeSet, fs};

use rookery_os::file::is_executable;

use crate::file_names::{NETWORK_EXTENSIONS, is_named_as_script};

const MAX_SCRIPT_BYTES: u64 = 1 << 20;
/// A larger program is assumed to embed its network, and is not searched.
const MAX_PROGRAM_BYTES: u64 = 16 << 20;
const MAX_PATH_BYTES: usize = 200;

/// Returns the modules that these files import, and those that the modules import in turn.
pub fn modules<'a>(files: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<PathBuf> {
    let mut unread: Vec<_> = files.filter(|path| is_named_as_script(path)).cloned().collect();
    let mut modules = BTreeSet::new();
    while let Some(script) = unread.pop() {
        let imported = imported_by(&script).into_iter();
        unread.extend(imported.filter(|module| modules.insert(module.clone())));
    }
    modules
}

/// Returns the files that a script may import. For `from nets.small import load`, these are
/// whichever of `nets/small.py`, `load.py` and the packages' `__init__.py` exist. A JavaScript
/// module is named by its path, as in `./lib/util.js`.
fn imported_by(script: &Path) -> Vec<PathBuf> {
    let is_small = script.metadata().is_ok_and(|file| file.len() <= MAX_SCRIPT_BYTES);
    let text = is_small.then(|| fs::read_to_string(script).ok()).flatten().unwrap_or_default();
    let statements = text.lines().filter_map(|line| line.split('#').next());
    let imports = statements.filter(|line| line.contains("import") || line.contains("require"));
    let is_in_a_name = |c: char| c.is_alphanumeric() || "_./-".contains(c);
    let names = imports.flat_map(|line| line.split(|c| !is_in_a_name(c)));
    let extension = script.extension().unwrap_or_default().to_string_lossy();
    let paths = names.flat_map(|name| module_paths(name, &extension));
    paths.map(|path| script.with_file_name(path)).filter(|path| path.is_file()).collect()
}

/// Returns the possible paths of a module, relative to the script that imports it.
fn module_paths(name: &str, extension: &str) -> Vec<String> {
    if let Some(path) = name.strip_prefix("./") {
        let index = format!("{path}/index.{extension}");
        return vec![path.into(), format!("{path}.{extension}"), index];
    }
    let path = name.trim_matches('.').replace('.', "/");
    if path.is_empty() || name.contains('/') {
        return Vec::new();
    }
    let packages = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path.as_str()]);
    let initializers = packages.map(|package| format!("{package}/__init__.{extension}"));
    initializers.chain([format!("{path}.{extension}")]).collect()
}

/// Returns the networks whose paths from `dir` appear in the text of these scripts and programs.
pub fn networks<'a>(files: impl Iterator<Item = &'a PathBuf>, dir: &Path) -> BTreeSet<PathBuf> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_and_modules_named_by_path_are_found() {
        let dir = tempfile::tempdir().unwrap();
        let scripts =
            [("a.py", "import nets.small"), ("a.js", "import('./b.js'); require('./lib/c-d')")];
        let wanted = ["b.js", "lib/c-d.js", "nets/__init__.py", "nets/small.py"];
        for (name, text) in scripts.into_iter().chain(wanted.map(|name| (name, ""))) {
            let path = dir.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let found = modules(scripts.map(|(name, _)| dir.path().join(name)).iter());
        assert_eq!(found, wanted.map(|name| dir.path().join(name)).into());
    }
}
