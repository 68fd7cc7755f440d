//! A contest: a ladder that takes entries between two times, and is followed by a final.

use serde::{Deserialize, Serialize};

use crate::{Engine, Format, NextStage, Tournament};

const JOIN_CODE_CHARS: std::ops::RangeInclusive<usize> = 6..=64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contest {
    /// In milliseconds since 1970 UTC.
    pub opens_ms: Option<i64>,
    pub closes_ms: i64,
    /// With a code, only those who have given it or were invited may enter.
    pub join_code: Option<String>,
    /// How many versions one person or team may upload in any 24 hours.
    pub uploads_per_day: u32,
    pub final_format: Format,
    pub final_rounds: u32,
    /// Set by the arbiter once the entries are settled, after the deadline. It does not cross the network.
    pub has_ended: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidContest {
    #[error("a contest is a ladder; add `format = \"ladder\"`")]
    NotALadder,
    #[error("a contest's `closes` must come after its `opens`")]
    Order,
    #[error("a contest's `join_code` is 6 to 64 letters, digits or dashes")]
    JoinCode,
    #[error("a contest's `uploads_per_day` and its final's `rounds` must be at least 1")]
    Zero,
    #[error("a contest's final is a round-robin, a Swiss or a knockout")]
    FinalFormat,
}

impl Contest {
    pub const DEFAULT_UPLOADS_PER_DAY: u32 = 20;

    pub(crate) fn check(&self, format: &Format) -> Result<(), InvalidContest> {
        let is_a_code = |code: &String| {
            JOIN_CODE_CHARS.contains(&code.len())
                && code.chars().all(|it| it.is_ascii_alphanumeric() || it == '-')
        };
        match self.final_format {
            _ if !format.is_ladder() => Err(InvalidContest::NotALadder),
            _ if self.opens_ms >= Some(self.closes_ms) => Err(InvalidContest::Order),
            _ if !self.join_code.iter().all(is_a_code) => Err(InvalidContest::JoinCode),
            _ if self.uploads_per_day == 0 || self.final_rounds == 0 => Err(InvalidContest::Zero),
            Format::RoundRobin | Format::Swiss | Format::Knockout { .. } => Ok(()),
            _ => Err(InvalidContest::FinalFormat),
        }
    }

    /// Returns the final of the contest's `ladder` between these engines, as [`Tournament::followed_by`] does.
    pub fn final_of(
        &self,
        ladder: &Tournament,
        engines: Vec<Engine>,
        seed: u64,
    ) -> Option<Tournament> {
        let stage = NextStage {
            name: format!("{} final", &ladder.name[..ladder.name.floor_char_boundary(190)]),
            top: engines.len() as u32,
            format: self.final_format.clone(),
            rounds: self.final_rounds,
            time_control: None,
            final_rounds: None,
            tiebreak_time_control: None,
        };
        // A bot that keeps failing must lose all its games, and not only those against its first opponents.
        ladder.followed_by(&stage, engines, seed).map(|it| Tournament { max_faults: 0, ..it })
    }
}
