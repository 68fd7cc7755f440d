//! The round-robin planner. A gauntlet is a round-robin without the games that lack a challenger.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use rookery_tournament::{OpeningPolicy, Pairing, Tournament};

use super::batch::{Batch, Groups, OpeningPlan, Part, Sides};
use super::groups;
use super::history::{MAX_GAMES, TooManyGames};

/// The batches that `planned` lacks for every entrant to meet every other in every round: all of a
/// new tournament, or the games of late engines and added rounds.
pub fn plan(tournament: &Tournament, planned: &[Batch]) -> Result<Vec<Batch>, TooManyGames> {
    let mut parts_by_rounds = BTreeMap::<_, Vec<Part>>::new();
    let mut tables = HashMap::new();
    let Pairing { challengers, single_games, fixed_sides, reversed, pyramid } = tournament.pairing;
    let sides = Sides { single: single_games, fixed: fixed_sides, reversed };
    let challenges = |engine: &usize| challengers.is_none_or(|count| *engine < count);
    for (index, board) in tournament.boards.iter().enumerate() {
        let mut covered = Covered::of(index, planned);
        let entrants: Vec<_> = tournament.entrants(board).collect();
        let (mut veterans, late): (Vec<_>, Vec<_>) =
            entrants.iter().partition(|engine| covered.engines.contains(engine));
        let teams = board.configuration.teams().len();

        // A late engine is not a challenger, so in a gauntlet it meets only the challengers.
        veterans.retain(challenges);
        let late_pairs = if challengers.is_some() { Groups::Crossed } else { Groups::Pairs };
        let catching_up = (0..covered.rounds, late.len(), [late, veterans].concat(), late_pairs);
        let leaders = entrants.iter().copied().filter(challenges).count();
        let has_true_rounds =
            tournament.event.true_rounds && teams == 2 && tournament.pairing == Pairing::default();
        let pairs = match challengers {
            None if has_true_rounds => Groups::Circle,
            None if pyramid => Groups::Pyramid,
            _ => Groups::Pairs,
        };
        let going_on = (covered.rounds..board.rounds, leaders, entrants, pairs);
        for (rounds, newcomers, engines, pairs) in [catching_up, going_on] {
            if rounds.is_empty() || newcomers == 0 || engines.len() < 2 {
                continue;
            }
            let table = || groups::balanced(engines.len(), newcomers, teams, &rounds);
            let groups = match teams {
                2 => pairs,
                _ => tables
                    .entry((engines.len(), newcomers, teams, rounds.clone()))
                    .or_insert_with(table)
                    .clone(),
            };
            let part = Part {
                board: index,
                first_opening: covered.openings,
                openings: match board.opening_policy {
                    OpeningPolicy::Encounter => OpeningPlan::ByPairing,
                    OpeningPolicy::Round => OpeningPlan::ByRound,
                },
                engines,
                newcomers,
                groups,
                sides,
                first_true_round: has_true_rounds.then_some(covered.true_rounds),
                is_tiebreak: false,
            };
            covered.add(&part, &rounds);
            parts_by_rounds.entry((rounds.start, rounds.end)).or_default().push(part);
        }
    }

    let mut next_index = planned.last().map_or(0, Batch::end);
    let batch = |((start, end), parts): (_, Vec<_>)| {
        let batch = Batch { first_index: next_index, rounds: start..end, parts: parts.into() };
        next_index = batch.end();
        if next_index > MAX_GAMES { Err(TooManyGames) } else { Ok(batch) }
    };
    parts_by_rounds.into_iter().map(batch).collect()
}

/// How many games `planned` lacks on each board.
pub fn forecast(tournament: &Tournament, planned: &[Batch]) -> Result<Vec<u64>, TooManyGames> {
    let mut games = vec![0; tournament.boards.len()];
    for batch in plan(tournament, planned)? {
        for part in batch.parts.iter() {
            games[part.board] += part.games_per_round() * batch.rounds.len() as u64;
        }
    }
    Ok(games)
}

/// What is planned on one board.
#[derive(Default)]
struct Covered {
    engines: HashSet<usize>,
    rounds: u32,
    true_rounds: u32,
    openings: u64,
}

impl Covered {
    fn of(board: usize, planned: &[Batch]) -> Self {
        let mut covered = Self::default();
        for batch in planned {
            let parts = batch.parts.iter().filter(|part| part.board == board);
            parts.for_each(|part| covered.add(part, &batch.rounds));
        }
        covered
    }

    fn add(&mut self, part: &Part, rounds: &Range<u32>) {
        self.engines.extend(&part.engines);
        self.rounds = self.rounds.max(rounds.end);
        let groups = part.groups_per_round() * rounds.len() as u64;
        self.true_rounds = part.true_round(groups).unwrap_or(0);
        self.openings += groups;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::schedule::Schedule;
    use crate::model::schedule::examples::{engine, schedule, tournament};

    /// Each game's board, round and engines by team.
    fn games(schedule: &Schedule) -> Vec<(usize, u32, Vec<usize>)> {
        let game = |index| {
            let matchup = schedule.matchup(index)?;
            Some((matchup.board, matchup.round, matchup.by_team(index)))
        };
        (0..).map_while(game).collect()
    }

    #[test]
    fn a_round_has_every_pair_from_both_sides_on_each_configuration() {
        let games = games(&schedule(tournament(&["chess", "cross-2v2"], 5, 3), vec![]));
        assert_eq!(games.len(), 120);
        let distinct: HashSet<_> = games.iter().filter(|game| game.2[0] != game.2[1]).collect();
        assert_eq!(distinct.len(), 120);
        assert_eq!(games[..3], [(0, 0, vec![0, 1]), (0, 0, vec![1, 0]), (0, 0, vec![0, 2])]);
    }

    #[test]
    fn edits_add_games_and_move_none() {
        let first = schedule(tournament(&["chess"], 3, 2), vec![]);
        let grown = schedule(tournament(&["chess", "alltheway"], 5, 3), first.batches.clone());
        let (before, mut after) = (games(&first), games(&grown));
        assert_eq!(after[..12], before);

        let mut afresh = games(&schedule(grown.tournament.clone(), vec![]));
        afresh.sort();
        after.sort();
        assert_eq!(after, afresh);
        assert_eq!(plan(&grown.tournament, &grown.batches).unwrap(), []);
    }

    #[test]
    fn a_late_engine_does_not_meet_a_withdrawn_one() {
        let first = schedule(tournament(&["chess"], 3, 1), vec![]);
        let mut edited = first.tournament.clone();
        edited.engines[0].settings.withdrawn = true;
        edited.engines.push(engine(3));
        let grown = schedule(edited, first.batches);
        assert_eq!((games(&grown).len(), grown.live_games()), (10, 6));
    }

    #[test]
    fn a_gauntlet_has_only_its_challengers_games_even_with_late_engines() {
        let gauntlet = |engines| Tournament {
            pairing: Pairing { challengers: Some(1), ..Default::default() },
            ..tournament(&["chess"], engines, 1)
        };
        let grown = schedule(gauntlet(5), schedule(gauntlet(3), vec![]).batches);
        let pairs: Vec<_> = games(&grown).into_iter().step_by(2).map(|game| game.2).collect();
        assert_eq!(pairs, [[0, 1], [0, 2], [3, 0], [4, 0]]);
        assert_eq!(grown.live_games(), 8);
    }

    #[test]
    fn sides_and_openings_follow_the_pairing() {
        let first_movers_and_openings = |single_games, fixed_sides, reversed| {
            let pairing = Pairing { single_games, fixed_sides, reversed, ..Pairing::default() };
            let schedule = schedule(Tournament { pairing, ..tournament(&["chess"], 2, 2) }, vec![]);
            let game = |index| {
                let matchup = schedule.matchup(index)?;
                Some((matchup.by_team(index)[0], schedule.opening_choice(&matchup).number_among(9)))
            };
            (0..).map_while(game).collect::<Vec<_>>()
        };
        assert_eq!(first_movers_and_openings(false, false, true), [(1, 0), (0, 0), (1, 1), (0, 1)]);
        assert_eq!(first_movers_and_openings(false, true, false), [(0, 0), (0, 0), (0, 1), (0, 1)]);
        assert_eq!(first_movers_and_openings(true, false, false), [(0, 0), (1, 1)]);
        assert_eq!(first_movers_and_openings(true, true, true), [(1, 0), (1, 1)]);
    }

    #[test]
    fn a_hundred_billion_games_are_one_small_batch() {
        let huge = schedule(tournament(&["chess"], 10_000, 1_000), vec![]);
        assert_eq!((huge.batches.len(), huge.live_games()), (1, 99_990_000_000));
        assert_eq!(huge.matchup(99_989_999_999).unwrap().group, [9_998, 9_999]);
        assert!(plan(&tournament(&["chess"], 10_000, u32::MAX), &[]).is_err());
    }
}
