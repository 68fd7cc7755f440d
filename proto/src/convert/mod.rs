//! Conversions between messages and checked types, and the helpers that they share.

mod check;
mod engine;
mod event;
mod failure;
mod format;
mod game;
mod job;
mod mirrored;
mod packed;
mod tournament;

use std::{error::Error, str::FromStr, time::Duration};

use quick_cache::unsync::Cache;
use rookery_rules::{Configuration, Move, MoveError, Position, Termination};
use rookery_tournament::{InvalidTournament, MAX_PLIES};

const MAX_CACHED_CONFIGURATIONS: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum BadMessage {
    #[error("{0}: it is missing")]
    Missing(&'static str),
    #[error("{field}: {cause}")]
    Field { field: &'static str, cause: Box<dyn Error + Send + Sync> },
    #[error(transparent)]
    Tournament(#[from] InvalidTournament),
    #[error("board: {0:.40?} is not a built-in name")]
    UnknownBoard(String),
    #[error("book: it needs a format")]
    NoBookFormat,
    #[error("seating: it must name a player for each seat")]
    Seating,
    #[error("moves: a game has at most {MAX_PLIES}")]
    TooManyMoves,
    #[error("move {number}, {text:.20}: {cause}")]
    Move { number: usize, text: String, cause: MoveError },
    #[error("packed_transcript: its columns have different lengths")]
    UnevenColumns,
    #[error("time_scale: it is from 0.25 to 16")]
    TimeScale,
    #[error("faults: {0} is no reason for a forfeit")]
    NotAForfeit(Termination),
    #[error("faults: a fault's texts hold at most 32 KiB")]
    FaultTooLong,
    #[error("`stderr` is at most 4 KiB for each seat")]
    StderrTooLong,
    #[error("ruling: its rule is unknown")]
    UnknownRule,
    #[error("engine_ids: a seat has one, with texts of at most 256 bytes")]
    EngineIds,
    #[error("`{0:.40}` is no termination")]
    UnknownTermination(String),
    #[error("there is no seat {0}")]
    UnknownSeat(u32),
}

impl BadMessage {
    fn at(field: &'static str, cause: impl Error + Send + Sync + 'static) -> Self {
        Self::Field { field, cause: Box::new(cause) }
    }
}

impl From<BadMessage> for tonic::Status {
    fn from(error: BadMessage) -> Self {
        Self::invalid_argument(error.to_string())
    }
}

/// Reads messages that carry a board, and parses each board's text only once.
#[derive(Debug)]
pub struct ConfigurationCache(Cache<String, Configuration>);

impl Default for ConfigurationCache {
    fn default() -> Self {
        Self(Cache::new(MAX_CACHED_CONFIGURATIONS))
    }
}

impl ConfigurationCache {
    /// Reads a built-in name, the text of a board file, or a board as one line of JSON.
    pub fn get(&mut self, text: String) -> Result<Configuration, BadMessage> {
        if let Some(known) = self.0.get(&text) {
            return Ok(known.clone());
        }
        board(&text).inspect(|board| self.0.insert(text, board.clone()))
    }

    fn position(&mut self, board: String, fen: &str) -> Result<Position, BadMessage> {
        self.get(board)?.position(fen).map_err(|cause| BadMessage::at("fen", cause))
    }
}

fn board(text: &str) -> Result<Configuration, BadMessage> {
    let read = match Configuration::builtin(text) {
        Some(builtin) => return Ok(builtin),
        None if text.trim_start().starts_with('{') => Configuration::from_json(text),
        None if text.contains('=') => Configuration::from_board_file(text, "board"),
        None => return Err(BadMessage::UnknownBoard(text.to_owned())),
    };
    read.map_err(|cause| BadMessage::at("board", cause))
}

fn required<T>(field: &'static str, value: Option<T>) -> Result<T, BadMessage> {
    value.ok_or(BadMessage::Missing(field))
}

fn parse<T>(field: &'static str, text: &str) -> Result<T, BadMessage>
where
    T: FromStr<Err: Error + Send + Sync + 'static>,
{
    text.parse().map_err(|cause| BadMessage::at(field, cause))
}

fn all<M, T: TryFrom<M, Error = BadMessage>>(messages: Vec<M>) -> Result<Vec<T>, BadMessage> {
    messages.into_iter().map(T::try_from).collect()
}

fn moves(texts: &[String]) -> Result<Vec<Move>, BadMessage> {
    let read = |(ply, text): (usize, &String)| {
        let refused = |cause| BadMessage::Move { number: ply + 1, text: text.clone(), cause };
        text.parse().map_err(refused)
    };
    texts.iter().enumerate().map(read).collect()
}

fn move_texts(moves: &[Move]) -> Vec<String> {
    let text = |played: &Move| {
        let mut bytes = Vec::with_capacity(8);
        played.push_to(&mut bytes);
        String::from_utf8(bytes).unwrap_or_default()
    };
    moves.iter().map(text).collect()
}

fn texts<T: ToString>(values: &[T]) -> Vec<String> {
    values.iter().map(T::to_string).collect()
}

fn millis(time: Duration) -> u32 {
    time.as_millis().try_into().unwrap_or(u32::MAX)
}

fn duration(millis: u32) -> Duration {
    Duration::from_millis(millis.into())
}
