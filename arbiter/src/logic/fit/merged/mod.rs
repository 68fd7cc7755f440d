//! Rating the games of many tournaments together. Boards with the same signature count as one board.

mod numbering;
mod rate;
mod read;

use std::collections::HashMap;

use rookery_proto::v1::GetRatingsResponse;
use rookery_rules::Configuration;
use rookery_tournament::TournamentId;

use super::Scope;
use super::career::{Appearance, Careers};
use super::entries::Entries;
use crate::storage::store::{Results, StoreVersion, Sums};

/// The ratings and statistics of the games in a [`Scope`].
pub struct OverallRatings {
    /// The version of the store that the games were read from.
    pub version: StoreVersion,
    pub ratings: GetRatingsResponse,
    pub records: Careers,
    pub entries: Entries,
    /// For each signature, the last configuration that had it, and that configuration's tournament.
    pub boards: HashMap<String, (Configuration, TournamentId)>,
}

impl OverallRatings {
    /// Returns a generous estimate of the memory that this value takes.
    pub(super) fn bytes(&self) -> usize {
        let (entries, boards) = (self.entries.standings.len(), self.boards.len());
        1_024 * (1 + 2 * entries + 8 * boards) + 256 * self.records.appearances.len()
    }
}

/// The results of several tournaments, with entries and boards numbered as one.
#[derive(Default)]
pub(super) struct MergedResults {
    scope: Scope,
    version: StoreVersion,
    entries: Entries,
    appearances: Vec<Appearance>,
    boards: Vec<(Configuration, TournamentId)>,
    board_numbers: HashMap<String, usize>,
    rated: Results,
    rated_games: u64,
    games_paired_by_rating: u64,
    /// Surveys count only towards boards' statistics. Their bots are numbered separately, and take no entry's name.
    surveyed: Results,
    survey_bots: Entries,
    sums: Sums,
}
