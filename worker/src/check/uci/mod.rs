//! The steps for a UCI engine.

mod declarations;
mod search;

use std::time::Duration;

use self::{declarations::Declarations, search::Searcher};
use super::{
    exam::{Exam, Finding, Problem},
    puzzle::{AS_BLACK, FROM_FEN, PROMOTION, SPECIAL_MOVES, START, WITH_MOVES},
    talk::{Miss, Talk},
};

/// How long buffered output gets to come out of an engine that is told to exit.
const FLUSH_LIMIT: Duration = Duration::from_millis(500);
const READY_CURE: &str = "answer every `isready` with `readyok`, and flush it";

pub(super) fn examine(exam: &mut Exam) {
    let timeout = exam.timeout;
    let mut declared = Declarations::default();
    let greeted = exam.require("uci", |talk| {
        talk.send("uci");
        talk.listen(timeout, |line| declared.hear(line)).map_err(|miss| no_greeting(talk, miss))?;
        Ok("it answers `uciok`".into())
    });
    if !greeted {
        return;
    }
    exam.report.name = declared.name.clone();
    exam.advise("id", |_| declared.identity());
    exam.advise("option lines", |_| declared.form());
    let (setup, finding) = declared.set(&exam.launch.options);
    if !exam.launch.options.is_empty() {
        exam.advise("options given", |_| finding);
    }
    if !exam.require("isready", |talk| ready(talk, &setup, timeout)) {
        return;
    }
    exam.revive_by(move |talk| {
        talk.send("uci");
        talk.expect("uciok", timeout)?;
        talk.send(&setup);
        talk.expect("readyok", timeout)
    });
    if !exam.require("ucinewgame", |talk| ready(talk, "ucinewgame\nisready", timeout)) {
        return;
    }
    let Some(searcher) = first_move(exam) else { return };
    for puzzle in [WITH_MOVES, AS_BLACK, FROM_FEN, PROMOTION].iter().chain(&SPECIAL_MOVES) {
        exam.require(puzzle.name, |talk| searcher.solve(talk, puzzle));
    }
    exam.require("one bestmove", |talk| searcher.answers_once(talk));
    exam.require("a game", |talk| searcher.plays_on(talk));
    exam.require("own clock", |talk| searcher.reads_own_clock(talk));
    exam.advise("movestogo", |talk| searcher.honours_moves_to_go(talk));
    exam.advise("movetime", |talk| searcher.honours_move_time(talk));
    exam.advise("depth", |talk| searcher.honours_count(talk, "depth", 2, 4));
    exam.advise("nodes", |talk| searcher.honours_count(talk, "nodes", 1_000, 100_000));
    exam.advise("score", |talk| searcher.gives_score(talk));
    if exam.advise("stop", |talk| searcher.stops(talk)) {
        exam.advise("isready while thinking", |talk| searcher.listens_while_thinking(talk));
    }
    let chooses = exam.advise("searchmoves", |talk| searcher.keeps_to_offered_moves(talk));
    exam.advise("configurations", |_| Ok(declared.configurations(chooses)));
    exam.quit();
    exam.see_off(
        "end of input",
        "exit with status 0 when standard input ends, or it may outlive what started it",
        Talk::close_input,
    );
}

/// Says why `uciok` did not come. This may end the process.
pub(super) fn no_greeting(talk: &mut Talk, miss: Miss) -> Problem {
    if let Miss::Silent(_) = miss {
        talk.send("quit");
        talk.close_input();
        if talk.expect("uciok", FLUSH_LIMIT).is_ok() {
            return Problem::wrong(
                "`uciok` came only once it was told to exit, so its output is buffered",
                "flush standard output after every line: `fflush(stdout)` in C, `std::endl` in \
                 C++, `print(..., flush=True)` in Python",
            );
        }
    }
    Problem::missed(
        miss,
        "uciok",
        "answer `uci` with the line `uciok` on standard output, and flush it; if it is only slow \
         to start, raise --timeout here and `start_timeout` in a tournament; if it speaks XBoard, \
         give --protocol xboard",
    )
}

fn ready(talk: &mut Talk, lines: &str, timeout: Duration) -> Finding {
    talk.send(lines);
    talk.expect("readyok", timeout).map_err(|miss| Problem::missed(miss, "readyok", READY_CURE))?;
    Ok("it answers `readyok`".into())
}

/// Finds out how the engine must be asked for a move, unless it cannot be at all.
fn first_move(exam: &mut Exam) -> Option<Searcher> {
    let plain = Searcher { timeout: exam.timeout, offers_moves: false };
    let mut answered = false;
    let moved = exam.require(START.name, |talk| {
        let answer = plain.ask(talk, &START)?;
        answered = true;
        answer.finding()
    });
    if moved {
        return Some(plain);
    }
    let steps_so_far = exam.report.steps.len();
    let offering = Searcher { offers_moves: true, ..plain };
    exam.report.needs_legal_moves = exam.require(START.name, |talk| {
        offering.solve(talk, &START)?;
        Err(Problem::blemish(
            "it moves legally only when `searchmoves` offers it the moves",
            "enter it with `legal_moves = true` if you have not, or it will forfeit every game",
        ))
    });
    // Of the two tries, the report keeps the one that tells the author what to do.
    if exam.report.needs_legal_moves {
        exam.report.steps.remove(steps_so_far - 1);
        return Some(offering);
    }
    exam.report.steps.truncate(steps_so_far);
    answered.then_some(plain)
}
