//! A running engine: its process, and the driver of the protocol that it speaks.

mod error;
mod lifecycle;
mod output_check;
mod recorder;
mod spec;
pub(crate) mod waiter;

use std::io;
use std::time::{Duration, Instant};

use rookery_os::{process::ProcessId, sandbox::LimitExceeded};
use rookery_rules::{Game, Move, Termination};
use rookery_tournament::{EngineSettings, MoveInfo, OutputWarning, Score};
use tempfile::TempPath;

pub(crate) use self::error::{EngineError, EngineFault, EngineResult};
use self::output_check::OutputCheck;
pub(crate) use self::recorder::Recorder;
pub(crate) use self::spec::ProcessSpec;
use crate::process::{Process, ReadOutcome};
use crate::protocol::{ProtocolDriver, Response, SearchInfo, Turn};

/// How long an engine that has closed its pipes has to exit.
const EXIT_GRACE: Duration = Duration::from_millis(500);
/// The most reads at a time from a pondering engine, since its opponent's clock is running.
const MAX_DRAINING_READS: usize = 4;

/// An engine that has started. Its process is killed on drop.
pub(crate) struct RunningEngine {
    spec: ProcessSpec,
    process: Process,
    protocol: Box<dyn ProtocolDriver>,
    recorder: Recorder,
    output_check: Option<OutputCheck>,
    /// The `variants.ini` that the engine last loaded. It is deleted on drop.
    rules_file: Option<TempPath>,
    asked_at: Instant,
    /// When the engine was first seen to have read a request that needs no answer.
    caught_up_at: Option<Instant>,
    is_to_move: bool,
    /// A forfeit that the engine declared out of turn. It becomes the response to the next request.
    forfeit: Option<Response>,
    /// The core that the engine is pinned to by `Placement`.
    pub core: Option<usize>,
}

impl RunningEngine {
    pub fn spec(&self) -> &ProcessSpec {
        &self.spec
    }

    pub fn settings(&self) -> &EngineSettings {
        &self.spec.engine.settings
    }

    pub fn id(&self) -> ProcessId {
        self.process.id()
    }

    /// Asks for a move, and starts timing the engine.
    pub fn ask(&mut self, turn: &Turn) {
        self.send_with(|protocol| protocol.request(turn));
        self.recorder.begin();
        self.output_check.iter_mut().for_each(OutputCheck::begin);
        self.is_to_move = true;
    }

    /// Lets the engine ponder. The caller must then call [`Self::drain`] now and then.
    pub fn ponder(&mut self, turn: &Turn) {
        self.send_with(|protocol| protocol.ponder(turn));
    }

    /// Returns when the last request was written.
    pub fn asked_at(&self) -> Instant {
        self.asked_at
    }

    /// Returns the response to the last request, if it is among the lines already read. A sandboxed
    /// engine is then stopped, unless it ponders.
    pub fn response(&mut self) -> Option<Response> {
        let response = self.forfeit.take_if(|_| self.is_to_move).or_else(|| self.handle_lines());
        self.is_to_move &= response.is_none();
        let response = response.or_else(|| self.is_ready_by_silence().then_some(Response::Ready));
        if response.is_some() && !self.settings().ponder {
            self.process.pause();
        }
        response
    }

    pub fn wait(&mut self, timeout: Duration) -> io::Result<ReadOutcome> {
        self.process.wait(timeout)
    }

    /// Reads what the engine has printed out of turn. A crash is noticed only at its next turn.
    pub fn drain(&mut self) {
        for _ in 0..MAX_DRAINING_READS {
            while self.handle_lines().is_some() {}
            if !matches!(self.process.wait(Duration::ZERO), Ok(ReadOutcome::Read(_))) {
                break;
            }
        }
    }

    /// Returns the flaws in the output of the search that chose a move. Call before playing it.
    pub fn output_warnings(&mut self, game: &Game, chosen: Move) -> Vec<OutputWarning> {
        self.output_check.as_mut().map_or_else(Vec::new, |check| check.warnings(game, chosen))
    }

    /// Returns the time, score, depth and details to store for the search that has just ended.
    pub fn thought(&mut self, turn: &Turn, search_info: SearchInfo, took: Duration) -> MoveInfo {
        let is_reversed = self.settings().white_pov && turn.seat.index() != 0;
        let score = search_info.score.map(|score| match score {
            Score::Centipawns(n) if is_reversed => Score::Centipawns(n.saturating_neg()),
            Score::Mate(n) if is_reversed => Score::Mate(n.saturating_neg()),
            score => score,
        });
        MoveInfo {
            time_ms: took.as_millis().try_into().unwrap_or(u32::MAX),
            score,
            depth: search_info.depth,
            details: self.recorder.finish(search_info.details),
        }
    }

    /// Returns the last line that was read from the engine.
    pub fn last_line(&self) -> String {
        self.process.last_line()
    }

    /// Returns the end of what the engine has written to standard error since the last call.
    pub fn take_stderr(&self) -> String {
        self.process.take_stderr()
    }

    /// Kills the engine for a fault, and returns that fault.
    pub fn kill_for(self, reason: Termination, after: Duration, detail: String) -> EngineError {
        let exit_report = self.process.end_by(Instant::now());
        EngineError::Fault(EngineFault { reason, after, detail, exit_report }.into())
    }

    /// Returns the fault of an engine that has closed its pipes, with its exit status.
    pub fn crashed(self, after: Duration, when: &str) -> EngineError {
        let exit_report = self.process.end_by(Instant::now() + EXIT_GRACE);
        let reason = match exit_report.exceeded_limit {
            Some(LimitExceeded::Memory(_)) => Termination::Memory,
            _ => Termination::Crash,
        };
        let detail = match (exit_report.exceeded_limit, exit_report.status) {
            (Some(exceeded_limit), _) => format!("{exceeded_limit} {when}"),
            (None, Some(status)) => format!("ended {when} ({status})"),
            (None, None) => format!("closed its input or output {when}"),
        };
        EngineError::Fault(EngineFault { reason, after, detail, exit_report }.into())
    }

    /// Asks idle engines to quit, without waiting for them to exit.
    pub fn quit_in_background(engines: impl IntoIterator<Item = Self>) {
        engines.into_iter().for_each(|engine| engine.send_quit().wait_in_background());
    }

    /// Asks an idle engine to quit, and waits until it has.
    pub fn quit(self) {
        self.send_quit().wait_for_exit();
    }

    fn send_quit(mut self) -> Process {
        self.process.send(b"quit\n");
        self.process.close_input();
        self.process
    }

    /// Sends the lines that `lines_for` gets from the driver. Returns false if there were none.
    fn send_with(&mut self, lines_for: impl FnOnce(&mut dyn ProtocolDriver) -> &[u8]) -> bool {
        // Output from before a request cannot be its response.
        while self.handle_lines().is_some() {}
        let lines = lines_for(&mut *self.protocol);
        // Timed before the write, since on a shared core the engine may answer before it returns.
        (self.asked_at, self.caught_up_at) = (Instant::now(), None);
        if !lines.is_empty() {
            self.process.send(lines);
        }
        !lines.is_empty()
    }

    /// Passes the lines already read to the driver, until one is a response.
    fn handle_lines(&mut self) -> Option<Response> {
        loop {
            let line = self.process.line()?;
            self.recorder.handle_line(line);
            self.output_check.iter_mut().for_each(|check| check.handle_line(line));
            let response = self.protocol.handle_line(line);
            let reply = self.protocol.take_reply();
            if !reply.is_empty() {
                self.process.send(&reply);
            }
            match response {
                Some(Response::Forfeit(..)) if !self.is_to_move => {
                    self.forfeit = self.forfeit.take().or(response);
                }
                Some(response) => {
                    self.process.note_answer();
                    return Some(response);
                }
                None => {}
            }
        }
    }

    fn is_ready_by_silence(&mut self) -> bool {
        let Some(grace) = self.protocol.grace() else { return false };
        if self.caught_up_at.is_none() && self.process.has_caught_up() {
            self.caught_up_at = Some(Instant::now());
        }
        self.caught_up_at.is_some_and(|at| at.elapsed() >= grace)
    }
}
