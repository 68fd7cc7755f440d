//! The exchanges with an engine that are off the clock.

use std::{
    env,
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

use rookery_os::process::{could_not_run, is_bad_program};
use rookery_rules::{Configuration, Move, Outcome, Termination};
use rookery_tournament::{Conditions, EngineId, Protocol, TimeControl};
use tempfile::TempPath;

use super::{EngineError, EngineFault, OutputCheck, ProcessSpec, Recorder, RunningEngine};
use crate::{
    TrafficLog,
    engine::waiter::{NoAnswer, TimeLimit, Waiter},
    error::{JobError, RunFailure},
    process::Process,
    protocol::{self, Mismatch, OptionError, OptionProblem, Turn},
};

impl RunningEngine {
    /// Starts an engine and sets its options. Also returns the options that could not be set.
    pub fn start(
        spec: &ProcessSpec,
        timeout: Duration,
        waiter: Waiter,
        traffic: Option<&TrafficLog>,
    ) -> Result<(Self, Vec<OptionProblem>), EngineError> {
        let process = Process::spawn(
            &spec.launch,
            traffic.map(|traffic| traffic.process_log(&spec.engine.name)),
        )
        .map_err(|error| spawn_failure(spec, error))?;
        let engine = Self {
            spec: spec.clone(),
            process,
            protocol: protocol::driver_for(&spec.engine),
            recorder: Recorder::default(),
            output_check: None,
            rules_file: None,
            asked_at: Instant::now(),
            caught_up_at: None,
            is_to_move: false,
            forfeit: None,
            core: None,
        };
        let engine = engine.greet(timeout, waiter).map_err(|error| match error {
            EngineError::EngineFault(fault)
                if fault.exit_report.status.is_some_and(could_not_run) =>
            {
                early_exit(spec, fault).into()
            }
            other => other,
        })?;

        engine.set_options(timeout, waiter)
    }

    fn set_options(
        mut self,
        timeout: Duration,
        waiter: Waiter,
    ) -> Result<(Self, Vec<OptionProblem>), EngineError> {
        let (options, mut complaints) =
            (self.spec.launch.options_of(&self.spec.engine), Vec::new());
        self.tell(|protocol| protocol.set_options(&options, &mut complaints));
        self = self.ready(timeout, waiter, "while setting its options")?;
        if self.protocol.take_late_declaration() {
            return self.set_options(timeout, waiter);
        }
        let problems = complaints.into_iter().map(|cause| self.option_problem(cause)).collect();
        Ok((self, problems))
    }

    pub fn option_problem(&self, cause: OptionError) -> OptionProblem {
        OptionProblem { engine: self.spec.engine.name.clone(), cause }
    }

    fn greet(mut self, timeout: Duration, waiter: Waiter) -> Result<Self, EngineError> {
        // UCI's `debug` is a command of the protocol, which only `uci` begins.
        let is_uci = self.spec.engine.settings.protocol == Protocol::Uci;
        let (late, early): (Vec<_>, Vec<_>) = self
            .spec
            .engine
            .settings
            .init
            .iter()
            .map(|line| format!("{line}\n"))
            .partition(|line| is_uci && line == "debug on\n");
        early.iter().for_each(|line| self.process.send(line.as_bytes()));
        while self.tell(|protocol| protocol.greet()) {
            self = self.ready(timeout, waiter, "at its start")?;
        }
        late.iter().for_each(|line| self.process.send(line.as_bytes()));
        Ok(self)
    }

    pub fn threads_problem(&self) -> Option<protocol::ThreadsProblem> {
        self.protocol.threads_problem()
    }

    /// Returns why the engine cannot play a configuration, if it cannot.
    pub fn mismatch(&self, configuration: &Configuration) -> Option<Mismatch> {
        let (cause, engine) = (self.protocol.mismatch(configuration)?, &self.spec.engine.name);
        Some(Mismatch { engine: engine.clone(), game: configuration.name().to_owned(), cause })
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
    pub fn ping(mut self, timeout: Duration, waiter: Waiter) -> Result<Self, EngineError> {
        match self.tell(|protocol| protocol.ping()) {
            true => self.ready(timeout, waiter, "when asked whether it is ready"),
            false => Ok(self),
        }
    }

    /// Returns why the engine cannot play at a time control, if it cannot.
    pub fn time_mismatch(&self, control: &TimeControl) -> Option<Mismatch> {
        let (cause, engine) = (self.protocol.time_mismatch(control)?, &self.spec.engine.name);
        Some(Mismatch { engine: engine.clone(), game: format!("at {control}"), cause })
    }

    /// Readies it for a game.
    pub fn new_game(
        mut self,
        turn: &Turn,
        conditions: &Conditions,
        waiter: Waiter,
    ) -> Result<Self, EngineError> {
        let configuration = turn.game.start().configuration();
        let mismatch = self.mismatch(configuration).or_else(|| self.time_mismatch(turn.control));
        if let Some(mismatch) = mismatch {
            return Err(JobError::Mismatch(mismatch.into()).into());
        }
        if !self.recorder.is_for(&conditions.recording) {
            self.recorder = Recorder::new(&conditions.recording)?;
        }
        let rules = self.protocol.rules_to_load(configuration);
        let rules_file =
            rules.map(|text| private_file(&text, self.process.scratch())).transpose().map_err(
                |cause| JobError::RulesFile { configuration: configuration.name().into(), cause },
            )?;
        self.tell(|protocol| protocol.new_game(turn, rules_file.as_deref()));
        self.rules_file = rules_file.or(self.rules_file.take());
        self.forfeit = None;
        self.output_check = OutputCheck::for_game(&self.spec.engine, configuration, conditions);
        let timeout = conditions.new_game_timeout.unwrap_or(conditions.start_timeout);
        self = self.ready(timeout, waiter, "while getting ready for the game")?;
        if self.protocol.take_late_declaration() {
            return self
                .set_options(conditions.start_timeout, waiter)?
                .0
                .new_game(turn, conditions, waiter);
        }
        Ok(self)
    }

    /// Ends its pondering, unless that is on the move `played`.
    pub fn interrupt(
        mut self,
        played: Option<Move>,
        timeout: Duration,
        waiter: Waiter,
    ) -> Result<Self, EngineError> {
        self.drain();
        if self.tell(|protocol| protocol.interrupt(played)) {
            return self.ready(timeout, waiter, "when told to stop pondering");
        }
        Ok(self)
    }

    /// Tells it that its game is over or broken off, and gives it back if it is fit for another.
    pub fn end_game(
        mut self,
        outcome: Option<&Outcome>,
        timeout: Duration,
        waiter: Waiter,
    ) -> Option<Self> {
        if self.spec.engine.settings.ponder {
            self = self.interrupt(None, timeout, waiter).ok()?;
        }
        self.tell(|protocol| protocol.game_over(outcome));
        if self.protocol.is_reusable() {
            self.process.pause();
            return Some(self);
        }
        Self::quit_in_background([self]);
        None
    }

    fn ready(mut self, timeout: Duration, waiter: Waiter, when: &str) -> Result<Self, EngineError> {
        let time_limit = timeout.saturating_add(self.protocol.grace().unwrap_or_default());
        match waiter.answer(&mut self, TimeLimit::until(time_limit, Duration::ZERO), |_| {}) {
            Ok(_) => Ok(self),
            Err(NoAnswer::Closed(after)) => Err(self.crashed(after, when)),
            Err(NoAnswer::Late(after)) => Err(self.kill_for_fault(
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

fn spawn_failure(spec: &ProcessSpec, error: io::Error) -> JobError {
    // A confined engine is started through the launcher, which is the worker's own.
    spec.cannot_run(match spec.launch.confinement.is_none() && is_bad_program(&error) {
        true => RunFailure::Program(error),
        false => RunFailure::Machine(error),
    })
}

/// Returns why a process ended with a status that says that its program cannot run here.
fn early_exit(spec: &ProcessSpec, fault: EngineFault) -> JobError {
    let (launch, stderr) = (&spec.launch, fault.exit_report.stderr);
    if launch.confinement.as_ref().is_some_and(|it| it.refuses(&launch.program, &launch.dir)) {
        return JobError::SandboxRefuses { engine: spec.engine.name.clone(), stderr };
    }
    spec.cannot_run(RunFailure::Ended { how: fault.detail, stderr })
}

fn private_file(text: &str, folder: Option<&Path>) -> io::Result<TempPath> {
    let folder = folder.map_or_else(env::temp_dir, Path::to_owned);
    let mut file =
        tempfile::Builder::new().prefix("rookery-").suffix(".ini").tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.into_temp_path())
}
