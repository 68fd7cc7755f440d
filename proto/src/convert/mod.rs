//! Conversions between messages and checked types, and the helpers that they share.

mod check;
mod conditions;
mod details;
mod format;
mod game;
mod host;
mod job;
mod story;
mod tournament;

use std::{collections::HashMap, fmt::Display, str::FromStr, time::Duration};

use rookery_rules::{Configuration, Move};

/// Why a message does not make a checked value.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadMessage(String);

impl BadMessage {
    fn at(field: &str, cause: impl Display) -> Self {
        Self(format!("{field}: {cause}"))
    }
}

impl From<BadMessage> for tonic::Status {
    fn from(error: BadMessage) -> Self {
        Self::invalid_argument(error.0)
    }
}

/// Reads messages that carry a board, and builds each board's tables only once.
#[derive(Debug, Default)]
pub struct Boards {
    by_text: HashMap<String, Configuration>,
}

impl Boards {
    const CAPACITY: usize = 64;

    /// Reads a built-in name, the text of a board file, or a board as one line of JSON.
    pub fn get(&mut self, text: String) -> Result<Configuration, BadMessage> {
        if let Some(known) = self.by_text.get(&text) {
            return Ok(known.clone());
        }
        if self.by_text.len() == Self::CAPACITY {
            self.by_text.clear();
        }
        let board = board(&text)?;
        self.by_text.insert(text, board.clone());
        Ok(board)
    }
}

fn board(text: &str) -> Result<Configuration, BadMessage> {
    let read = match Configuration::builtin(text) {
        Some(builtin) => return Ok(builtin),
        None if text.trim_start().starts_with('{') => Configuration::from_json(text),
        None if text.contains('=') => Configuration::from_board_file(text, "board"),
        None => {
            return Err(BadMessage::at(
                "board",
                format_args!("{text:.40?} is not a built-in name"),
            ));
        }
    };
    read.map_err(|cause| BadMessage::at("board", cause))
}

fn required<T>(field: &str, value: Option<T>) -> Result<T, BadMessage> {
    value.ok_or_else(|| BadMessage::at(field, "it is missing"))
}

fn parse<T: FromStr<Err: Display>>(field: &str, text: &str) -> Result<T, BadMessage> {
    text.parse().map_err(|cause| BadMessage::at(field, cause))
}

fn all<M, T: TryFrom<M, Error = BadMessage>>(messages: Vec<M>) -> Result<Vec<T>, BadMessage> {
    messages.into_iter().map(T::try_from).collect()
}

fn moves(texts: &[String]) -> Result<Vec<Move>, BadMessage> {
    let read = |(ply, text): (usize, &String)| {
        text.parse().map_err(|cause| BadMessage(format!("move {}, {text:.20}: {cause}", ply + 1)))
    };
    texts.iter().enumerate().map(read).collect()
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
