//! Copying a revision's files, with its submodules, to a folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rookery_os::path::PathExt;

use super::repository::output_of;
use super::{GitError, Repository, Result, Revision};

/// The test's settings are no part of the engine, so a change to them builds nothing again.
const SETTINGS_FILE: &str = "rookery.toml";
const SUBMODULE_MODE: &str = "160000";

/// A file that Git does not track yet is part of the engine only if it is code. Any other may be a secret, or gigabytes of games.
#[rustfmt::skip]
const CODE_EXTENSIONS: [&str; 26] = [
    "S", "asm", "c", "cc", "cmake", "cpp", "cs", "cxx", "d", "go", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp",
    "java", "kt", "mk", "nim", "pas", "rs", "s", "tpp", "zig",
];
const BUILD_FILES: [&str; 5] =
    ["CMakeLists.txt", "Cargo.toml", "GNUmakefile", "Makefile", "makefile"];

/// One line of `git ls-files --stage`.
struct Entry {
    path: PathBuf,
    /// The commit, if this is a submodule.
    submodule: Option<String>,
}

impl Repository {
    /// Fills an empty folder.
    pub(super) fn export(&self, revision: &Revision, to: &Path) -> Result<()> {
        match revision.has_uncommitted_changes {
            true => self.export_working_tree(to)?,
            false => self.export_commit(&revision.commit, to)?,
        }
        Ok(absent_is_fine(fs::remove_file(to.join(SETTINGS_FILE)))?)
    }

    /// Returns the text of a commit's `rookery.toml`, if it has one. A working tree is no commit.
    pub(crate) fn settings_of(&self, revision: &Revision) -> Option<String> {
        let path = format!("{}:{SETTINGS_FILE}", revision.commit);
        self.text(&["cat-file", "blob", &path]).ok().filter(|_| !revision.has_uncommitted_changes)
    }

    pub(super) fn has_uncommitted_changes(&self) -> Result<bool> {
        let other_files = format!(":(exclude){SETTINGS_FILE}");
        let status = [
            "status",
            "--porcelain",
            "--untracked-files=no",
            "--ignore-submodules=untracked",
            "--",
            ".",
            &other_files,
        ];
        Ok(!self.text(&status)?.is_empty()
            || self.untracked_files()?.iter().any(|path| is_code(path)))
    }

    /// Returns the files that are neither tracked nor ignored: those that a test of the working tree takes, and those that it leaves out.
    pub fn untracked_code_and_others(&self) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let files =
            self.untracked_files()?.into_iter().filter(|path| path != Path::new(SETTINGS_FILE));
        Ok(files.partition(|path| is_code(path)))
    }

    pub(super) fn paths(&self, arguments: &[&str]) -> Result<Vec<PathBuf>> {
        Ok(self.text(arguments)?.split_terminator('\0').map(PathBuf::from).collect())
    }

    fn untracked_files(&self) -> Result<Vec<PathBuf>> {
        let mut paths = self.paths(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        // Compilers leave these beside their object files.
        paths.retain(|path| {
            !(path.extension().is_some_and(|it| it == "d")
                && self.root().join(path).with_extension("o").exists())
        });
        Ok(paths)
    }

    fn export_commit(&self, commit: &str, to: &Path) -> Result<()> {
        // An index of its own lets Git apply its filters, such as LFS, and leaves the user's index alone.
        let index = tempfile::tempdir()?;
        let git = |arguments: &[&str]| {
            output_of(
                "git",
                arguments,
                self.git().env("GIT_INDEX_FILE", index.path().join("index")),
            )
        };
        git(&["read-tree", "--no-sparse-checkout", commit])?;
        // With the line ends that Git for Windows writes, a script would not run on a Unix worker.
        let prefix = format!("--prefix={}/", to.with_slashes());
        git(&[
            "-c",
            "core.autocrlf=false",
            "-c",
            "core.eol=lf",
            "checkout-index",
            "--all",
            &prefix,
        ])?;
        for Entry { path, submodule } in entries(&git(&["ls-files", "-z", "--stage"])?) {
            let Some(commit) = submodule else { continue };
            let Some(submodule) = self.submodule(&path).or_else(|| {
                self.former_submodule(&path).filter(|_| !self.root().join(&path).exists())
            }) else {
                continue;
            };
            if submodule.commit(&commit).is_none() {
                return Err(GitError::SubmoduleLacksCommit { path, commit });
            }
            submodule.export_commit(&commit, &to.join(path))?;
        }
        Ok(())
    }

    fn export_working_tree(&self, to: &Path) -> Result<()> {
        let tracked = entries(&self.text(&["ls-files", "-z", "--stage"])?);
        let untracked = self.untracked_files()?.into_iter().filter(|path| is_code(path));
        for path in tracked.into_iter().map(|entry| entry.path).chain(untracked) {
            let (source, copy) = (self.root().join(&path), to.join(&path));
            fs::create_dir_all(copy.parent().unwrap_or(to))?;
            match self.submodule(&path) {
                Some(submodule) => submodule.export_working_tree(&copy)?,
                None => absent_is_fine(rookery_os::file::copy_entry(&source, &copy))
                    .map_err(|cause| GitError::Unreadable(source, cause))?,
            }
        }
        Ok(())
    }

    /// Returns `None` if the user has not checked the submodule out, and so builds without it.
    fn submodule(&self, path: &Path) -> Option<Self> {
        let root = self.root().join(path);
        (root.join(".git").exists() && !root.is_symlink()).then(|| self.inner(&root))
    }
}

fn entries(listing: &str) -> Vec<Entry> {
    let entry = |line: &str| {
        let (about, path) = line.split_once('\t')?;
        let commit =
            about.strip_prefix(SUBMODULE_MODE).and_then(|rest| rest.split_whitespace().next());
        Some(Entry { path: path.into(), submodule: commit.map(str::to_owned) })
    };
    listing.split_terminator('\0').filter_map(entry).collect()
}

fn is_code(path: &Path) -> bool {
    path.extension().is_some_and(|own| CODE_EXTENSIONS.iter().any(|code| own == *code))
        || BUILD_FILES.iter().any(|name| path.ends_with(name))
}

fn absent_is_fine(result: io::Result<()>) -> io::Result<()> {
    result
        .or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}

/// Returns the files and links under a folder, relative to it and sorted.
pub(crate) fn files_in(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut folders, mut files) = (vec![PathBuf::new()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let list = if entry.file_type()?.is_dir() { &mut folders } else { &mut files };
            list.push(folder.join(entry.file_name()));
        }
    }
    files.sort();
    Ok(files)
}
