//! Time controls, and their written forms.

use std::{fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

use crate::TimeScale;

/// Longer than anyone waits, and short enough that no sum of times overflows.
const MAX_SECONDS: f64 = 1e7;
const MAX_STAGES: usize = 16;

/// How long an engine may think: a clock or a fixed time, and limits on nodes and depth.
///
/// ```
/// # use rookery_tournament::TimeControl;
/// let control: TimeControl = "40/2:30+1 depth=20".parse()?;
/// assert_eq!(control.to_string(), "40/150+1 depth=20");
/// # Ok::<(), rookery_tournament::BadTimeControl>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TimeControl {
    /// The last stage repeats. Empty when there is no clock.
    pub(crate) stages: Vec<Stage>,
    move_time: Option<Duration>,
    nodes: Option<u64>,
    depth: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stage {
    /// The number of moves in the stage, or `None` for the rest of the game.
    pub moves: Option<u64>,
    pub base: Duration,
    pub increment: Duration,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "bad time control {text:?}: {cause}; write it in seconds, as \"10+0.1\", \"40/60\", \"movetime=0.1\", \"nodes=5000\" or \"depth=4\""
)]
pub struct BadTimeControl {
    text: String,
    cause: SyntaxError,
}

#[derive(Debug, thiserror::Error)]
enum SyntaxError {
    #[error("{0:?} is no kind of limit")]
    UnknownLimit(String),
    #[error("{0:?} sets a limit that is already set")]
    RepeatedLimit(String),
    #[error("a clock and a fixed time exclude each other")]
    ClockAndMoveTime,
    #[error("it leaves no time to move")]
    NoTime,
    #[error("it sets no limit, so no engine would ever move")]
    NoLimit,
    #[error("it has more than {MAX_STAGES} stages")]
    TooManyStages,
    #[error("every stage but the last needs its number of moves")]
    StageWithoutMoves,
    #[error("a stage lasts at most {MAX_SECONDS} seconds")]
    StageTooLong,
    #[error("{0:?} is not a number of seconds from 0 to {MAX_SECONDS}")]
    BadSeconds(String),
    #[error("{0:?} is not a whole number above 0")]
    BadCount(String),
}

impl TimeControl {
    /// No limit, written `none`. Only a person may have this time control.
    pub const NONE: Self = Self { stages: Vec::new(), move_time: None, nodes: None, depth: None };

    /// Returns a limit of this many nodes for each move, with no clock.
    pub fn of_nodes(nodes: u64) -> Self {
        Self { nodes: Some(nodes.max(1)), ..Self::NONE }
    }

    /// Returns a limit of this depth for each move, with no clock.
    pub fn of_depth(depth: u64) -> Self {
        Self { depth: Some(depth.max(1)), ..Self::NONE }
    }

    pub fn move_time(&self) -> Option<Duration> {
        self.move_time
    }

    /// Returns the most nodes for each move.
    pub fn nodes(&self) -> Option<u64> {
        self.nodes
    }

    /// Returns the greatest depth for each move.
    pub fn depth(&self) -> Option<u64> {
        self.depth
    }

    /// Returns the same limits, and a depth of at most `depth`.
    pub fn within_depth(&self, depth: u64) -> Self {
        Self { depth: Some(self.depth.map_or(depth, |own| own.min(depth))), ..self.clone() }
    }

    /// Returns a copy with every time multiplied by `scale`.
    pub fn scaled(&self, scale: TimeScale) -> Self {
        let stage = |stage: &Stage| Stage {
            base: scale.apply(stage.base),
            increment: scale.apply(stage.increment),
            ..*stage
        };
        Self {
            stages: self.stages.iter().map(stage).collect(),
            move_time: self.move_time.map(|time| scale.apply(time)),
            ..*self
        }
    }

    pub fn pgn_tag(&self) -> String {
        match self.move_time {
            Some(each) => format!("{}/move", decimal(each)),
            None if self.stages.is_empty() => "-".to_owned(),
            None => self.stages_joined_by(":"),
        }
    }

    fn stages_joined_by(&self, separator: &str) -> String {
        self.stages.iter().map(Stage::to_string).collect::<Vec<_>>().join(separator)
    }

    fn parse(text: &str) -> Result<Self, SyntaxError> {
        let mut control = Self::NONE;
        if text == "none" {
            return Ok(control);
        }
        let tight = remove_inner_spaces(&text.to_ascii_lowercase());
        for word in tight.split_whitespace() {
            let repeated = match word.split_once('=').unwrap_or(("tc", word)) {
                ("tc", "inf" | "infinite") => false,
                ("tc", stages) => {
                    !std::mem::replace(&mut control.stages, parse_stages(stages)?).is_empty()
                }
                ("movetime" | "st", time) => control.move_time.replace(seconds(time)?).is_some(),
                ("nodes", nodes) => control.nodes.replace(count(nodes)?).is_some(),
                ("depth", depth) => control.depth.replace(count(depth)?).is_some(),
                (key, _) => return Err(SyntaxError::UnknownLimit(key.into())),
            };
            if repeated {
                return Err(SyntaxError::RepeatedLimit(word.into()));
            }
        }
        match (control.stages.is_empty(), control.move_time) {
            (false, Some(_)) => Err(SyntaxError::ClockAndMoveTime),
            (_, Some(Duration::ZERO)) => Err(SyntaxError::NoTime),
            (true, None) if control.nodes.is_none() && control.depth.is_none() => {
                Err(SyntaxError::NoLimit)
            }
            _ => Ok(control),
        }
    }
}

/// Drops the spaces in `10 + 0.1`, so that the remaining spaces separate limits.
fn remove_inner_spaces(text: &str) -> String {
    ["+", "/", "=", ":", ","].into_iter().fold(text.to_owned(), |text, sign| {
        text.split(sign).map(str::trim).collect::<Vec<_>>().join(sign)
    })
}

/// Parses stages separated by commas, or by colons as in PGN. As in cutechess, a colon is read as
/// separating minutes from seconds wherever that is possible.
fn parse_stages(text: &str) -> Result<Vec<Stage>, SyntaxError> {
    let mut stages = Vec::new();
    for listed in text.split(',') {
        let mut parts = listed.split(':').peekable();
        while let Some(part) = parts.next() {
            let are_seconds = |next: &&str| {
                let time = next.split('+').next().and_then(|time| seconds(time).ok());
                !part.contains('+')
                    && time.is_some_and(|time| time.as_secs() < 60 || !part.contains('/'))
            };
            stages.push(Stage::parse(part, parts.next_if(are_seconds))?);
        }
    }
    if stages.len() > MAX_STAGES {
        return Err(SyntaxError::TooManyStages);
    }
    if stages.iter().rev().skip(1).any(|stage| stage.moves.is_none()) {
        return Err(SyntaxError::StageWithoutMoves);
    }
    Ok(stages)
}

impl Stage {
    fn parse(head: &str, after_minutes: Option<&str>) -> Result<Self, SyntaxError> {
        let (moves, head) = match head.split_once('/') {
            Some((moves, time)) => (Some(count(moves)?), time),
            None => (None, head),
        };
        let (minutes, tail) = match after_minutes {
            Some(tail) => (seconds(head)? * 60, tail),
            None => (Duration::ZERO, head),
        };
        let (base, increment) = tail.split_once('+').unwrap_or((tail, "0"));
        let stage = Self { moves, base: minutes + seconds(base)?, increment: seconds(increment)? };
        if stage.base.as_secs_f64() > MAX_SECONDS {
            return Err(SyntaxError::StageTooLong);
        }
        if (stage.base + stage.increment).is_zero() {
            return Err(SyntaxError::NoTime);
        }
        Ok(stage)
    }
}

/// Parses seconds, and rounds to milliseconds, the finest unit that engines are told.
fn seconds(text: &str) -> Result<Duration, SyntaxError> {
    match text.strip_suffix('s').unwrap_or(text).parse::<f64>() {
        Ok(seconds) if (0.0..=MAX_SECONDS).contains(&seconds) => {
            Ok(Duration::from_millis((seconds * 1e3).round() as u64))
        }
        _ => Err(SyntaxError::BadSeconds(text.into())),
    }
}

fn count(text: &str) -> Result<u64, SyntaxError> {
    let number = text.replace('_', "").parse().ok().filter(|&number| number > 0);
    number.ok_or_else(|| SyntaxError::BadCount(text.into()))
}

impl FromStr for TimeControl {
    type Err = BadTimeControl;

    fn from_str(text: &str) -> Result<Self, BadTimeControl> {
        Self::parse(text).map_err(|cause| BadTimeControl { text: text.to_owned(), cause })
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(moves) = self.moves {
            write!(f, "{moves}/")?;
        }
        write!(f, "{}", decimal(self.base))?;
        if !self.increment.is_zero() {
            write!(f, "+{}", decimal(self.increment))?;
        }
        Ok(())
    }
}

/// Converts to seconds. `as_secs_f64` would print 1.118 as 1.1179999999999999.
fn decimal(time: Duration) -> f64 {
    time.as_millis() as f64 / 1e3
}

impl fmt::Display for TimeControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::NONE {
            return f.write_str("none");
        }
        let limits = [
            (!self.stages.is_empty()).then(|| self.stages_joined_by(",")),
            self.move_time.map(|each| format!("movetime={}", decimal(each))),
            self.nodes.map(|nodes| format!("nodes={nodes}")),
            self.depth.map(|depth| format!("depth={depth}")),
        ];
        f.write_str(&limits.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

crate::string_conversions!(TimeControl);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_reads_as_its_plain_spelling() {
        for (typed, plain) in [
            ("10+0.1", "10+0.1"),
            (" 10 + 0.1 ", "10+0.1"),
            ("0+5", "0+5"),
            ("1.118+0.011", "1.118+0.011"),
            ("40/10+0.1", "40/10+0.1"),
            ("1:30+1", "90+1"),
            ("40/2:30", "40/150"),
            ("40/7200:20/3600:900+30", "40/7200,20/3600,900+30"),
            ("40/60,30+1", "40/60,30+1"),
            ("st=0.1", "movetime=0.1"),
            ("inf Nodes=5_000", "nodes=5000"),
            ("depth=4 60", "60 depth=4"),
        ] {
            let control: TimeControl = typed.parse().unwrap();
            assert_eq!(control.to_string(), plain);
            assert_eq!(plain.parse::<TimeControl>().unwrap(), control);
        }
    }

    #[test]
    fn a_bad_form_is_refused_with_its_cause() {
        for (typed, cause) in [
            ("", "sets no limit"),
            ("inf", "sets no limit"),
            ("fast", "\"fast\" is not a number of seconds"),
            ("10+", "\"\" is not a number of seconds"),
            ("-1+1", "\"-1\" is not a number of seconds"),
            ("nan", "not a number of seconds"),
            ("1e30", "not a number of seconds"),
            ("0+0", "no time to move"),
            ("movetime=0", "no time to move"),
            ("0/10", "\"0\" is not a whole number above 0"),
            ("10+0,1", "needs its number of moves"),
            ("10 movetime=1", "exclude each other"),
            ("depth=1 depth=2", "already set"),
            ("plies=3", "\"plies\" is no kind of limit"),
        ] {
            let error = typed.parse::<TimeControl>().unwrap_err().to_string();
            assert!(error.contains(cause), "{typed}: {error}");
        }
    }
}
