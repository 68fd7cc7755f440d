//! Games in progress, to and from their messages.

use rookery_tournament::{GameSoFar, MAX_PLIES};

use super::{BadMessage, all, moves, texts};
use crate::v1;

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
    pub fn end(&mut self, outcome: &rookery_rules::Outcome) {
        self.termination = outcome.termination.name().to_owned();
        self.places = outcome.places.iter().map(|&place| place.into()).collect();
    }
}

impl v1::LiveGame {
    /// Returns the value of `clocks_ms`, given each seat's time left.
    pub fn clocks(left: impl Iterator<Item = Option<std::time::Duration>>) -> Vec<i64> {
        let clocks: Vec<_> = left
            .map(|left| left.map_or(-1, |left| left.as_millis().try_into().unwrap_or(i64::MAX)))
            .collect();
        if clocks.iter().all(|&clock| clock < 0) { Vec::new() } else { clocks }
    }
}

pub(super) fn check_length(message: &v1::Transcript) -> Result<(), BadMessage> {
    if message.moves.len() > MAX_PLIES { Err(BadMessage::TooManyMoves) } else { Ok(()) }
}
