//! Running steps one after another, with a fresh process after each that goes wrong.

use std::{process::ExitStatus, time::Duration};

use rookery_tournament::{Launch, Protocol};
use tokio_util::sync::CancellationToken;

use super::{
    CheckReport, CheckStep, Verdict,
    dialogue::{Dialogue, WaitError},
};
use crate::protocol::OptionError;

/// How long an engine has to exit.
const EXIT_LIMIT: Duration = Duration::from_secs(1);

/// What a step saw, if it passed.
pub(super) type Finding = Result<String, Problem>;
/// Brings a fresh process as far as the steps so far have brought the first.
type Revival = Box<dyn Fn(&mut Dialogue) -> Result<(), WaitError>>;

pub(super) struct Problem {
    finding: String,
    hint: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Blemish,
    Wrong,
    Gone,
}

impl Problem {
    /// A warning, in any step. The process is fit to go on.
    pub fn blemish(finding: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { finding: finding.into(), hint: hint.into(), kind: Kind::Blemish }
    }

    /// As grave as its step. The process is replaced.
    pub fn wrong(finding: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind: Kind::Wrong, ..Self::blemish(finding, hint) }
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
                kind: Kind::Gone,
            },
        }
    }
}

pub(super) struct StepRunner<'a> {
    pub report: CheckReport,
    pub launch: &'a Launch,
    /// The limit on starting and on getting ready.
    pub timeout: Duration,
    stop: CancellationToken,
    dialogue: Option<Dialogue>,
    /// While there is none, the end of the process is the end of the steps.
    revival: Option<Revival>,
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
            revival: None,
        }
    }

    pub fn revive_by(
        &mut self,
        revival: impl Fn(&mut Dialogue) -> Result<(), WaitError> + 'static,
    ) {
        self.revival = Some(Box::new(revival));
    }

    /// Gives the next step a fresh process.
    pub fn dismiss(&mut self) {
        self.dialogue = None;
    }

    /// A step that timed games depend on. Gives whether it did not fail.
    pub fn require(
        &mut self,
        name: &'static str,
        step: impl FnOnce(&mut Dialogue) -> Finding,
    ) -> bool {
        self.run(name, Verdict::Fail, step).is_some_and(|verdict| verdict != Verdict::Fail)
    }

    /// A step that is at worst a warning. Gives whether it passed.
    pub fn advise(
        &mut self,
        name: &'static str,
        step: impl FnOnce(&mut Dialogue) -> Finding,
    ) -> bool {
        self.run(name, Verdict::Warn, step) == Some(Verdict::Pass)
    }

    /// A step that is at worst a warning, and passes if the engine exits once it is `told` to.
    pub fn see_off(&mut self, name: &'static str, hint: &str, told: impl FnOnce(&mut Dialogue)) {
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
            Some(_) => (Verdict::Warn, exit_report.stderr),
            None => (Verdict::Pass, String::new()),
        };
        self.note(name, verdict, finding, hint, exchange, stderr);
    }

    /// The step for `quit`, which both protocols have.
    pub fn quit(&mut self) {
        self.see_off("quit", "exit with status 0 on `quit`", |dialogue| dialogue.send("quit"));
    }

    fn run(
        &mut self,
        name: &'static str,
        gravity: Verdict,
        step: impl FnOnce(&mut Dialogue) -> Finding,
    ) -> Option<Verdict> {
        let mut dialogue = self.ready_dialogue()?;
        let finding = step(&mut dialogue);
        Some(self.write_up(name, gravity, dialogue, finding))
    }

    fn write_up(
        &mut self,
        name: &'static str,
        gravity: Verdict,
        mut dialogue: Dialogue,
        finding: Finding,
    ) -> Verdict {
        let (exchange, mut stderr) = (dialogue.take_record(), String::new());
        let (verdict, finding, hint) = match finding {
            Ok(finding) => {
                self.dialogue = Some(dialogue);
                (Verdict::Pass, finding, None)
            }
            Err(Problem { finding, hint, kind: Kind::Blemish }) => {
                self.dialogue = Some(dialogue);
                (Verdict::Warn, finding, Some(hint))
            }
            Err(Problem { finding, hint, kind: Kind::Wrong }) => {
                stderr = dialogue.end(Duration::ZERO).stderr;
                (gravity, finding, Some(hint))
            }
            Err(Problem { finding, hint, kind: Kind::Gone }) => {
                let exit_report = dialogue.end(EXIT_LIMIT);
                stderr = exit_report.stderr;
                let end = match exit_report.exceeded_limit {
                    Some(exceeded_limit) => format!("it {exceeded_limit}"),
                    None => ending(exit_report.status),
                };
                (gravity, format!("{finding}: {end}"), Some(hint))
            }
        };
        self.note(name, verdict, finding, hint, exchange, stderr);
        verdict
    }

    fn note(
        &mut self,
        name: &str,
        verdict: Verdict,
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
        let revival = self.revival.take()?;
        let mut dialogue = match Dialogue::start(self.launch, &self.stop) {
            Ok(dialogue) => dialogue,
            Err(cause) => {
                let (finding, hint) =
                    (format!("it cannot be run again: {cause}"), Some(HINT.into()));
                self.note("restart", Verdict::Fail, finding, hint, Vec::new(), String::new());
                return None;
            }
        };
        if let Err(miss) = revival(&mut dialogue) {
            self.write_up(
                "restart",
                Verdict::Fail,
                dialogue,
                Err(Problem::missed(miss, "answer", HINT)),
            );
            return None;
        }
        self.revival = Some(revival);
        dialogue.take_record();
        Some(dialogue)
    }
}

/// The finding of the step that sets `count` options.
pub(super) fn options_given(count: usize, complaints: &[OptionError], last_word: &str) -> Finding {
    if complaints.is_empty() {
        return Ok(format!("{count} set"));
    }
    Err(Problem::blemish(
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
pub(super) fn score(is_reported: bool, hint: &str) -> Finding {
    if is_reported {
        return Ok("it reports one".into());
    }
    Err(Problem::blemish("it reports none, so its games cannot be adjudicated by score", hint))
}

fn ending(status: Option<ExitStatus>) -> String {
    match status {
        Some(status) => format!("it ended ({status})"),
        None => "it closed its input or output".into(),
    }
}
