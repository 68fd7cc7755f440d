//! A scripted conversation that tells an engine's author what to fix.
//!
//! It reads the engine's raw lines, so it sees what a game would forgive.

mod dialogue;
mod runner;
mod test_position;
mod uci;
mod xboard;

use std::{
    io,
    time::{Duration, Instant},
};

use rookery_files::Launch;
use rookery_tournament::{CheckReport, CheckStep, CheckVerdict, Engine, Protocol};
use tokio_util::sync::CancellationToken;

use self::{
    dialogue::{Dialogue, WaitError},
    runner::StepRunner,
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
    engine: &Engine,
    launch: &Launch,
    protocol: Option<Protocol>,
    start_timeout: Duration,
) -> io::Result<CheckReport> {
    check_until(&CancellationToken::new(), engine, launch, protocol, start_timeout)
}

/// As [`check`], but it ends soon after `stop`, with a report that means nothing.
pub(crate) fn check_until(
    stop: &CancellationToken,
    engine: &Engine,
    launch: &Launch,
    protocol: Option<Protocol>,
    start_timeout: Duration,
) -> io::Result<CheckReport> {
    let mut dialogue = Dialogue::start(launch, stop)?;
    let protocol = match protocol {
        Some(protocol) => protocol,
        None => match detect(&mut dialogue, launch, start_timeout)? {
            Ok(protocol) => {
                drop(dialogue);
                dialogue = Dialogue::start(launch, stop)?;
                protocol
            }
            Err(miss) => {
                let mut runner = StepRunner::new(dialogue, launch, Protocol::Uci, start_timeout);
                runner.require("uci", |dialogue| Err(uci::no_greeting(dialogue, miss)));
                return Ok(runner.report);
            }
        },
    };
    let mut runner = StepRunner::new(dialogue, launch, protocol, start_timeout);
    match protocol {
        Protocol::Uci => uci::examine(&mut runner, launch.options_of(engine)),
        Protocol::Xboard => xboard::examine(&mut runner, launch.options_of(engine)),
    }
    Ok(runner.report)
}

/// The protocol that the program answers in, or else what came of greeting `dialogue` in UCI.
///
/// Each protocol has a process of its own, so that a slow start is waited for only once.
fn detect(
    dialogue: &mut Dialogue,
    launch: &Launch,
    timeout: Duration,
) -> io::Result<Result<Protocol, WaitError>> {
    let began = Instant::now();
    dialogue.send("uci");
    if dialogue.expect("uciok", HEAD_START.min(timeout)).is_ok() {
        return Ok(Ok(Protocol::Uci));
    }
    let mut rival = Dialogue::start(launch, &dialogue.stop)?;
    rival.send("xboard");
    let mut is_asked = false;
    loop {
        // As in a game, `xboard` must be read by itself.
        if !is_asked && rival.has_caught_up() {
            rival.send("protover 2");
            is_asked = true;
        }
        let uci = dialogue.expect("uciok", TURN);
        if uci.is_ok() {
            return Ok(Ok(Protocol::Uci));
        }
        let xboard = rival.listen(TURN, |line| xboard::declares(line).then_some(()));
        return Ok(match (uci, xboard) {
            (_, Ok(())) => Ok(Protocol::Xboard),
            (Err(WaitError::Gone), Err(WaitError::Gone)) => Err(WaitError::Gone),
            _ if began.elapsed() < timeout => continue,
            (Err(WaitError::Gone), _) => Err(WaitError::Gone),
            _ => Err(WaitError::Silent(timeout)),
        });
    }
}
