//! Fitting ratings and the boards' statistics to merged results. Nothing here reads the store.

use rookery_proto::v1::{GetRatingsResponse, TournamentStatus};
use rookery_rules::Configuration;
use rookery_stats::{JobTally, Ratings, rate_adaptive_anchored, rate_anchored};
use rookery_tournament::Tournament;

use super::numbering::with_engines;
use super::{MergedResults, OverallRatings};
use crate::logic::fit::career::Careers;
use crate::logic::fit::listing;
use crate::logic::fit::summary::summarise;
use crate::model::schedule::layout;
use crate::storage::store::Results;

impl MergedResults {
    pub fn rate(self) -> OverallRatings {
        let boards: Vec<_> = self.boards.iter().map(|(board, _)| board.clone()).collect();
        let layouts: Vec<_> = boards.iter().map(layout).collect();
        let entries = &self.entries.standings;
        let with_surveys = self.surveyed.tallies().next().is_some().then(|| self.rated.clone());

        let rate = |results: Results, entries: usize| {
            let (tallies, _) = results.into_clustered();
            let (anchors, problem) = listing::find_anchors(&self.scope, &self.entries, &tallies);
            let fit = if 2 * self.games_paired_by_rating > self.rated_games {
                rate_adaptive_anchored
            } else {
                rate_anchored
            };
            (fit(entries, &layouts, &tallies, &anchors), tallies, anchors, problem)
        };
        let (ratings, tallies, anchors, problem) = rate(self.rated, entries.len());
        let records = Careers::new(entries, self.appearances, &boards, &tallies, &ratings);
        let summary = |entries, tallies: &[JobTally], ratings: &Ratings| {
            summarise(entries, &boards, tallies, &self.sums, Tournament::DEFAULT_TOLERANCE, ratings)
        };
        let TournamentStatus { mut standings, mut configurations, .. } =
            summary(entries.clone(), &tallies, &ratings);
        listing::mark_anchored(
            &mut standings,
            &Vec::from_iter(anchors.iter().map(|&(entry, _)| &*entries[entry].engine)),
        );
        listing::keep_shown(&self.scope, &mut standings, entries, &ratings);

        if let Some(mut all) = with_surveys {
            all.append(self.surveyed, |tally| {
                with_engines(tally, |engine| Some(engine + entries.len()))
            });
            let players = [entries.clone(), self.survey_bots.standings].concat();
            let (ratings, tallies, ..) = rate(all, players.len());
            configurations = summary(players, &tallies, &ratings).configurations;
        }
        let by_signature = |board: (Configuration, _)| (board.0.signature().to_owned(), board);
        OverallRatings {
            version: self.version,
            ratings: GetRatingsResponse { standings, configurations, problem },
            records,
            entries: self.entries,
            boards: self.boards.into_iter().map(by_signature).collect(),
        }
    }
}
