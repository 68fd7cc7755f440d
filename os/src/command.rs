//! Running a program to its end, within a time limit: a build, or an engine's bench.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::group::ProcessGroup;
use crate::program::find_installed;
use crate::sandbox::{Confinement, LimitExceeded, Refusal};

/// Only the end of the output is kept, which is where errors and totals are.
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const READ_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// What to run.
#[derive(Clone, Copy)]
pub enum Task<'a> {
    /// A script for `sh`.
    Script(&'a str),
    /// A program with its arguments.
    Program(&'a Path, &'a [String]),
}

/// A task, and how it may run.
pub struct TimedCommand<'a> {
    pub task: Task<'a>,
    pub folder: &'a Path,
    pub confinement: Option<&'a Confinement>,
    pub time_limit: Duration,
    /// Only the lines of output that start with this are kept.
    pub kept_prefix: &'static str,
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` if the command succeeded.
    pub failure: Option<CommandFailure>,
    pub refusals: Vec<Refusal>,
    /// The end of standard output and error, in the order written.
    pub output: String,
}

/// How a command failed. The message follows a name for the command.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum CommandFailure {
    #[error("failed ({0})")]
    Status(ExitStatus),
    #[error(transparent)]
    Limit(LimitExceeded),
    #[error("was stopped")]
    Stopped,
}

impl TimedCommand<'_> {
    /// Blocks until the command ends, exceeds a limit, or `is_stopped` returns true. Then kills all that it has started.
    pub fn run(&self, is_stopped: impl Fn() -> bool) -> io::Result<Outcome> {
        let printed_bytes = Arc::<AtomicU64>::default();
        let (mut group, output) = self.start(&printed_bytes)?;
        let (end, (still_reading, reader_ended)) =
            (Arc::<Mutex<VecDeque<u8>>>::default(), mpsc::channel::<()>());
        let (readers_end, prefix) = (end.clone(), self.kept_prefix);
        thread::Builder::new().spawn(move || {
            keep_end(output, prefix, &printed_bytes, &readers_end);
            drop(still_reading);
        })?;
        let deadline = Instant::now() + self.time_limit;
        while !group.has_exited() && Instant::now() < deadline && !is_stopped() {
            thread::sleep(POLL_INTERVAL);
        }
        let failure = match (group.end_by(Instant::now()), group.exceeded_limit()) {
            (_, Some(limit)) => Some(CommandFailure::Limit(limit)),
            (Some(status), None) => {
                Some(CommandFailure::Status(status)).filter(|_| !status.success())
            }
            (None, None) if is_stopped() => Some(CommandFailure::Stopped),
            (None, None) => {
                Some(CommandFailure::Limit(LimitExceeded::Time(self.time_limit.as_secs())))
            }
        };
        // Outside a sandbox, a daemon such as sccache's can keep the pipe open for ever.
        let _ = reader_ended.recv_timeout(READ_TIMEOUT);
        let output = String::from_utf8_lossy(end.lock().make_contiguous())
            .replace("\r\n", "\n")
            .replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ");
        Ok(Outcome { failure, refusals: group.refusals(), output })
    }

    /// Starts the task with no input. Also returns the one pipe of its output and its errors.
    fn start(&self, printed_bytes: &Arc<AtomicU64>) -> io::Result<(ProcessGroup, PipeReader)> {
        let (reader, stdout) = io::pipe()?;
        let stderr = stdout.try_clone()?;
        let program = match self.task {
            Task::Script(_) => shell()?,
            Task::Program(program, _) => program.into(),
        };
        let mut group = ProcessGroup::spawn(
            &program,
            self.folder,
            self.confinement,
            printed_bytes,
            |command| {
                match self.task {
                    // The shells for Windows would change the quotes and backslashes of an argument.
                    Task::Script(script) if cfg!(windows) => command
                        .args(["-c", r#"eval "$ROOKERY_SCRIPT""#])
                        .env("ROOKERY_SCRIPT", script),
                    Task::Script(script) => command.args(["-c", script]),
                    Task::Program(_, arguments) => command.args(arguments),
                };
                command.env_remove("ROOKERY_TOKEN").stdout(stdout).stderr(stderr)
            },
        )?;
        drop(group.take_pipes());
        Ok((group, reader))
    }
}

/// Returns the path of `sh`. Git for Windows brings one, but leaves it out of `PATH`.
fn shell() -> io::Result<PathBuf> {
    if cfg!(unix) {
        return Ok("/bin/sh".into());
    }
    let beside_git = || Some(find_installed("git")?.parent()?.with_file_name("bin").join("sh.exe"));
    let missing = "a build needs `sh`; install MSYS2 or Git for Windows, and put it in PATH";
    let found = find_installed("sh").or_else(beside_git).filter(|path| path.is_file());
    found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, missing))
}

/// Reads to the end, adding the number of bytes to `count`, and keeps the lines that start with `prefix`.
fn keep_end(pipe: PipeReader, prefix: &str, count: &AtomicU64, end: &Mutex<VecDeque<u8>>) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while let Ok(length @ 1..) =
        pipe.by_ref().take(MAX_OUTPUT_BYTES as u64).read_until(b'\n', &mut line)
    {
        count.fetch_add(length as u64, Ordering::Relaxed);
        if line.starts_with(prefix.as_bytes()) {
            let mut end = end.lock();
            end.extend(&line);
            let surplus = end.len().saturating_sub(MAX_OUTPUT_BYTES);
            end.drain(..surplus);
        }
        line.clear();
    }
}

#[test]
fn a_command_that_hangs_is_killed_with_its_children_and_keeps_its_output() {
    let script = "echo out; echo error >&2; : >started; sleep 600 & wait";
    let folder = tempfile::tempdir().unwrap();
    let run = |time_limit, is_stopped: &dyn Fn() -> bool| {
        TimedCommand {
            task: Task::Script(script),
            folder: folder.path(),
            confinement: None,
            time_limit,
            kept_prefix: "",
        }
        .run(is_stopped)
        .unwrap()
    };
    let stopped = run(Duration::from_secs(600), &|| folder.path().join("started").exists());
    assert_eq!(
        (stopped.failure, &*stopped.output),
        (Some(CommandFailure::Stopped), "out\nerror\n")
    );
    let late = run(Duration::ZERO, &|| false);
    assert_eq!(late.failure, Some(CommandFailure::Limit(LimitExceeded::Time(0))));
}
