//! The steps for an XBoard engine. They use the same protocol driver as games do.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rookery_tournament::{Clock, TimeControl};

use super::dialogue::{Dialogue, WaitError, quote};
use super::runner::{StepProblem, StepResult, StepRunner, options_given, score};
use super::test_position::{AS_BLACK, FROM_FEN, PROMOTION, START, TestPosition, WITH_MOVES};
use crate::protocol::xboard::{Message, Xboard, read_message};
use crate::protocol::{ProtocolDriver, Response, Turn};

const CLOCK: Duration = Duration::from_secs(3);
/// How often a wait checks whether the engine's silence counts as ready by now.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const PONG_HINT: &str = "answer `ping N` with `pong N`, and flush it";

/// The protocol state of one XBoard process under check.
#[derive(Default)]
struct XboardProcess {
    xboard: Xboard,
    /// The engine's last move, as the engine wrote it.
    written: String,
}

pub(super) fn run_steps(runner: &mut StepRunner, options: Vec<(String, String)>) {
    let timeout = runner.timeout;
    let mut first = XboardProcess::default();
    if !runner.require("features", |dialogue| first.features(dialogue, timeout)) {
        return;
    }
    runner.report.name = first.xboard.features.name.as_deref().map(quote);
    let mut errors = Vec::new();
    let setup = first.xboard.set_options(&options, &mut errors).to_vec();
    if !options.is_empty() {
        runner.advise("options given", |_| options_given(options.len(), &errors, "done=1"));
    }
    let is_ready = runner.require("ping", |dialogue| first.ping(dialogue, &setup, timeout));

    let process = Rc::new(RefCell::new(first));
    let successor = Rc::clone(&process);
    runner.restart = Some(Box::new(move |dialogue| {
        let mut fresh = XboardProcess::default();
        fresh.greet(dialogue, timeout)?;
        send(dialogue, fresh.xboard.set_options(&options, &mut Vec::new()));
        fresh.answer(dialogue, timeout)?;
        successor.replace(fresh);
        Ok(())
    }));
    let mut has_score = false;
    for case in [START, WITH_MOVES, AS_BLACK, FROM_FEN, PROMOTION] {
        let step = |dialogue: &mut Dialogue| {
            process.borrow_mut().check_move(dialogue, &case, timeout, &mut has_score)
        };
        if !is_ready || (!runner.require(case.name, step) && case.name == START.name) {
            return;
        }
        if !process.borrow().xboard.is_reusable() {
            runner.replace_process();
        }
    }
    let hint = "after `post`, send lines of depth, score, centiseconds, nodes and moves";
    runner.advise("score", |_| score(has_score, hint));
    runner.quit();
}

pub(super) fn declares(line: &str) -> bool {
    matches!(read_message(line), Message::Features(text) if text.contains('='))
}

impl XboardProcess {
    fn features(&mut self, dialogue: &mut Dialogue, timeout: Duration) -> StepResult {
        let hint =
            "answer `protover 2` with `feature` lines, flushed, and end with `feature done=1`";
        self.greet(dialogue, timeout)
            .map_err(|error| StepProblem::missed(error, "feature done=1", hint))?;
        if self.xboard.features.done == Some(true) {
            return Ok("it declares them".into());
        }
        Err(StepProblem::warning("no `feature done=1` came, so every start is slow", hint))
    }

    fn ping(&mut self, dialogue: &mut Dialogue, setup: &[u8], timeout: Duration) -> StepResult {
        send(dialogue, setup);
        self.get_ready(dialogue, timeout)?;
        if self.xboard.features.ping {
            return Ok("it answers `pong`".into());
        }
        Err(StepProblem::warning(
            "it does not declare `ping=1`, so getting ready is charged to its clock",
            "declare `feature ping=1`, and answer `ping N` with `pong N`",
        ))
    }

    fn check_move(
        &mut self,
        dialogue: &mut Dialogue,
        case: &TestPosition,
        timeout: Duration,
        has_score: &mut bool,
    ) -> StepResult {
        let game = case.game();
        let control: TimeControl =
            CLOCK.as_secs().to_string().parse().expect("seconds are a time control");
        let clocks = [(); 2].map(|()| Clock::new(&control, None));
        let turn = Turn::new(&game, &clocks, &control);
        let forfeit = |detail| StepProblem::wrong(format!("it {detail}"), case.hint);

        send(dialogue, self.xboard.new_game(&turn, None));
        if let Response::Forfeit(_, detail) = self.get_ready(dialogue, timeout)? {
            return Err(forfeit(detail));
        }
        send(dialogue, self.xboard.request(&turn));
        let hint = "answer `go` with `move MOVE`, flushed, in a small part of `time`, \
                    which is in centiseconds";
        let response = self
            .answer(dialogue, CLOCK)
            .map_err(|error| StepProblem::missed(error, "move", hint))?;
        let choice = match response {
            Response::Choice(choice, search_info) => {
                *has_score |= search_info.score.is_some();
                choice.and_then(|choice| game.position().check(choice).ok())
            }
            Response::Forfeit(_, detail) => return Err(forfeit(detail)),
            Response::Ready => None,
        };
        let choice = choice.map_or_else(|| case.legal_move(game.position(), &self.written), Ok)?;
        send(dialogue, self.xboard.game_over(None));
        Ok(format!("{choice} is legal"))
    }

    fn greet(&mut self, dialogue: &mut Dialogue, timeout: Duration) -> Result<(), WaitError> {
        while let lines @ [_, ..] = self.xboard.greet() {
            send(dialogue, lines);
            self.answer(dialogue, timeout)?;
        }
        Ok(())
    }

    fn get_ready(&mut self, dialogue: &mut Dialogue, timeout: Duration) -> StepResult<Response> {
        self.answer(dialogue, timeout)
            .map_err(|error| StepProblem::missed(error, "pong", PONG_HINT))
    }

    /// Waits for the engine's response to the lines last sent.
    fn answer(&mut self, dialogue: &mut Dialogue, limit: Duration) -> Result<Response, WaitError> {
        let (began, mut caught_up_at) = (Instant::now(), None);
        loop {
            let left = limit.saturating_sub(began.elapsed());
            match dialogue.listen(left.min(POLL_INTERVAL), |line| self.handle_line(line)) {
                Ok((response, reply)) => {
                    send(dialogue, &reply);
                    if let Some(response) = response {
                        return Ok(response);
                    }
                }
                Err(WaitError::Gone) => return Err(WaitError::Gone),
                Err(WaitError::Silent(_)) => {}
            }
            if let Some(grace) = self.xboard.grace() {
                caught_up_at = caught_up_at.or_else(|| dialogue.has_caught_up().then(Instant::now));
                if caught_up_at.is_some_and(|at| at.elapsed() >= grace) {
                    return Ok(Response::Ready);
                }
            }
            if left.is_zero() {
                return Err(WaitError::Silent(limit));
            }
        }
    }

    /// Returns the response in a line and the reply to send, or `None` if there is neither.
    fn handle_line(&mut self, line: &str) -> Option<(Option<Response>, Vec<u8>)> {
        if let Message::Move(text) = read_message(line) {
            self.written = text.into();
        }
        let (response, reply) =
            (self.xboard.handle_line(line.as_bytes()), self.xboard.take_reply());
        (response.is_some() || !reply.is_empty()).then_some((response, reply))
    }
}

fn send(dialogue: &mut Dialogue, lines: &[u8]) {
    if !lines.is_empty() {
        dialogue.send(&String::from_utf8_lossy(lines));
    }
}
