//! A folder to run `rookery` in, and the processes that run there.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::eventually;

pub const ROOKERY: &str = env!("CARGO_BIN_EXE_rookery");

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Writes an executable shell script.
    pub fn script(&self, name: &str, body: &str) -> &Self {
        // A copy made by another process, since one that we fork may still hold our own file open.
        self.write(".script", format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(".script"), fs::Permissions::from_mode(0o755)).unwrap();
        assert!(
            Command::new("cp")
                .args([self.path(".script"), self.path(name)])
                .status()
                .unwrap()
                .success()
        );
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Writes NAME.pem and NAME.key.
    pub fn certify(&self, name: &str, more: &str) {
        let command = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -out {name}.pem -keyout {name}.key {more}"
        );
        let arguments: Vec<_> = command.split_whitespace().collect();
        self.start_program("openssl", &arguments).wait().ok();
    }

    /// Runs `rookery` here, to its end.
    pub fn run(&self, arguments: &[&str]) -> Reply {
        self.start(arguments).wait()
    }

    /// Starts `rookery` here.
    pub fn start(&self, arguments: &[&str]) -> Process {
        self.start_program(ROOKERY, arguments)
    }

    pub fn start_program(&self, program: &str, arguments: &[&str]) -> Process {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let number = STARTED.fetch_add(1, Ordering::Relaxed);
        let [stdout, stderr] = ["out", "err"].map(|kind| self.path(&format!(".{number}.{kind}")));
        let mut command = Command::new(program);
        for variable in
            ["ROOKERY_ARBITER", "ROOKERY_TOKEN", "ROOKERY_REDIS", "ROOKERY_DATABASE", "ROOKERY_LOG"]
        {
            command.env_remove(variable);
        }
        command.env("XDG_CACHE_HOME", self.path(".cache"));
        command.args(arguments).current_dir(&self.0).stdin(Stdio::null());
        let child = command
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap())
            .spawn();
        Process {
            child: child
                .unwrap_or_else(|cause| panic!("{program}: {cause}; scripts/test installs it")),
            stdout,
            stderr,
        }
    }
}

/// A child process, which is killed when this is dropped.
pub struct Process {
    child: Child,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Process {
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// For a process that leads a group of its own.
    pub fn signal_group(&self, signal: Signal) {
        rustix::process::kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(mut self) -> Reply {
        let status = eventually("the process ends", || self.child.try_wait().unwrap()).code();
        Reply { status, stdout: fs::read_to_string(&self.stdout).unwrap(), stderr: self.stderr() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self:?}"))
    }

    /// Asserts the exit status, and that stderr holds each of `words`.
    #[track_caller]
    pub fn fails(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{self:?}");
        assert!(
            words.iter().all(|word| self.stderr.contains(word)),
            "{words:?} are not all in: {}",
            self.stderr
        );
        self
    }
}
