//! The steps for a UCI engine.

mod declarations;
mod search;

use std::time::Duration;

use self::{declarations::Declarations, search::MoveAsker};
use super::dialogue::{Dialogue, WaitError};
use super::runner::{StepProblem, StepResult, StepRunner};
use super::test_position::{AS_BLACK, FROM_FEN, PROMOTION, SPECIAL_MOVES, START, WITH_MOVES};

/// How long buffered output gets to come out of an engine that is told to exit.
const FLUSH_LIMIT: Duration = Duration::from_millis(500);
const READY_HINT: &str = "answer every `isready` with `readyok`, and flush it";

pub(super) fn run_steps(
    runner: &mut StepRunner,
    options: Vec<(String, String)>,
    has_legal_moves: bool,
) {
    let timeout = runner.timeout;
    let mut declared = Declarations::default();
    let greeted = runner.require("uci", |dialogue| {
        dialogue.send("uci");
        dialogue
            .listen(timeout, |line| declared.handle_line(line))
            .map_err(|error| missing_uciok(dialogue, error))?;
        Ok("it answers `uciok`".into())
    });
    if !greeted {
        return;
    }
    runner.report.name = declared.name.clone();
    runner.advise("id", |_| declared.identity());
    runner.advise("option lines", |_| declared.form());
    let (setup, finding) = declared.set(&options);
    if !options.is_empty() {
        runner.advise("options given", |_| finding);
    }
    if !runner.require("isready", |dialogue| ready(dialogue, &setup, timeout)) {
        return;
    }
    runner.restart = Some(Box::new(move |dialogue| {
        dialogue.send("uci");
        dialogue.expect("uciok", timeout)?;
        dialogue.send(&setup);
        dialogue.expect("readyok", timeout)
    }));
    if !runner.require("ucinewgame", |dialogue| ready(dialogue, "ucinewgame\nisready", timeout)) {
        return;
    }
    let Some(asker) = first_move(runner, has_legal_moves) else { return };
    for case in [WITH_MOVES, AS_BLACK, FROM_FEN, PROMOTION].iter().chain(&SPECIAL_MOVES) {
        runner.require(case.name, |dialogue| asker.check_move(dialogue, case));
    }
    runner.require("one bestmove", |dialogue| asker.answers_once(dialogue));
    runner.require("a game", |dialogue| asker.plays_on(dialogue));
    runner.require("own clock", |dialogue| asker.reads_own_clock(dialogue));
    runner.advise("movestogo", |dialogue| asker.honours_moves_to_go(dialogue));
    runner.advise("movetime", |dialogue| asker.honours_move_time(dialogue));
    runner.advise("depth", |dialogue| asker.honours_count(dialogue, "depth", 2, 4));
    runner.advise("nodes", |dialogue| asker.honours_count(dialogue, "nodes", 1_000, 100_000));
    runner.advise("score", |dialogue| asker.gives_score(dialogue));
    if runner.advise("stop", |dialogue| asker.stops(dialogue)) {
        runner.advise("isready while thinking", |dialogue| asker.listens_while_thinking(dialogue));
    }
    let chooses = runner.advise("searchmoves", |dialogue| asker.keeps_to_offered_moves(dialogue));
    runner.advise("configurations", |_| Ok(declared.configurations(chooses)));
    runner.quit();
    runner.expect_exit(
        "end of input",
        "exit with status 0 when standard input ends, or it may outlive what started it",
        Dialogue::close_input,
    );
}

/// Returns the reason why `uciok` did not come. Finding it may end the process.
pub(super) fn missing_uciok(dialogue: &mut Dialogue, error: WaitError) -> StepProblem {
    if let WaitError::Silent(_) = error {
        dialogue.send("quit");
        dialogue.close_input();
        if dialogue.expect("uciok", FLUSH_LIMIT).is_ok() {
            return StepProblem::wrong(
                "`uciok` came only once it was told to exit, so its output is buffered",
                "flush standard output after every line: `fflush(stdout)` in C, `std::endl` in \
                 C++, `print(..., flush=True)` in Python",
            );
        }
    }
    StepProblem::missed(
        error,
        "uciok",
        "answer `uci` with the line `uciok` on standard output, and flush it; if it is only slow \
         to start, raise --timeout here and `start_timeout` in a tournament; if it speaks XBoard, \
         give --protocol xboard",
    )
}

fn ready(dialogue: &mut Dialogue, lines: &str, timeout: Duration) -> StepResult {
    dialogue.send(lines);
    let answer = dialogue.expect("readyok", timeout);
    answer.map_err(|error| StepProblem::missed(error, "readyok", READY_HINT))?;
    Ok("it answers `readyok`".into())
}

/// Finds out whether the engine needs `searchmoves` to move. Returns `None` if it never answers.
/// `has_legal_moves` is the engine's setting `legal_moves`.
fn first_move(runner: &mut StepRunner, has_legal_moves: bool) -> Option<MoveAsker> {
    let plain = MoveAsker { timeout: runner.timeout, offers_moves: false };
    let mut answered = false;
    let moved = runner.require(START.name, |dialogue| {
        let answer = plain.ask(dialogue, &START)?;
        answered = true;
        answer.finding()
    });
    if moved {
        return Some(plain);
    }
    let steps_so_far = runner.report.steps.len();
    let offering = MoveAsker { offers_moves: true, ..plain };
    runner.report.needs_legal_moves = runner.require(START.name, |dialogue| {
        let finding = offering.check_move(dialogue, &START)?;
        if has_legal_moves {
            return Ok(finding);
        }
        Err(StepProblem::warning(
            "it moves legally only when `searchmoves` offers it the moves",
            "enter it with `legal_moves = true`, or it will forfeit every game",
        ))
    });
    // Of the two tries, the report keeps the one that tells the author what to do.
    if runner.report.needs_legal_moves {
        runner.report.steps.remove(steps_so_far - 1);
        return Some(offering);
    }
    runner.report.steps.truncate(steps_so_far);
    answered.then_some(plain)
}
