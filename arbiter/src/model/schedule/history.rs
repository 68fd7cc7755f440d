//! What every planner reads and returns, and the helpers that planners share.

use std::collections::{BTreeSet, HashMap};

use rookery_proto::v1::TieBreakRule;
use rookery_rules::Configuration;
use rookery_stats::{JobTally, Ratings, TeamLayout};
use rookery_tournament::{Format, Tournament};

use super::batch::{Batch, Groups, pairs, parts};
use super::openings::ListedOpenings;

/// Every index is exact as a JSON number.
pub(super) const MAX_GAMES: u64 = 1 << 53;

#[derive(Debug, thiserror::Error)]
#[error("the tournament would have more than {MAX_GAMES} games; lower `rounds` or `max_games`")]
pub struct TooManyGames;

/// A planner's input: a tournament, its scheduled batches and its results.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub tournament: &'a Tournament,
    pub batches: &'a [Batch],
    pub tallies: &'a [JobTally],
}

/// What to play next.
#[derive(Debug, Default, PartialEq)]
pub struct Step {
    /// Empty when the tournament is over, or a ladder is idle.
    pub batches: Vec<Batch>,
    /// How many games are expected after these.
    pub games_to_come: u64,
    /// Why the tournament is over, if it ended short of its target.
    pub remark: Option<String>,
}

/// How many scheduled games have no result yet. Games of withdrawn engines are left out.
pub(super) struct Unplayed {
    pub by_engine: Vec<u64>,
    pub by_board: Vec<u64>,
}

/// Whether enough results are in to plan more games. Planning far ahead would use stale ratings.
pub(super) fn may_plan_ahead(played: u64, unplayed: u64) -> bool {
    unplayed <= played / 2
}

/// The error that is expected to remain once the unplayed games are played too.
pub(super) fn expected_error(error: f64, played: u64, unplayed: u64) -> f64 {
    if unplayed == 0 { error } else { error * (played as f64 / (played + unplayed) as f64).sqrt() }
}

impl History<'_> {
    /// Counts the unplayed games of listed groups, which are the only groups of adaptive tournaments and ladders.
    pub(super) fn unplayed(self) -> Unplayed {
        let Tournament { engines, boards, .. } = self.tournament;
        let (mut by_engine, mut by_board) = (vec![0; engines.len()], vec![0; boards.len()]);
        let mut count = |board: usize, group: &[usize], games: i64| {
            if group.iter().all(|&engine| !engines[engine].settings.withdrawn) {
                by_board[board] += games;
                BTreeSet::from_iter(group).into_iter().for_each(|&at| by_engine[at] += games);
            }
        };
        for part in parts(self.batches) {
            if let Groups::Listed { rows, laps, .. } = &part.groups {
                rows.iter().for_each(|row| count(part.board, row, *laps as i64 * row.len() as i64));
            }
        }
        for tally in self.tallies {
            let played = -(tally.count as i64);
            tally.games.iter().for_each(|game| count(tally.layout, &game.engines, played));
        }
        let unsigned = |counts: Vec<i64>| counts.into_iter().map(|n| n.max(0) as u64).collect();
        Unplayed { by_engine: unsigned(by_engine), by_board: unsigned(by_board) }
    }

    pub fn ratings(self) -> Ratings {
        let layouts: Vec<_> =
            self.tournament.boards.iter().map(|board| layout(&board.configuration)).collect();
        // Pairing by rating stretches the scale, which takes a stronger prior to undo.
        let fit = if self.tournament.format.pairs_by_rating() {
            rookery_stats::rate_adaptive
        } else {
            rookery_stats::rate
        };
        fit(self.tournament.engines.len(), &layouts, self.tallies)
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
        self.batches_with_openings(rounds, |board| {
            let mut openings = ListedOpenings::new(self.tournament.boards[board].opening_policy);
            parts(self.batches).filter(|it| it.board == board).for_each(|it| openings.count(it));
            openings
        })
    }

    /// As [`Self::batches_of`], where `openings_of` returns a board's openings with all its earlier parts counted.
    pub(super) fn batches_with_openings(
        self,
        rounds: impl IntoIterator<Item = (u32, Vec<(usize, Groups)>)>,
        openings_of: impl Fn(usize) -> ListedOpenings,
    ) -> Vec<Batch> {
        let mut openings = HashMap::new();
        let mut first_index = self.batches.last().map_or(0, Batch::end);
        let mut batches = Vec::new();
        for (round, groups) in rounds.into_iter().filter(|(_, groups)| !groups.is_empty()) {
            let part = |(board, groups): (usize, Groups)| {
                let listed = openings.entry(board).or_insert_with(|| openings_of(board));
                listed.part(board, groups, self.expected_pairings())
            };
            let parts = groups.into_iter().map(part).collect();
            let batch = Batch { first_index, rounds: round..round + 1, parts };
            first_index = batch.end();
            batches.push(batch);
        }
        batches
    }

    fn expected_pairings(self) -> u64 {
        let engines = self.tournament.engines.len() as u64;
        match self.tournament.format {
            Format::Knockout { .. } => engines.saturating_sub(1),
            _ => pairs(engines, engines),
        }
    }
}

/// How an engine stands in a format that has a winner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Placing {
    pub place: Option<u32>,
    pub byes: u32,
    /// The engine that a tie-break put ahead of this engine, and the rule that did so.
    pub lost_tie: Option<(usize, TieBreakRule)>,
}

/// Returns the engine of each team. With fewer engines than teams, each engine takes consecutive teams, so that
/// no rotation repeats another, and `turn` decides which engines take more teams.
pub(super) fn seated(engines: &[usize], teams: usize, turn: usize) -> Vec<usize> {
    (0..teams).map(|team| engines[(team * engines.len() / teams + turn) % engines.len()]).collect()
}

/// Returns a sort key for an order that looks random, and is the same for the same salt.
pub(super) fn shuffle_key(salt: u64, engine: u64) -> [u8; 32] {
    *blake3::hash(&[salt, engine].map(u64::to_le_bytes).concat()).as_bytes()
}

pub fn layout(board: &Configuration) -> TeamLayout {
    TeamLayout { team_sizes: board.teams().iter().map(Vec::len).collect() }
}
