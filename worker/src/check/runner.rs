//! Running a check's steps in order. A step that fails is followed by a fresh process.

use std::{process::ExitStatus, time::Duration};

use rookery_files::Launch;
use rookery_os::sandbox::LimitExceeded;
use rookery_tournament::Protocol;
use tokio_util::sync::CancellationToken;

use super::dialogue::{Dialogue, WaitError};
use super::{CheckReport, CheckStep, CheckVerdict};
use crate::process::ExitReport;
use crate::protocol::OptionError;

/// How long an engine has to exit.
const EXIT_LIMIT: Duration = Duration::from_secs(1);

/// What a step found if it passed, or else the problem.
pub(super) type StepResult<T = String> = Result<T, StepProblem>;
/// One step of a check, which talks to the engine and says what it found.
pub(super) trait Step: FnOnce(&mut Dialogue) -> StepResult {}

impl<F: FnOnce(&mut Dialogue) -> StepResult> Step for F {}

/// Repeats the handshake and the options on a fresh process.
type Restart = Box<dyn Fn(&mut Dialogue) -> Result<(), WaitError>>;

pub(super) struct StepProblem {
    finding: String,
    hint: String,
    kind: ProblemKind,
}

#[derive(Clone, Copy, PartialEq)]
enum ProblemKind {
    Warning,
    Wrong,
    Gone,
}

impl StepProblem {
    /// A problem that is only a warning, even in a required step. The process is kept.
    pub fn warning(finding: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { finding: finding.into(), hint: hint.into(), kind: ProblemKind::Warning }
    }

    /// A problem that fails a required step, and is a warning in any other. The process is replaced.
    pub fn wrong(finding: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Wrong, ..Self::warning(finding, hint) }
    }

    /// Returns the problem that `awaited` did not come. `hint` is for an engine that still runs.
    pub fn missed(error: WaitError, awaited: &str, hint: &str) -> Self {
        match error {
            WaitError::Silent(limit) => {
                Self::wrong(format!("no `{awaited}` came within {} s", limit.as_secs_f64()), hint)
            }
            WaitError::Gone => Self {
                finding: format!("no `{awaited}` came"),
                hint: "run it by hand and type the lines marked `>`, to find why it ends; \
                       it must ignore what it does not understand, and keep reading"
                    .into(),
                kind: ProblemKind::Gone,
            },
        }
    }
}

pub(super) struct StepRunner<'a> {
    pub report: CheckReport,
    launch: &'a Launch,
    /// How long the engine has to start, and to get ready.
    pub timeout: Duration,
    stop: CancellationToken,
    dialogue: Option<Dialogue>,
    /// `None` until the handshake has succeeded. Till then, no step follows the end of the process.
    pub restart: Option<Restart>,
}

impl<'a> StepRunner<'a> {
    pub fn new(first: Dialogue, launch: &'a Launch, protocol: Protocol, timeout: Duration) -> Self {
        let report =
            CheckReport { protocol, name: None, needs_legal_moves: false, steps: Vec::new() };
        let stop = first.stop.clone();
        Self { report, launch, timeout, stop, dialogue: Some(first), restart: None }
    }

    /// Drops the process, so that the next step starts a fresh one.
    pub fn replace_process(&mut self) {
        self.dialogue = None;
    }

    /// Runs a step that timed games depend on. Returns true unless the step failed or was skipped.
    pub fn require(&mut self, name: &str, step: impl Step) -> bool {
        self.run(name, CheckVerdict::Fail, step)
            .is_some_and(|verdict| verdict != CheckVerdict::Fail)
    }

    /// Runs a step whose problems are only warnings. Returns true if the step passed.
    pub fn advise(&mut self, name: &str, step: impl Step) -> bool {
        self.run(name, CheckVerdict::Warn, step) == Some(CheckVerdict::Pass)
    }

    /// Runs a step that warns unless the engine exits cleanly after `told` has been called.
    pub fn expect_exit(&mut self, name: &str, hint: &str, told: impl FnOnce(&mut Dialogue)) {
        let Some(mut dialogue) = self.ready_dialogue() else { return };
        told(&mut dialogue);
        let exchange = dialogue.take_transcript();
        let exit_report = dialogue.end(EXIT_LIMIT);
        let (finding, hint) = match exit_report.status {
            Some(status) if status.success() => ("it exits".into(), None),
            Some(status) => (ending(Some(status)), Some(hint.into())),
            None => (format!("it still runs after {} s", EXIT_LIMIT.as_secs()), Some(hint.into())),
        };
        let (verdict, stderr) = match hint {
            Some(_) => (CheckVerdict::Warn, exit_report.stderr),
            None => (CheckVerdict::Pass, String::new()),
        };
        let name = name.into();
        self.report.steps.push(CheckStep { name, verdict, finding, hint, exchange, stderr });
    }

    /// Runs the step for `quit`, which both protocols have.
    pub fn quit(&mut self) {
        self.expect_exit("quit", "exit with status 0 on `quit`", |dialogue| dialogue.send("quit"));
    }

    fn run(&mut self, name: &str, severity: CheckVerdict, step: impl Step) -> Option<CheckVerdict> {
        let mut dialogue = self.ready_dialogue()?;
        let finding = step(&mut dialogue);
        Some(self.record_result(name, severity, dialogue, finding))
    }

    fn record_result(
        &mut self,
        name: &str,
        severity: CheckVerdict,
        mut dialogue: Dialogue,
        finding: StepResult,
    ) -> CheckVerdict {
        let (exchange, mut stderr) = (dialogue.take_transcript(), String::new());
        let (verdict, finding, hint) = match finding {
            Ok(finding) => {
                self.dialogue = Some(dialogue);
                (CheckVerdict::Pass, finding, None)
            }
            Err(StepProblem { finding, hint, kind: ProblemKind::Warning }) => {
                self.dialogue = Some(dialogue);
                (CheckVerdict::Warn, finding, Some(hint))
            }
            Err(StepProblem { finding, hint, kind: ProblemKind::Wrong }) => {
                let exit_report = dialogue.end(Duration::ZERO);
                let hint = exit_report.with_refusals(&hint);
                stderr = exit_report.stderr;
                (severity, finding, Some(hint))
            }
            Err(StepProblem { finding, hint, kind: ProblemKind::Gone }) => {
                let exit_report = dialogue.end(EXIT_LIMIT);
                let hint = self.hint_after_exit(&exit_report).unwrap_or(hint);
                stderr = exit_report.stderr;
                let end = match exit_report.exceeded_limit {
                    Some(exceeded_limit) => format!("it {exceeded_limit}"),
                    None => ending(exit_report.status),
                };
                (severity, format!("{finding}: {end}"), Some(hint))
            }
        };
        let name = name.into();
        self.report.steps.push(CheckStep { name, verdict, finding, hint, exchange, stderr });
        verdict
    }

    /// Returns the hint for a process that has ended in the sandbox, where running it by hand would show nothing.
    fn hint_after_exit(&self, exit_report: &ExitReport) -> Option<String> {
        self.launch.confinement.as_ref()?;
        Some(match exit_report.exceeded_limit {
            Some(LimitExceeded::Memory(_)) => "use less memory, or raise its `memory_mb`".into(),
            Some(_) => "keep within that limit, which all its processes share".into(),
            None => exit_report.with_refusals(
                "its standard error may say why it ends; `rookery engine check --sandbox` repeats this check on your machine",
            ),
        })
    }

    /// Returns the last step's process, or starts a new one. A failed restart ends the check.
    fn ready_dialogue(&mut self) -> Option<Dialogue> {
        const HINT: &str = "it is started many times, and several at once, so it must not \
                            depend on a file or lock that an earlier run leaves";
        if let Some(dialogue) = self.dialogue.take() {
            return Some(dialogue);
        }
        let restart = self.restart.take()?;
        let mut dialogue = match Dialogue::start(self.launch, &self.stop) {
            Ok(dialogue) => dialogue,
            Err(cause) => {
                self.report.steps.push(CheckStep {
                    name: "restart".into(),
                    verdict: CheckVerdict::Fail,
                    finding: format!("it cannot be run again: {cause}"),
                    hint: Some(HINT.into()),
                    exchange: Vec::new(),
                    stderr: String::new(),
                });
                return None;
            }
        };
        if let Err(error) = restart(&mut dialogue) {
            let problem = StepProblem::missed(error, "answer", HINT);
            self.record_result("restart", CheckVerdict::Fail, dialogue, Err(problem));
            return None;
        }
        self.restart = Some(restart);
        dialogue.take_transcript();
        Some(dialogue)
    }
}

/// Returns the result of the step that sets `count` options. `last_word` ends the handshake.
pub(super) fn options_given(count: usize, errors: &[OptionError], last_word: &str) -> StepResult {
    if errors.is_empty() {
        return Ok(format!("{count} set"));
    }
    let errors = Vec::from_iter(errors.iter().map(|error| format!("it {error}")));
    let hint = format!("fix --option, or declare the option before `{last_word}`");
    Err(StepProblem::warning(errors.join("; ").replace(char::is_control, " "), hint))
}

/// Returns the result of the step that looks for a score.
pub(super) fn score(is_reported: bool, hint: &str) -> StepResult {
    if is_reported {
        return Ok("it reports one".into());
    }
    Err(StepProblem::warning("it reports none, so its games cannot be adjudicated by score", hint))
}

fn ending(status: Option<ExitStatus>) -> String {
    match status {
        Some(status) => format!("it ended ({status})"),
        None => "it closed its input or output".into(),
    }
}
