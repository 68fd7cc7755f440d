//! Asking Git about commits and branches.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use tempfile::TempDir;

use super::{GitError, Result};

/// The variables by which a Git hook would send every command to the hook's own repository.
const HOOK_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];

/// No link leads to the arbiter's files, no redirect to another address, and no stalled server holds a request for ever.
const CONFINED_SETTINGS: [&str; 5] = [
    "core.symlinks=false",
    "http.followRedirects=false",
    "fetch.recurseSubmodules=no",
    "http.lowSpeedLimit=1000",
    "http.lowSpeedTime=60",
];

#[derive(Clone, Debug)]
pub struct Repository {
    root: PathBuf,
    /// Whether `root` is only the `.git` folder of a submodule that has been removed.
    is_git_folder: bool,
    /// Whether an arbiter has cloned it. Nothing is then fetched or read from anywhere else, whatever its files say.
    is_confined: bool,
    /// Dropping it removes a clone.
    _clone: Option<Arc<TempDir>>,
}

/// A commit, or a working tree that differs from one.
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    /// The full hash.
    pub commit: String,
    /// The branch, or whatever else the commit was named by.
    pub name: String,
    pub author: String,
    pub subject: String,
    pub has_uncommitted_changes: bool,
    /// The count of nodes in the message's `Bench:` line. Uncommitted changes have none.
    pub bench: Option<u64>,
}

impl Repository {
    /// Opens the repository that `folder` is in.
    pub fn open(folder: &Path) -> Result<Self> {
        match Self::at(folder).text(&["rev-parse", "--show-toplevel"]) {
            Ok(root) => Ok(Self::at(Path::new(&root))),
            Err(GitError::Failed { said, .. }) => {
                Err(GitError::NoRepository { folder: std::path::absolute(folder)?, said })
            }
            Err(other) => Err(other),
        }
    }

    /// Clones a repository into a temporary folder, with the submodules of `revision`.
    pub fn clone_from(url: &str, revision: &str) -> Result<Self> {
        let clone = Self::cloned(url, revision, false)?;
        clone.text(&["submodule", "--quiet", "update", "--init", "--recursive"])?;
        Ok(clone)
    }

    /// Like [`Self::clone_from`], for a repository that others can write to. Its submodules must be among the `allowed`
    /// addresses, and its symbolic links become plain files.
    pub fn clone_confined(url: &str, revision: &str, allowed: &[String]) -> Result<Self> {
        let clone = Self::cloned(url, revision, true)?;
        clone.text(&["submodule", "--quiet", "init"])?;
        // Git fails if no key matches.
        let listing = clone
            .text(&["config", "--local", "--null", "--get-regexp", r"^submodule\..*\.url$"])
            .unwrap_or_default();
        let mut urls =
            listing.split_terminator('\0').filter_map(|entry| Some(entry.split_once('\n')?.1));
        if let Some(other) = urls.find(|url| !allowed.iter().any(|it| it == url)) {
            return Err(GitError::UnlistedSubmodule(
                site_of(other).unwrap_or_else(|| other.to_owned()),
            ));
        }
        clone.text(&["submodule", "--quiet", "update"]).map(|_| clone)
    }

    fn cloned(url: &str, revision: &str, is_confined: bool) -> Result<Self> {
        let folder = TempDir::with_prefix("rookery-clone-")?;
        let clone = Self {
            root: folder.path().to_owned(),
            is_git_folder: false,
            is_confined,
            _clone: Some(folder.into()),
        };
        clone.text(&["clone", "--quiet", "--no-checkout", "--", url, "."])?;
        clone.text(&["checkout", "--quiet", &clone.revision(revision)?.commit])?;
        Ok(clone)
    }

    pub(crate) fn is_confined(&self) -> bool {
        self.is_confined
    }

    pub(super) fn inner(&self, root: &Path) -> Self {
        Self { is_confined: self.is_confined, ..Self::at(root) }
    }

    fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), is_git_folder: false, is_confined: false, _clone: None }
    }

    /// Returns what Git keeps of a submodule that was once checked out at `path`.
    pub(super) fn former_submodule(&self, path: &Path) -> Option<Self> {
        let folder = self.git_folder().ok()?.join("modules").join(path);
        folder.join("HEAD").is_file().then(|| Self { is_git_folder: true, ..self.inner(&folder) })
    }

    /// The top of the working tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The working tree's own `.git` folder.
    pub fn git_folder(&self) -> Result<PathBuf> {
        self.text(&["rev-parse", "--absolute-git-dir"]).map(PathBuf::from)
    }

    /// Finds a commit by any name that Git takes. A branch may also be one that only `origin` has.
    pub fn revision(&self, name: &str) -> Result<Revision> {
        let commit = self.commit(name).or_else(|| self.commit(&format!("origin/{name}")));
        self.describe(&commit.ok_or_else(|| GitError::NoSuchRevision(name.to_owned()))?, name)
    }

    /// The working tree, named by its branch.
    pub(crate) fn working_tree(&self) -> Result<Revision> {
        let mut revision = self.revision("HEAD")?;
        let branch = self.text(&["symbolic-ref", "--quiet", "--short", "HEAD"]);
        revision.name = branch.unwrap_or_else(|_| revision.short_commit().to_owned());
        Ok(if self.has_uncommitted_changes()? {
            revision.with_uncommitted_changes()
        } else {
            revision
        })
    }

    /// Returns the commit at which `dev` left a branch: the one given, or else the default branch.
    pub fn fork_point(&self, dev: &Revision, branch: Option<&str>) -> Result<Revision> {
        let branch = branch.map_or_else(|| self.default_branch(), |name| Ok(name.to_owned()))?;
        self.revision(&branch)?;
        // A working tree has the commits of a merge that is in progress.
        let merged = self.commit("MERGE_HEAD").filter(|_| dev.has_uncommitted_changes);
        let heads = Vec::from_iter([dev.commit.as_str()].into_iter().chain(merged.as_deref()));
        let fork_from = |name: String| {
            let commit =
                self.text(&[&["merge-base", &self.commit(&name)?], &heads[..]].concat()).ok()?;
            let count = self.text(
                &[&["rev-list", "--count", &format!("^{commit}")], &heads[..], &["--"]].concat(),
            );
            Some((count.ok()?.parse::<u64>().ok()?, commit, name))
        };
        // Either of the two may be behind the other. Commits on the branch itself are compared with what was pushed.
        let forks = [branch.clone(), format!("origin/{branch}")].into_iter().filter_map(fork_from);
        let is_dev_itself = |distance: u64| distance == 0 && !dev.has_uncommitted_changes;
        let nearest = forks.min_by_key(|&(distance, ..)| (is_dev_itself(distance), distance));
        let (_, commit, name) = nearest.ok_or(GitError::NoForkPoint(branch))?;
        self.describe(&commit, &name)
    }

    /// Returns the commits after `good` up to `bad`, oldest first. A merge counts as one commit.
    pub fn commits_between(&self, good: &Revision, bad: &Revision) -> Result<Vec<Revision>> {
        let range = format!("{}..{}", good.commit, bad.commit);
        let commits =
            self.text(&["rev-list", "--first-parent", "--ancestry-path", "--reverse", &range])?;
        if commits.is_empty() {
            return Err(GitError::NotAnAncestor { good: good.name.clone(), bad: bad.name.clone() });
        }
        commits.lines().map(|commit| self.describe(commit, commit)).collect()
    }

    /// Returns the address of the page that compares two commits, on the host of `origin`.
    pub fn diff_url(&self, base: &Revision, dev: &Revision) -> Option<String> {
        let site = site_of(&self.text(&["config", "remote.origin.url"]).ok()?)?;
        (base.commit != dev.commit)
            .then(|| format!("{site}/compare/{}...{}", base.commit, dev.commit))
    }

    fn default_branch(&self) -> Result<String> {
        let of_origin = self.text(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).ok();
        let of_origin = of_origin.as_deref().and_then(|it| it.strip_prefix("refs/remotes/origin/"));
        let found = of_origin
            .into_iter()
            .chain(["main", "master"])
            .find(|name| self.revision(name).is_ok());
        found.map(str::to_owned).ok_or(GitError::NoDefaultBranch)
    }

    pub(super) fn commit(&self, name: &str) -> Option<String> {
        self.text(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .ok()
    }

    fn describe(&self, commit: &str, name: &str) -> Result<Revision> {
        let text =
            self.text(&["log", "-1", "--no-show-signature", "--format=%an%n%s%n%B", commit, "--"])?;
        let mut parts = text.splitn(3, '\n');
        let [author, subject, message] = [(); 3].map(|()| parts.next().unwrap_or_default());
        Ok(Revision {
            commit: commit.to_owned(),
            name: name.to_owned(),
            author: author.to_owned(),
            subject: subject.to_owned(),
            has_uncommitted_changes: false,
            bench: stated_bench(message),
        })
    }

    pub(super) fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.arg("--no-optional-locks").arg("-C").arg(&self.root);
        if self.is_confined {
            git.args(CONFINED_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
            git.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_LFS_SKIP_SMUDGE", "1")]);
        }
        if self.is_git_folder {
            git.args(["--git-dir=.", "--work-tree=."]);
        }
        HOOK_VARIABLES.iter().fold(&mut git, |git, name| git.env_remove(name));
        git
    }

    pub(super) fn text(&self, arguments: &[&str]) -> Result<String> {
        output_of("git", arguments, &mut self.git())
    }
}

impl Revision {
    pub(crate) fn with_uncommitted_changes(self) -> Self {
        Self { has_uncommitted_changes: true, bench: None, ..self }
    }

    pub fn short_commit(&self) -> &str {
        self.commit.get(..8).unwrap_or(&self.commit)
    }
}

/// Adds the arguments, runs the command, and returns what it prints.
pub(super) fn output_of(
    program: &'static str,
    arguments: &[&str],
    command: &mut Command,
) -> Result<String> {
    let output = command.args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|cause| GitError::NotInstalled { program, cause })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned());
    }
    let command = format!("{program} {}", arguments.first().unwrap_or(&""));
    Err(GitError::Failed {
        command,
        said: String::from_utf8_lossy(&output.stderr).trim().to_owned(),
    })
}

/// Reads the last `Bench: 1234` that ends a line or a sentence. "bench 13 is faster" states no count.
fn stated_bench(message: &str) -> Option<u64> {
    let in_line = |line: &str| {
        let line = line.to_lowercase();
        let (before, after) = line.rsplit_once("bench")?;
        let number = after
            .trim_start_matches([' ', '\t', ':', '='])
            .trim_end_matches([' ', '\r', '.', ')', ']']);
        let is_a_label = !before.ends_with(char::is_alphanumeric)
            && (before.trim().is_empty() || after.trim_start().starts_with([':', '=']));
        number
            .trim_end_matches(" nodes")
            .replace([',', '_'], "")
            .parse()
            .ok()
            .filter(|_| is_a_label)
    };
    message.lines().rev().find_map(in_line)
}

/// Returns the web address of a remote, without any user or password.
fn site_of(remote: &str) -> Option<String> {
    let (scheme, rest) = remote.split_once("://").unwrap_or(("scp", remote));
    let (authority, path) = rest.split_once(if scheme == "scp" { ':' } else { '/' })?;
    let host =
        authority.rsplit('@').next().filter(|host| host.contains('.') && !host.contains('/'))?;
    let path = path.split(['?', '#']).next()?.trim_matches('/').trim_end_matches(".git");
    match scheme {
        _ if path.contains('@') => None,
        "http" | "https" => Some(format!("{scheme}://{host}/{path}")),
        "git" | "scp" | "ssh" => Some(format!("https://{}/{path}", host.split(':').next()?)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_states_a_bench_in_the_usual_forms_and_not_in_prose() {
        for message in [
            "Fix\n\nBench: 4712",
            "bench 4,712\r\n",
            "Bench: 1\nBENCH = 4712 nodes",
            "Tune LMR (bench: 4712)",
        ] {
            assert_eq!(stated_bench(message), Some(4712), "{message}");
        }
        for message in
            ["Run bench 13", "bench 13 is faster", "OpenBench: 2024", "No functional change"]
        {
            assert_eq!(stated_bench(message), None, "{message}");
        }
    }

    #[test]
    fn a_remotes_site_has_no_credentials() {
        for remote in [
            "https://me:secret@git.example/a/b.git",
            "git@git.example:a/b.git",
            "ssh://git@git.example:22/a/b",
        ] {
            assert_eq!(site_of(remote).as_deref(), Some("https://git.example/a/b"));
        }
        assert_eq!(["/srv/a.git", "file:///srv/a.git", "../a"].map(site_of), [None, None, None]);
    }
}
