//! Running steps one after another, with a fresh process after each that goes wrong.

use std::{process::ExitStatus, time::Duration};

use rookery_tournament::{Launch, Protocol};
use tokio_util::sync::CancellationToken;

use super::{
    CheckReport, CheckStep, Verdict,
    talk::{Miss, Talk},
};

/// How long an engine has to exit.
const EXIT_LIMIT: Duration = Duration::from_secs(1);

/// What a step saw, if it passed.
pub(super) type Finding = Result<String, Problem>;
/// Brings a fresh process as far as the steps so far have brought the first.
type Revival = Box<dyn Fn(&mut Talk) -> Result<(), Miss>>;

pub(super) struct Problem {
    finding: String,
    cure: String,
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
    pub fn blemish(finding: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { finding: finding.into(), cure: cure.into(), kind: Kind::Blemish }
    }

    /// As grave as its step. The process is replaced.
    pub fn wrong(finding: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { kind: Kind::Wrong, ..Self::blemish(finding, cure) }
    }

    /// The answer `awaited` did not come. `cure` is for an engine that is still running.
    pub fn missed(miss: Miss, awaited: &str, cure: &str) -> Self {
        match miss {
            Miss::Silent(limit) => {
                Self::wrong(format!("no `{awaited}` came within {} s", limit.as_secs_f64()), cure)
            }
            Miss::Gone => Self {
                finding: format!("no `{awaited}` came"),
                cure: "run it by hand and type the lines marked `>`, to find why it ends; \
                       it must ignore what it does not understand, and keep reading"
                    .into(),
                kind: Kind::Gone,
            },
        }
    }
}

pub(super) struct Exam<'a> {
    pub report: CheckReport,
    pub launch: &'a Launch,
    /// The limit on starting and on getting ready.
    pub timeout: Duration,
    stop: CancellationToken,
    talk: Option<Talk>,
    /// While there is none, the end of the process is the end of the steps.
    revival: Option<Revival>,
}

impl<'a> Exam<'a> {
    pub fn new(talk: Talk, launch: &'a Launch, protocol: Protocol, timeout: Duration) -> Self {
        let report =
            CheckReport { protocol, name: None, needs_legal_moves: false, steps: Vec::new() };
        Self { report, launch, timeout, stop: talk.stop.clone(), talk: Some(talk), revival: None }
    }

    pub fn revive_by(&mut self, revival: impl Fn(&mut Talk) -> Result<(), Miss> + 'static) {
        self.revival = Some(Box::new(revival));
    }

    /// Gives the next step a fresh process.
    pub fn dismiss(&mut self) {
        self.talk = None;
    }

    /// A step that timed games depend on. Gives whether it did not fail.
    pub fn require(&mut self, name: &'static str, step: impl FnOnce(&mut Talk) -> Finding) -> bool {
        self.run(name, Verdict::Fail, step).is_some_and(|verdict| verdict != Verdict::Fail)
    }

    /// A step that is at worst a warning. Gives whether it passed.
    pub fn advise(&mut self, name: &'static str, step: impl FnOnce(&mut Talk) -> Finding) -> bool {
        self.run(name, Verdict::Warn, step) == Some(Verdict::Pass)
    }

    /// A step that is at worst a warning, and passes if the engine exits once it is `told` to.
    pub fn see_off(&mut self, name: &'static str, cure: &str, told: impl FnOnce(&mut Talk)) {
        let Some(mut talk) = self.ready_talk() else { return };
        told(&mut talk);
        let exchange = talk.take_record();
        let remains = talk.end(EXIT_LIMIT);
        let (finding, cure) = match remains.status {
            Some(status) if status.success() => ("it exits".into(), None),
            Some(status) => (ending(Some(status)), Some(cure.into())),
            None => (format!("it still runs after {} s", EXIT_LIMIT.as_secs()), Some(cure.into())),
        };
        let (verdict, stderr) = match cure {
            Some(_) => (Verdict::Warn, remains.stderr),
            None => (Verdict::Pass, String::new()),
        };
        self.note(name, verdict, finding, cure, exchange, stderr);
    }

    /// The step for `quit`, which both protocols have.
    pub fn quit(&mut self) {
        self.see_off("quit", "exit with status 0 on `quit`", |talk| talk.send("quit"));
    }

    fn run(
        &mut self,
        name: &'static str,
        gravity: Verdict,
        step: impl FnOnce(&mut Talk) -> Finding,
    ) -> Option<Verdict> {
        let mut talk = self.ready_talk()?;
        let finding = step(&mut talk);
        Some(self.write_up(name, gravity, talk, finding))
    }

    fn write_up(
        &mut self,
        name: &'static str,
        gravity: Verdict,
        mut talk: Talk,
        finding: Finding,
    ) -> Verdict {
        let (exchange, mut stderr) = (talk.take_record(), String::new());
        let (verdict, finding, cure) = match finding {
            Ok(finding) => {
                self.talk = Some(talk);
                (Verdict::Pass, finding, None)
            }
            Err(Problem { finding, cure, kind: Kind::Blemish }) => {
                self.talk = Some(talk);
                (Verdict::Warn, finding, Some(cure))
            }
            Err(Problem { finding, cure, kind: Kind::Wrong }) => {
                stderr = talk.end(Duration::ZERO).stderr;
                (gravity, finding, Some(cure))
            }
            Err(Problem { finding, cure, kind: Kind::Gone }) => {
                let remains = talk.end(EXIT_LIMIT);
                stderr = remains.stderr;
                let end = match remains.breach {
                    Some(breach) => format!("it {breach}"),
                    None => ending(remains.status),
                };
                (gravity, format!("{finding}: {end}"), Some(cure))
            }
        };
        self.note(name, verdict, finding, cure, exchange, stderr);
        verdict
    }

    fn note(
        &mut self,
        name: &str,
        verdict: Verdict,
        finding: String,
        cure: Option<String>,
        exchange: Vec<String>,
        stderr: String,
    ) {
        let name = name.into();
        self.report.steps.push(CheckStep { name, verdict, finding, cure, exchange, stderr });
    }

    /// The process of the last step, or else a new one. If that does not start, it is the last.
    fn ready_talk(&mut self) -> Option<Talk> {
        const CURE: &str = "it is started many times, and several at once, so it must not \
                            depend on a file or lock that an earlier run leaves";
        if let Some(talk) = self.talk.take() {
            return Some(talk);
        }
        let revival = self.revival.take()?;
        let mut talk = match Talk::start(self.launch, &self.stop) {
            Ok(talk) => talk,
            Err(cause) => {
                let (finding, cure) =
                    (format!("it cannot be run again: {cause}"), Some(CURE.into()));
                self.note("restart", Verdict::Fail, finding, cure, Vec::new(), String::new());
                return None;
            }
        };
        if let Err(miss) = revival(&mut talk) {
            self.write_up(
                "restart",
                Verdict::Fail,
                talk,
                Err(Problem::missed(miss, "answer", CURE)),
            );
            return None;
        }
        self.revival = Some(revival);
        talk.take_record();
        Some(talk)
    }
}

/// The finding of the step that sets `count` options.
pub(super) fn options_given(count: usize, complaints: &[String], last_word: &str) -> Finding {
    if complaints.is_empty() {
        return Ok(format!("{count} set"));
    }
    Err(Problem::blemish(
        format!("it {}", complaints.join("; it ").replace(char::is_control, " ")),
        format!("mend --option, or declare the option before `{last_word}`"),
    ))
}

/// The finding of the step that looks for a score.
pub(super) fn score(is_reported: bool, cure: &str) -> Finding {
    if is_reported {
        return Ok("it reports one".into());
    }
    Err(Problem::blemish("it reports none, so its games cannot be adjudicated by score", cure))
}

fn ending(status: Option<ExitStatus>) -> String {
    match status {
        Some(status) => format!("it ended ({status})"),
        None => "it closed its input or output".into(),
    }
}
