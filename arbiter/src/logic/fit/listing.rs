//! The parts of a scope that act on entries by name: its anchors, and which entries it shows.

use std::collections::{HashMap, HashSet};

use rookery_proto::v1::Standing;
use rookery_stats::{JobTally, Ratings};

use super::{Scope, entries::Entries};

/// Returns the numbers and ratings of the anchors, and a message about the first that cannot be held.
pub(super) fn find_anchors(
    scope: &Scope,
    entries: &Entries,
    tallies: &[JobTally],
) -> (Vec<(usize, f64)>, Option<String>) {
    let games = tallies.iter().filter(|_| !scope.anchors.is_empty()).flat_map(|tally| &tally.games);
    let played = HashSet::<usize>::from_iter(games.flat_map(|game| &game.engines).copied());
    let (mut anchors, mut problem) = (Vec::<(usize, f64)>::new(), None);
    for (name, elo) in scope.anchors.iter().map(|(name, bits)| (name, f64::from_bits(*bits))) {
        match scope
            .anchor_keys
            .get(name)
            .map_or_else(|| entries.find(name), |key| entries.find_key(key))
            .and_then(|entry| entries.counted_as(entry))
            .filter(|entry| played.contains(entry))
        {
            Some(entry)
                if anchors.iter().any(|&(other, its_elo)| other == entry && its_elo != elo) =>
            {
                problem.get_or_insert(format!(
                    "the anchor {name:?} is the same entry as another anchor; keep one"
                ));
            }
            Some(entry) => anchors.push((entry, elo)),
            None if problem.is_some() => {}
            None => {
                let known = entries
                    .standings
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| played.contains(at))
                    .map(|(_, it)| &it.engine);
                let hint = rookery_rules::nearest_name(name, known)
                    .map(|nearest| format!("; did you mean {nearest:?}?"));
                problem.get_or_insert(format!(
                    "the anchor {name:?} has no game among these{}",
                    hint.unwrap_or_default()
                ));
            }
        }
    }
    (anchors, problem)
}

/// Keeps the standings that a scope shows, and compares each with the next that is kept. `entries` are as `ratings` numbers them.
pub(super) fn keep_shown(
    scope: &Scope,
    standings: &mut Vec<Standing>,
    entries: &[Standing],
    ratings: &Ratings,
) {
    let mut families = HashSet::new();
    standings.retain(|it| {
        it.games >= scope.min_games.max(1)
            && it
                .family
                .clone()
                .is_none_or(|family| families.insert(family) || !scope.best_of_family)
    });
    let numbers = HashMap::<_, _>::from_iter(entries.iter().map(|it| &it.engine).zip(0..));
    let order = Vec::from_iter(standings.iter().map(|it| numbers[&it.engine]));
    for (at, standing) in standings.iter_mut().enumerate() {
        standing.los = order.get(at + 1).and_then(|&below| ratings.superiority(order[at], below));
    }
}

/// Marks the standings of the groups that have an anchor. `anchors` are their names.
pub fn mark_anchored(standings: &mut [Standing], anchors: &[&str]) {
    let groups = HashSet::<_>::from_iter(
        standings.iter().filter(|it| anchors.contains(&&*it.engine)).map(|it| it.group),
    );
    standings.iter_mut().for_each(|standing| standing.anchored = groups.contains(&standing.group));
}
