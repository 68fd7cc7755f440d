//! Running steps one after another, with a fresh process after each that goes wrong.

use std::{process::ExitStatus, time::Duration};

use rookery_files::Launch;
use rookery_tournament::Protocol;
use tokio_util::sync::CancellationToken;

use super::{
    CheckReport, CheckStep, CheckVerdict,
    dialogue::{Dialogue, WaitError},
};
use crate::protocol::OptionError;

/// How long an engine has to exit.
const EXIT_LIMIT: Duration = Duration::from_secs(1);

/// What a step saw, if it passed.
pub(super) type StepResult = Result<String, StepProblem>;
/// Brings a fresh process as far as the steps so far have brought the first.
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
    /// A warning, in any step. The process is fit to go on.
    pub fn warning(finding: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { finding: finding.into(), hint: hint.into(), kind: ProblemKind::Warning }
    }

    /// As grave as its step. The process is replaced.
    pub fn wrong(finding: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Wrong, ..Self::warning(finding, hint) }
    }

    /// The answer `awaited` did not come. `hint` is for an engine that is still running.
    pub fn missed(miss: WaitError, awaited: &str, hint: &str) -> Self {
        match miss {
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
    /// The limit on starting and on getting ready.
    pub timeout: Duration,
    stop: CancellationToken,
    dialogue: Option<Dialogue>,
    /// While there is none, the end of the process is the end of the steps.
    restart: Option<Restart>,
}

impl<'a> StepRunner<'a> {
    pub fn new(
        dialogue: Dialogue,
        launch: &'a Launch,
        protocol: Protocol,
        timeout: Duration,
    ) -> Self {
        let report =
            CheckReport { protocol, name: None, needs_legal_moves: false, steps: Vec::new() };
        Self {
            report,
            launch,
            timeout,
            stop: dialogue.stop.clone(),
            dialogue: Some(dialogue),
            restart: None,
        }
    }

    pub fn restart_by(
        &mut self,
        restart: impl Fn(&mut Dialogue) -> Result<(), WaitError> + 'static,
    ) {
        self.restart = Some(Box::new(restart));
    }

    /// Gives the next step a fresh process.
    pub fn replace_process(&mut self) {
        self.dialogue = None;
    }

    /// A step that timed games depend on. Gives whether it did not fail.
    pub fn require(
        &mut self,
        name: &'static str,
        step: impl FnOnce(&mut Dialogue) -> StepResult,
    ) -> bool {
        self.run(name, CheckVerdict::Fail, step)
            .is_some_and(|verdict| verdict != CheckVerdict::Fail)
    }

    /// A step that is at worst a warning. Gives whether it passed.
    pub fn advise(
        &mut self,
        name: &'static str,
        step: impl FnOnce(&mut Dialogue) -> StepResult,
    ) -> bool {
        self.run(name, CheckVerdict::Warn, step) == Some(CheckVerdict::Pass)
    }

    /// A step that is at worst a warning, and passes if the engine exits once it is `told` to.
    pub fn expect_exit(
        &mut self,
        name: &'static str,
        hint: &str,
        told: impl FnOnce(&mut Dialogue),
    ) {
        let Some(mut dialogue) = self.ready_dialogue() else { return };
        told(&mut dialogue);
        let exchange = dialogue.take_record();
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
        self.note(name, verdict, finding, hint, exchange, stderr);
    }

    /// The step for `quit`, which both protocols have.
    pub fn quit(&mut self) {
        self.expect_exit("quit", "exit with status 0 on `quit`", |dialogue| dialogue.send("quit"));
    }

    fn run(
        &mut self,
        name: &'static str,
        severity: CheckVerdict,
        step: impl FnOnce(&mut Dialogue) -> StepResult,
    ) -> Option<CheckVerdict> {
        let mut dialogue = self.ready_dialogue()?;
        let finding = step(&mut dialogue);
        Some(self.record_result(name, severity, dialogue, finding))
    }

    fn record_result(
        &mut self,
        name: &'static str,
        severity: CheckVerdict,
        mut dialogue: Dialogue,
        finding: StepResult,
    ) -> CheckVerdict {
        let (exchange, mut stderr) = (dialogue.take_record(), String::new());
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
                stderr = dialogue.end(Duration::ZERO).stderr;
                (severity, finding, Some(hint))
            }
            Err(StepProblem { finding, hint, kind: ProblemKind::Gone }) => {
                let exit_report = dialogue.end(EXIT_LIMIT);
                stderr = exit_report.stderr;
                let end = match exit_report.exceeded_limit {
                    Some(exceeded_limit) => format!("it {exceeded_limit}"),
                    None => ending(exit_report.status),
                };
                (severity, format!("{finding}: {end}"), Some(hint))
            }
        };
        self.note(name, verdict, finding, hint, exchange, stderr);
        verdict
    }

    fn note(
        &mut self,
        name: &str,
        verdict: CheckVerdict,
        finding: String,
        hint: Option<String>,
        exchange: Vec<String>,
        stderr: String,
    ) {
        let name = name.into();
        self.report.steps.push(CheckStep { name, verdict, finding, hint, exchange, stderr });
    }

    /// The process of the last step, or else a new one. If that does not start, it is the last.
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
                let (finding, hint) =
                    (format!("it cannot be run again: {cause}"), Some(HINT.into()));
                self.note("restart", CheckVerdict::Fail, finding, hint, Vec::new(), String::new());
                return None;
            }
        };
        if let Err(miss) = restart(&mut dialogue) {
            self.record_result(
                "restart",
                CheckVerdict::Fail,
                dialogue,
                Err(StepProblem::missed(miss, "answer", HINT)),
            );
            return None;
        }
        self.restart = Some(restart);
        dialogue.take_record();
        Some(dialogue)
    }
}

/// The finding of the step that sets `count` options.
pub(super) fn options_given(
    count: usize,
    complaints: &[OptionError],
    last_word: &str,
) -> StepResult {
    if complaints.is_empty() {
        return Ok(format!("{count} set"));
    }
    Err(StepProblem::warning(
        format!(
            "it {}",
            Vec::from_iter(complaints.iter().map(OptionError::to_string))
                .join("; it ")
                .replace(char::is_control, " ")
        ),
        format!("fix --option, or declare the option before `{last_word}`"),
    ))
}

/// The finding of the step that looks for a score.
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
