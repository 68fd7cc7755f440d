//! An organiser's decision about a game or an engine.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrganiserRuling {
    /// From 1, within its tournament.
    pub number: u32,
    pub kind: RulingKind,
    /// The index of the game that is replayed or overridden.
    pub index: Option<u64>,
    /// The name of the engine that is disqualified.
    pub engine: Option<String>,
    /// The game's places by seat, before the ruling.
    pub old_places: Vec<u8>,
    /// The places that an override gives.
    pub places: Vec<u8>,
    pub reason: String,
    /// In RFC 3339.
    pub at: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RulingKind {
    Replay,
    Override,
    Disqualify,
}

impl std::fmt::Display for OrganiserRuling {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (game, old) = (self.index.unwrap_or(0) + 1, result_text(&self.old_places));
        match self.kind {
            RulingKind::Replay => write!(out, "Game {game} is replayed; it had ended {old}"),
            RulingKind::Override => {
                write!(out, "Game {game} is changed from {old} to {}", result_text(&self.places))
            }
            RulingKind::Disqualify => {
                write!(out, "{} is disqualified", self.engine.as_deref().unwrap_or_default())
            }
        }?;
        write!(out, ": {}", self.reason)
    }
}

/// Returns a result as in PGN or, for more than two seats, each seat's place.
pub fn result_text(places: &[u8]) -> String {
    match places {
        [white, black] if white == black => "1/2-1/2".into(),
        [1, _] => "1-0".into(),
        [_, 1] => "0-1".into(),
        _ => Vec::from_iter(places.iter().map(u8::to_string)).join(","),
    }
}
