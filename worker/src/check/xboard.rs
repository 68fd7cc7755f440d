//! The steps for an XBoard engine. The conversation is a game's own, so the two cannot differ.

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use rookery_tournament::{Clock, TimeControl};

use super::{
    exam::{Exam, Finding, Problem, options_given, score},
    puzzle::{AS_BLACK, FROM_FEN, PROMOTION, Puzzle, START, WITH_MOVES},
    talk::{Miss, Talk, quote},
};
use crate::protocol::{
    Heard, Protocol, Turn,
    xboard::{Remark, Xboard, read_remark},
};

const CLOCK: Duration = Duration::from_secs(3);
/// How often a wait looks whether silence is an answer by now.
const GLANCE: Duration = Duration::from_millis(20);
const PONG_CURE: &str = "answer `ping N` with `pong N`, and flush it";

/// What is known of one process.
#[derive(Default)]
struct Candidate {
    xboard: Xboard,
    /// Its last move, as it wrote it.
    written: String,
}

pub(super) fn examine(exam: &mut Exam) {
    let (timeout, options) = (exam.timeout, exam.launch.options.clone());
    let mut first = Candidate::default();
    if !exam.require("features", |talk| first.features(talk, timeout)) {
        return;
    }
    exam.report.name = first.xboard.features.name.as_deref().map(quote);
    let mut complaints = Vec::new();
    let setup = first.xboard.set_options(&options, &mut complaints).to_vec();
    if !options.is_empty() {
        exam.advise("options given", |_| options_given(options.len(), &complaints, "done=1"));
    }
    let is_ready = exam.require("ping", |talk| first.ping(talk, &setup, timeout));

    let candidate = Rc::new(RefCell::new(first));
    let successor = Rc::clone(&candidate);
    exam.revive_by(move |talk| {
        let mut fresh = Candidate::default();
        fresh.greet(talk, timeout)?;
        send(talk, fresh.xboard.set_options(&options, &mut Vec::new()));
        fresh.answer(talk, timeout)?;
        successor.replace(fresh);
        Ok(())
    });
    let mut has_score = false;
    for puzzle in [START, WITH_MOVES, AS_BLACK, FROM_FEN, PROMOTION] {
        let step =
            |talk: &mut Talk| candidate.borrow_mut().solve(talk, &puzzle, timeout, &mut has_score);
        if !(is_ready && (exam.require(puzzle.name, step) || puzzle.name != START.name)) {
            return;
        }
        if !candidate.borrow().xboard.is_reusable() {
            exam.dismiss();
        }
    }
    let cure = "after `post`, send lines of depth, score, centiseconds, nodes and moves";
    exam.advise("score", |_| score(has_score, cure));
    exam.quit();
}

pub(super) fn declares(line: &str) -> bool {
    matches!(read_remark(line), Remark::Features(text) if text.contains('='))
}

impl Candidate {
    fn features(&mut self, talk: &mut Talk, timeout: Duration) -> Finding {
        let cure =
            "answer `protover 2` with `feature` lines, flushed, and end with `feature done=1`";
        self.greet(talk, timeout).map_err(|miss| Problem::missed(miss, "feature done=1", cure))?;
        if self.xboard.features.done == Some(true) {
            return Ok("it declares them".into());
        }
        Err(Problem::blemish("no `feature done=1` came, so every start is slow", cure))
    }

    fn ping(&mut self, talk: &mut Talk, setup: &[u8], timeout: Duration) -> Finding {
        send(talk, setup);
        self.get_ready(talk, timeout)?;
        if self.xboard.features.ping {
            return Ok("it answers `pong`".into());
        }
        Err(Problem::blemish(
            "it does not declare `ping=1`, so getting ready is charged to its clock",
            "declare `feature ping=1`, and answer `ping N` with `pong N`",
        ))
    }

    fn solve(
        &mut self,
        talk: &mut Talk,
        puzzle: &Puzzle,
        timeout: Duration,
        has_score: &mut bool,
    ) -> Finding {
        let game = puzzle.game();
        let control: TimeControl =
            CLOCK.as_secs().to_string().parse().expect("seconds are a time control");
        let clocks = [(); 2].map(|()| Clock::new(&control, None));
        let turn = Turn {
            game: &game,
            seat: game.turn(),
            clocks: &clocks,
            control: &control,
            detailed: false,
        };
        let forfeit = |deed| Problem::wrong(format!("it {deed}"), puzzle.cure);

        send(talk, self.xboard.new_game(&turn, None));
        if let Heard::Forfeit(_, deed) = self.get_ready(talk, timeout)? {
            return Err(forfeit(deed));
        }
        send(talk, self.xboard.request(&turn));
        let cure = "answer `go` with `move MOVE`, flushed, in a small part of `time`, \
                    which is in centiseconds";
        let heard = self.answer(talk, CLOCK).map_err(|miss| Problem::missed(miss, "move", cure))?;
        let choice = match heard {
            Heard::Choice(choice, opinion) => {
                *has_score |= opinion.score.is_some();
                choice.and_then(|choice| game.position().check(choice).ok())
            }
            Heard::Forfeit(_, deed) => return Err(forfeit(deed)),
            Heard::Ready => None,
        };
        let choice = choice.map_or_else(|| puzzle.judge(game.position(), &self.written), Ok)?;
        send(talk, self.xboard.game_over(None));
        Ok(format!("{choice} is legal"))
    }

    fn greet(&mut self, talk: &mut Talk, timeout: Duration) -> Result<(), Miss> {
        while let lines @ [_, ..] = self.xboard.greet() {
            send(talk, lines);
            self.answer(talk, timeout)?;
        }
        Ok(())
    }

    fn get_ready(&mut self, talk: &mut Talk, timeout: Duration) -> Result<Heard, Problem> {
        self.answer(talk, timeout).map_err(|miss| Problem::missed(miss, "pong", PONG_CURE))
    }

    /// Waits for what it owes for the lines last sent.
    fn answer(&mut self, talk: &mut Talk, limit: Duration) -> Result<Heard, Miss> {
        let (began, mut caught_up_at) = (Instant::now(), None);
        loop {
            let left = limit.saturating_sub(began.elapsed());
            match talk.listen(left.min(GLANCE), |line| self.hear(line)) {
                Ok((heard, reply)) => {
                    send(talk, &reply);
                    if let Some(heard) = heard {
                        return Ok(heard);
                    }
                }
                Err(Miss::Gone) => return Err(Miss::Gone),
                Err(Miss::Silent(_)) => {}
            }
            if let Some(grace) = self.xboard.grace() {
                caught_up_at = caught_up_at.or_else(|| talk.has_caught_up().then(Instant::now));
                if caught_up_at.is_some_and(|at| at.elapsed() >= grace) {
                    return Ok(Heard::Ready);
                }
            }
            if left.is_zero() {
                return Err(Miss::Silent(limit));
            }
        }
    }

    /// The answer in a line and the reply to it, if there is either.
    fn hear(&mut self, line: &str) -> Option<(Option<Heard>, Vec<u8>)> {
        if let Remark::Move(text) = read_remark(line) {
            self.written = text.into();
        }
        let (heard, reply) = (self.xboard.hear(line.as_bytes()), self.xboard.take_reply());
        (heard.is_some() || !reply.is_empty()).then_some((heard, reply))
    }
}

fn send(talk: &mut Talk, lines: &[u8]) {
    if !lines.is_empty() {
        talk.send(&String::from_utf8_lossy(lines));
    }
}
