//! The exchanges with an engine that are off the clock.

use std::{
    env,
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

use rookery_rules::{Configuration, Move, Outcome, Termination};
use rookery_tournament::{Conditions, EngineId, Protocol, TimeControl};
use rustix::io::Errno;
use tempfile::TempPath;

use super::{EngineError, OutputCheck, ProcessSpec, Recorder, Running};
use crate::{
    Traffic,
    engine::watch::{Failure, NoAnswer, TimeLimit, Watch},
    process::Process,
    protocol::{self, OptionError, OptionProblem, Turn},
    sandbox,
};

impl Running {
    /// Starts an engine and sets its options. Also returns the options that could not be set.
    pub fn start(
        spec: &ProcessSpec,
        timeout: Duration,
        watch: Watch,
        traffic: Option<&Traffic>,
    ) -> Result<(Self, Vec<OptionProblem>), EngineError> {
        let process =
            Process::spawn(&spec.launch, traffic.map(|traffic| traffic.tap(&spec.engine.name)))
                .map_err(|error| spawn_failure(spec, &error))?;
        let engine = Self {
            spec: spec.clone(),
            process,
            protocol: protocol::spoken_by(&spec.engine),
            recorder: Recorder::default(),
            output_check: None,
            rules_file: None,
            asked_at: Instant::now(),
            caught_up_at: None,
            is_to_move: false,
            forfeit: None,
            core: None,
        };
        let engine = engine.greet(timeout, watch).map_err(|error| match error {
            EngineError::EngineFault(fault)
                if fault.shows_unfit_machine() && sandbox::refuses(&spec.launch) =>
            {
                let (name, words) = (&spec.engine.name, fault.exit_report.stderr.trim_end());
                Failure::of_the_worker(format!("the sandbox refuses engine {name:?}\n  {words}"))
                    .into()
            }
            EngineError::EngineFault(fault) if fault.shows_unfit_machine() => {
                let mut failure = spec.cannot_run(&format!("it {}", fault.detail));
                let last_words = fault.exit_report.stderr.lines().last();
                failure.reason.extend(last_words.map(|line| format!("\n  its last words: {line}")));
                failure.into()
            }
            other => other,
        })?;

        engine.set_options(timeout, watch)
    }

    fn set_options(
        mut self,
        timeout: Duration,
        watch: Watch,
    ) -> Result<(Self, Vec<OptionProblem>), EngineError> {
        let (options, mut complaints) = (self.spec.launch.options.clone(), Vec::new());
        self.tell(|protocol| protocol.set_options(&options, &mut complaints));
        self = self.ready(timeout, watch, "while setting its options")?;
        if self.protocol.take_late_declaration() {
            return self.set_options(timeout, watch);
        }
        let problems = complaints.into_iter().map(|cause| self.option_problem(cause)).collect();
        Ok((self, problems))
    }

    pub fn option_problem(&self, cause: OptionError) -> OptionProblem {
        OptionProblem { engine: self.spec.engine.name.clone(), cause }
    }

    fn greet(mut self, timeout: Duration, watch: Watch) -> Result<Self, EngineError> {
        // UCI's `debug` is a command of the protocol, which only `uci` begins.
        let is_uci = self.spec.engine.protocol == Protocol::Uci;
        let (late, early): (Vec<_>, Vec<_>) = self
            .spec
            .engine
            .init
            .iter()
            .map(|line| format!("{line}\n"))
            .partition(|line| is_uci && line == "debug on\n");
        early.iter().for_each(|line| self.process.send(line.as_bytes()));
        while self.tell(|protocol| protocol.greet()) {
            self = self.ready(timeout, watch, "at its start")?;
        }
        late.iter().for_each(|line| self.process.send(line.as_bytes()));
        Ok(self)
    }

    pub fn threads_problem(&self) -> Option<protocol::ThreadsProblem> {
        self.protocol.threads_problem()
    }

    /// A sentence that says why it cannot play a configuration, if it cannot.
    pub fn mismatch(&self, configuration: &Configuration) -> Option<String> {
        let (cause, name) = (self.protocol.mismatch(configuration)?, &self.spec.engine.name);
        Some(format!("engine {name:?} cannot play {}: {cause}", configuration.name()))
    }

    /// A user's option that this configuration would set to something else.
    pub fn overridden_option(&self, configuration: &Configuration) -> Option<OptionProblem> {
        Some(self.option_problem(OptionError::Overridden {
            setting: self.protocol.overridden_option(configuration)?.to_string(),
            configuration: configuration.name().to_owned(),
        }))
    }

    pub fn engine_id(&self) -> EngineId {
        self.protocol.id()
    }

    /// Sees that it is still listening.
    pub fn ping(mut self, timeout: Duration, watch: Watch) -> Result<Self, EngineError> {
        match self.tell(|protocol| protocol.ping()) {
            true => self.ready(timeout, watch, "when asked whether it is ready"),
            false => Ok(self),
        }
    }

    /// A sentence that says why it cannot play at a time control, if it cannot.
    pub fn time_mismatch(&self, control: &TimeControl) -> Option<String> {
        let (cause, name) = (self.protocol.time_mismatch(control)?, &self.spec.engine.name);
        Some(format!("engine {name:?} cannot play at {control}: {cause}"))
    }

    /// Readies it for a game.
    pub fn new_game(
        mut self,
        turn: &Turn,
        conditions: &Conditions,
        watch: Watch,
    ) -> Result<Self, EngineError> {
        let configuration = turn.game.start().configuration();
        let mismatch = self.mismatch(configuration).or_else(|| self.time_mismatch(turn.control));
        if let Some(mismatch) = mismatch {
            return Err(Failure::of_engine(&self.spec.engine, mismatch).into());
        }
        if !self.recorder.is_for(&conditions.recording) {
            self.recorder = Recorder::new(&conditions.recording).map_err(Failure::of_the_worker)?;
        }
        let rules = self.protocol.rules_to_load(configuration);
        let rules_file = rules
            .map(|text| private_file(&text, self.process.scratch()))
            .transpose()
            .map_err(|error| {
                let name = configuration.name();
                Failure::of_the_worker(format!(
                    "cannot write the rules of {name} to a temporary file: {error}"
                ))
            })?;
        self.tell(|protocol| protocol.new_game(turn, rules_file.as_deref()));
        self.rules_file = rules_file.or(self.rules_file.take());
        self.forfeit = None;
        self.output_check = OutputCheck::for_game(&self.spec.engine, configuration, conditions);
        let timeout = conditions.new_game_timeout.unwrap_or(conditions.start_timeout);
        self = self.ready(timeout, watch, "while getting ready for the game")?;
        if self.protocol.take_late_declaration() {
            return self
                .set_options(conditions.start_timeout, watch)?
                .0
                .new_game(turn, conditions, watch);
        }
        Ok(self)
    }

    /// Ends its pondering, unless that is on the move `played`.
    pub fn interrupt(
        mut self,
        played: Option<Move>,
        timeout: Duration,
        watch: Watch,
    ) -> Result<Self, EngineError> {
        self.drain();
        if self.tell(|protocol| protocol.interrupt(played)) {
            return self.ready(timeout, watch, "when told to stop pondering");
        }
        Ok(self)
    }

    /// Tells it that its game is over or broken off, and gives it back if it is fit for another.
    pub fn end_game(
        mut self,
        outcome: Option<&Outcome>,
        timeout: Duration,
        watch: Watch,
    ) -> Option<Self> {
        if self.spec.engine.ponder {
            self = self.interrupt(None, timeout, watch).ok()?;
        }
        self.tell(|protocol| protocol.game_over(outcome));
        if self.protocol.is_reusable() {
            self.process.pause();
            return Some(self);
        }
        Self::dismiss([self]);
        None
    }

    fn ready(mut self, timeout: Duration, watch: Watch, when: &str) -> Result<Self, EngineError> {
        let time_limit = timeout.saturating_add(self.protocol.grace().unwrap_or_default());
        match watch.answer(&mut self, TimeLimit::until(time_limit, Duration::ZERO), |_| {}) {
            Ok(_) => Ok(self),
            Err(NoAnswer::Closed(after)) => Err(self.crashed(after, when)),
            Err(NoAnswer::Late(after)) => Err(self.convict(
                Termination::Stall,
                after,
                format!("gave no answer within {timeout:?} {when}"),
            )),
            Err(NoAnswer::Interruption(interruption)) => {
                Err(EngineError::Interruption(interruption))
            }
        }
    }
}

/// A machine that is out of memory, processes or space is no fault of the engine.
fn spawn_failure(spec: &ProcessSpec, error: &io::Error) -> Failure {
    let failure = spec.cannot_run(&error.to_string());
    let is_the_programs = [Errno::NOENT, Errno::NOEXEC, Errno::ACCESS].map(Some);
    // A confined engine is started through the launcher, which is the worker's own.
    match spec.launch.confinement.is_none()
        && is_the_programs.contains(&Errno::from_io_error(error))
    {
        true => failure,
        false => Failure { engine: None, ..failure },
    }
}

fn private_file(text: &str, folder: Option<&Path>) -> io::Result<TempPath> {
    let folder = folder.map_or_else(env::temp_dir, Path::to_owned);
    let mut file =
        tempfile::Builder::new().prefix("rookery-").suffix(".ini").tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.into_temp_path())
}
