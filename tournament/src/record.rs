//! A stored game, as a line of JSON and as PGN.

use std::fmt::Write;

use jiff::Timestamp;
use rookery_rules::{Game, Position, ReplayError, Termination, pgn};
use serde::{Serialize, Serializer};

use crate::{
    EngineId, Fault, MoveInfo, OrganiserRuling, PgnNames, Score, TimeControl, TimeScale, Transcript,
};

/// In JSON, mate in `n` is `MATE - n`, so that scores stay plain numbers that sort.
const MATE: i32 = 100_000;

impl Score {
    /// Returns the score as records store it: centipawns, or ±(100,000 − moves) for a mate.
    pub fn as_number(self) -> i32 {
        match self {
            Self::Centipawns(centipawns) => centipawns,
            Self::Mate(moves @ 1..) => MATE - moves.min(MATE),
            Self::Mate(moves) => -MATE - moves.max(-MATE),
        }
    }
}

/// A stored game, which serializes as one line of a `.jsonl` export.
#[derive(Clone, Debug)]
pub struct GameRecord {
    /// The game's number in the tournament, from 0.
    pub index: u64,
    /// The tournament's name.
    pub event: String,
    /// The game's round, from 1.
    pub round: u32,
    /// The position that the moves start from, which also carries the configuration.
    pub start: Position,
    /// The engines' names, by seat.
    pub engines: Vec<String>,
    /// Each engine's [owner](crate::Engine::owner), by seat. Empty outside the arbiter.
    pub owners: Vec<Option<String>>,
    /// The time controls by seat, before any scaling.
    pub time_controls: Vec<TimeControl>,
    pub transcript: Transcript,
    pub worker: String,
    /// When the game was stored, in milliseconds since 1970 UTC.
    pub finished_at_ms: i64,
    /// Whether one of the game's engines has since withdrawn.
    pub withdrawn: bool,
    /// The rulings that bear on the game, the oldest first. The transcript is as it was played.
    pub rulings: Vec<OrganiserRuling>,
}

impl GameRecord {
    /// Returns the places that count, by seat: those of the last override, or else those of the game.
    pub fn places(&self) -> &[u8] {
        self.overridden_places().unwrap_or(&self.transcript.outcome.places)
    }

    fn overridden_places(&self) -> Option<&[u8]> {
        self.rulings
            .iter()
            .rev()
            .map(|ruling| &ruling.places[..])
            .find(|places| places.len() == self.engines.len())
    }

    /// Appends the game as PGN, with each move's score, depth and time as its comment.
    pub fn write_pgn(&self, out: &mut String) -> Result<(), ReplayError> {
        let game = self.transcript.replay(self.start.clone())?;
        let tags = self.pgn_tags();
        let tags: Vec<_> =
            tags.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        let last = game.moves().len().saturating_sub(1);
        let mut style = pgn::Style::default();
        style.places = self.overridden_places();
        pgn::write_as(style, out, &game, &tags, |ply, comment| {
            match self.transcript.thought(ply).filter(|thought| !thought.is_book_move()) {
                Some(thought) => thought.write_comment(comment),
                None if ply < game.moves().len() => comment.push_str("book"),
                None => {}
            }
            if ply == last {
                let separator = if comment.is_empty() { "" } else { ", " };
                let _ = write!(comment, "{separator}{}", self.ending(&game));
            }
        });
        Ok(())
    }

    /// Returns the PGN tags, except those that follow from the moves.
    pub fn pgn_tags(&self) -> Vec<(String, String)> {
        let tag = |name: &str, value: String| (name.to_owned(), value);
        let mut tags = vec![
            tag("Event", self.event.clone()),
            tag("Site", self.worker.clone()),
            tag("Date", self.finished_at().strftime("%Y.%m.%d").to_string()),
            tag("Round", self.round.to_string()),
        ];
        for (seat, name) in self.engines.iter().enumerate() {
            tags.push(tag(&pgn::seat_tag(seat), name.clone()));
        }
        tags.push(tag("GameNumber", (self.index + 1).to_string()));
        let scale = self.transcript.time_scale;
        let scaled = |own: &TimeControl| scale.map_or_else(|| own.clone(), |it| own.scaled(it));
        let controls = self.time_controls.iter().map(scaled).map(Some);
        tags.extend(seat_tags("TimeControl", controls, TimeControl::pgn_tag));
        tags.extend(scale.map(|scale| tag("TimeScale", scale.factor().to_string())));
        let limits = |limit: fn(&TimeControl) -> _| self.time_controls.iter().map(limit);
        tags.extend(seat_tags("NodeLimit", limits(TimeControl::nodes), u64::to_string));
        tags.extend(seat_tags("DepthLimit", limits(TimeControl::depth), u64::to_string));
        let PgnNames { engine_ids, opening_tags } = &self.transcript.labels;
        for (seat, EngineId { name, author }) in engine_ids.iter().enumerate() {
            for (kind, text) in [("Name", name), ("Author", author)] {
                if !text.is_empty() {
                    tags.push((format!("Engine{}{kind}", pgn::seat_tag(seat)), text.clone()));
                }
            }
        }
        tags.extend(opening_tags.iter().cloned());
        let termination = match self.transcript.outcome.termination {
            _ if self.overridden_places().is_some() => "adjudication",
            Termination::Time => "time forfeit",
            Termination::IllegalMove => "illegal move",
            Termination::Crash | Termination::Memory => "abandoned",
            Termination::Stall => "stalled connection",
            Termination::Adjudication => "adjudication",
            _ => "normal",
        };
        tags.push(tag("Termination", termination.to_owned()));
        if !self.rulings.is_empty() {
            tags.push(tag(
                "Ruling",
                Vec::from_iter(self.rulings.iter().map(ToString::to_string)).join("; "),
            ));
        }
        tags.extend(
            self.overridden_places().map(|_| {
                tag("OriginalResult", crate::result_text(&self.transcript.outcome.places))
            }),
        );
        tags
    }

    fn ending(&self, game: &Game) -> String {
        let Transcript { faults, ruling, outcome, .. } = &self.transcript;
        match (faults.last(), ruling) {
            (Some(Fault { forfeit, detail, .. }), _) if forfeit.ply == game.moves().len() => {
                let side = pgn::seat_tag(forfeit.seat.index());
                format!("{side} forfeits ({}): {detail}", forfeit.reason)
            }
            (_, Some(ruling)) => format!("{}: {}", outcome.termination, ruling.rule.name()),
            (_, None) => outcome.termination.to_string(),
        }
    }

    fn finished_at(&self) -> Timestamp {
        Timestamp::from_millisecond(self.finished_at_ms).unwrap_or_default()
    }
}

/// Returns one tag if all seats have the same value, and otherwise one for each seat that has a value.
fn seat_tags<T: PartialEq>(
    name: &str,
    by_seat: impl Iterator<Item = Option<T>>,
    text: fn(&T) -> String,
) -> Vec<(String, String)> {
    let values: Vec<_> = by_seat.collect();
    let tag =
        |prefix: &str, value: &Option<T>| Some((format!("{prefix}{name}"), text(value.as_ref()?)));
    if values.windows(2).all(|pair| pair[0] == pair[1]) {
        return Vec::from_iter(values.first().and_then(|value| tag("", value)));
    }
    values.iter().enumerate().filter_map(|(seat, value)| tag(&pgn::seat_tag(seat), value)).collect()
}

impl MoveInfo {
    pub fn is_book_move(&self) -> bool {
        self.details.as_ref().is_some_and(|details| details.is_book_move)
    }

    /// Appends a PGN comment as cutechess and fastchess do: `+0.31/12 0.095s`, with mates counted
    /// in plies.
    pub fn write_comment(&self, out: &mut String) {
        let _ = match self.score {
            Some(Score::Centipawns(0)) => write!(out, "0.00"),
            Some(Score::Centipawns(score)) => {
                let (sign, size) = (if score > 0 { '+' } else { '-' }, score.unsigned_abs());
                write!(out, "{sign}{}.{:02}", size / 100, size % 100)
            }
            Some(Score::Mate(moves @ 1..)) => write!(out, "+M{}", 2 * i64::from(moves) - 1),
            Some(Score::Mate(moves)) => write!(out, "-M{}", -2 * i64::from(moves)),
            None => Ok(()),
        };
        if self.score.is_some() {
            let _ = write!(out, "/{} ", self.depth.unwrap_or(0));
        }
        let _ = write!(out, "{}.{:03}s", self.time_ms / 1_000, self.time_ms % 1_000);
    }
}

#[derive(Serialize)]
struct JsonLine<'a> {
    index: u64,
    round: u32,
    configuration: &'a str,
    fen: String,
    engines: &'a [String],
    moves: Vec<String>,
    places: &'a [u8],
    termination: Termination,
    forfeits: Vec<ForfeitLine<'a>>,
    adjudication: Option<&'static str>,
    opening_plies: usize,
    time_scale: Option<f64>,
    times_ms: Vec<u32>,
    scores: Vec<Option<i32>>,
    depths: Vec<Option<u32>>,
    worker: &'a str,
    finished_at: String,
    withdrawn: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    rulings: &'a [OrganiserRuling],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    stderr: &'a [String],
}

#[derive(Serialize)]
struct ForfeitLine<'a> {
    seat: usize,
    ply: usize,
    reason: Termination,
    detail: &'a str,
    exchange: &'a [String],
    stderr: &'a str,
}

impl Serialize for GameRecord {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let transcript = &self.transcript;
        let by_ply = || (0..transcript.moves.len()).map(|ply| transcript.thought(ply));
        let forfeits = transcript.faults.iter().map(|fault| ForfeitLine {
            seat: fault.forfeit.seat.number(),
            ply: fault.forfeit.ply,
            reason: fault.forfeit.reason,
            detail: &fault.detail,
            exchange: &fault.exchange,
            stderr: &fault.stderr,
        });
        JsonLine {
            index: self.index,
            round: self.round,
            configuration: self.start.configuration().name(),
            fen: self.start.fen(),
            engines: &self.engines,
            moves: transcript.moves.iter().map(ToString::to_string).collect(),
            places: self.places(),
            termination: transcript.outcome.termination,
            forfeits: forfeits.collect(),
            adjudication: transcript.ruling.map(|ruling| ruling.rule.name()),
            opening_plies: transcript.opening_plies(),
            time_scale: transcript.time_scale.map(TimeScale::factor),
            times_ms: by_ply().map(|it| it.map_or(0, |thought| thought.time_ms)).collect(),
            scores: by_ply().map(|thought| thought?.score.map(Score::as_number)).collect(),
            depths: by_ply().map(|thought| thought?.depth).collect(),
            worker: &self.worker,
            finished_at: format!("{:.3}", self.finished_at()),
            withdrawn: self.withdrawn,
            rulings: &self.rulings,
            stderr: &transcript.stderr,
        }
        .serialize(serializer)
    }
}
