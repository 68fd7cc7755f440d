//! Training data: the settings of a datagen, in which one engine plays itself, and the formats of its files.

mod viriformat;

use std::io::Write;

use rookery_rules::{Configuration, Game, Outcome, Position, ReplayError, Seat, Variant};
use serde::{Deserialize, Serialize};

use crate::{GameRecord, Rule, Ruling, Score, Transcript};

/// Mate in `n` plies is `MATE - n`, and so above any score in centipawns. Both fit 16 bits.
const MATE: i32 = 32_000;
const MAX_MATE_PLIES: i32 = 500;
const MAX_CENTIPAWNS: i32 = 31_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Datagen {
    /// The tournament ends once its games have this many positions.
    pub positions: u64,
    pub format: DataFormat,
    /// The engine's commit, if it comes from Git. It ends in `-dirty` if the source has uncommitted changes.
    pub commit: Option<String>,
}

impl Datagen {
    pub const MAX_POSITIONS: u64 = 100_000_000_000;
    /// An opening is dropped if the engine's first score is further from zero than this, in centipawns.
    pub const DEFAULT_MAX_SCORE: u32 = 1_000;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DataFormat {
    #[default]
    Viriformat,
    BulletText,
    Pgn,
    Jsonl,
}

#[derive(Debug, thiserror::Error)]
pub enum DataError {
    #[error(
        "{format} holds only chess and Chess960, and not {configuration}; use the format jsonl"
    )]
    Configuration { format: &'static str, configuration: String },
    #[error("viriformat holds at most 32 pieces, and the game has more; use the format jsonl")]
    TooManyPieces,
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error(transparent)]
    Write(#[from] std::io::Error),
}

impl DataFormat {
    pub const ALL: [Self; 4] = [Self::Viriformat, Self::BulletText, Self::Pgn, Self::Jsonl];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Viriformat => "viriformat",
            Self::BulletText => "bullet-text",
            Self::Pgn => "pgn",
            Self::Jsonl => "jsonl",
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Viriformat => "vf",
            Self::BulletText => "txt",
            Self::Pgn | Self::Jsonl => self.name(),
        }
    }

    pub fn check_holds(self, configuration: &Configuration) -> Result<(), DataError> {
        if matches!(self, Self::Pgn | Self::Jsonl)
            || matches!(configuration.variant(), Variant::Chess | Variant::Chess960)
        {
            return Ok(());
        }
        Err(DataError::Configuration {
            format: self.name(),
            configuration: configuration.name().to_owned(),
        })
    }

    /// Returns how many positions a game gives: one before each move after the opening. A game with a forfeit
    /// gives none, and bullet's text has no line for a move without a score.
    pub fn positions(self, game: &Transcript) -> u64 {
        let counted =
            game.thoughts.iter().filter(|it| self != Self::BulletText || it.score.is_some());
        if game.has_fault() { 0 } else { counted.count() as u64 }
    }

    /// Appends a game from the end of its opening, unless it gives no positions.
    pub fn write(self, record: &GameRecord, out: &mut Vec<u8>) -> Result<(), DataError> {
        self.check_holds(record.start.configuration())?;
        if self.positions(&record.transcript) == 0 {
            return Ok(());
        }
        let mut record = record.after_opening()?;
        match self {
            Self::Viriformat => viriformat::write(&record, out)?,
            Self::BulletText => write_bullet_text(&record, out)?,
            Self::Pgn => {
                // A repetition may have begun in the opening, and PGN takes its result from the replay.
                if record.transcript.replay(record.start.clone())?.outcome().is_none() {
                    record.transcript.ruling = Some(Ruling { rule: Rule::Draw, winner: None });
                }
                let mut text = String::new();
                record.write_pgn(&mut text)?;
                out.extend(text.bytes());
            }
            Self::Jsonl => {
                serde_json::to_writer(&mut *out, &record).map_err(std::io::Error::from)?;
                out.push(b'\n');
            }
        }
        Ok(())
    }
}

impl Transcript {
    /// Returns the position at which the engines took over, in a game that started from `start`.
    pub fn position_after_opening(&self, start: &Position) -> Result<Position, ReplayError> {
        Ok(Game::replay(start.clone(), &self.moves[..self.opening_plies()], &[])?
            .position()
            .clone())
    }
}

impl GameRecord {
    fn after_opening(&self) -> Result<Self, ReplayError> {
        let (mut record, plies) = (self.clone(), self.transcript.opening_plies());
        record.start = self.transcript.position_after_opening(&self.start)?;
        record.transcript.moves.drain(..plies);
        record.transcript.faults.iter_mut().for_each(|fault| fault.forfeit.ply -= plies);
        record.transcript.stderr.clear();
        Ok(record)
    }
}

/// Writes `FEN | score | result` for each position, both from White's side.
fn write_bullet_text(record: &GameRecord, out: &mut Vec<u8>) -> std::io::Result<()> {
    let (mut position, result) =
        (record.start.clone(), f32::from(whites_half_points(&record.transcript.outcome)) / 2.0);
    for (&played, thought) in record.transcript.moves.iter().zip(&record.transcript.thoughts) {
        if let Some(score) = thought.score {
            writeln!(
                out,
                "{} | {} | {result:.1}",
                position.fen(),
                whites_score(score, position.turn())
            )?;
        }
        position.make(played);
    }
    Ok(())
}

fn whites_half_points(outcome: &Outcome) -> u8 {
    (1 + outcome.places[1].cmp(&outcome.places[0]) as i8) as u8
}

fn whites_score(score: Score, mover: Seat) -> i16 {
    let for_mover = match score {
        Score::Centipawns(centipawns) => centipawns.clamp(-MAX_CENTIPAWNS, MAX_CENTIPAWNS),
        Score::Mate(moves @ 1..) => MATE - (moves.saturating_mul(2) - 1).min(MAX_MATE_PLIES),
        Score::Mate(moves) => -MATE - moves.saturating_mul(2).max(-MAX_MATE_PLIES),
    };
    (if mover == Seat::WHITE { for_mover } else { -for_mover }) as i16
}

#[test]
fn scores_are_from_whites_side_and_mates_stay_above_centipawns_within_16_bits() {
    use Score::{Centipawns, Mate};
    let scores = [
        Centipawns(25),
        Centipawns(i32::MAX),
        Mate(1),
        Mate(-2),
        Mate(0),
        Mate(i32::MAX),
        Mate(i32::MIN),
    ];
    assert_eq!(
        scores.map(|it| whites_score(it, Seat::WHITE)),
        [25, 31_000, 31_999, -31_996, -32_000, 31_500, -31_500]
    );
    assert_eq!(
        scores.map(|it| whites_score(it, Seat::BLACK)),
        [-25, -31_000, -31_999, 31_996, 32_000, -31_500, 31_500]
    );
}
