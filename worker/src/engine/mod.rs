//! An engine's process, joined to the protocol that it speaks.

mod error;
mod output_check;
mod recorder;
mod spec;
mod stages;
pub(crate) mod waiter;

use std::{
    io,
    time::{Duration, Instant},
};

use rookery_os::{process::ProcessId, sandbox::LimitExceeded};
use rookery_rules::{Game, Move, Termination};
use rookery_tournament::{OutputWarning, Score, Thought};
use tempfile::TempPath;

use self::output_check::OutputCheck;
pub(crate) use self::{
    error::{EngineError, EngineFault},
    recorder::Recorder,
    spec::ProcessSpec,
};
use crate::{
    process::{Process, ReadOutcome},
    protocol::{ProtocolDriver, Response, SearchInfo, Turn},
};

/// How long an engine that has closed its pipes has to exit.
const EXIT_GRACE: Duration = Duration::from_millis(500);
/// The most reads at a time from an engine that ponders, whose opponent's clock is running.
const MAX_DRAINING_READS: usize = 4;

/// An engine that has started. Dropping it kills it.
pub(crate) struct RunningEngine {
    spec: ProcessSpec,
    process: Process,
    protocol: Box<dyn ProtocolDriver>,
    recorder: Recorder,
    output_check: Option<OutputCheck>,
    /// The file from which it has learnt its last configuration.
    rules_file: Option<TempPath>,
    asked_at: Instant,
    /// When it was first seen to have read what it need not answer.
    caught_up_at: Option<Instant>,
    is_to_move: bool,
    /// A forfeit that it declared out of turn, which answers the next request.
    forfeit: Option<Response>,
    /// The core that it is held on.
    pub core: Option<usize>,
}

impl RunningEngine {
    pub fn spec(&self) -> &ProcessSpec {
        &self.spec
    }

    pub fn id(&self) -> ProcessId {
        self.process.id()
    }

    /// Asks for a move, and starts its clock.
    pub fn ask(&mut self, turn: &Turn) {
        self.tell(|protocol| protocol.request(turn));
        self.recorder.begin();
        self.output_check.iter_mut().for_each(OutputCheck::begin);
        self.is_to_move = true;
    }

    /// Lets it think on its opponent's time. It must then be [drained](Self::drain) now and then.
    pub fn ponder(&mut self, turn: &Turn) {
        self.tell(|protocol| protocol.ponder(turn));
    }

    /// When the last request was written.
    pub fn asked_at(&self) -> Instant {
        self.asked_at
    }

    /// The answer to the last request, if it is among the lines already read. An engine in a
    /// sandbox is then stopped, unless it may ponder.
    pub fn response(&mut self) -> Option<Response> {
        let response = self.forfeit.take_if(|_| self.is_to_move).or_else(|| self.read_on());
        self.is_to_move &= response.is_none();
        let response = response.or_else(|| self.is_ready_by_silence().then_some(Response::Ready));
        if response.is_some() && !self.spec.engine.settings.ponder {
            self.process.pause();
        }
        response
    }

    pub fn wait(&mut self, timeout: Duration) -> io::Result<ReadOutcome> {
        self.process.wait(timeout)
    }

    /// Takes in what it has written out of turn. If it has gone, its next turn will show that.
    pub fn drain(&mut self) {
        for _ in 0..MAX_DRAINING_READS {
            while self.read_on().is_some() {}
            if !matches!(self.process.wait(Duration::ZERO), Ok(ReadOutcome::Read(_))) {
                break;
            }
        }
    }

    /// The flaws in what it printed while it chose this move, which `game` does not have yet.
    pub fn output_warnings(&mut self, game: &Game, chosen: Move) -> Vec<OutputWarning> {
        self.output_check.as_mut().map_or_else(Vec::new, |check| check.warnings(game, chosen))
    }

    /// What is kept of the search that it has just ended.
    pub fn thought(&mut self, turn: &Turn, search_info: SearchInfo, took: Duration) -> Thought {
        let is_reversed = self.spec.engine.settings.white_pov && turn.seat.index() != 0;
        let score = search_info.score.map(|score| match score {
            Score::Centipawns(n) if is_reversed => Score::Centipawns(n.saturating_neg()),
            Score::Mate(n) if is_reversed => Score::Mate(n.saturating_neg()),
            score => score,
        });
        Thought {
            time_ms: took.as_millis().try_into().unwrap_or(u32::MAX),
            score,
            depth: search_info.depth,
            details: self.recorder.finish(search_info.details),
        }
    }

    /// The line that it last answered with.
    pub fn last_line(&self) -> String {
        self.process.last_line()
    }

    /// Kills it for a fault.
    pub fn kill_for_fault(
        self,
        reason: Termination,
        after: Duration,
        detail: String,
    ) -> EngineError {
        EngineError::EngineFault(EngineFault {
            reason,
            after,
            detail,
            exit_report: self.process.end_by(Instant::now()),
        })
    }

    /// Finds out how an engine that has closed its pipes ended.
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
        EngineError::EngineFault(EngineFault { reason, after, detail, exit_report })
    }

    /// Asks idle engines to quit, and leaves them their time to do so.
    pub fn quit_in_background(engines: impl IntoIterator<Item = Self>) {
        engines.into_iter().for_each(|engine| engine.tell_to_quit().wait_in_background());
    }

    /// Asks an idle engine to quit, and waits until it has.
    pub fn quit(self) {
        self.tell_to_quit().wait_for_exit();
    }

    fn tell_to_quit(mut self) -> Process {
        self.process.send(b"quit\n");
        self.process.close_input();
        self.process
    }

    /// Sends what the protocol has to say, and tells whether there was anything.
    fn tell(&mut self, lines_for: impl FnOnce(&mut dyn ProtocolDriver) -> &[u8]) -> bool {
        // What came before a request cannot answer it.
        while self.read_on().is_some() {}
        let lines = lines_for(&mut *self.protocol);
        // Before the write, since on a shared core the engine may answer before the write returns.
        (self.asked_at, self.caught_up_at) = (Instant::now(), None);
        if !lines.is_empty() {
            self.process.send(lines);
        }
        !lines.is_empty()
    }

    /// Takes in the lines already read, up to an answer.
    fn read_on(&mut self) -> Option<Response> {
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
                Some(response) => return Some(response),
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
