//! Runtimes: the interpreters, compilers and packages that a worker has, and that an engine needs.

use std::path::Path;

use crate::Bundle;

/// The programs that every worker looks for. An engine needs one of these if its command or its build names it.
#[rustfmt::skip]
const WELL_KNOWN: &[&str] = &[
    "bash", "bun", "c++", "cargo", "cc", "clang", "clang++", "cmake", "deno", "dotnet", "g++", "gcc", "go",
    "java", "javac", "julia", "lua", "make", "node", "perl", "php", "pypy3", "python", "python3", "ruby",
    "rustc", "sh", "tar", "zig",
];
/// An interpreter with such a path is the worker's own, as is one with a bare name.
const SYSTEM_FOLDERS: [&str; 4] = ["", "/bin", "/usr/bin", "/usr/local/bin"];
const MAX_NAME_BYTES: usize = 64;

/// Whether workers declare the program of this name, as they do `node` and `python3.12`.
pub fn is_well_known_runtime(name: &str) -> bool {
    WELL_KNOWN.contains(&name) || python_minor_version(name).is_some()
}

/// Returns 12 for `python3.12`.
pub fn python_minor_version(name: &str) -> Option<u8> {
    name.strip_prefix("python3.")?.parse().ok()
}

pub fn is_runtime_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_name_character)
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+-._".contains(c)
}

impl Bundle {
    /// Returns the runtimes that a worker must have. A name may come more than once.
    pub fn runtimes(&self) -> impl Iterator<Item = &str> {
        let program =
            self.command.first().filter(|typed| self.file_meant_by(typed).is_none()).map(Path::new);
        let is_the_workers =
            |path: &&Path| SYSTEM_FOLDERS.iter().any(|it| path.parent() == Some(Path::new(it)));
        let interpreter =
            program.filter(is_the_workers).and_then(|path| path.file_name()?.to_str());
        // Only the first word of each command, since `cmake` is also a usual name for a folder.
        let commands = self.build.iter().flat_map(|build| build.split(['\n', ';', '&', '|', '(']));
        let compilers = commands
            .filter_map(|command| command.split_whitespace().find(|word| !word.contains('=')));
        let named =
            interpreter.into_iter().chain(compilers).filter(|name| is_well_known_runtime(name));
        named.chain(self.needs.iter().map(String::as_str))
    }
}

#[test]
fn a_bundle_needs_its_interpreter_the_programs_that_its_build_starts_and_what_it_lists() {
    let runtimes = |program: &str, build: &str| {
        let (command, needs) = (vec![program.into(), "node".into()], vec!["numpy".into()]);
        let bundle = Bundle { command, build: Some(build.into()), needs, ..Bundle::default() };
        Vec::from_iter(bundle.runtimes()).join(" ")
    };
    assert_eq!(runtimes("java", "cd cmake && X=1 javac A.java; ./go"), "java javac numpy");
    assert_eq!(runtimes("/usr/bin/python3.12", ""), "python3.12 numpy");
    assert_eq!(runtimes("/opt/own/bin/node", ""), "numpy");
    assert_eq!(runtimes("./go", "g++ -o go a.cpp"), "g++ numpy");
}
