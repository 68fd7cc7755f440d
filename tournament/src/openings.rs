//! Where games start.

use num_integer::Integer;
use rookery_rules::{Game, Move, Position};
use serde::{Deserialize, Serialize};

use crate::Book;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Openings {
    /// The start position; in Chess960, one that the seed picks.
    #[default]
    Start,
    /// Random moves from the start position.
    Random {
        plies: u32,
    },
    /// Random moves, which are drawn again while the later-listed engine scores them past `max_score` centipawns.
    Balanced {
        plies: u32,
        max_score: u32,
    },
    Book(Book),
    /// The positions that the engine prints for OpenBench's `genfens` command. Only for a datagen.
    Genfens {
        /// The path of the engine's book, as the user wrote it. A worker puts the path of its own copy in its place.
        book: Option<String>,
        /// The words that follow the book in the command.
        arguments: String,
    },
}

/// How openings are shared out among the pairings of a configuration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OpeningPolicy {
    /// Each pairing goes through all the openings, each from a different starting point.
    #[default]
    Encounter,
    /// All pairings of a round play the same opening.
    Round,
}

/// Which opening a pairing plays at one of its meetings.
///
/// With 50 openings, `first = 3` and `step = 10`, the pairing plays 3, 13, 23, 33 and 43. The next
/// step would lead back to 3, so it moves up by one and plays 4, 14 and so on. It therefore plays
/// all 50 before any comes twice, whatever the step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpeningChoice {
    /// The number of the opening at the pairing's first meeting, from 0.
    pub first: u64,
    /// How far the pairing moves from one meeting to the next. Other pairings play the openings in
    /// between.
    pub step: u64,
    /// How often the pairing has met before.
    pub meeting: u64,
}

impl OpeningChoice {
    /// Returns the choice of one opening by its number, whatever the pairing.
    pub fn numbered(number: u64) -> Self {
        Self { first: number, step: 1, meeting: 0 }
    }

    /// Returns the opening's number, if there are `count` openings.
    pub fn number_among(self, count: u64) -> u64 {
        let steps_per_cycle = count / self.step.gcd(&count);
        let meeting = self.meeting % count;
        (Self { meeting, ..self }.number_if_endless() % count + meeting / steps_per_cycle) % count
    }

    /// Returns the opening's number, if the openings never run out.
    pub fn number_if_endless(self) -> u64 {
        self.first.saturating_add(self.step.saturating_mul(self.meeting))
    }
}

/// A position, and the moves played from it before the engines take over.
#[derive(Clone, Debug)]
pub struct Opening {
    /// The position that the game's record starts from.
    pub start: Position,
    /// Legal moves that leave the game unfinished.
    pub moves: Vec<Move>,
    /// The PGN tags that name the opening in its book, such as `ECO`. Workers do not get these.
    pub tags: Vec<(String, String)>,
    /// If set, the worker plays the first of [`Self::candidates`] that its job's last engine scores within
    /// this many centipawns, or else the most even of them.
    pub max_score: Option<u32>,
    /// If set, the worker replaces `start` with a position from the job's engine.
    pub genfens: Option<GenfensCall>,
}

/// One run of an engine's `genfens`, and which of its positions a job plays.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GenfensCall {
    pub count: u32,
    pub seed: u64,
    pub book: Option<String>,
    pub arguments: String,
    /// From 0, and below `count`.
    pub chosen: u32,
}

impl Opening {
    pub fn new(start: Position, moves: Vec<Move>) -> Self {
        Self { start, moves, tags: Vec::new(), max_score: None, genfens: None }
    }

    /// Returns the start position's FEN, if it comes from the engine's `genfens`.
    pub fn generated_fen(&self) -> Option<String> {
        self.genfens.as_ref().map(|_| self.start.fen())
    }

    pub fn of(game: &Game) -> Self {
        Self::new(game.start().clone(), game.moves().to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pairing_moves_up_by_one_when_its_steps_lead_back_to_the_start() {
        let number = |meeting| OpeningChoice { first: 3, step: 10, meeting }.number_among(50);
        assert_eq!(Vec::from_iter((0..7).map(number)), [3, 13, 23, 33, 43, 4, 14]);
    }

    #[test]
    fn a_pairing_plays_every_opening_before_any_twice_whatever_its_step() {
        for (count, step) in (1..40).flat_map(|count| (1..90).map(move |step| (count, step))) {
            for lap in [0, 1] {
                let number =
                    |meeting| OpeningChoice { first: 7, step, meeting }.number_among(count);
                let mut played: Vec<_> = (lap * count..(lap + 1) * count).map(number).collect();
                played.sort_unstable();
                assert_eq!(played, Vec::from_iter(0..count), "{count} openings, step {step}");
            }
        }
    }
}
