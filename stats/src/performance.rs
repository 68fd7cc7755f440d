//! Performance ratings: how each engine does on each configuration.

use std::collections::BTreeMap;

use crate::elo::{ELO_PER_LOGIT, Ratings};
use crate::results::{JobTally, TeamLayout};

/// The information of two games between equals. It keeps a few games from moving a rating far.
const PRIOR_INFORMATION: f64 = 0.5;

/// One engine's results on one layout. Each team that it played counts as a game.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Performance {
    pub games: u64,
    pub score: f64,
    /// The engine's overall rating, moved by one step of Newton's method on these games alone.
    pub elo: f64,
}

/// Returns performances by engine and layout. `ratings` must have been computed from `tallies`.
pub fn performances(
    layouts: &[TeamLayout],
    tallies: &[JobTally],
    ratings: &Ratings,
) -> BTreeMap<(usize, usize), Performance> {
    let elo = |engine| ratings.elo_or_zero(engine);
    let mut sums = BTreeMap::<_, Sums>::new();
    for tally in tallies {
        let weight = tally.count as f64;
        for (layout, game) in tally.valid_games(layouts) {
            for (team, &engine) in game.engines.iter().enumerate() {
                let expected = layout.mean_over_others(team, |other| {
                    1.0 / (1.0 + ((elo(game.engines[other]) - elo(engine)) / ELO_PER_LOGIT).exp())
                });
                let sum = sums.entry((engine, tally.layout)).or_default();
                sum.games = sum.games.saturating_add(tally.count);
                sum.score += weight * layout.score(&game.places, team);
                sum.expected += weight * expected;
                sum.information += weight * expected * (1.0 - expected);
            }
        }
    }
    let finish = |((engine, layout), Sums { games, score, expected, information })| {
        let shift = ELO_PER_LOGIT * (score - expected) / (information + PRIOR_INFORMATION);
        ((engine, layout), Performance { games, score, elo: elo(engine) + shift })
    };
    sums.into_iter().map(finish).collect()
}

#[derive(Default)]
struct Sums {
    games: u64,
    score: f64,
    expected: f64,
    information: f64,
}
