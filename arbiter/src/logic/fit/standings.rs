//! Ranking engines by their ratings.

use std::collections::HashMap;

use rookery_proto::v1::{Encounters, Standing};
use rookery_stats::{JobTally, Ratings, TeamLayout, crosstable};

/// Fills in `entries`, one for each engine of `ratings`, and returns them in order: by place if they have
/// places, and otherwise by connected group and rating. The first `crossed` entries get their rows of a
/// crosstable.
pub fn standings(
    mut entries: Vec<Standing>,
    ratings: &Ratings,
    layouts: &[TeamLayout],
    tallies: &[JobTally],
    crossed: usize,
) -> Vec<Standing> {
    let elo = |engine: usize| ratings.engines[engine].elo.unwrap_or(f64::MIN);
    let mut ranked: Vec<_> = (0..entries.len()).collect();
    ranked.sort_by(|&a, &b| elo(b).total_cmp(&elo(a)));

    let mut group_numbers = HashMap::new();
    for &engine in &ranked {
        let (rating, entry) = (&ratings.engines[engine], &mut entries[engine]);
        (entry.games, entry.score) = (rating.games, rating.score);
        (entry.elo, entry.elo_error) = (rating.elo, rating.error);
        let next_number = group_numbers.len() as u32 + 1;
        entry.group =
            (rating.games > 0).then(|| *group_numbers.entry(rating.group).or_insert(next_number));
    }

    if entries.iter().any(|entry| entry.place.is_some()) {
        // In a knockout, the engines that are still in have no place, and come first.
        ranked.sort_by_key(|&engine| entries[engine].place);
    } else {
        ranked.sort_by_key(|&engine| entries[engine].group.unwrap_or(u32::MAX));
    }
    let mut last_by_group = HashMap::new();
    for &engine in &ranked {
        if let Some(above) = last_by_group.insert(ratings.engines[engine].group, engine) {
            entries[above].los = ratings.superiority(above, engine);
        }
    }

    let leaders = &ranked[..crossed.min(ranked.len())];
    for (&engine, row) in leaders.iter().zip(crosstable(leaders, layouts, tallies)) {
        let cell = |(other, met): (usize, rookery_stats::Encounters)| Encounters {
            engine: entries[leaders[other]].engine.clone(),
            wins: met.wins,
            draws: met.draws,
            losses: met.losses,
        };
        entries[engine].opponents = row.into_iter().map(cell).collect();
    }
    ranked.into_iter().map(|engine| std::mem::take(&mut entries[engine])).collect()
}
