//! A scripted conversation that tells an engine's author what to fix.
//!
//! The check reads the engine's raw lines, so it also finds the flaws that a game would tolerate.

mod dialogue;
mod repetition;
mod runner;
mod test_position;
mod uci;
mod usi;
mod xboard;

use std::io;
use std::time::{Duration, Instant};

use rookery_files::Launch;
use rookery_tournament::{CheckReport, CheckStep, CheckVerdict, Engine, Protocol};
use tokio_util::sync::CancellationToken;

use self::dialogue::{Dialogue, WaitError};
pub use self::repetition::{Repetition, RepetitionEnd, repeat};
use self::runner::StepRunner;

/// How long UCI is tried alone, so that an engine with both protocols is checked as UCI.
const UCI_ONLY_TIME: Duration = Duration::from_secs(1);
/// While the protocol is unknown, the UCI and XBoard processes are each read this long in turn.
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

/// Like [`check`], but returns soon after `stop` is cancelled. The report is then meaningless.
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
            Err(error) => {
                let mut runner = StepRunner::new(dialogue, launch, Protocol::Uci, start_timeout);
                runner.require("uci", |dialogue| Err(uci::missing_uciok(dialogue, error)));
                return Ok(runner.report);
            }
        },
    };
    let mut runner = StepRunner::new(dialogue, launch, protocol, start_timeout);
    match protocol {
        Protocol::Uci => {
            uci::run_steps(&mut runner, launch.options_of(engine), engine.settings.legal_moves)
        }
        Protocol::Usi => usi::run_steps(&mut runner, engine, &launch.options_of(engine)),
        Protocol::Xboard => xboard::run_steps(&mut runner, launch.options_of(engine)),
    }
    Ok(runner.report)
}

/// Returns the protocol that the program answers in, or else why `dialogue` gave no `uciok`.
///
/// Each protocol has a process of its own, so that a slow start is waited for only once.
fn detect(
    dialogue: &mut Dialogue,
    launch: &Launch,
    timeout: Duration,
) -> io::Result<Result<Protocol, WaitError>> {
    let began = Instant::now();
    dialogue.send("uci");
    if dialogue.expect("uciok", UCI_ONLY_TIME.min(timeout)).is_ok() {
        return Ok(Ok(Protocol::Uci));
    }
    let mut xboard_process = Dialogue::start(launch, &dialogue.stop)?;
    xboard_process.send("xboard");
    let mut is_asked = false;
    loop {
        // As in a game, `xboard` must be read by itself.
        if !is_asked && xboard_process.has_caught_up() {
            xboard_process.send("protover 2");
            is_asked = true;
        }
        let uci = dialogue.expect("uciok", TURN);
        if uci.is_ok() {
            return Ok(Ok(Protocol::Uci));
        }
        let xboard = xboard_process.listen(TURN, |line| xboard::declares(line).then_some(()));
        return Ok(match (uci, xboard) {
            (_, Ok(())) => Ok(Protocol::Xboard),
            (Err(WaitError::Gone), Err(WaitError::Gone)) => Err(WaitError::Gone),
            _ if began.elapsed() < timeout => continue,
            (Err(WaitError::Gone), _) => Err(WaitError::Gone),
            _ => Err(WaitError::Silent(timeout)),
        });
    }
}
