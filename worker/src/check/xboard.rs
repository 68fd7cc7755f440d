//! The steps for an XBoard engine. Its lines are read, and its board is set up, as in a game.

use std::time::Duration;

use super::{
    exam::{Exam, Finding, Problem, options_given, score},
    puzzle::{AS_BLACK, FROM_FEN, PROMOTION, Puzzle, START, WITH_MOVES},
    talk::{Miss, Talk, quote},
};
use crate::protocol::{
    Opinion,
    xboard::{Approach, Board, FEATURES_GRACE, Features, Remark, merge_thinking, read_remark},
};

/// How long `xboard` is given to be read by itself.
const PAUSE: Duration = Duration::from_millis(300);
const CLOCK: Duration = Duration::from_secs(3);
/// Features past this much of `accepted` and `rejected` are not answered.
const MAX_REPLY_BYTES: usize = 16 << 10;

pub(super) fn examine(exam: &mut Exam) {
    let timeout = exam.timeout;
    let mut features = Features::default();
    let greeted = exam.require("features", |talk| {
        let cure =
            "answer `protover 2` with `feature` lines, flushed, and end with `feature done=1`";
        features =
            greet(talk, timeout).map_err(|miss| Problem::missed(miss, "feature done=1", cure))?;
        if features.done == Some(true) {
            return Ok("it declares them".into());
        }
        Err(Problem::blemish("no `feature done=1` came, so every start is slow", cure))
    });
    if !greeted {
        return;
    }
    exam.report.name = features.name.as_deref().map(quote);
    let (options, mut setup) = (&exam.launch.options, Vec::new());
    let complaints = features.set_options(None, options, &mut setup);
    if !options.is_empty() {
        exam.advise("options given", |_| options_given(options.len(), &complaints, "done=1"));
    }
    let synchronised = exam.require("ping", |talk| {
        send(talk, &setup);
        if !features.ping {
            return Err(Problem::blemish(
                "it does not declare `ping=1`, so getting ready is charged to its clock",
                "declare `feature ping=1`, and answer `ping N` with `pong N`",
            ));
        }
        synchronise(talk, timeout).map(|()| "it answers `pong`".into())
    });
    exam.revive_by(move |talk| greet(talk, timeout).map(|_| send(talk, &setup)));
    let mut opinion = Opinion::default();
    for puzzle in [START, WITH_MOVES, AS_BLACK, FROM_FEN, PROMOTION] {
        let step = |talk: &mut Talk| solve(talk, &features, &puzzle, timeout, &mut opinion);
        if !(synchronised && (exam.require(puzzle.name, step) || puzzle.name != START.name)) {
            return;
        }
    }
    let cure = "after `post`, send lines of depth, score, centiseconds, nodes and moves";
    exam.advise("score", |_| score(opinion.score.is_some(), cure));
    exam.quit();
}

/// Asks for the engine's features.
pub(super) fn open(talk: &mut Talk) {
    // GNU Chess loses whatever comes in the same read as `xboard`.
    talk.send("xboard");
    let _ = talk.listen(PAUSE, |_| None::<()>);
    talk.send("protover 2");
}

pub(super) fn declares(line: &str) -> bool {
    matches!(read_remark(line), Remark::Features(text) if text.contains('='))
}

fn greet(talk: &mut Talk, timeout: Duration) -> Result<Features, Miss> {
    let (mut features, mut replies) = (Features::default(), Vec::new());
    let mut hear = |features: &mut Features, line: &str| {
        let Remark::Features(text) = read_remark(line) else { return None };
        let answered = replies.len();
        features.declare(text, &mut replies);
        if replies.len() > MAX_REPLY_BYTES {
            replies.truncate(answered);
        }
        (features.done == Some(true)).then_some(())
    };
    open(talk);
    match talk.listen(FEATURES_GRACE.min(timeout), |line| hear(&mut features, line)) {
        Err(Miss::Silent(_)) if features.done.is_some() => {
            talk.listen(timeout, |line| hear(&mut features, line))?;
        }
        Ok(()) | Err(Miss::Silent(_)) => {}
        Err(Miss::Gone) => return Err(Miss::Gone),
    }
    send(talk, &replies);
    Ok(features)
}

fn synchronise(talk: &mut Talk, timeout: Duration) -> Result<(), Problem> {
    talk.send("ping 1");
    talk.listen(timeout, |line| (read_remark(line) == Remark::Pong("1")).then_some(())).map_err(
        |miss| Problem::missed(miss, "pong 1", "answer `ping N` with `pong N`, and flush it"),
    )
}

fn solve(
    talk: &mut Talk,
    features: &Features,
    puzzle: &Puzzle,
    timeout: Duration,
    opinion: &mut Opinion,
) -> Finding {
    let game = puzzle.game();
    let mut lines =
        format!("new\nforce\neasy\npost\nlevel 0 0:{:02} 0\n", CLOCK.as_secs()).into_bytes();
    let mut board = Board::set_up(Approach::to(game.start(), features), features, &mut lines);
    board.catch_up(game.moves(), features, &mut lines);
    send(talk, &lines);
    if features.ping {
        synchronise(talk, timeout)?;
    }
    let centiseconds = CLOCK.as_millis() / 10;
    if features.time {
        talk.send(&format!("time {centiseconds}\notim {centiseconds}"));
    }
    talk.send("go");
    let answer = talk.listen(CLOCK, |line| {
        if let Remark::Move(text) = read_remark(line) {
            return Some(text.to_owned());
        }
        merge_thinking(opinion, line.as_bytes());
        None
    });
    let cure = "answer `go` with `move MOVE`, flushed, in a small part of `time`, \
                which is in centiseconds";
    let text = answer.map_err(|miss| Problem::missed(miss, "move", cure))?;
    let position = game.position();
    let choice = match board.take(&text).map(|choice| position.check(choice)) {
        Some(Ok(legal)) => legal,
        _ => puzzle.judge(position, &text)?,
    };
    Ok(format!("{choice} is legal"))
}

fn send(talk: &mut Talk, lines: &[u8]) {
    if !lines.is_empty() {
        talk.send(&String::from_utf8_lossy(lines));
    }
}
