//! A text conversation with an engine that is being checked, and a short transcript of it.

use std::time::{Duration, Instant};
use std::{io, mem};

use rookery_files::Launch;
use tokio_util::sync::CancellationToken;

use crate::process::{ExitReport, Process, ReadOutcome};
use crate::text::one_line;

const MAX_QUOTE_BYTES: usize = 200;
/// The transcript keeps this many of the last lines that follow each request.
const MAX_QUOTED_LINES: usize = 4;
/// An exit is noticed at least this soon, even if a child still holds the pipe.
const MAX_POLL: Duration = Duration::from_millis(100);

pub(super) struct Dialogue {
    process: Process,
    transcript: Vec<String>,
    /// How many lines have come since the last request.
    lines_received: usize,
    /// Once this is cancelled, the process counts as gone.
    pub stop: CancellationToken,
}

/// Why an answer did not come.
#[derive(Clone, Copy)]
pub(super) enum WaitError {
    /// The engine did not answer within this time.
    Silent(Duration),
    /// The process exited or closed a pipe.
    Gone,
}

impl Dialogue {
    pub fn start(launch: &Launch, stop: &CancellationToken) -> io::Result<Self> {
        let process = Process::spawn(launch, None)?;
        Ok(Self { process, transcript: Vec::new(), lines_received: 0, stop: stop.clone() })
    }

    /// Sends lines in one write, as a game does.
    pub fn send(&mut self, lines: &str) {
        self.process.send(format!("{}\n", lines.trim_end_matches('\n')).as_bytes());
        self.transcript.extend(lines.lines().map(|line| format!("> {}", quote(line))));
        self.lines_received = 0;
    }

    /// Passes each line to `handle_line` until that returns `Some`, for at most `limit`.
    pub fn listen<T>(
        &mut self,
        limit: Duration,
        mut handle_line: impl FnMut(&str) -> Option<T>,
    ) -> Result<T, WaitError> {
        let began = Instant::now();
        let mut expired = false;
        loop {
            while let Some(line) = self.process.line() {
                let line = String::from_utf8_lossy(line).into_owned();
                self.record_line(&line);
                if let Some(answer) = handle_line(&line) {
                    return Ok(answer);
                }
            }
            if expired {
                return Err(WaitError::Silent(limit));
            }
            // One read comes after the limit, in case it was this thread that ran late.
            let left = limit.saturating_sub(began.elapsed());
            expired = left.is_zero();
            let flow = self.process.wait(left.min(MAX_POLL));
            if matches!(flow, Ok(ReadOutcome::Closed) | Err(_)) || self.stop.is_cancelled() {
                return Err(WaitError::Gone);
            }
        }
    }

    /// Waits for a line that begins with `word`.
    pub fn expect(&mut self, word: &str, limit: Duration) -> Result<(), WaitError> {
        self.listen(limit, |line| after(word, line).map(drop))
    }

    /// Returns true if the engine has read all that was sent.
    pub fn has_caught_up(&self) -> bool {
        self.process.has_caught_up()
    }

    pub fn close_input(&mut self) {
        self.process.close_input();
    }

    /// Returns the lines exchanged since the last call.
    pub fn take_transcript(&mut self) -> Vec<String> {
        self.lines_received = 0;
        mem::take(&mut self.transcript)
    }

    /// Kills the process, unless it exits within `grace`.
    pub fn end(self, grace: Duration) -> ExitReport {
        self.process.end_by(Instant::now() + grace)
    }

    fn record_line(&mut self, line: &str) {
        if line.trim().is_empty() {
            return;
        }
        self.transcript.push(format!("< {}", quote(line)));
        self.lines_received += 1;
        if self.lines_received > MAX_QUOTED_LINES + 1 {
            let oldest = self.transcript.len() - MAX_QUOTED_LINES - 1;
            self.transcript.remove(oldest);
            self.transcript[oldest - 1] =
                format!("({} more lines)", self.lines_received - MAX_QUOTED_LINES);
        }
    }
}

/// Returns the rest of `line` if its first word is `word`.
pub(super) fn after<'a>(word: &str, line: &'a str) -> Option<&'a str> {
    let rest = line.trim_ascii().strip_prefix(word)?;
    rest.bytes().next().is_none_or(|next| next.is_ascii_whitespace()).then(|| rest.trim_ascii())
}

/// Returns an engine's text as one short, printable line.
pub(super) fn quote(text: &str) -> String {
    one_line(text.as_bytes(), MAX_QUOTE_BYTES)
}
