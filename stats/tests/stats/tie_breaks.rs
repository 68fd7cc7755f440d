//! Tie-breaks, against a published crosstable.

use rookery_stats::{GameResult, JobTally, Place, TeamLayout, TieBreak, crosstable, places, rate};

/// FIDE's Candidates Tournament of 2013: each player's two results against each later player.
const CANDIDATES_2013: [&str; 7] = [
    "== 10 == 11 1= =0 =1", // Carlsen
    "=1 =1 == =1 =0 =1",    // Kramnik
    "=1 == == =1 1=",       // Svidler
    "10 == 11 11",          // Aronian
    "== == =1",             // Gelfand
    "=1 ==",                // Grischuk
    "01",                   // Ivanchuk, and then Radjabov
];

fn placed(rules: &[TieBreak]) -> Vec<Place> {
    let (layouts, mut tallies) = ([TeamLayout { team_sizes: vec![1, 1] }], Vec::new());
    for (player, row) in CANDIDATES_2013.iter().enumerate() {
        for (opponent, results) in (player + 1..).zip(row.split(' ')) {
            let game = |result| {
                let places = vec![1 + u8::from(result == '0'), 1 + u8::from(result == '1')];
                GameResult {
                    engines: [player, opponent].into(),
                    places: places.into(),
                    forfeited: false,
                }
            };
            tallies.push(JobTally {
                layout: 0,
                games: results.chars().map(game).collect(),
                count: 1,
                cluster: None,
            });
        }
    }
    let (all, points) = (
        Vec::from_iter(0..8),
        Vec::from_iter(rate(8, &layouts, &tallies).engines.iter().map(|it| it.score)),
    );
    assert_eq!(points, [8.5, 8.5, 8.0, 8.0, 6.5, 6.5, 6.0, 4.0]);
    places(&all, &points, &crosstable(&all, &layouts, &tallies), rules)
        .into_iter()
        .flatten()
        .collect()
}

#[test]
fn the_candidates_of_2013_are_placed_as_fide_placed_them() {
    let all = placed(&[TieBreak::DirectEncounter, TieBreak::Wins, TieBreak::SonnebornBerger]);
    let column = |rule: usize| Vec::from_iter(all[..6].iter().filter_map(|it| it.scores[rule]));
    assert_eq!(Vec::from_iter(all.iter().map(|it| it.place)), [1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(column(0), [1.0, 1.0, 1.5, 0.5, 1.0, 1.0]);
    assert_eq!(column(1), [5.0, 4.0, 4.0, 5.0, 2.0, 1.0]);
    assert_eq!(column(2), [56.25, 57.75, 52.75, 49.75, 43.0, 44.0]);
    assert_eq!([0, 1, 3].map(|player| all[player].behind), [None, Some((0, 1)), Some((2, 0))]);
}

#[test]
fn players_who_stay_level_share_a_place() {
    let all = placed(&[TieBreak::Buchholz, TieBreak::DirectEncounter]);
    assert_eq!(Vec::from_iter(all.iter().map(|it| it.place)), [1, 1, 3, 4, 5, 5, 7, 8]);
    assert_eq!(all[0].scores[0], Some(2.0 * (56.0 - 8.5)));
}
