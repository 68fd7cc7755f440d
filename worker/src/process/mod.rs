//! Line-based I/O with a child process, which can never block the caller for long.

mod exchange;
mod history;
mod lines;
mod quitting;
mod stderr;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rookery_files::Launch;
use rookery_os::pipe::{self, InputPipe, OutputPipe};
use rookery_os::sandbox::{GivenFolder, LimitExceeded, Refusal};
use rookery_os::{group::ProcessGroup, process::ProcessId};
use rookery_tournament::PACKAGES_FOLDER;

pub use self::quitting::wait_for_quitting_engines;
use self::{exchange::Exchange, history::History, lines::LineBuffer, stderr::Stderr};
use crate::{text::one_line, traffic::ProcessLog};

const MAX_QUOTE_BYTES: usize = 120;

pub(crate) struct Process {
    group: ProcessGroup,
    /// `None` once either side has closed it.
    stdin: Option<InputPipe>,
    /// The bytes that did not fit into the pipe.
    unsent: Vec<u8>,
    stdout: OutputPipe,
    lines: LineBuffer,
    /// `None` if it goes to a file.
    stderr: Option<Stderr>,
    exchange: Exchange,
    history: History,
    /// The number of bytes that the process has printed since it was last sent any.
    output: Arc<AtomicU64>,
    /// Whether lines have been sent since the last wait.
    has_just_sent: bool,
}

/// The result of waiting for output.
pub(crate) enum ReadOutcome {
    /// Output was read at this time.
    Read(Instant),
    Quiet,
    /// The process has exited or closed a pipe.
    Closed,
}

/// How a process ended, with its last lines and the tail of its standard error.
#[derive(Debug)]
pub(crate) struct ExitReport {
    /// `None` if the process had to be killed.
    pub status: Option<ExitStatus>,
    /// The sandbox limit that ended the process, if one did.
    pub exceeded_limit: Option<LimitExceeded>,
    /// The last few things that the sandbox refused the process.
    pub refusals: Box<[Refusal]>,
    pub exchange: Vec<String>,
    pub stderr: String,
    pub dialogue: String,
}

impl ExitReport {
    /// Returns `what`, which says how the process failed, followed by anything that the sandbox refused it.
    pub fn with_refusals(&self, what: &str) -> String {
        let refusals = self.refusals.iter().map(|refusal| format!(". {refusal}"));
        what.to_owned() + &String::from_iter(refusals)
    }
}

impl Process {
    pub fn spawn(launch: &Launch, process_log: Option<ProcessLog>) -> io::Result<Self> {
        let output = Arc::default();
        let Launch { program, arguments, dir, confinement, .. } = launch;
        let append_to = |path| File::options().append(true).create(true).open(path);
        let stderr_file = launch.stderr.as_ref().map(append_to).transpose()?;
        let mut group =
            ProcessGroup::spawn(program, dir, confinement.as_ref(), &output, |command| {
                let packages = Some(dir.join(PACKAGES_FOLDER)).filter(|folder| folder.is_dir());
                if let Some(file) = stderr_file {
                    command.stderr(file);
                }
                command
                    .args(arguments)
                    .env_remove("ROOKERY_TOKEN")
                    .envs(packages.map(|it| ("PYTHONPATH", it)))
            })?;
        let (stdin, stdout) = group.take_pipes().ok_or(ErrorKind::BrokenPipe)?;
        let (stdin, stdout) = pipe::connect(stdin, stdout)?;
        let stderr = group.take_stderr().map(|pipe| Stderr::drain(pipe, Arc::clone(&output)));
        Ok(Self {
            group,
            stdin: Some(stdin),
            unsent: Vec::new(),
            stdout,
            lines: LineBuffer::new(),
            stderr: stderr.transpose()?,
            exchange: Exchange::new(process_log),
            history: History::default(),
            output,
            has_just_sent: false,
        })
    }

    pub fn id(&self) -> ProcessId {
        self.group.id()
    }

    /// Returns the folder for files that a confined process must read, or `None` outside a sandbox.
    pub fn given_folder(&self) -> Option<GivenFolder> {
        self.group.given_folder()
    }

    /// Stops a confined process until it is next [waited](Self::wait) for.
    pub fn pause(&self) {
        self.group.pause();
    }

    /// Sends whole lines, in one write if the pipe has room. [`Self::wait`] sends any rest.
    pub fn send(&mut self, lines: &[u8]) {
        self.output.store(0, Ordering::Relaxed);
        self.has_just_sent = true;
        let written = if self.unsent.is_empty() { write_some(&mut self.stdin, lines) } else { 0 };
        self.unsent.extend_from_slice(&lines[written..]);
        self.exchange.sent(lines);
        self.history.sent(lines);
    }

    /// Notes that the last line received is one that was waited for.
    pub fn note_answer(&mut self) {
        self.history.answered(self.exchange.last_received());
    }

    pub fn note_new_game(&mut self) {
        self.history.begin_game();
    }

    /// Returns true if the process has read all that was sent, as far as the system can tell.
    pub fn has_caught_up(&self) -> bool {
        self.unsent.is_empty() && self.stdin.as_ref().is_some_and(InputPipe::is_empty)
    }

    /// Returns the next line among those already read.
    pub fn line(&mut self) -> Option<&[u8]> {
        // Nothing can answer a request that is not yet sent. So a process that never reads runs
        // out of time, and `unsent` never grows by what the process says.
        while !self.unsent.is_empty() {
            self.exchange.received(self.lines.take()?);
        }
        self.lines.take().inspect(|line| self.exchange.received(line))
    }

    /// Reads once, waiting at most `timeout`. Take every [`Self::line`] first.
    pub fn wait(&mut self, timeout: Duration) -> io::Result<ReadOutcome> {
        // Resumed only now that the request is written, so that the process wakes only once.
        self.group.resume();
        // On a shared core, a quick engine has answered by the time that the write returns, so reading first
        // saves a poll.
        if std::mem::take(&mut self.has_just_sent)
            && let outcome @ (ReadOutcome::Read(_) | ReadOutcome::Closed) = self.read()?
        {
            return Ok(outcome);
        }
        let stdin = self.stdin.as_ref().filter(|_| !self.unsent.is_empty());
        let Some(pipe::Ready { readable, writable }) = pipe::wait(&self.stdout, stdin, timeout)?
        else {
            // A child of a process that has exited may still hold the pipe open.
            let is_closed = self.stdin.is_none() || self.group.has_exited();
            return Ok(if is_closed { ReadOutcome::Closed } else { ReadOutcome::Quiet });
        };
        if writable {
            let written = write_some(&mut self.stdin, &self.unsent);
            self.unsent.drain(..written);
        }
        if readable { self.read() } else { Ok(ReadOutcome::Quiet) }
    }

    fn read(&mut self) -> io::Result<ReadOutcome> {
        match self.lines.fill(&mut self.stdout) {
            Ok(0) => Ok(ReadOutcome::Closed),
            Ok(count) => {
                self.output.fetch_add(count as u64, Ordering::Relaxed);
                Ok(ReadOutcome::Read(Instant::now()))
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(ReadOutcome::Quiet),
            Err(error) => Err(error),
        }
    }

    /// Returns the last line received, shortened for a message.
    pub fn last_line(&self) -> String {
        one_line(self.exchange.last_received(), MAX_QUOTE_BYTES)
    }

    /// Returns the end of what the process has written to standard error since the last call.
    pub fn take_stderr(&self) -> String {
        self.stderr.as_ref().map(Stderr::take_tail).unwrap_or_default()
    }

    pub fn close_input(&mut self) {
        self.stdin = None;
    }

    /// Lets the process exit until `deadline`, and then kills whatever is left of its group.
    pub fn end_by(mut self, deadline: Instant) -> ExitReport {
        let status = self.group.end_by(deadline);
        let exceeded_limit = self.group.exceeded_limit();
        self.stderr.iter().for_each(Stderr::wait_for_last_bytes);
        let (exchange, stderr) = (self.exchange.lines(), self.take_stderr());
        ExitReport {
            status,
            exceeded_limit,
            refusals: self.group.refusals().into(),
            dialogue: self.history.dialogue(),
            exchange,
            stderr,
        }
    }
}

/// Writes without blocking. Returns the number of bytes that need not be written again.
fn write_some(stdin: &mut Option<InputPipe>, bytes: &[u8]) -> usize {
    match stdin.as_mut().map(|pipe| pipe.write(bytes).map_err(|error| error.kind())) {
        Some(Ok(written)) => written,
        Some(Err(ErrorKind::WouldBlock | ErrorKind::Interrupted)) => 0,
        // What the process wrote before it stopped reading is still worth having.
        Some(Err(_)) | None => {
            *stdin = None;
            bytes.len()
        }
    }
}
