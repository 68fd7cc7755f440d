//! Running a program to its end, within a time limit: a build, or an engine's bench.

use std::io::{self, Read};
use std::path::Path;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::group::ProcessGroup;
use crate::sandbox::{Confinement, LimitExceeded, Refusal};

/// Only the end of the output is kept, which is where errors and totals are.
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const READ_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A script for `sh`, and how it may run.
pub struct ShellCommand<'a> {
    pub script: &'a str,
    pub folder: &'a Path,
    pub confinement: Option<&'a Confinement>,
    pub time_limit: Duration,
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

impl ShellCommand<'_> {
    /// Blocks until the command ends, exceeds a limit, or `is_stopped` returns true. Then kills all that it has started.
    pub fn run(&self, is_stopped: impl Fn() -> bool) -> io::Result<Outcome> {
        let script = format!("exec 2>&1 </dev/null\n{}", self.script);
        let printed_bytes = Arc::<AtomicU64>::default();
        let mut group = ProcessGroup::spawn(
            Path::new("/bin/sh"),
            self.folder,
            self.confinement,
            &printed_bytes,
            |command| command.args(["-c", &script]).env_remove("ROOKERY_TOKEN"),
        )?;
        let (_, stdout, stderr) = group.take_pipes().ok_or(io::ErrorKind::BrokenPipe)?;
        // Only the sandbox's launcher writes to `stderr`.
        let (end, (still_reading, reader_ended)) =
            (Arc::<Mutex<Vec<u8>>>::default(), mpsc::channel::<()>());
        let readers_end = end.clone();
        thread::Builder::new().spawn(move || {
            keep_end(stdout.chain(stderr), &printed_bytes, &readers_end);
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
        let output = String::from_utf8_lossy(&end.lock())
            .replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ");
        Ok(Outcome { failure, refusals: group.refusals(), output })
    }
}

/// Reads to the end, adding the number of bytes to `count`.
fn keep_end(mut pipe: impl Read, count: &AtomicU64, end: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 16 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        count.fetch_add(length as u64, Ordering::Relaxed);
        let mut end = end.lock();
        end.extend(&buffer[..length]);
        let surplus = end.len().saturating_sub(MAX_OUTPUT_BYTES);
        end.drain(..surplus);
    }
}

#[test]
fn a_command_that_hangs_is_killed_with_its_children_and_keeps_its_output() {
    let script = "echo out; echo error >&2; : >started; sleep 600 & wait";
    let folder = tempfile::tempdir().unwrap();
    let run = |time_limit, is_stopped: &dyn Fn() -> bool| {
        ShellCommand { script, folder: folder.path(), confinement: None, time_limit }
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
