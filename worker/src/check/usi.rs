//! The steps for a USI engine. They use the same protocol driver as games do.

use std::time::Duration;

use rookery_rules::{Configuration, Game, Move};
use rookery_tournament::{Clock, Engine, Protocol, TimeControl};

use super::dialogue::Dialogue;
use super::runner::{StepProblem, StepResult, StepRunner, options_given};
use crate::protocol::{ProtocolDriver, Response, Turn, driver_for};

/// Each step's name, and the moves before the engine is asked for one.
const POSITIONS: [(&str, &[&str]); 2] =
    [("first move", &[]), ("pieces in hand", &["c3c4", "g7g6", "b2h8+", "g9h8", "B@e5"])];
const TIME_CONTROL: &str = "3+0.1";

pub(super) fn run_steps(runner: &mut StepRunner, engine: &Engine, options: &[(String, String)]) {
    let mut engine = engine.clone();
    engine.settings.protocol = Protocol::Usi;
    let (mut driver, timeout) = (driver_for(&engine), runner.timeout);
    let greeting = driver.greet().to_vec();
    if !runner.require("usi", |dialogue| {
        ask(dialogue, &mut *driver, &greeting, "usiok", timeout).map(|_| "answered".into())
    }) {
        return;
    }
    runner.report.name = Some(driver.id().name).filter(|name| !name.is_empty());
    let mut errors = Vec::new();
    let setup = driver.set_options(options, &mut errors).to_vec();
    if !options.is_empty() {
        runner.advise("options given", |_| options_given(options.len(), &errors, "usiok"));
    }
    let is_ready = runner.require("isready", |dialogue| {
        ask(dialogue, &mut *driver, &setup, "readyok", timeout).map(|_| "answered".into())
    });
    if is_ready
        && POSITIONS.iter().all(|(name, moves)| {
            runner.require(name, |dialogue| check_move(dialogue, &mut *driver, moves, timeout))
        })
    {
        runner.quit();
    }
}

fn check_move(
    dialogue: &mut Dialogue,
    driver: &mut dyn ProtocolDriver,
    moves: &[&str],
    timeout: Duration,
) -> StepResult {
    let shogi = Configuration::builtin("shogi").expect("shogi is built in");
    let moves: Vec<Move> = moves.iter().flat_map(|text| text.parse()).collect();
    let game = Game::replay(shogi.start(), &moves, &[]).expect("the moves are legal");
    let control: TimeControl = TIME_CONTROL.parse().expect("the time control is valid");
    let clocks = [(); 2].map(|()| Clock::new(&control, None));
    let turn = Turn::new(&game, &clocks, &control);
    let preparation = driver.new_game(&turn, None).to_vec();
    ask(dialogue, driver, &preparation, "readyok", timeout)?;
    let request = driver.request(&turn).to_vec();
    match ask(dialogue, driver, &request, "bestmove", timeout)? {
        Response::Choice(Some(chosen), _) if game.position().check(chosen).is_ok() => {
            Ok("played a legal move".into())
        }
        _ => Err(StepProblem::wrong(
            "it played no legal move",
            "answer `go` with a line such as `bestmove 7g7f`",
        )),
    }
}

/// Sends `lines`, and returns the engine's answer, whose first word is `awaited`.
fn ask(
    dialogue: &mut Dialogue,
    driver: &mut dyn ProtocolDriver,
    lines: &[u8],
    awaited: &str,
    timeout: Duration,
) -> Result<Response, StepProblem> {
    dialogue.send(String::from_utf8_lossy(lines).trim_end());
    let answer = dialogue.listen(timeout, |line| driver.handle_line(line.as_bytes()));
    answer.map_err(|error| {
        StepProblem::missed(
            error,
            &format!("`{awaited}`"),
            &format!("print `{awaited}`, and flush it"),
        )
    })
}
