//! `rookery test`, `bisect` and `reproduce`, on a small engine's repository.

mod cluster;
mod local;

use crate::support::{Folder, Process, Reply};

/// Wide enough for a verdict within a few pairs.
const QUICK: [&str; 4] = ["--time-control", "60+1", "--bounds", "0,150"];
const MAKEFILE: &str = "all:\n\t$(CC) -o $(EXE) engine.c\n";

/// A repository whose branch `master` has one commit, which searches to depth 6.
struct Project(Folder);

impl Project {
    fn new() -> Self {
        let project = Self(Folder::new());
        project
            .0
            .write(".gitignore", ".*\n")
            .write("src/engine.c", include_str!("engine.c"))
            .write("src/Makefile", MAKEFILE);
        project.git(&["init", "--initial-branch=master"]);
        project.set("").commit("Start\n\nBench: 600");
        project
    }

    /// Writes the engine's settings. `defines` wins over the usual ones.
    fn set(&self, defines: &str) -> &Self {
        let usual =
            [("DEPTH", "6"), ("BENCH", "100 * DEPTH"), ("SPEED", "1000"), ("CRASH_AT", "0")];
        let defaults = String::from_iter(
            usual.map(|(name, value)| format!("#ifndef {name}\n#define {name} {value}\n#endif\n")),
        );
        self.0.write("src/settings.h", format!("{defines}\n{defaults}"));
        self
    }

    /// Adds a shell command to the build, before the compiler's.
    fn build_with(&self, command: &str) -> &Self {
        self.0.write("src/Makefile", MAKEFILE.replace("all:\n", &format!("all:\n\t{command}\n")));
        self
    }

    fn git(&self, arguments: &[&str]) -> String {
        let settings = [
            "-c",
            "user.name=Ada",
            "-c",
            "user.email=ada@example.org",
            "-c",
            "protocol.file.allow=always",
        ];
        self.0
            .start_program("git", &[&settings, arguments].concat())
            .wait()
            .ok()
            .stdout
            .trim()
            .to_owned()
    }

    /// Returns the new commit's hash.
    fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    fn start_test(&self, arguments: &[&str]) -> Process {
        self.0.start(&[&["test"], arguments].concat())
    }

    fn test(&self, arguments: &[&str]) -> Reply {
        self.start_test(&[&QUICK, arguments].concat()).wait()
    }
}
