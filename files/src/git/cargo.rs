//! Asking Cargo for a project's program, and for the crates that it depends on.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::repository::output_of;
use super::{GitError, OWN_FOLDER, Result};

/// Returns the name of the program that `cargo run` would start.
pub(super) fn program(manifest: &Path) -> Result<String> {
    let manifest_path = format!("--manifest-path={}", manifest.display());
    let text = output_of(
        "cargo",
        &["metadata", "--no-deps", "--format-version=1", &manifest_path],
        &mut Command::new("cargo"),
    )?;
    let metadata: Value = serde_json::from_str(&text).unwrap_or_default();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let (mut programs, mut preferred) = (Vec::new(), None);
    for package in list(&metadata["packages"]) {
        let binaries =
            list(&package["targets"]).into_iter().filter(|target| target["kind"][0] == "bin");
        programs.extend(binaries.filter_map(|target| target["name"].as_str().map(str::to_owned)));
        if package["manifest_path"].as_str().map(Path::new) == Some(manifest) {
            preferred =
                package["default_run"].as_str().or(package["name"].as_str()).map(str::to_owned);
        }
    }
    match (preferred.filter(|name| programs.contains(name)), &programs[..]) {
        (Some(name), _) => Ok(name),
        (None, [only]) => Ok(only.clone()),
        _ => Err(GitError::WhichProgram(programs)),
    }
}

pub(super) fn has_own_settings(source: &Path) -> bool {
    source.join(".cargo").exists()
}

/// Downloads the crates that a project needs into `crates`, and makes the project in `source` use them from there.
pub(super) fn vendor(
    source: &Path,
    manifest: &Path,
    crates: &Path,
    may_download: bool,
) -> Result<()> {
    let older_name = source.join(".cargo/config");
    let settings = if older_name.exists() { older_name } else { source.join(".cargo/config.toml") };
    let own = fs::read_to_string(&settings).unwrap_or_default();
    if own.contains("[source.") {
        return Ok(());
    }
    let (manifest_path, folder) =
        (format!("--manifest-path={}", manifest.display()), format!("{OWN_FOLDER}/vendor"));
    let mut arguments = vec!["vendor", "--respect-source-config", &manifest_path, &folder];
    arguments.extend((!may_download).then_some("--offline"));
    let replacement = output_of("cargo", &arguments, Command::new("cargo").current_dir(crates))?;
    if replacement.contains("[source.") {
        // These settings win over any of a worker's user, since they are the nearest.
        // A link in the source could lead the write to the user's own settings.
        for link in
            [source.join(".cargo"), settings.clone()].iter().filter(|path| path.is_symlink())
        {
            fs::remove_file(link)?;
        }
        fs::create_dir_all(source.join(".cargo"))?;
        fs::write(settings, format!("{own}\n{replacement}\n"))?;
    }
    Ok(())
}
