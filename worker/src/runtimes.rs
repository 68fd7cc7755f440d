//! Finding the interpreters, compilers and packages that engines can use on this machine.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rookery_os::file::is_executable;
use rookery_os::program::{command_name, is_installed_program};
use rookery_tournament::{is_runtime_name, is_well_known_runtime};

/// Returns the names to declare: the well-known programs in `search_path`, each of the folders that the
/// operator has `added`, and the Python packages in the first of those that has a Python.
pub fn find_runtimes(search_path: &[PathBuf], added: &[PathBuf]) -> Vec<String> {
    let programs = search_path.iter().flat_map(|folder| entries(folder));
    let programs = programs
        .filter(|path| is_well_known_runtime(&command_name(path)) && is_installed_program(path));
    let mut names: BTreeSet<_> =
        programs.chain(added.iter().cloned()).map(|path| command_name(&path)).collect();
    let python = added.iter().find(|folder| is_executable(&folder.join("bin/python3")));
    let versions = python.into_iter().flat_map(|folder| entries(&folder.join("lib")));
    let installed = versions.flat_map(|version| entries(&version.join("site-packages")));
    names.extend(installed.filter_map(|path| package_name(&name_of(&path))));
    names.into_iter().filter(|name| is_runtime_name(name)).collect()
}

/// Returns the folder of the toolchain that rustup would use. It lies in a home, which the sandbox hides.
pub fn rust_toolchain() -> Option<PathBuf> {
    let answer = Command::new("rustc")
        .args(["--print", "sysroot"])
        .env("RUSTUP_AUTO_INSTALL", "0")
        .output()
        .ok()?;
    let folder = PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim_end());
    folder.parent()?.ends_with("toolchains").then_some(folder)
}

/// Returns `scikit-learn` for `scikit_learn-1.5.0.dist-info`.
fn package_name(folder: &str) -> Option<String> {
    Some(folder.strip_suffix(".dist-info")?.split('-').next()?.replace('_', "-").to_lowercase())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
