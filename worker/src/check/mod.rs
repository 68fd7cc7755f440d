//! A scripted conversation that tells an engine's author what to mend.
//!
//! It reads the engine's raw lines, so it sees what a game would forgive.

mod exam;
mod puzzle;
mod talk;
mod uci;
mod xboard;

use std::{
    io,
    time::{Duration, Instant},
};

use rookery_tournament::{CheckReport, CheckStep, Launch, Protocol, Verdict};
use tokio_util::sync::CancellationToken;

use self::{
    exam::Exam,
    talk::{Miss, Talk},
};

/// How long UCI is tried alone, so that an engine with both protocols is checked as UCI.
const HEAD_START: Duration = Duration::from_secs(1);
/// How long each of two candidates is listened to in turn.
const TURN: Duration = Duration::from_millis(20);

/// Checks how well a program speaks `protocol`, or else whichever protocol it answers in.
///
/// `start_timeout` limits each wait for it to start or get ready. This blocks, and always ends.
///
/// # Errors
/// If the program cannot be executed. All that it does wrong once it runs is in the report.
pub fn check(
    launch: &Launch,
    protocol: Option<Protocol>,
    start_timeout: Duration,
) -> io::Result<CheckReport> {
    check_until(&CancellationToken::new(), launch, protocol, start_timeout)
}

/// As [`check`], but it ends soon after `stop`, with a report that means nothing.
pub(crate) fn check_until(
    stop: &CancellationToken,
    launch: &Launch,
    protocol: Option<Protocol>,
    start_timeout: Duration,
) -> io::Result<CheckReport> {
    let mut talk = Talk::start(launch, stop)?;
    let protocol = match protocol {
        Some(protocol) => protocol,
        None => match detect(&mut talk, launch, start_timeout)? {
            Ok(protocol) => {
                drop(talk);
                talk = Talk::start(launch, stop)?;
                protocol
            }
            Err(miss) => {
                let mut exam = Exam::new(talk, launch, Protocol::Uci, start_timeout);
                exam.require("uci", |talk| Err(uci::no_greeting(talk, miss)));
                return Ok(exam.report);
            }
        },
    };
    let mut exam = Exam::new(talk, launch, protocol, start_timeout);
    match protocol {
        Protocol::Uci => uci::examine(&mut exam),
        Protocol::Xboard => xboard::examine(&mut exam),
    }
    Ok(exam.report)
}

/// The protocol that the program answers in, or else what came of greeting `talk` in UCI.
///
/// Each protocol has a process of its own, so that a slow start is waited for only once.
fn detect(
    talk: &mut Talk,
    launch: &Launch,
    timeout: Duration,
) -> io::Result<Result<Protocol, Miss>> {
    let began = Instant::now();
    talk.send("uci");
    if talk.expect("uciok", HEAD_START.min(timeout)).is_ok() {
        return Ok(Ok(Protocol::Uci));
    }
    let mut rival = Talk::start(launch, &talk.stop)?;
    rival.send("xboard");
    let mut is_asked = false;
    loop {
        // As in a game, `xboard` must be read by itself.
        if !is_asked && rival.has_caught_up() {
            rival.send("protover 2");
            is_asked = true;
        }
        let uci = talk.expect("uciok", TURN);
        if uci.is_ok() {
            return Ok(Ok(Protocol::Uci));
        }
        let xboard = rival.listen(TURN, |line| xboard::declares(line).then_some(()));
        return Ok(match (uci, xboard) {
            (_, Ok(())) => Ok(Protocol::Xboard),
            (Err(Miss::Gone), Err(Miss::Gone)) => Err(Miss::Gone),
            _ if began.elapsed() < timeout => continue,
            (Err(Miss::Gone), _) => Err(Miss::Gone),
            _ => Err(Miss::Silent(timeout)),
        });
    }
}
