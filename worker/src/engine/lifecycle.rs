//! Starting an engine, preparing it for a game and ending the game. None of this is on its clock.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rookery_os::process::{could_not_run, is_bad_program};
use rookery_os::sandbox::GivenFolder;
use rookery_rules::{Configuration, Move, Outcome, Termination};
use rookery_tournament::{Conditions, EngineId, EngineOption, Protocol, TimeControl};
use tempfile::TempPath;

use super::{
    EngineError, EngineFault, EngineResult, OutputCheck, ProcessSpec, Recorder, RunningEngine,
};
use crate::TrafficLog;
use crate::engine::waiter::{NoAnswer, TimeLimit, Waiter};
use crate::error::{JobError, RunFailure};
use crate::process::{ExitReport, Process};
use crate::protocol::{self, Mismatch, OptionError, OptionProblem, Turn};

/// A started engine, and the options that could not be set.
type Started = (RunningEngine, Vec<OptionProblem>);

impl RunningEngine {
    /// Starts an engine and sets its options.
    pub fn start(
        spec: &ProcessSpec,
        timeout: Duration,
        waiter: Waiter,
        traffic: Option<&TrafficLog>,
    ) -> EngineResult<Started> {
        let log = traffic.map(|traffic| traffic.process_log(&spec.engine.name));
        let process =
            Process::spawn(&spec.launch, log).map_err(|error| spawn_failure(spec, error))?;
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
            EngineError::Fault(fault) if fault.exit_report.status.is_some_and(could_not_run) => {
                early_exit(spec, *fault).into()
            }
            other => other,
        })?;

        engine.set_options(timeout, waiter)
    }

    fn set_options(mut self, timeout: Duration, waiter: Waiter) -> EngineResult<Started> {
        let (options, mut errors) = (self.spec.launch.options_of(&self.spec.engine), Vec::new());
        self.send_with(|protocol| protocol.set_options(&options, &mut errors));
        self = self.ready(timeout, waiter, "while setting its options")?;
        if self.protocol.take_late_declaration() {
            return self.set_options(timeout, waiter);
        }
        let problems = errors.into_iter().map(|cause| self.option_problem(cause)).collect();
        Ok((self, problems))
    }

    /// Sets a tune's values for the next game. [`Self::new_game`] then waits until the engine has read them.
    pub fn vary(&mut self, values: &[(String, String)]) -> Result<(), JobError> {
        let mut lines = Vec::new();
        for (name, value) in values {
            if let Err(cause) = self.protocol.options().set(name, value, &mut lines) {
                let (engine, problems) =
                    (self.spec.engine.name.clone(), vec![self.option_problem(cause)]);
                return Err(JobError::Options { engine, problems });
            }
        }
        if !lines.is_empty() {
            self.process.send(&lines);
        }
        Ok(())
    }

    pub fn declared_options(&mut self) -> Vec<EngineOption> {
        self.protocol.options().list()
    }

    pub fn option_problem(&self, cause: OptionError) -> OptionProblem {
        OptionProblem { engine: self.spec.engine.name.clone(), cause }
    }

    fn greet(mut self, timeout: Duration, waiter: Waiter) -> EngineResult<Self> {
        // `debug on` is a UCI command, so it is sent after `uci`. Other `init` lines go first.
        let is_uci = self.settings().protocol == Protocol::Uci;
        let lines = self.settings().init.iter().map(|line| format!("{line}\n"));
        let (late, early): (Vec<_>, Vec<_>) =
            lines.partition(|line| is_uci && line == "debug on\n");
        early.iter().for_each(|line| self.process.send(line.as_bytes()));
        while self.send_with(|protocol| protocol.greet()) {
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

    /// Returns a user's option that this configuration would set to another value.
    pub fn overridden_option(&self, configuration: &Configuration) -> Option<OptionProblem> {
        Some(self.option_problem(OptionError::Overridden {
            setting: self.protocol.overridden_option(configuration)?.to_string(),
            configuration: configuration.name().to_owned(),
        }))
    }

    pub fn engine_id(&self) -> EngineId {
        self.protocol.id()
    }

    /// Checks that the engine still answers.
    pub fn ping(mut self, timeout: Duration, waiter: Waiter) -> EngineResult<Self> {
        match self.send_with(|protocol| protocol.ping()) {
            true => self.ready(timeout, waiter, "when asked whether it is ready"),
            false => Ok(self),
        }
    }

    /// Returns why the engine cannot play at a time control, if it cannot.
    pub fn time_mismatch(&self, control: &TimeControl) -> Option<Mismatch> {
        let (cause, engine) = (self.protocol.time_mismatch(control)?, &self.spec.engine.name);
        Some(Mismatch { engine: engine.clone(), game: format!("at {control}"), cause })
    }

    /// Prepares the engine for a game, and waits until it is ready.
    pub fn new_game(
        mut self,
        turn: &Turn,
        conditions: &Conditions,
        waiter: Waiter,
    ) -> EngineResult<Self> {
        let configuration = turn.game.start().configuration();
        let mismatch = self.mismatch(configuration).or_else(|| self.time_mismatch(turn.control));
        if let Some(mismatch) = mismatch {
            return Err(JobError::Mismatch(mismatch.into()).into());
        }
        if !self.recorder.is_for(&conditions.recording) {
            self.recorder = Recorder::new(&conditions.recording)?;
        }
        let rules = self.protocol.rules_to_load(configuration);
        let written =
            rules.map(|text| private_file(&text, self.process.given_folder())).transpose();
        let name = configuration.name();
        let (rules_file, path_for_engine) = written
            .map_err(|cause| JobError::RulesFile { configuration: name.into(), cause })?
            .unzip();
        self.process.note_new_game();
        self.send_with(|protocol| protocol.new_game(turn, path_for_engine.as_deref()));
        self.rules_file = rules_file.or(self.rules_file.take());
        self.forfeit = None;
        self.output_check = OutputCheck::for_game(&self.spec.engine, configuration, conditions);
        let timeout = conditions.new_game_timeout.unwrap_or(conditions.start_timeout);
        self = self.ready(timeout, waiter, "while getting ready for the game")?;
        if self.protocol.take_late_declaration() {
            let (engine, _) = self.set_options(conditions.start_timeout, waiter)?;
            return engine.new_game(turn, conditions, waiter);
        }
        Ok(self)
    }

    /// Stops the engine's pondering, unless it ponders on the move `played`.
    pub fn interrupt(
        mut self,
        played: Option<Move>,
        timeout: Duration,
        waiter: Waiter,
    ) -> EngineResult<Self> {
        self.drain();
        if self.send_with(|protocol| protocol.interrupt(played)) {
            return self.ready(timeout, waiter, "when told to stop pondering");
        }
        Ok(self)
    }

    /// Tells the engine that its game is over. Returns the engine if it can play another.
    pub fn end_game(
        mut self,
        outcome: Option<&Outcome>,
        timeout: Duration,
        waiter: Waiter,
    ) -> Option<Self> {
        if self.settings().ponder {
            self = self.interrupt(None, timeout, waiter).ok()?;
        }
        self.send_with(|protocol| protocol.game_over(outcome));
        if self.protocol.is_reusable() {
            self.process.pause();
            return Some(self);
        }
        Self::quit_in_background([self]);
        None
    }

    fn ready(mut self, timeout: Duration, waiter: Waiter, when: &str) -> EngineResult<Self> {
        let time_limit = timeout.saturating_add(self.protocol.grace().unwrap_or_default());
        match waiter.answer(&mut self, TimeLimit::until(time_limit, Duration::ZERO), |_| {}) {
            Ok(_) => Ok(self),
            Err(NoAnswer::Closed(after)) => Err(self.crashed(after, when)),
            Err(NoAnswer::Late(after)) => {
                let detail = format!("gave no answer within {timeout:?} {when}");
                Err(self.kill_for(Termination::Stall, after, detail))
            }
            Err(NoAnswer::Interrupted(interruption)) => Err(EngineError::Interrupted(interruption)),
        }
    }
}

fn spawn_failure(spec: &ProcessSpec, error: io::Error) -> JobError {
    // A confined engine starts through the launcher, whose failure is not the engine's fault.
    spec.cannot_run(match spec.launch.confinement.is_none() && is_bad_program(&error) {
        true => RunFailure::Program(error),
        false => RunFailure::Machine(error),
    })
}

/// Returns why a process ended with a status that says that its program cannot run here.
fn early_exit(spec: &ProcessSpec, fault: EngineFault) -> JobError {
    let (launch, ExitReport { stderr, refusals, .. }) = (&spec.launch, fault.exit_report);
    if launch.confinement.as_ref().is_some_and(|it| it.refuses(&launch.program, &launch.dir)) {
        return JobError::SandboxRefuses { engine: spec.engine.name.clone(), stderr };
    }
    spec.cannot_run(RunFailure::Ended { how: fault.detail, stderr, refusals })
}

/// Writes a temporary file. Also returns the path by which the engine finds it.
fn private_file(text: &str, given: Option<GivenFolder>) -> io::Result<(TempPath, PathBuf)> {
    let (for_worker, for_engine) = given.map_or_else(
        || (env::temp_dir(), env::temp_dir()),
        |it| (it.path_for_worker, it.path_for_program),
    );
    let mut file =
        tempfile::Builder::new().prefix("rookery-").suffix(".ini").tempfile_in(for_worker)?;
    file.write_all(text.as_bytes())?;
    let path = for_engine.join(file.path().file_name().unwrap_or_default());
    Ok((file.into_temp_path(), path))
}
