//! Games, finished or in progress, to and from their messages.

use std::time::Duration;

use rookery_rules::{Forfeit, MAX_SEATS, Outcome, Seat, Termination};
use rookery_tournament::{
    Fault, GameRecord, GameSoFar, MAX_PLIES, MoveInfo, OutputWarning, PgnNames, Report, Ruling,
    Score, SearchDetails, TimeScale, Transcript,
};

use super::{BadMessage, ConfigurationCache, all, move_texts, moves, parse, required, texts};
use crate::v1;

impl From<&Report> for v1::Report {
    fn from(report: &Report) -> Self {
        Self {
            tournament: report.tournament.to_string(),
            index: report.index,
            transcript: None,
            packed_transcript: Some((&report.transcript).into()),
            overhead_ns: report.overhead.as_nanos().try_into().unwrap_or(u64::MAX),
            check: report.check.as_deref().map(Into::into),
            builds: report.builds.iter().map(Into::into).collect(),
            fen: report.fen.clone(),
        }
    }
}

impl TryFrom<v1::Report> for Report {
    type Error = BadMessage;

    fn try_from(message: v1::Report) -> Result<Self, BadMessage> {
        Ok(Self {
            tournament: parse("tournament", &message.tournament)?,
            index: message.index,
            transcript: match message.packed_transcript {
                Some(packed) => packed.try_into()?,
                None => required("transcript", message.transcript)?.try_into()?,
            },
            overhead: Duration::from_nanos(message.overhead_ns),
            check: message.check.map(|check| Box::new(check.into())),
            builds: message.builds.into_iter().map(Into::into).collect(),
            fen: message.fen,
        })
    }
}

impl From<&GameRecord> for v1::Game {
    fn from(record: &GameRecord) -> Self {
        Self {
            index: record.index,
            event: record.event.clone(),
            round: record.round,
            board: record.start.configuration().to_json(),
            fen: record.start.fen(),
            engines: record.engines.clone(),
            time_controls: texts(&record.time_controls),
            transcript: Some((&record.transcript).into()),
            worker: record.worker.clone(),
            finished_at_ms: record.finished_at_ms,
            withdrawn: record.withdrawn,
            rulings: record.rulings.iter().map(Into::into).collect(),
        }
    }
}

impl ConfigurationCache {
    pub fn record(&mut self, message: v1::Game) -> Result<GameRecord, BadMessage> {
        let start = self.position(message.board, &message.fen)?;
        let time_controls = message.time_controls.iter().map(|text| parse("time_controls", text));
        Ok(GameRecord {
            index: message.index,
            event: message.event,
            round: message.round,
            start,
            engines: message.engines,
            time_controls: time_controls.collect::<Result<_, _>>()?,
            transcript: required("transcript", message.transcript)?.try_into()?,
            worker: message.worker,
            finished_at_ms: message.finished_at_ms,
            withdrawn: message.withdrawn,
            rulings: message.rulings.iter().map(Into::into).collect(),
            owners: Vec::new(),
        })
    }
}

impl From<&Transcript> for v1::Transcript {
    fn from(transcript: &Transcript) -> Self {
        Self {
            moves: move_texts(&transcript.moves),
            thoughts: transcript.thoughts.iter().map(Into::into).collect(),
            ..without_plies(transcript)
        }
    }
}

/// Returns the message for all of a transcript but its moves and thoughts.
pub(super) fn without_plies(transcript: &Transcript) -> v1::Transcript {
    let tag = |(name, value)| v1::PgnTag { name, value };
    let mut message = v1::Transcript {
        faults: transcript.faults.iter().map(Into::into).collect(),
        ruling: transcript.ruling.map(Into::into),
        time_scale: transcript.time_scale.map(TimeScale::factor),
        engine_ids: transcript.labels.engine_ids.iter().map(Into::into).collect(),
        opening_tags: transcript.labels.opening_tags.iter().cloned().map(tag).collect(),
        stderr: transcript.stderr.clone(),
        tune_step: transcript.tune_step,
        ..Default::default()
    };
    message.end(&transcript.outcome);
    message
}

impl TryFrom<v1::Transcript> for Transcript {
    type Error = BadMessage;

    fn try_from(message: v1::Transcript) -> Result<Self, BadMessage> {
        check_length(&message)?;
        let places = message.places.into_iter().map(u8::try_from).collect::<Result<_, _>>();
        let scale = |factor| TimeScale::new(factor).ok_or(BadMessage::TimeScale);
        Ok(Self {
            time_scale: message.time_scale.map(scale).transpose()?,
            labels: labels(message.engine_ids, message.opening_tags)?,
            stderr: stderr(message.stderr)?,
            tune_step: message.tune_step,
            moves: moves(&message.moves)?,
            thoughts: message.thoughts.into_iter().map(Into::into).collect(),
            faults: all(message.faults)?,
            ruling: message.ruling.map(TryInto::try_into).transpose()?,
            outcome: Outcome {
                termination: termination(&message.termination)?,
                places: places.map_err(|cause| BadMessage::at("places", cause))?,
            },
        })
    }
}

impl From<&MoveInfo> for v1::Thought {
    fn from(thought: &MoveInfo) -> Self {
        let score = thought.score.map(|score| match score {
            Score::Centipawns(centipawns) => v1::thought::Score::Centipawns(centipawns),
            Score::Mate(moves) => v1::thought::Score::Mate(moves),
        });
        let details = thought.details.as_deref().map(|details| Box::new(details.into()));
        Self { time_ms: thought.time_ms, score, depth: thought.depth, details }
    }
}

impl From<v1::Thought> for MoveInfo {
    fn from(message: v1::Thought) -> Self {
        let score = message.score.map(|score| match score {
            v1::thought::Score::Centipawns(centipawns) => Score::Centipawns(centipawns),
            v1::thought::Score::Mate(moves) => Score::Mate(moves),
        });
        let details = message.details.map(|details| Box::new((*details).into()));
        Self { time_ms: message.time_ms, score, depth: message.depth, details }
    }
}

impl From<&Fault> for v1::Fault {
    fn from(fault: &Fault) -> Self {
        Self {
            seat: fault.forfeit.seat.number() as u32,
            ply: fault.forfeit.ply as u32,
            reason: fault.forfeit.reason.name().to_owned(),
            time_ms: fault.time_ms,
            detail: fault.detail.clone(),
            exchange: fault.exchange.clone(),
            stderr: fault.stderr.clone(),
            dialogue: fault.dialogue.clone(),
        }
    }
}

impl TryFrom<v1::Fault> for Fault {
    type Error = BadMessage;

    fn try_from(message: v1::Fault) -> Result<Self, BadMessage> {
        let v1::Fault { time_ms, detail, exchange, stderr, dialogue, .. } = message;
        let reason = termination(&message.reason)?;
        if !reason.is_forfeit() {
            return Err(BadMessage::NotAForfeit(reason));
        }
        let bytes = detail.len() + stderr.len() + exchange.iter().map(String::len).sum::<usize>();
        if bytes.max(exchange.len()) > Self::MAX_TEXT_BYTES
            || dialogue.len() > Self::MAX_DIALOGUE_BYTES
        {
            return Err(BadMessage::FaultTooLong);
        }
        let forfeit = Forfeit { seat: seat(message.seat)?, ply: message.ply as usize, reason };
        Ok(Self { forfeit, time_ms, detail, exchange, stderr, dialogue })
    }
}

impl From<Ruling> for v1::Ruling {
    fn from(ruling: Ruling) -> Self {
        let rule = v1::Rule::from(ruling.rule);
        Self { rule: rule.into(), winner: ruling.winner.map(|seat| seat.number() as u32) }
    }
}

impl TryFrom<v1::Ruling> for Ruling {
    type Error = BadMessage;

    fn try_from(message: v1::Ruling) -> Result<Self, BadMessage> {
        let rule = message.rule().known().ok_or(BadMessage::UnknownRule)?;
        Ok(Self { rule, winner: message.winner.map(seat).transpose()? })
    }
}

fn labels(ids: Vec<v1::EngineId>, tags: Vec<v1::PgnTag>) -> Result<PgnNames, BadMessage> {
    let is_long = |id: &v1::EngineId| id.name.len().max(id.author.len()) > 256;
    if ids.len() > MAX_SEATS || ids.iter().any(is_long) {
        return Err(BadMessage::EngineIds);
    }
    Ok(PgnNames {
        engine_ids: ids.into_iter().map(Into::into).collect(),
        opening_tags: tags.into_iter().map(|tag| (tag.name, tag.value)).collect(),
    })
}

fn stderr(by_seat: Vec<String>) -> Result<Vec<String>, BadMessage> {
    let is_long = |text: &String| text.len() > Transcript::MAX_STDERR_BYTES;
    if by_seat.len() > MAX_SEATS || by_seat.iter().any(is_long) {
        Err(BadMessage::StderrTooLong)
    } else {
        Ok(by_seat)
    }
}

fn termination(name: &str) -> Result<Termination, BadMessage> {
    Termination::from_name(name).ok_or_else(|| BadMessage::UnknownTermination(name.into()))
}

fn seat(number: u32) -> Result<Seat, BadMessage> {
    Seat::new(number as usize).ok_or(BadMessage::UnknownSeat(number))
}

impl From<&SearchDetails> for v1::Details {
    fn from(details: &SearchDetails) -> Self {
        let warning = |OutputWarning { flaw, bad_move, line }| v1::OutputWarning {
            flaw: v1::OutputFlaw::from(flaw).into(),
            bad_move,
            line,
        };
        Self {
            seldepth: details.seldepth,
            nodes: details.nodes,
            nps: details.nps,
            hashfull: details.hashfull,
            tbhits: details.tbhits,
            time_ms: details.time_ms,
            pv: details.pv.clone(),
            lines: details.lines.clone(),
            warnings: details.warnings.iter().cloned().map(warning).collect(),
            book_move: details.is_book_move,
        }
    }
}

impl From<v1::Details> for SearchDetails {
    fn from(message: v1::Details) -> Self {
        let known = |it: v1::OutputWarning| {
            Some(OutputWarning { flaw: it.flaw().known()?, bad_move: it.bad_move, line: it.line })
        };
        Self {
            seldepth: message.seldepth,
            nodes: message.nodes,
            nps: message.nps,
            hashfull: message.hashfull,
            tbhits: message.tbhits,
            time_ms: message.time_ms,
            pv: message.pv,
            lines: message.lines,
            warnings: message.warnings.into_iter().filter_map(known).collect(),
            is_book_move: message.book_move,
        }
    }
}

impl From<&GameSoFar> for v1::Transcript {
    fn from(so_far: &GameSoFar) -> Self {
        Self {
            moves: texts(&so_far.moves),
            thoughts: so_far.thoughts.iter().map(Into::into).collect(),
            faults: so_far.faults.iter().map(Into::into).collect(),
            ..Self::default()
        }
    }
}

impl TryFrom<v1::Transcript> for GameSoFar {
    type Error = BadMessage;

    fn try_from(message: v1::Transcript) -> Result<Self, BadMessage> {
        check_length(&message)?;
        Ok(Self {
            moves: moves(&message.moves)?,
            thoughts: message.thoughts.into_iter().map(Into::into).collect(),
            faults: all(message.faults)?,
        })
    }
}

impl v1::Transcript {
    /// Adds the outcome to the transcript of a game that was in progress.
    pub fn end(&mut self, outcome: &Outcome) {
        self.termination = outcome.termination.name().to_owned();
        self.places = outcome.places.iter().map(|&place| place.into()).collect();
    }
}

impl v1::LiveGame {
    /// Returns the value of `clocks_ms`, given each seat's time left.
    pub fn clocks(left: impl Iterator<Item = Option<Duration>>) -> Vec<i64> {
        let millis = |left: Duration| left.as_millis().try_into().unwrap_or(i64::MAX);
        let clocks: Vec<_> = left.map(|left| left.map_or(-1, millis)).collect();
        if clocks.iter().all(|&clock| clock < 0) { Vec::new() } else { clocks }
    }
}

fn check_length(message: &v1::Transcript) -> Result<(), BadMessage> {
    if message.moves.len() > MAX_PLIES { Err(BadMessage::TooManyMoves) } else { Ok(()) }
}
