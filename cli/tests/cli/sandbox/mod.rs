//! What a confined bot can and cannot do. All that the bots reach for is made by these tests.
#![cfg(target_os = "linux")]

mod forbidden;
mod limits;
mod ordinary;
mod workers;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, Process, ROOKERY, json_lines};

/// How `rookery run` starts programs.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Confined {
    No,
    /// With all the protections that this machine has.
    Fully,
    /// With only Landlock and seccomp, as in a default Docker container.
    Barely,
}

const BOTH_SANDBOXES: [Confined; 2] = [Confined::Fully, Confined::Barely];
const RUN: [&str; 8] =
    ["run", "t.toml", "--concurrency", "1", "--games", "g.jsonl", "--engine-log", "log"];
const TOP: &str =
    "configurations = ['chess']\ntime_control = '600'\nadjudication = { max_moves = 2 }\n";
const RANDOM: &str = "[[engines]]\nname = 'random'\nbuiltin = 'random'\n";

/// A Python bot that does `code` when it is first to move, and that ignores `quit`.
fn bot(folder: &Folder, name: &str, code: &str) -> String {
    let code = code.trim().replace('\n', "\n    ");
    let script = format!(
        r#"#!/usr/bin/env python3
import ctypes, errno, fcntl, mmap, os, resource, signal, socket, subprocess, sys, tempfile, threading, time
libc = ctypes.CDLL(None, use_errno=True)
def call(function, *arguments):
    if function(*arguments) < 0: raise OSError(ctypes.get_errno(), "")
def say(name, value): print(f"info string found {{name}}={{value}}", flush=True)
def attempt(**acts):
    for name, act in acts.items():
        try: act(); say(name, "done")
        except OSError as error: say(name, errno.errorcode[error.errno])
def in_child(work, detached=False):
    reader, writer = os.pipe()
    if os.fork() == 0:
        if detached:
            os.setsid()
            if os.fork(): os._exit(0)
        work(); os._exit(0)
    os.close(writer)
    return reader
def code():
    {code}
for line in sys.stdin:
    word, *rest = line.split()
    if word == "go": code(); code = lambda: None; print("bestmove", rest[-1], flush=True)
    if word == "uci": say("{name}", os.getpid()); print("uciok", flush=True)
    if word == "isready": print("readyok", flush=True)
time.sleep(600)
"#
    );
    folder.write(&format!("{name}.py"), script);
    format!("[[engines]]\nname = '{name}'\nlegal_moves = true\ncommand = 'python3 {name}.py'\n")
}

/// What a bot last said under this name.
fn found(folder: &Folder, name: &str) -> Option<String> {
    let log = folder.read("log");
    Some(log.rsplit_once(&format!("found {name}="))?.1.split_once('\n')?.0.to_owned())
}

#[track_caller]
fn assert_found(folder: &Folder, value: &str, names: &str) {
    for name in names.split(' ') {
        assert_eq!(found(folder, name).as_deref(), Some(value), "{name}");
    }
}

/// Starts `rookery run` on a tournament file, with the folder's `tmp` as its temporary folder.
fn start(folder: &Folder, file: String, confined: Confined) -> Process {
    folder.write("t.toml", file).write("tmp/.keep", "");
    let temporary = format!("TMPDIR={}", folder.path("tmp").display());
    let (without, flags): (_, &[_]) = match confined {
        Confined::No => ("", &[]),
        Confined::Fully => ("", &["--sandbox"]),
        Confined::Barely => ("namespaces,cgroups", &["--sandbox"]),
    };
    let without = format!("ROOKERY_SANDBOX_WITHOUT={without}");
    folder.start_program("env", &[&[&temporary, &without, ROOKERY][..], &RUN, flags].concat())
}

fn play(folder: &Folder, file: String, confined: Confined) -> Vec<Value> {
    start(folder, file, confined).wait().ok();
    json_lines(&folder.read("g.jsonl"))
}

#[track_caller]
fn assert_no_forfeit(games: &[Value]) {
    assert_eq!(games.iter().map(|game| &game["forfeits"]).collect::<Vec<_>>(), [&json!([]); 2]);
}

/// Plays a bot that does `code`, and that must come to no harm by it.
fn try_out(folder: &Folder, code: &str, confined: Confined) {
    assert_no_forfeit(&play(folder, format!("{TOP}{}{RANDOM}", bot(folder, "a", code)), confined));
}

/// The fields of /proc/PID/stat from the state on, unless the process has ended.
fn stat(pid: &str) -> Option<Vec<String>> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').map(String::from).collect();
    (fields[0] != "Z").then_some(fields)
}
