//! Which opening each matchup plays.
//!
//! A pairing is the set of engines in a group. Each pairing goes through the openings by itself
//! (see [`OpeningChoice`]), so this module's job is to count how often a pairing has met before.
//! An index names one game for ever, so what a stored plan gives must never change.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use rookery_tournament::{OpeningChoice, OpeningPolicy};

use super::batch::{Batch, GamePosition, Groups, OpeningPlan, Part, RowOpenings, pairs};

/// The largest step between a pairing's openings. A larger step would generate random openings that nobody plays.
const MAX_LISTED_STEP: u64 = 256;

/// Engines in rising order, each once.
type EngineSet = Vec<usize>;

fn pairing_of(group: impl IntoIterator<Item = usize>) -> EngineSet {
    let mut engines = Vec::from_iter(group);
    engines.sort_unstable();
    engines.dedup();
    engines
}

#[derive(Debug, Default)]
pub(super) struct OpeningFinder {
    /// The index of each table, by the positions of its batch and its part. Each is made when first needed.
    tables: Mutex<HashMap<(usize, usize), Arc<TableRows>>>,
}

/// The rows of a [`Groups::Table`] that hold each set of cells.
type TableRows = HashMap<EngineSet, Vec<u64>>;

/// A pairing's meetings among some groups of one part.
struct Meetings {
    /// The number of the first such group.
    first: u64,
    count: u64,
    pairings: u64,
}

impl OpeningFinder {
    /// The opening at a place in the last of `batches`.
    pub fn choice(&self, batches: &[Batch], place: &GamePosition) -> OpeningChoice {
        let part = &batches[batches.len() - 1].parts[place.part];
        match &part.openings {
            OpeningPlan::Consecutive => OpeningChoice::numbered(part.first_opening + place.number),
            OpeningPlan::ByRound => OpeningChoice::numbered(place.round.into()),
            OpeningPlan::ByPairing => self.by_pairing(batches, place),
            OpeningPlan::Listed(rows) => {
                let count = rows.len() as u64;
                let RowOpenings { first_lap, meetings_per_lap } =
                    rows[(place.number % count) as usize];
                let meeting = first_lap.meeting + place.number / count * meetings_per_lap;
                OpeningChoice { meeting, ..first_lap }
            }
        }
    }

    /// Returns the opening for a pairing's meeting. The part in which the pairing first met sets its first
    /// opening and its step, so that engines and rounds that are added later do not change them.
    fn by_pairing(&self, batches: &[Batch], place: &GamePosition) -> OpeningChoice {
        let own_position = (batches.len() - 1, place.part);
        let own = &batches[own_position.0].parts[place.part];
        let pairing = pairing_of(own.group(place.number));
        let (mut first_meeting, mut meetings) = (None, 0);
        for (batch_position, batch) in batches.iter().enumerate() {
            for (part_position, part) in batch.parts.iter().enumerate() {
                let position = (batch_position, part_position);
                if part.board != own.board || position > own_position {
                    continue;
                }
                let all_groups = part.groups_per_round() * batch.rounds.len() as u64;
                let groups = if position == own_position { place.number + 1 } else { all_groups };
                if let Some(met) = self.meetings(position, part, &pairing, groups) {
                    first_meeting.get_or_insert((part.first_opening + met.first, met.pairings));
                    meetings += met.count;
                }
            }
        }
        // The count includes the meeting at `place` itself.
        let (first, step) = first_meeting.unwrap_or((0, 1));
        OpeningChoice { first, step, meeting: meetings.saturating_sub(1) }
    }

    /// The meetings of a pairing among the first `groups` of a part, if there are any.
    fn meetings(
        &self,
        position: (usize, usize),
        part: &Part,
        pairing: &[usize],
        groups: u64,
    ) -> Option<Meetings> {
        let cell = |engine| part.engines.iter().position(|entrant| entrant == engine);
        let cells = pairing_of(pairing.iter().map(cell).collect::<Option<Vec<_>>>()?);
        if let Groups::Table { teams, cells: table, .. } = &part.groups {
            let index = || Arc::new(table_rows(table, *teams));
            let rows = self.tables.lock().entry(position).or_insert_with(index).clone();
            return meetings_in_table(part, &rows, (table.len() / teams) as u64, &cells, groups);
        }
        let (first, pairings) = (rank_of_pair(part, &cells)?, part.groups_per_round());
        (first < groups).then(|| Meetings {
            first,
            count: (groups - first).div_ceil(pairings),
            pairings,
        })
    }
}

/// Returns the number within its round of the pair at these positions in the part's `engines`.
fn rank_of_pair(part: &Part, cells: &[usize]) -> Option<u64> {
    let &[low, high] = cells else { return None };
    let (engines, newcomers) = (part.engines.len(), part.newcomers);
    match part.groups {
        Groups::Pairs if low < newcomers => {
            Some(pairs(engines as u64, low as u64) + (high - low - 1) as u64)
        }
        Groups::Circle => Some(super::circle::rank(engines as u64, [low as u64, high as u64])),
        Groups::Pyramid => Some(pairs(high as u64, high as u64) + low as u64),
        Groups::Crossed if low < newcomers && high >= newcomers => {
            Some((low * (engines - newcomers) + high - newcomers) as u64)
        }
        _ => None,
    }
}

fn table_rows(table: &[u16], teams: usize) -> TableRows {
    let mut rows = TableRows::new();
    for (row, cells) in (0..).zip(table.chunks(teams)) {
        rows.entry(pairing_of(cells.iter().map(|&cell| cell.into()))).or_default().push(row);
    }
    rows
}

/// Returns a pairing's meetings among the first `groups` of a table. Each lap moves every engine up by one, so
/// the pairing is moved down to match.
fn meetings_in_table(
    part: &Part,
    rows: &TableRows,
    rows_per_lap: u64,
    cells: &[usize],
    groups: u64,
) -> Option<Meetings> {
    let (newcomers, veterans) = (part.newcomers, part.engines.len() - part.newcomers);
    let numbers_in_lap = |lap: u64| {
        let down = |cell: usize, count: usize| (cell + count - lap as usize % count) % count;
        let in_table = pairing_of(cells.iter().map(|&cell| match cell.checked_sub(newcomers) {
            None => down(cell, newcomers),
            Some(veteran) => newcomers + down(veteran, veterans),
        }));
        let rows = rows.get(&in_table).map_or(&[][..], Vec::as_slice);
        let start = lap * rows_per_lap;
        let count = rows.partition_point(|row| start + row < groups);
        (count > 0).then(|| (start + rows[0], count as u64))
    };
    let laps = (0..groups.div_ceil(rows_per_lap)).filter_map(numbers_in_lap);
    let (first, count) = laps.reduce(|(first, count), (_, more)| (first, count + more))?;
    Some(Meetings { first, count, pairings: rows.len() as u64 })
}

/// Gives openings to the groups that a planner lists, on one board.
#[derive(Clone)]
pub(super) struct ListedOpenings {
    policy: OpeningPolicy,
    /// The opening of each known pairing's next meeting.
    next_meetings: foldhash::HashMap<EngineSet, OpeningChoice>,
    /// The first opening of the next new pairing, or of the next round under that policy.
    next_number: u64,
}

impl ListedOpenings {
    pub fn new(policy: OpeningPolicy) -> Self {
        Self { policy, next_meetings: Default::default(), next_number: 0 }
    }

    /// Makes the board's next part. `expected_pairings` is how many are expected to meet in the tournament.
    pub fn part(&mut self, board: usize, groups: Groups, expected_pairings: u64) -> Part {
        let step = expected_pairings.clamp(1, MAX_LISTED_STEP);
        let mut part = Part::listed(board, self.next_number, groups);
        let Groups::Listed { rows, .. } = &part.groups else { return part };
        let pairings: Vec<_> = rows.iter().map(|row| pairing_of(row.iter().copied())).collect();
        let mut rows_by_pairing = HashMap::<_, u64>::new();
        pairings.iter().for_each(|pairing| *rows_by_pairing.entry(pairing).or_default() += 1);

        let (mut upcoming, mut next_number) = (HashMap::new(), self.next_number);
        let mut first_in_part = |pairing: &EngineSet| match self.policy {
            OpeningPolicy::Round => OpeningChoice::numbered(self.next_number),
            OpeningPolicy::Encounter => {
                self.next_meetings.get(pairing).copied().unwrap_or_else(|| {
                    next_number += 1;
                    OpeningChoice { first: next_number - 1, step, meeting: 0 }
                })
            }
        };
        let row = |pairing| {
            let next = upcoming.entry(pairing).or_insert_with(|| first_in_part(pairing));
            let first_lap = *next;
            next.meeting += 1;
            RowOpenings { first_lap, meetings_per_lap: rows_by_pairing[pairing] }
        };
        part.openings = OpeningPlan::Listed(pairings.iter().map(row).collect());
        self.count(&part);
        part
    }

    /// Notes the openings of one of the board's parts. Parts must be counted in order.
    pub fn count(&mut self, part: &Part) {
        let Groups::Listed { rows, laps, .. } = &part.groups else { return };
        for (position, row) in rows.iter().enumerate() {
            let RowOpenings { first_lap, meetings_per_lap } = match &part.openings {
                OpeningPlan::Listed(listed) => listed[position],
                _ => RowOpenings {
                    first_lap: OpeningChoice::numbered(part.first_opening + position as u64),
                    meetings_per_lap: rows.len() as u64,
                },
            };
            let numbers_taken = match self.policy {
                OpeningPolicy::Round => meetings_per_lap * laps,
                OpeningPolicy::Encounter => 1,
            };
            self.next_number = self.next_number.max(first_lap.first + numbers_taken);
            // Each step counts all earlier rows, so a pair that has met before needs no new vector.
            let known = match row[..] {
                [a, b] if a != b => self.next_meetings.get_mut(&[a.min(b), a.max(b)][..]),
                _ => None,
            };
            match known {
                Some(next) => next.meeting += laps,
                None => {
                    let pairing = pairing_of(row.iter().copied());
                    self.next_meetings.entry(pairing).or_insert(first_lap).meeting += laps;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rookery_tournament::{Pairing, Tournament};

    use super::*;
    use crate::model::schedule::examples::*;

    #[test]
    fn each_pairing_of_five_engines_plays_all_of_a_book_of_50_in_50_rounds() {
        let played = openings(&schedule(tournament(&["chess"], 5, 50), vec![]), 50);
        assert_eq!(played.iter().collect::<HashSet<_>>().len(), 500);
        let first_five_rounds = played[..50].iter().map(|(.., opening)| *opening);
        assert_eq!(Vec::from_iter(first_five_rounds), Vec::from_iter(0..50));
    }

    #[test]
    fn added_engines_and_rounds_bring_no_opening_back_early() {
        for (board, challengers) in [("chess", None), ("chess", Some(2)), ("cross-4p", None)] {
            let sized = |engines, rounds| Tournament {
                pairing: Pairing { challengers, ..Pairing::default() },
                ..tournament(&[board], engines, rounds)
            };
            let mut grown = schedule(sized(3, 4), vec![]);
            for (engines, rounds) in [(4, 4), (4, 9), (6, 15), (7, 31)] {
                grown = schedule(sized(engines, rounds), grown.batches);
            }
            assert_no_early_repeat(&grown);
        }
    }

    #[test]
    fn a_table_that_is_used_again_brings_no_opening_back_early() {
        let long = schedule(tournament(&["cross-4p"], 6, 2_000), vec![]);
        assert!(long.live_games() > 4 * 4_096);
        assert_no_early_repeat(&long);
    }

    #[test]
    fn two_engines_play_the_openings_in_order_on_any_board() {
        for board in ["chess", "cross-4p"] {
            let first = schedule(tournament(&[board], 2, 9), vec![]);
            let played = openings(&schedule(tournament(&[board], 2, 30), first.batches), 20);
            let numbers = played.into_iter().map(|(.., opening)| opening);
            assert_eq!(Vec::from_iter(numbers), Vec::from_iter((0..20).chain(0..10)));
        }
    }

    #[test]
    fn the_round_policy_gives_a_whole_round_one_opening() {
        let mut tournament = tournament(&["chess"], 3, 3);
        tournament.boards[0].opening_policy = OpeningPolicy::Round;
        let numbers = openings(&schedule(tournament, vec![]), 50).into_iter().map(|(.., n)| n);
        assert_eq!(Vec::from_iter(numbers), [0, 0, 0, 1, 1, 1, 2, 2, 2]);
    }
}
