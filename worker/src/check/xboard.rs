//! The steps for an XBoard engine.

use std::{collections::HashMap, fmt::Write, iter, time::Duration};

use rookery_rules::{Game, Position};

use super::{
    exam::{Exam, Finding, Problem, score},
    puzzle::{AS_BLACK, FROM_FEN, PROMOTION, Puzzle, START, WITH_MOVES},
    talk::{Miss, Talk, quote},
};
use crate::protocol::{FEATURES_GRACE, write_edit};

/// How long `xboard` is given to be read by itself.
const PAUSE: Duration = Duration::from_millis(300);
const CLOCK: Duration = Duration::from_secs(3);
/// The features that change what is sent. Any other is not kept.
const USED: [&str; 7] = ["done", "myname", "ping", "san", "setboard", "time", "usermove"];

/// What an engine declared.
#[derive(Clone, Default)]
struct Features(HashMap<String, String>);

pub(super) fn examine(exam: &mut Exam) {
    let (timeout, options) = (exam.timeout, exam.launch.options.clone());
    let mut declared = Features::default();
    let greeted = exam.require("features", |talk| {
        let cure =
            "answer `protover 2` with `feature` lines, flushed, and end with `feature done=1`";
        declared = greet(talk, &options, timeout)
            .map_err(|miss| Problem::missed(miss, "feature done=1", cure))?;
        if declared.has("done") {
            return Ok("it declares them".into());
        }
        Err(Problem::blemish("no `feature done=1` came, so every start is slow", cure))
    });
    if !greeted {
        return;
    }
    exam.report.name = declared.0.get("myname").cloned();
    exam.revive_by(move |talk| greet(talk, &options, timeout).map(drop));
    let synchronised = exam.require("ping", |talk| {
        if !declared.has("ping") {
            return Err(Problem::blemish(
                "it does not declare `ping=1`, so getting ready is charged to its clock",
                "declare `feature ping=1`, and answer `ping N` with `pong N`",
            ));
        }
        declared.synchronise(talk, timeout).map(|()| "it answers `pong`".into())
    });
    let mut has_score = false;
    for puzzle in [START, WITH_MOVES, AS_BLACK, FROM_FEN, PROMOTION] {
        let mut solve = |talk: &mut Talk| declared.solve(talk, &puzzle, timeout, &mut has_score);
        let go_on =
            synchronised && (exam.require(puzzle.name, &mut solve) || puzzle.name != START.name);
        if !go_on {
            return;
        }
    }
    let cure = "after `post`, send lines of depth, score, centiseconds, nodes and moves";
    exam.advise("score", |_| score(has_score, cure));
    exam.quit();
}

/// Asks for the engine's features.
pub(super) fn open(talk: &mut Talk) {
    // GNU Chess loses whatever comes in the same read as `xboard`.
    talk.send("xboard");
    let _ = talk.listen(PAUSE, |_| None::<()>);
    talk.send("protover 2");
}

/// The names and values in a `feature` line, which a prompt may precede.
pub(super) fn features(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = line.split_once("feature ").map_or("", |(_, rest)| rest);
    iter::from_fn(move || {
        let (name, tail) = rest.split_once('=')?;
        let (value, tail) = match tail.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => tail.split_once(char::is_whitespace).unwrap_or((tail, "")),
        };
        rest = tail;
        Some((name.trim(), value))
    })
}

fn greet(
    talk: &mut Talk,
    options: &[(String, String)],
    timeout: Duration,
) -> Result<Features, Miss> {
    let mut declared = Features::default();
    open(talk);
    match talk.listen(FEATURES_GRACE.min(timeout), |line| declared.hear(line)) {
        Err(Miss::Silent(_)) if declared.0.contains_key("done") => {
            talk.listen(timeout, |line| declared.hear(line))?;
        }
        Ok(()) | Err(Miss::Silent(_)) => {}
        Err(Miss::Gone) => return Err(Miss::Gone),
    }
    let accepted = USED.iter().filter(|&&name| declared.0.contains_key(name));
    let accepted = accepted.map(|name| format!("accepted {name}"));
    let set = options.iter().map(|(name, value)| format!("option {name}={value}"));
    for line in accepted.chain(set) {
        talk.send(&line.replace(char::is_control, " "));
    }
    Ok(declared)
}

impl Features {
    /// Takes in a line, and gives something at the last.
    fn hear(&mut self, line: &str) -> Option<()> {
        let used = features(line).filter(|(name, _)| USED.contains(name));
        self.0.extend(used.map(|(name, value)| (name.into(), quote(value))));
        self.has("done").then_some(())
    }

    fn has(&self, name: &str) -> bool {
        self.0.get(name).map_or(name == "time", |value| value == "1")
    }

    fn synchronise(&self, talk: &mut Talk, timeout: Duration) -> Result<(), Problem> {
        if !self.has("ping") {
            return Ok(());
        }
        talk.send("ping 1");
        talk.listen(timeout, |line| line.trim_end().ends_with("pong 1").then_some(())).map_err(
            |miss| Problem::missed(miss, "pong 1", "answer `ping N` with `pong N`, and flush it"),
        )
    }

    fn solve(
        &self,
        talk: &mut Talk,
        puzzle: &Puzzle,
        timeout: Duration,
        has_score: &mut bool,
    ) -> Finding {
        let game = puzzle.game();
        talk.send(&self.set_up(puzzle, &game));
        self.synchronise(talk, timeout)?;
        let centiseconds = CLOCK.as_millis() / 10;
        if self.has("time") {
            talk.send(&format!("time {centiseconds}\notim {centiseconds}"));
        }
        talk.send("go");
        let answer = talk.listen(CLOCK, |line| {
            let numbers = line
                .split_ascii_whitespace()
                .take_while(|word| word.trim_end_matches(['.', '&']).parse::<i64>().is_ok());
            *has_score |= numbers.count() >= 4;
            match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
                // The second is the older form, after the move's number.
                ["move", text, ..] | [_, "...", text] => Some(text.to_owned()),
                _ => None,
            }
        });
        let cure = "answer `go` with `move MOVE`, flushed, in a small part of `time`, \
                    which is in centiseconds";
        let text = answer.map_err(|miss| Problem::missed(miss, "move", cure))?;
        let position = game.position();
        let choice = puzzle
            .judge(position, &text)
            .or_else(|problem| position.parse_san(&text).map_err(|_| problem))?;
        Ok(format!("{choice} is legal"))
    }

    /// The lines that start a game and bring it to the puzzle's position.
    fn set_up(&self, puzzle: &Puzzle, game: &Game) -> String {
        let mut lines = format!("new\nforce\neasy\npost\nlevel 0 0:{:02} 0\n", CLOCK.as_secs());
        let mut position = game.start().clone();
        match puzzle.fen {
            Some(fen) if self.has("setboard") => lines += &format!("setboard {fen}\n"),
            Some(_) => lines += &edit(&position),
            None => {}
        }
        let prefix = if self.has("usermove") { "usermove " } else { "" };
        for &played in game.moves() {
            let text = if self.has("san") { position.san(played) } else { played.to_string() };
            let _ = writeln!(lines, "{prefix}{text}");
            position.make(played);
        }
        lines
    }
}

/// The older way to set up a position, which must have White to move.
fn edit(position: &Position) -> String {
    let mut lines = Vec::new();
    write_edit(position, &mut lines);
    String::from_utf8_lossy(&lines).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_may_be_quoted_and_follow_a_prompt() {
        let line = "White (1) : feature myname=\"A b=c\"  ping=1 done=0\r";
        let found: Vec<_> = features(line).collect();
        assert_eq!(found, [("myname", "A b=c"), ("ping", "1"), ("done", "0")]);
    }
}
