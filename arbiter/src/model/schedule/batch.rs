//! A batch is a stored description of a range of games, which is expanded one matchup at a time.
//!
//! An index names one game for ever, so what a stored batch expands to must never change.

use std::{ops::Range, sync::Arc};

use rookery_tournament::OpeningChoice;
use serde::{Deserialize, Serialize};

/// A range of rounds. Each round plays every part in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub first_index: u64,
    /// From 0.
    pub rounds: Range<u32>,
    /// Shared, since each revision of a schedule copies all earlier batches.
    pub parts: Arc<[Part]>,
}

/// Returns the parts of all these batches, in order.
pub(super) fn parts(batches: &[Batch]) -> impl Iterator<Item = &Part> {
    batches.iter().flat_map(|batch| batch.parts.iter())
}

/// The games of one board in each round of a batch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    #[serde(rename = "venue")]
    pub board: usize,
    /// The number of the first opening that no earlier part of the board began with.
    pub first_opening: u64,
    #[serde(default)]
    pub openings: OpeningPlan,
    /// The part's engines, with the newcomers first. Empty for [`Groups::Listed`].
    pub engines: Vec<usize>,
    /// How many of `engines` are newcomers: late entrants, or a gauntlet's challengers. Every group includes at
    /// least one. In a plain round-robin, all engines are newcomers.
    pub newcomers: usize,
    pub groups: Groups,
    #[serde(default)]
    pub sides: Sides,
    /// For a part that is played in true rounds, the number of its first, from 0. Otherwise its games have the batch's rounds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_true_round: Option<u32>,
    /// Whether these are a knockout's extra rounds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_tiebreak: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OpeningPlan {
    /// Each group takes the next opening, from the part's `first_opening` on.
    #[default]
    Consecutive,
    /// Each group takes the opening that has its round's number.
    ByRound,
    /// For a round-robin, whose earlier meetings are worked out from the batches.
    ByPairing,
    /// For listed groups: one entry for each row.
    Listed(Vec<RowOpenings>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowOpenings {
    pub first_lap: OpeningChoice,
    /// How many rows of the part have this pairing.
    pub meetings_per_lap: u64,
}

/// Exceptions to playing each opening in every rotation. They apply only to pairs of engines and single games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sides {
    /// One game for each opening, with sides changed at every odd index.
    pub single: bool,
    /// Sides never change.
    pub fixed: bool,
    /// The second of the pair moves first.
    pub reversed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Groups {
    /// Every pair with a newcomer, in dictionary order.
    Pairs,
    /// Every pair, ordered by its later engine, who moves first: 1–0, 2–0, 2–1 and so on.
    Pyramid,
    /// Every pair, in the order of the circle method.
    Circle,
    /// Each newcomer with each of the others.
    Crossed,
    /// Rows of positions in `engines`. When the table runs out, it is used again with every position moved up one.
    Table { teams: usize, per_round: u64, cells: Vec<u16> },
    /// Rows of engines by team, at least one, all played `laps` times over. `byes` sit the round out.
    Listed { rows: Vec<Vec<usize>>, laps: u64, byes: Vec<usize> },
}

/// One opening and one group of engines, who play it in every rotation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matchup {
    pub first_index: u64,
    pub board: usize,
    /// From 0.
    pub round: u32,
    /// Engines by team, in the first game.
    pub group: Vec<usize>,
    /// The number of games: one for each team, or just one.
    pub games: u64,
}

/// Where a game lies in its batch. All count from 0.
pub(super) struct GamePosition {
    /// The position in `Batch::parts`.
    pub part: usize,
    /// The number of the game's group, over all the part's rounds.
    pub number: u64,
    pub round: u32,
    /// Which of the group's games it is.
    pub game: u64,
}

impl Matchup {
    pub fn indexes(&self) -> Range<u64> {
        self.first_index..self.first_index + self.games
    }

    /// Engines by team, in the game of this index.
    pub fn by_team(&self, index: u64) -> Vec<usize> {
        rotated(&self.group, (index - self.first_index) as usize)
    }
}

/// A group's engines by team, in its game of this number.
pub fn rotated(group: &[usize], game: usize) -> Vec<usize> {
    [&group[game..], &group[..game]].concat()
}

impl Batch {
    /// The whole schedule of one game on the first board, with these engines by team.
    pub fn of_one_game(by_team: Vec<usize>) -> Self {
        let groups = Groups::Listed { rows: vec![by_team], laps: 1, byes: Vec::new() };
        let sides = Sides { single: true, fixed: true, reversed: false };
        let parts = Arc::new([Part { sides, ..Part::listed(0, 0, groups) }]);
        Self { first_index: 0, rounds: 0..1, parts }
    }

    /// Returns the index after the batch's last game. Saturates, so that a planner can detect too many games.
    pub fn end(&self) -> u64 {
        self.first_index
            .saturating_add(self.games_per_round().saturating_mul(self.rounds.len() as u64))
    }

    pub fn matchup(&self, index: u64) -> Option<Matchup> {
        let GamePosition { part, number, round, game } = self.position_of(index)?;
        let part = &self.parts[part];
        let Sides { single, fixed, reversed } = part.sides;
        // A matchup's games are rotations of each other, so those with fixed sides stand alone.
        let games = if fixed { 1 } else { part.games_per_group() };
        let (mut group, round) = (part.group(number), part.true_round(number).unwrap_or(round));
        if reversed != (single && !fixed && index % 2 == 1) {
            group.reverse();
        }
        Some(Matchup { first_index: index - game % games, board: part.board, round, group, games })
    }

    pub(super) fn position_of(&self, index: u64) -> Option<GamePosition> {
        if !(self.first_index..self.end()).contains(&index) {
            return None;
        }
        let (offset, per_round) = (index - self.first_index, self.games_per_round());
        let (round, mut rest) = (offset / per_round, offset % per_round);
        for (position, part) in self.parts.iter().enumerate() {
            if rest < part.games_per_round() {
                return Some(GamePosition {
                    part: position,
                    number: round * part.groups_per_round() + rest / part.games_per_group(),
                    round: self.rounds.start + round as u32,
                    game: rest % part.games_per_group(),
                });
            }
            rest -= part.games_per_round();
        }
        None
    }

    /// How many games have only engines that are `chosen`.
    pub fn games_among(&self, chosen: impl Fn(usize) -> bool) -> u64 {
        let rounds = self.rounds.len() as u64;
        let count =
            |engines: &[usize]| engines.iter().filter(|&&engine| chosen(engine)).count() as u64;
        let groups = |part: &Part| match part.groups {
            Groups::Crossed => {
                let (newcomers, others) = part.engines.split_at(part.newcomers);
                rounds * count(newcomers) * count(others)
            }
            Groups::Pairs | Groups::Circle | Groups::Pyramid => {
                rounds * pairs(count(&part.engines), count(&part.engines[..part.newcomers]))
            }
            Groups::Listed { ref rows, laps, .. } => {
                let is_chosen = |row: &&Vec<usize>| count(row) == row.len() as u64;
                rounds * laps * rows.iter().filter(is_chosen).count() as u64
            }
            Groups::Table { per_round, .. }
                if count(&part.engines) == part.engines.len() as u64 =>
            {
                rounds * per_round
            }
            Groups::Table { teams, per_round, ref cells } => {
                // The groups repeat once both kinds of engine have moved all the way round.
                let veterans = part.engines.len() - part.newcomers;
                let all = rounds * per_round;
                let period = (cells.len() / teams * part.newcomers * veterans.max(1)) as u64;
                let is_chosen = |&number: &u64| part.group(number).into_iter().all(&chosen);
                let among_first = |count| (0..count).filter(is_chosen).count() as u64;
                all / period * among_first(period.min(all - all % period))
                    + among_first(all % period)
            }
        };
        self.parts.iter().map(|part| groups(part) * part.games_per_group()).sum()
    }

    fn games_per_round(&self) -> u64 {
        self.parts.iter().map(Part::games_per_round).sum()
    }
}

impl Part {
    pub fn listed(board: usize, first_opening: u64, groups: Groups) -> Self {
        Self {
            board,
            first_opening,
            openings: OpeningPlan::Consecutive,
            engines: Vec::new(),
            newcomers: 0,
            groups,
            sides: Sides::default(),
            first_true_round: None,
            is_tiebreak: false,
        }
    }

    /// Returns the true round of the group with this number. Each pair of a late engine is a round by itself.
    pub(super) fn true_round(&self, number: u64) -> Option<u32> {
        let groups = if self.groups == Groups::Circle { self.engines.len() as u64 / 2 } else { 1 };
        self.first_true_round
            .map(|first| (u64::from(first) + number / groups).min(u64::from(u32::MAX) - 1) as u32)
    }

    pub fn groups_per_round(&self) -> u64 {
        match self.groups {
            Groups::Crossed => (self.newcomers * (self.engines.len() - self.newcomers)) as u64,
            Groups::Pairs | Groups::Circle | Groups::Pyramid => {
                pairs(self.engines.len() as u64, self.newcomers as u64)
            }
            Groups::Table { per_round, .. } => per_round,
            Groups::Listed { ref rows, laps, .. } => rows.len() as u64 * laps,
        }
    }

    pub fn games_per_round(&self) -> u64 {
        self.groups_per_round() * self.games_per_group()
    }

    fn games_per_group(&self) -> u64 {
        match self.groups {
            Groups::Pairs | Groups::Circle | Groups::Pyramid | Groups::Crossed => {
                2 - u64::from(self.sides.single)
            }
            Groups::Table { teams, .. } => teams as u64,
            Groups::Listed { .. } if self.sides.single => 1,
            Groups::Listed { ref rows, .. } => rows.first().map_or(0, Vec::len) as u64,
        }
    }

    /// Returns the engines of the group with this number, counting over all the part's rounds.
    pub(super) fn group(&self, number: u64) -> Vec<usize> {
        match &self.groups {
            Groups::Listed { rows, .. } => rows[(number % rows.len() as u64) as usize].clone(),
            Groups::Crossed => {
                let (newcomers, others) = self.engines.split_at(self.newcomers);
                let rank = (number % self.groups_per_round()) as usize;
                vec![newcomers[rank / others.len()], others[rank % others.len()]]
            }
            Groups::Pairs => {
                let (all, rank) = (self.engines.len() as u64, number % self.groups_per_round());
                // Counted from the end of the dictionary, the rows hold 1, 2, 3… pairs.
                let from_end = pairs(all, all) - 1 - rank;
                let first = all - 2 - ((8 * from_end + 1).isqrt() - 1) / 2;
                let second = first + 1 + rank - pairs(all, first);
                vec![self.engines[first as usize], self.engines[second as usize]]
            }
            Groups::Circle => {
                let pair = super::circle::pair(
                    self.engines.len() as u64,
                    number % self.groups_per_round(),
                );
                pair.map(|at| self.engines[at as usize]).into()
            }
            Groups::Pyramid => {
                let rank = number % self.groups_per_round();
                let later = (8 * rank + 1).isqrt().div_ceil(2);
                let earlier = rank - pairs(later, later);
                vec![self.engines[later as usize], self.engines[earlier as usize]]
            }
            Groups::Table { teams, cells, .. } => {
                let rows = (cells.len() / teams) as u64;
                let (row, lap) = ((number % rows) as usize, (number / rows) as usize);
                let (newcomers, veterans) = self.engines.split_at(self.newcomers);
                let engine = |&cell: &u16| match usize::from(cell).checked_sub(self.newcomers) {
                    None => newcomers[(usize::from(cell) + lap) % newcomers.len()],
                    Some(veteran) => veterans[(veteran + lap) % veterans.len()],
                };
                cells[row * teams..][..*teams].iter().map(engine).collect()
            }
        }
    }
}

/// How many pairs among `all` engines hold one of the `first`.
pub(super) fn pairs(all: u64, first: u64) -> u64 {
    first * (all - first) + first * first.saturating_sub(1) / 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::schedule::examples::{tournament, unplanned};

    fn stored() -> Batch {
        serde_json::from_str(
            r#"{"first_index": 10, "rounds": {"start": 2, "end": 4}, "parts": [
                {"venue": 0, "first_opening": 5, "engines": [7, 8, 1, 2], "newcomers": 2, "groups": "pairs"},
                {"venue": 1, "first_opening": 0, "engines": [7, 1, 2], "newcomers": 1,
                 "groups": {"table": {"teams": 3, "per_round": 1, "cells": [1, 0, 2]}}}]}"#,
        )
        .unwrap()
    }

    #[test]
    fn a_stored_batch_names_the_same_games_for_ever() {
        let batch = stored();
        let mut matchups: Vec<_> = (0..50).filter_map(|index| batch.matchup(index)).collect();
        matchups.dedup();
        let schedule = unplanned(tournament(&["chess", "alltheway"], 9, 4), vec![batch.clone()]);
        let opening = |matchup| schedule.opening_choice(matchup).number_if_endless();
        let brief: Vec<_> = matchups
            .iter()
            .map(|f| (f.first_index, f.round, f.board, opening(f), &f.group[..]))
            .collect();
        let first_round: [(_, _, _, _, &[usize]); 6] = [
            (10, 2, 0, 5, &[7, 8]),
            (12, 2, 0, 6, &[7, 1]),
            (14, 2, 0, 7, &[7, 2]),
            (16, 2, 0, 8, &[8, 1]),
            (18, 2, 0, 9, &[8, 2]),
            (20, 2, 1, 0, &[1, 7, 2]),
        ];
        assert_eq!(brief[..6], first_round);
        assert_eq!(brief[6], (23, 3, 0, 10, &[7, 8][..]));
        assert_eq!(brief[11..], [(33, 3, 1, 1, &[2, 7, 1][..])]);
        assert_eq!(batch.end(), 36);
        assert_eq!(matchups[5].by_team(21), [7, 2, 1]);
    }

    #[test]
    fn games_without_an_engine_are_counted_without_being_listed() {
        assert_eq!(stored().games_among(|_| true), 26);
        assert_eq!(stored().games_among(|engine| engine != 8), 14);
        assert_eq!(stored().games_among(|engine| engine != 1), 12);
    }
}
