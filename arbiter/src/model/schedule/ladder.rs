//! The ladder's planner: each engine whose rating has not settled meets those nearest to it.

use std::collections::HashMap;

use rookery_stats::Ratings;

use super::batch::Groups;
use super::history::{History, Step, expected_error, may_plan_ahead, seated};

/// How many opponents a step gives an engine: from the whole ladder at first, and then its nearest.
const OPPONENTS: usize = 4;
/// Steps stay short, since the games of a newly entered engine queue behind them.
const MAX_GROUPS_EACH: u64 = 32;
/// A step adds this share of an engine's games so far.
const GROWTH_DIVISOR: u64 = 4;

pub fn plan(history: History, target_error: f64, max_games: u64) -> Step {
    let (ratings, boards) = (history.ratings(), history.tournament.boards.len());
    let (unplayed, mut parts) = (history.unplayed().by_engine, Vec::new());
    for board in 0..boards {
        let (field, teams) =
            (Entrants::new(history.entrants(board), &ratings), history.teams(board));
        let mut rows = Vec::new();
        for &engine in field.ranked.iter().filter(|_| field.ranked.len() > 1) {
            let (rating, ahead) = (&ratings.engines[engine], unplayed[engine]);
            let error = rating.error.map(|error| expected_error(error, rating.games, ahead));
            let has_settled =
                field.is_connected(engine) && error.is_some_and(|error| error <= target_error);
            let per_group = (teams * boards) as u64;
            // Engines that have used up their games on each other must still meet the rest.
            let is_cut_off =
                field.main_group.is_some() && !field.is_connected(engine) && ahead == 0;
            let room = max_games.saturating_sub(rating.games + ahead).max(u64::from(is_cut_off));
            if has_settled || room == 0 || !may_plan_ahead(rating.games, ahead) {
                continue;
            }
            let groups = (rating.games / GROWTH_DIVISOR / per_group)
                .clamp(OPPONENTS as u64, MAX_GROUPS_EACH);
            let opponents = field.opponents(engine, OPPONENTS.max(teams - 1));
            let groups = groups.min(room.div_ceil(per_group)) as usize;
            for turn in (history.batches.len()..).take(groups) {
                let others = opponents.iter().copied().cycle().skip(turn % opponents.len());
                let mut group = vec![engine];
                group.extend(others.take(opponents.len().min(teams - 1)));
                rows.push(seated(&group, teams, turn));
            }
        }
        if !rows.is_empty() {
            parts.push((board, Groups::Listed { rows, laps: 1, byes: Vec::new() }));
        }
    }
    let batches = history.batches_of([(history.batches.len() as u32, parts)]);
    let idle = "no rating is left to settle; the ladder waits for new engines";
    let remark = batches.is_empty().then(|| idle.to_owned());
    Step { batches, games_to_come: 0, remark }
}

struct Entrants<'a> {
    ranked: Vec<usize>,
    ratings: &'a Ratings,
    /// The largest of the groups that games connect.
    main_group: Option<usize>,
}

impl<'a> Entrants<'a> {
    fn new(mut ranked: Vec<usize>, ratings: &'a Ratings) -> Self {
        let elo = |engine: usize| ratings.engines[engine].elo.unwrap_or(0.0);
        ranked.sort_by(|&a, &b| elo(b).total_cmp(&elo(a)));
        let mut sizes = HashMap::<_, usize>::new();
        let rated = ranked.iter().map(|&engine| &ratings.engines[engine]);
        for rating in rated.filter(|rating| rating.error.is_some()) {
            *sizes.entry(rating.group).or_default() += 1;
        }
        let main_group =
            sizes.into_iter().max_by_key(|&(group, size)| (size, !group)).map(|(group, _)| group);
        Self { ranked, ratings, main_group }
    }

    /// Whether games connect the engine to the main group, so that its rating is on the ladder's scale.
    fn is_connected(&self, engine: usize) -> bool {
        Some(self.ratings.engines[engine].group) == self.main_group
    }

    /// Returns 1 to `count` opponents: the nearest in rating, or a spread of the ladder for an unconnected engine.
    fn opponents(&self, engine: usize, count: usize) -> Vec<usize> {
        let others = || self.ranked.iter().copied().filter(move |&other| other != engine);
        let mut placed: Vec<_> = others().filter(|&other| self.is_connected(other)).collect();
        if placed.is_empty() {
            placed.extend(others());
        }
        let count = count.min(placed.len());
        if !self.is_connected(engine) {
            let middle_of = |share| placed[(2 * share + 1) * placed.len() / (2 * count)];
            return (0..count).map(middle_of).collect();
        }
        let elo = |engine: usize| self.ratings.engines[engine].elo.unwrap_or(0.0);
        let distance = |other: usize| (elo(other) - elo(engine)).abs();
        placed.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        placed.truncate(count);
        placed
    }
}
