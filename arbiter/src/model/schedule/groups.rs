//! Groups for boards of three or more teams, balanced over games, opponents and who moves after whom.
//!
//! Exact designs exist for only a few sizes, so the table is built greedily. Seats need no care,
//! since a group plays every rotation.

use std::{collections::HashMap, ops::Range};

use super::{batch::Groups, history::shuffle_key};

/// The most rows in a table. A longer schedule uses its table again.
const MAX_ROWS: usize = 4_096;
/// How many of the least used engines are weighed for each place.
const SHORTLIST: usize = 32;

/// Groups for these rounds, in which each newcomer plays about 2(n−1) games a round.
pub fn balanced(engines: usize, newcomers: usize, teams: usize, rounds: &Range<u32>) -> Groups {
    let newcomer_places = match engines - newcomers {
        0 => teams,
        _ => rounded(teams * newcomers, engines).clamp(1, newcomers.min(teams - 1)),
    };
    let distinct = newcomer_places.min(newcomers);
    let per_round =
        rounded(newcomers * 2 * (engines - 1), teams * distinct).max(newcomers.div_ceil(distinct));

    // Later rounds go on from where the earlier ones left the balance.
    let longest = engines * (MAX_ROWS / engines).max(1);
    let (skipped, rows) = match per_round * rounds.end as usize {
        all if all <= longest => (per_round * rounds.start as usize, all),
        _ => (0, longest.min(per_round * rounds.len())),
    };
    let mut decks = [Deck::new(0..newcomers), Deck::new(newcomers..engines)];
    let mut counts = MeetingCounts::default();
    let mut cells = Vec::new();
    for _ in 0..rows {
        let mut group = Vec::with_capacity(teams);
        for place in 0..teams {
            group.push(decks[usize::from(place >= newcomer_places)].draw(&group, &counts));
        }
        counts.arrange(&mut group);
        counts.record(&group);
        cells.extend(group);
    }
    Groups::Table { teams, per_round: per_round as u64, cells: cells.split_off(skipped * teams) }
}

fn rounded(dividend: usize, divisor: usize) -> usize {
    (2 * dividend + divisor) / (2 * divisor)
}

/// Deals every engine once before any twice, so that their numbers of games stay level.
struct Deck {
    all: Range<usize>,
    left: Vec<u16>,
    deals: u64,
}

impl Deck {
    fn new(all: Range<usize>) -> Self {
        Self { all, left: Vec::new(), deals: 0 }
    }

    fn draw(&mut self, group: &[u16], counts: &MeetingCounts) -> u16 {
        if self.left.is_empty() {
            self.left.extend(self.all.clone().map(|engine| engine as u16));
            // A new order for each deal, so that ties do not favour the same engines.
            let salt = self.deals;
            self.left.sort_by_cached_key(|&engine| shuffle_key(salt, engine.into()));
            self.deals += 1;
        }
        let cost = |&at: &usize| {
            let engine = self.left[at];
            let seats_held = group.iter().filter(|&&member| member == engine).count();
            (seats_held, group.iter().map(|&member| counts.met.get(member, engine)).sum::<u64>())
        };
        let best = (0..self.left.len().min(SHORTLIST)).min_by_key(cost).unwrap_or(0);
        self.left.swap_remove(best)
    }
}

#[derive(Default)]
struct MeetingCounts {
    met: CountsByPair,
    followed: CountsByPair,
}

impl MeetingCounts {
    /// Swaps engines for as long as that evens out who moves after whom.
    fn arrange(&self, group: &mut [u16]) {
        let cost = |group: &[u16]| -> u64 {
            let repeats =
                |at, pair| neighbours(group).take(at).filter(|&other| other == pair).count() as u64;
            let pairs = neighbours(group).enumerate();
            pairs.map(|(at, pair)| self.followed.get(pair.0, pair.1) + repeats(at, pair)).sum()
        };
        let mut best = cost(group);
        let mut improved = true;
        while best > 0 && std::mem::take(&mut improved) {
            for (a, b) in (1..group.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                group.swap(a, b);
                match cost(group) {
                    lower if lower < best => (best, improved) = (lower, true),
                    _ => group.swap(a, b),
                }
            }
        }
    }

    fn record(&mut self, group: &[u16]) {
        for (&a, &b) in group.iter().flat_map(|a| group.iter().map(move |b| (a, b))) {
            self.met.add(a, b);
        }
        neighbours(group).for_each(|(a, b)| self.followed.add(a, b));
    }
}

fn neighbours(group: &[u16]) -> impl Iterator<Item = (u16, u16)> {
    group.iter().copied().zip(group.iter().copied().cycle().skip(1))
}

#[derive(Default)]
struct CountsByPair(HashMap<(u16, u16), u64>);

impl CountsByPair {
    fn get(&self, a: u16, b: u16) -> u64 {
        self.0.get(&(a, b)).copied().unwrap_or(0)
    }

    fn add(&mut self, a: u16, b: u16) {
        *self.0.entry((a, b)).or_default() += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(engines: usize, newcomers: usize, teams: usize, rounds: Range<u32>) -> Vec<Vec<u16>> {
        let Groups::Table { cells, .. } = balanced(engines, newcomers, teams, &rounds) else {
            unreachable!()
        };
        cells.chunks(teams).map(<[u16]>::to_vec).collect()
    }

    fn spread(counts: impl Iterator<Item = u64> + Clone) -> u64 {
        counts.clone().max().unwrap() - counts.min().unwrap()
    }

    #[test]
    fn games_opponents_and_neighbours_are_level() {
        for (engines, teams) in
            [(3, 3), (4, 3), (7, 3), (4, 4), (5, 4), (6, 4), (8, 4), (12, 4), (9, 8), (12, 8)]
        {
            let mut counts = MeetingCounts::default();
            for row in rows(engines, engines, teams, 0..20) {
                assert!((1..teams).all(|at| !row[..at].contains(&row[at])), "{row:?}");
                counts.record(&row);
            }
            let all = || 0..engines as u16;
            let pairs = || all().flat_map(|a| all().filter(move |&b| b != a).map(move |b| (a, b)));
            let spreads = (
                spread(all().map(|a| counts.met.get(a, a))),
                spread(pairs().map(|(a, b)| counts.met.get(a, b))),
                spread(pairs().map(|(a, b)| counts.followed.get(a, b))),
            );
            let is_level = spreads.0 <= 1 && spreads.1 <= 5 && spreads.2 <= 4;
            assert!(is_level, "{engines} on {teams}: {spreads:?}");
        }
    }

    #[test]
    fn with_fewer_engines_than_teams_the_spare_seats_go_round() {
        let rows = rows(3, 3, 4, 0..3);
        let mut doubled: Vec<_> = rows.iter().map(|row| row.iter().sum::<u16>() - 3).collect();
        doubled.sort_unstable();
        assert_eq!(doubled, [0, 1, 2]);
    }

    #[test]
    fn two_engines_on_four_seats_sit_so_that_no_rotation_repeats() {
        let row = &rows(2, 2, 4, 0..1)[0];
        assert_ne!(row[..2], row[2..]);
    }

    #[test]
    fn a_newcomer_is_in_every_group() {
        let rows = rows(7, 1, 4, 0..2);
        assert_eq!(rows.len(), 6);
        assert!(rows.iter().all(|row| row.iter().filter(|&&engine| engine == 0).count() == 1));
    }

    #[test]
    fn added_rounds_are_those_that_a_longer_tournament_would_have_had() {
        assert_eq!([rows(6, 6, 4, 0..2), rows(6, 6, 4, 2..5)].concat(), rows(6, 6, 4, 0..5));
    }
}
