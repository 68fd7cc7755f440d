//! Head-to-head results between engines.

use std::collections::{BTreeMap, HashMap};

use crate::results::{JobTally, TeamLayout, points};

/// One engine's wins, draws and losses against another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encounters {
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
}

/// Returns a row for each of `engines`, keyed by the opponent's position in `engines`. If an engine
/// plays several teams in one game, their results are averaged.
pub fn crosstable(
    engines: &[usize],
    layouts: &[TeamLayout],
    tallies: &[JobTally],
) -> Vec<BTreeMap<usize, Encounters>> {
    if engines.is_empty() {
        return Vec::new();
    }
    let positions: HashMap<_, _> = engines.iter().zip(0..).collect();
    let mut rows = vec![BTreeMap::<usize, Encounters>::new(); engines.len()];
    let mut leads = BTreeMap::<(usize, usize), f64>::new();
    for tally in tallies {
        for (_, game) in tally.valid_games(layouts) {
            let teams = || {
                let seated = game.engines.iter().zip(&game.places);
                seated.filter_map(|(engine, &place)| Some((*positions.get(engine)?, place)))
            };
            for (own, place) in teams() {
                for (other, its_place) in teams().filter(|&(other, _)| other != own) {
                    *leads.entry((own, other)).or_default() += points(place, its_place) - 0.5;
                }
            }
            while let Some(((own, other), lead)) = leads.pop_first() {
                let met = rows[own].entry(other).or_default();
                let kind = match lead {
                    0.0 => &mut met.draws,
                    0.0.. => &mut met.wins,
                    _ => &mut met.losses,
                };
                *kind = kind.saturating_add(tally.count);
            }
        }
    }
    rows
}
