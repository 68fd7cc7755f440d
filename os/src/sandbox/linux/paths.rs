//! The paths that a confined program may read and write.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::SandboxSettings;

/// Programs, libraries and headers. All of /usr would take in /usr/src and /usr/local/etc.
#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/bin", "/lib", "/lib64", "/usr/bin", "/usr/games", "/usr/include", "/usr/lib", "/usr/lib64",
    "/usr/libexec", "/usr/share", "/usr/local/bin", "/usr/local/include", "/usr/local/lib",
    "/usr/local/lib64", "/usr/local/libexec", "/usr/local/share",
];

/// What dynamic loaders and language runtimes read. The supervisor makes up the files that tell a machine's size.
#[rustfmt::skip]
const SYSTEM_INFO: &[&str] = &[
    "/dev/random", "/dev/urandom", "/dev/zero", "/etc/crypto-policies", "/etc/ld.so.cache",
    "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/locale.alias", "/etc/localtime", "/etc/mime.types",
    "/etc/nsswitch.conf", "/etc/os-release", "/etc/pki/tls/openssl.cnf", "/etc/ssl/openssl.cnf",
    "/etc/timezone", "/proc/cpuinfo", "/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
];

/// How the names of runtimes' settings in /etc start. Most go on with a version.
const RUNTIME_SETTINGS: &[&str] = &["java", "mono", "perl", "python"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct AllowedPaths {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
}

impl AllowedPaths {
    /// Allows the system's files and the runtimes, without the secrets among them, and nothing to write.
    pub fn of_system(settings: &SandboxSettings) -> Self {
        let secrets: Vec<_> = settings.secrets.iter().map(|path| resolve(path)).collect();
        let in_etc = fs::read_dir("/etc").into_iter().flatten().flatten().filter(|entry| {
            RUNTIME_SETTINGS
                .iter()
                .any(|start| entry.file_name().to_string_lossy().starts_with(start))
        });
        let fixed = SYSTEM.iter().chain(SYSTEM_INFO).map(PathBuf::from);
        let all = fixed.chain(in_etc.map(|entry| entry.path())).chain(settings.runtimes.clone());
        let mut readable = Vec::new();
        for path in all.filter_map(|path| path.canonicalize().ok()) {
            add_all_but(&secrets, path, &mut readable);
        }
        Self { readable, writable: Vec::new() }
    }

    /// `path` must have no links in it.
    pub fn may_read(&self, path: &Path) -> bool {
        self.may_write(path) || self.readable.iter().any(|allowed| path.starts_with(allowed))
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.writable.iter().any(|allowed| path.starts_with(allowed))
    }
}

/// Resolves symbolic links in the part of a path that exists.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let through = |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    path.ancestors()
        .find_map(through)
        .map_or_else(|| path.to_owned(), |real| real.components().collect())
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
