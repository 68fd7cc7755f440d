//! What an engine may read and write, which Landlock enforces.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus,
    make_bitflags, path_beneath_rules,
};

use crate::sandbox::LauncherError;

/// An older kernel enforces the part that it knows. The seccomp filter covers the rest.
const NEWEST_ABI: ABI = ABI::V5;

/// Libraries and interpreters. All of /usr would take in /usr/src and /usr/local/etc.
#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/bin", "/lib", "/lib64", "/usr/bin", "/usr/games", "/usr/lib", "/usr/lib64", "/usr/libexec",
    "/usr/share", "/usr/local/bin", "/usr/local/lib", "/usr/local/lib64", "/usr/local/libexec",
    "/usr/local/share",
];

/// Files that dynamic loaders and language runtimes read.
#[rustfmt::skip]
const SYSTEM_INFO: &[&str] = &[
    "/dev/random", "/dev/urandom", "/dev/zero", "/etc/ld.so.cache", "/etc/localtime",
    "/proc/cpuinfo", "/proc/meminfo", "/proc/self/maps", "/proc/self/stat", "/proc/self/statm",
    "/proc/self/status", "/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
];

pub(super) fn is_system_file(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

pub fn restrict(folder: &Path, scratch: &Path, hidden: &[OsString]) -> Result<(), LauncherError> {
    let hidden: Vec<_> = hidden.iter().map(|path| resolve(Path::new(path))).collect();
    let mut readable = vec![folder.to_owned()];
    for path in SYSTEM.iter().chain(SYSTEM_INFO).filter_map(|path| fs::canonicalize(path).ok()) {
        add_all_but(&hidden, path, &mut readable);
    }
    match enforce(&readable, scratch) {
        Ok(RulesetStatus::NotEnforced) => Err(LauncherError::NoLandlock),
        Ok(_) => Ok(()),
        Err(cause) => Err(LauncherError::Landlock(cause.into())),
    }
}

fn enforce(readable: &[PathBuf], scratch: &Path) -> Result<RulesetStatus, RulesetError> {
    // Plain files only: a folder could lock the monitor out, and a link could mislead it.
    let writing = make_bitflags!(AccessFs::{ReadFile | ReadDir | WriteFile | Truncate | MakeReg | RemoveFile});
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(NEWEST_ABI))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(NEWEST_ABI)))?
        .add_rules(path_beneath_rules([scratch, Path::new("/dev/null")], writing))?
        .restrict_self()?;
    Ok(status.ruleset)
}

/// Resolves symbolic links in the part of a path that exists.
fn resolve(path: &Path) -> PathBuf {
    let through = |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned())
}

/// Adds `path` to `allowed`, without the `hidden` paths under it. Landlock has no rules that deny,
/// so a folder that holds a hidden path is allowed entry by entry.
fn add_all_but(hidden: &[PathBuf], path: PathBuf, allowed: &mut Vec<PathBuf>) {
    if !hidden.iter().any(|secret| secret.starts_with(&path)) {
        allowed.push(path);
    } else if !hidden.contains(&path) {
        for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
            // A rule for a link would allow the link's target.
            if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                add_all_but(hidden, entry.path(), allowed);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn secrets_under_a_system_folder_are_left_out_of_it() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["python", "arena/cache"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        for name in ["arena/token", "arena/notes"] {
            fs::write(root.join(name), "").unwrap();
        }
        symlink("arena", root.join("link")).unwrap();
        let hidden =
            ["link/token", "arena/cache", "link/later"].map(|path| resolve(&root.join(path)));
        let mut allowed = Vec::new();
        add_all_but(&hidden, root.clone(), &mut allowed);
        allowed.sort();
        assert_eq!(allowed, [root.join("arena/notes"), root.join("python")]);
    }
}
