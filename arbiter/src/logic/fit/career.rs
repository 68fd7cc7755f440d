//! One engine's record across tournaments: its entries, its strength on each board, and its rating history.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use rookery_proto::v1::{BoardStrength, GetCareerResponse, RatingPoint, Standing};
use rookery_rules::Configuration;
use rookery_stats::{JobTally, Ratings};

use crate::model::schedule::layout;
use crate::storage::store::{Result, Transaction};

/// One engine of one tournament.
pub(super) struct Appearance {
    /// The tournament's id.
    pub tournament: String,
    pub name: String,
    pub history_name: String,
    /// The engine's entry for each time control at which it played rated games in this tournament.
    pub entries: Vec<usize>,
}

/// Every engine's ratings and appearances in tournaments, from which `of` builds one engine's career.
/// An entry is what gets a rating: one engine at one time control.
pub struct Careers {
    entries: Vec<RatedEntry>,
    /// The oldest first.
    pub(super) appearances: Vec<Appearance>,
}

struct RatedEntry {
    name: String,
    time_control: Option<String>,
    elo: f64,
    group: usize,
    /// The most played first.
    boards: Vec<BoardStrength>,
}

impl Careers {
    /// `standings` is indexed by entry, and `ratings` was fitted to `tallies`.
    pub(super) fn new(
        standings: &[Standing],
        appearances: Vec<Appearance>,
        boards: &[Configuration],
        tallies: &[JobTally],
        ratings: &Ratings,
    ) -> Self {
        let entries = standings.iter().zip(&ratings.engines).map(|(standing, rating)| RatedEntry {
            name: standing.engine.clone(),
            time_control: standing.time_control.clone(),
            elo: rating.elo.unwrap_or(0.0),
            group: rating.group,
            boards: Vec::new(),
        });
        let mut entries: Vec<_> = entries.collect();
        let layouts: Vec<_> = boards.iter().map(layout).collect();
        for ((entry, board), own) in rookery_stats::performances(&layouts, tallies, ratings) {
            entries[entry].boards.push(BoardStrength {
                name: boards[board].name().to_owned(),
                signature: boards[board].signature().to_owned(),
                games: own.games,
                score: own.score,
                performance: Some(own.elo),
            });
        }
        entries.iter_mut().for_each(|entry| entry.boards.sort_by_key(|board| Reverse(board.games)));
        Self { entries, appearances }
    }

    /// Returns the record under a name: an engine's name in a tournament, a registered version, or an entry's
    /// name. Returns `None` for an unknown name.
    pub fn of(&self, tx: &Transaction, name: &str) -> Result<Option<GetCareerResponse>> {
        let has_name = |own: &Appearance| own.name == name || own.history_name == name;
        let played: Vec<_> = (self.appearances.iter())
            .flat_map(|own| own.entries.iter().map(move |&entry| (own, entry)))
            .filter(|&(own, entry)| has_name(own) || self.entries[entry].name == name)
            .collect();
        let Some(&(_, latest)) = played.last() else {
            return Ok(self.appearances.iter().any(has_name).then(Default::default));
        };
        let entries = BTreeSet::from_iter(played.iter().map(|&(_, entry)| entry));
        let latest = &self.entries[latest];
        let is_comparable = |&(_, entry): &(_, usize)| {
            let RatedEntry { group, time_control, .. } = &self.entries[entry];
            (group, time_control) == (&latest.group, &latest.time_control)
        };
        let comparable = played.into_iter().filter(is_comparable).map(|(own, _)| own);
        Ok(Some(GetCareerResponse {
            history: self.history(tx, comparable, latest.group)?,
            boards: latest.boards.clone(),
            rated_as: latest.name.clone(),
            entries: entries.into_iter().map(|entry| self.entries[entry].name.clone()).collect(),
        }))
    }

    /// Returns the stored ratings of these appearances, the oldest first. Each was stored on its own
    /// tournament's scale, and is shifted by the mean difference between the overall and the stored ratings of
    /// that fit's engines.
    fn history<'a>(
        &self,
        tx: &Transaction,
        appearances: impl Iterator<Item = &'a Appearance>,
        group: usize,
    ) -> Result<Vec<RatingPoint>> {
        let key = |own: &'a Appearance| (own.history_name.as_str(), own.tournament.as_str());
        let wanted = BTreeSet::from_iter(appearances.map(key));
        let overall_elos: HashMap<_, _> = (self.appearances.iter())
            .filter_map(|own| {
                let mut entries = own.entries.iter().map(|&entry| &self.entries[entry]);
                let entry = entries.find(|entry| entry.group == group)?;
                Some(((own.history_name.as_str(), own.tournament.as_str()), entry.elo))
            })
            .collect();

        let mut history = Vec::new();
        for name in BTreeSet::from_iter(wanted.iter().map(|&(name, _)| name)) {
            for point in tx.rating_history(name)? {
                if !wanted.contains(&(name, &point.tournament)) {
                    continue;
                }
                let shift = |(other, elo_then): (String, f64)| {
                    Some(overall_elos.get(&(other.as_str(), point.tournament.as_str()))? - elo_then)
                };
                let shifts: Vec<_> =
                    tx.ratings_of_same_fit(&point)?.into_iter().filter_map(shift).collect();
                if !shifts.is_empty() {
                    let elo = point.elo + shifts.iter().sum::<f64>() / shifts.len() as f64;
                    history.push(RatingPoint { elo, ..point });
                }
            }
        }
        history.sort_by_key(|point| (point.at_ms, point.games));
        Ok(history)
    }
}
