//! Choosing the planner for a tournament's format.
//!
//! A round-robin is planned whole. The other formats are planned a step at a time, from the results.

use rookery_proto::v1::{Standing, TieBreak};
use rookery_stats::Ratings;
use rookery_tournament::{Format, Tournament};

use super::batch::Batch;
use super::history::{History, MAX_GAMES, Placing, Step, TooManyGames};
use super::swiss::SwissPairer;
use super::{adaptive, datagen, knockout, ladder, places, round_robin, swiss, tune};

impl History<'_> {
    /// Plans a step while the last batch is still being played, so that workers do not run out of jobs.
    ///
    /// `tallies` must leave the last batch out, and this waits until they hold all the earlier batches.
    /// The schedule therefore does not depend on the order in which games end.
    pub fn step_ahead(self) -> Option<Step> {
        let earlier = History { batches: self.batches.split_last()?.1, ..self };
        let is_complete = earlier.unplayed().by_board.iter().all(|&games| games == 0);
        is_complete.then(|| self.next_step()).filter(|step| !step.batches.is_empty())
    }

    /// Plans the next step. For a Swiss or a knockout, every scheduled game must have been played,
    /// except the games of withdrawn engines.
    pub fn next_step(self) -> Step {
        let batches = match self.tournament.format {
            // A tune and a datagen are planned from more than their tallies.
            Format::RoundRobin | Format::Tune(_) | Format::Datagen(_) => return Step::default(),
            Format::Swiss => return SwissPairer::default().next_step(self),
            Format::Ladder { .. } if !self.tournament.is_open_ladder() => return Step::default(),
            Format::Ladder { target_error, max_games, .. } => {
                return ladder::plan(self, target_error, max_games);
            }
            Format::Knockout { tiebreak_rounds } => knockout::plan(self, tiebreak_rounds),
            Format::Adaptive { target_error, max_games } => {
                return adaptive::plan(self, adaptive::Limits { target_error, max_games });
            }
        };
        let all = [self.batches, &batches].concat();
        let games_to_come = History { batches: &all, ..self }.games_to_come().unwrap_or(MAX_GAMES);
        Step { batches, games_to_come, remark: None }
    }

    /// How many games are expected beyond those scheduled.
    pub fn games_to_come(self) -> Result<u64, TooManyGames> {
        Ok(self.games_to_come_by_board()?.iter().sum())
    }

    fn games_to_come_by_board(self) -> Result<Vec<u64>, TooManyGames> {
        let games = match self.tournament.format {
            Format::RoundRobin => round_robin::forecast(self.tournament, self.batches)?,
            Format::Swiss => swiss::forecast(self),
            Format::Tune(ref tune) => {
                let boards = self.tournament.boards.len();
                vec![
                    if self.batches.is_empty() {
                        2 * u64::from(tune.pairs_each(boards)[0])
                    } else {
                        0
                    };
                    boards
                ]
            }
            Format::Datagen(ref settings) => {
                datagen::forecast(self.tournament, settings, self.batches)
            }
            Format::Ladder { .. } => vec![0; self.tournament.boards.len()],
            Format::Knockout { tiebreak_rounds } => knockout::forecast(self, tiebreak_rounds),
            Format::Adaptive { target_error, max_games } => {
                adaptive::forecast(self, adaptive::Limits { target_error, max_games })?
            }
        };
        let total = games.iter().fold(0, |total: u64, &games| total.saturating_add(games));
        if total > MAX_GAMES { Err(TooManyGames) } else { Ok(games) }
    }

    /// Fills in `place`, `byes` and `tie_break`, for the formats that have them. `standings` are by
    /// engine.
    pub fn award_places(self, ratings: &Ratings, standings: &mut [Standing]) {
        let placings = match self.tournament.format {
            Format::Swiss => swiss::placings(self, ratings),
            Format::Knockout { tiebreak_rounds } => knockout::placings(self, tiebreak_rounds),
            _ => Vec::new(),
        };
        for (standing, Placing { place, byes, lost_tie }) in standings.iter_mut().zip(placings) {
            (standing.place, standing.byes) = (place, Some(byes));
            standing.tie_break = lost_tie.map(|(winner, rule)| TieBreak {
                winner: self.tournament.engines[winner].name.clone(),
                rule: rule.into(),
            });
        }
        if let Some(rules) = self
            .tournament
            .tie_breaks()
            .filter(|_| !matches!(self.tournament.format, Format::Knockout { .. }))
        {
            places::award(self, rules, ratings, standings);
        }
    }
}

/// Returns the batches that a new or edited tournament adds to `planned` without waiting for results.
pub fn batches_in_advance(
    tournament: &Tournament,
    planned: &[Batch],
) -> Result<Vec<Batch>, TooManyGames> {
    match tournament.format {
        Format::RoundRobin => round_robin::plan(tournament, planned),
        Format::Tune(ref settings) if planned.is_empty() => {
            Ok(vec![tune::tuning_batch(tournament, settings)])
        }
        _ => Ok(Vec::new()),
    }
}

/// How many games a new tournament is expected to have on each of its boards.
pub fn games_by_board(tournament: &Tournament) -> Result<Vec<u64>, TooManyGames> {
    History { tournament, batches: &[], tallies: &[] }.games_to_come_by_board()
}
