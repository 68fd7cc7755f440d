//! What the planners have in common, and the choice between them.
//!
//! A round-robin is planned whole. The other formats are planned a step at a time, each once every
//! scheduled game is stored.

use std::collections::HashMap;

use rookery_proto::v1::{Standing, TieBreak, TieBreakRule};
use rookery_stats::{Ratings, Tally};
use rookery_tournament::{Format, Tournament};

use super::{
    adaptive,
    batch::{Batch, Groups, pairs},
    knockout, ladder, layout,
    openings::ListedOpenings,
    rating_for, round_robin, swiss,
};

/// Every index is exact as a JSON number.
pub(super) const MAX_GAMES: u64 = 1 << 53;

/// A tournament too large to number its games.
#[derive(Debug, thiserror::Error)]
#[error("the tournament would have more than {MAX_GAMES} games; lower `rounds` or `max_games`")]
pub struct TooManyGames;

/// All that a planner may go by.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub tournament: &'a Tournament,
    pub batches: &'a [Batch],
    pub tallies: &'a [Tally],
}

/// What to play next.
#[derive(Debug, Default, PartialEq)]
pub struct Step {
    /// None when the tournament is over, or a ladder is idle.
    pub batches: Vec<Batch>,
    /// How many games are expected after these.
    pub games_to_come: u64,
    /// Why it is over, where that is not what was asked for.
    pub remark: Option<String>,
}

impl History<'_> {
    /// Every scheduled game must be in the tallies, but for those of withdrawn engines.
    pub fn next_step(self) -> Step {
        let batches = match self.tournament.format {
            Format::RoundRobin => return Step::default(),
            Format::Swiss => swiss::plan(self),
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
            Format::RoundRobin | Format::Adaptive { .. } | Format::Ladder { .. } => return,
            Format::Swiss => swiss::placings(self, ratings),
            Format::Knockout { tiebreak_rounds } => knockout::placings(self, tiebreak_rounds),
        };
        for (standing, Placing { place, byes, lost_tie }) in standings.iter_mut().zip(placings) {
            (standing.place, standing.byes) = (place, Some(byes));
            standing.tie_break = lost_tie.map(|(winner, rule)| TieBreak {
                winner: self.tournament.engines[winner].name.clone(),
                rule: rule.into(),
            });
        }
    }

    pub fn ratings(self) -> Ratings {
        let layouts: Vec<_> =
            self.tournament.boards.iter().map(|board| layout(&board.configuration)).collect();
        rating_for(self.tournament.format.pairs_by_rating())(
            self.tournament.engines.len(),
            &layouts,
            self.tallies,
        )
    }

    pub(super) fn teams(self, board: usize) -> usize {
        self.tournament.boards[board].configuration.teams().len()
    }

    pub(super) fn entrants(self, board: usize) -> Vec<usize> {
        self.tournament.entrants(&self.tournament.boards[board]).collect()
    }

    /// Makes a batch of each round, from its boards and groups.
    pub(super) fn batches_of(
        self,
        rounds: impl IntoIterator<Item = (u32, Vec<(usize, Groups)>)>,
    ) -> Vec<Batch> {
        let mut openings = HashMap::new();
        let mut first_index = self.batches.last().map_or(0, Batch::end);
        let mut batches = Vec::new();
        for (round, groups) in rounds.into_iter().filter(|(_, groups)| !groups.is_empty()) {
            let part = |(board, groups): (usize, Groups)| {
                let listed = openings.entry(board).or_insert_with(|| self.listed_openings(board));
                listed.part(board, groups)
            };
            let parts = groups.into_iter().map(part).collect();
            let batch = Batch { first_index, rounds: round..round + 1, parts };
            first_index = batch.end();
            batches.push(batch);
        }
        batches
    }

    fn listed_openings(self, board: usize) -> ListedOpenings {
        let engines = self.tournament.engines.len() as u64;
        let pairings = match self.tournament.format {
            Format::Knockout { .. } => engines.saturating_sub(1),
            _ => pairs(engines, engines),
        };
        let parts = self.batches.iter().flat_map(|batch| &batch.parts);
        let policy = self.tournament.boards[board].opening_policy;
        ListedOpenings::new(policy, pairings, parts.filter(|part| part.board == board))
    }
}

/// How an engine stands in a format that has a winner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Placing {
    pub place: Option<u32>,
    pub byes: u32,
    /// The engine that a tie-break put ahead of it, and by which rule.
    pub lost_tie: Option<(usize, TieBreakRule)>,
}

/// Engines by team. With fewer than teams, each takes a run of them, so that no rotation repeats
/// another, and `turn` decides whose runs are the longer.
pub(super) fn seated(engines: &[usize], teams: usize, turn: usize) -> Vec<usize> {
    (0..teams).map(|team| engines[(team * engines.len() / teams + turn) % engines.len()]).collect()
}

/// Sorting by this gives an order that looks random, and is the same for the same salt.
pub(super) fn shuffle_key(salt: u64, engine: u64) -> [u8; 32] {
    *blake3::hash(&[salt, engine].map(u64::to_le_bytes).concat()).as_bytes()
}

/// What a new or edited tournament adds to `planned` without waiting for results.
pub fn batches_in_advance(
    tournament: &Tournament,
    planned: &[Batch],
) -> Result<Vec<Batch>, TooManyGames> {
    match tournament.format {
        Format::RoundRobin => round_robin::plan(tournament, planned),
        _ => Ok(Vec::new()),
    }
}

/// How many games a new tournament is expected to have on each of its boards.
pub fn games_by_board(tournament: &Tournament) -> Result<Vec<u64>, TooManyGames> {
    History { tournament, batches: &[], tallies: &[] }.games_to_come_by_board()
}
