//! Grouping PGN games into jobs: one opening, played by the same engines in every rotation of the teams.

use std::hash::{BuildHasher, Hash};
use std::num::NonZero;
use std::{panic::resume_unwind, thread};

use foldhash::{HashMap, HashMapExt, quality::FixedState};
use rookery_stats::{GameResult, JobTally, RepeatFinder};

/// The values from a game's PGN that show which other games belong to its job.
#[derive(Clone, Copy)]
pub struct MatchupKeys {
    /// A hash of the start and the moves that are marked as book.
    pub opening: u64,
    /// A hash of the first moves, if nothing marks the opening.
    pub first_moves: u32,
    /// A hash of the event and round.
    pub round: u32,
    /// The game's place in the schedule, or 0.
    pub number: u32,
    /// A hash of the game's board, engines, start, moves and result, or `None` if it has no moves.
    pub fingerprint: Option<NonZero<u64>>,
}

/// What the games of a job must share, besides engines and opening, from strictest to loosest.
/// Games that form no whole job under one rule are tried under the next.
///
/// The second argument is how many earlier games this one repeats. The looser rules try it first, so that copies of
/// games get copies of the same partners. They would otherwise chain into one large cluster.
const RULES: [fn(&MatchupKeys, u32) -> [u32; 3]; 7] = [
    |keys, _| [keys.round, keys.first_moves, 0],
    |keys, repeats| [0, keys.first_moves, repeats],
    |keys, _| [0, keys.first_moves, 0],
    |keys, repeats| [keys.round, 0, repeats],
    |keys, _| [keys.round, 0, 0],
    |_, repeats| [0, 0, repeats],
    |_, _| [0, 0, 0],
];

#[derive(Default)]
pub struct FinishedGames {
    games: Vec<FinishedGame>,
    /// The teams of all games, in the games' order.
    teams: Vec<Team>,
}

#[derive(Clone, Copy)]
struct Team {
    engine: u32,
    place: u8,
}

#[derive(Clone, Copy)]
struct FinishedGame {
    board: u32,
    /// The position of the game's first team in `teams`.
    first_team: usize,
    team_count: u8,
    /// A hash of the game's engines in their lexicographically least rotation.
    group: u64,
    /// How many steps the engines must rotate to reach that least rotation.
    turns: u8,
    /// How many rotations of the engines equal this one: 2 for ABAB.
    copies: u8,
    keys: MatchupKeys,
}

impl FinishedGames {
    /// Adds a game, with each team's engine and finishing place.
    pub fn add(&mut self, board: usize, engines: &[u32], places: &[u8], keys: MatchupKeys) {
        let rotated = |turns: usize| engines[turns..].iter().chain(&engines[..turns]);
        let size = engines.len();
        let turns = (0..size).min_by(|&a, &b| rotated(a).cmp(rotated(b))).unwrap_or(0);
        let rotations = (1..size).find(|&turns| rotated(turns).eq(engines)).unwrap_or(size);
        self.games.push(FinishedGame {
            board: board as u32,
            first_team: self.teams.len(),
            team_count: size as u8,
            group: rotated(turns).fold(0, |group, engine| hash((group, engine))),
            turns: turns as u8,
            copies: (size / rotations) as u8,
            keys,
        });
        self.teams
            .extend(engines.iter().zip(places).map(|(&engine, &place)| Team { engine, place }));
    }

    pub fn count(&self) -> usize {
        self.games.len()
    }

    /// Returns a tally for each job, and how many games repeat an earlier one. Every game is in exactly one tally.
    pub fn into_tallies(self) -> (Vec<JobTally>, usize) {
        let (lists, mut games_so_far) = (self.by_lowest_engine(), 0);
        let middle = lists.iter().position(|list| {
            games_so_far += list.len();
            games_so_far > self.count() / 2
        });
        let (early, late) = lists.split_at(middle.unwrap_or(0));
        let first_late_game = early.iter().map(Vec::len).sum();
        thread::scope(|scope| {
            let other = scope.spawn(|| self.tallies_of(late, first_late_game));
            let (mut tallies, repeated) = self.tallies_of(early, 0);
            let (late_tallies, late_repeated) =
                other.join().unwrap_or_else(|panic| resume_unwind(panic));
            tallies.extend(late_tallies);
            (tallies, repeated + late_repeated)
        })
    }

    /// Lists, for each engine, the positions of the games in which it is the lowest. A job's games have the same
    /// engines, and so do repeated games. So each list can be grouped by itself, within the processor's cache.
    fn by_lowest_engine(&self) -> Vec<Vec<u32>> {
        let mut lists = Vec::new();
        for (position, game) in (0..).zip(&self.games) {
            // The least rotation starts with the lowest engine.
            let lowest = self.teams_of(game)[usize::from(game.turns)].engine as usize;
            if lowest >= lists.len() {
                lists.resize_with(lowest + 1, Vec::new);
            }
            lists[lowest].push(position);
        }
        lists
    }

    /// A cluster's number is `first_cluster` plus the position of its first job.
    fn tallies_of(&self, lists: &[Vec<u32>], first_cluster: usize) -> (Vec<JobTally>, usize) {
        let (mut tallies, mut repeated) = (Vec::new(), 0);
        for list in lists {
            let first_job = tallies.len();
            let mut finder = RepeatFinder::default();
            self.subset(list).each_job(|tally, fingerprints| {
                repeated += finder.add_job(fingerprints.iter().copied());
                tallies.push(tally);
            });
            for (job, tally) in tallies[first_job..].iter_mut().enumerate() {
                tally.cluster = finder.cluster_of(job).map(|own| first_cluster + first_job + own);
            }
        }
        (tallies, repeated)
    }

    /// Returns a copy of the games at these positions.
    fn subset(&self, positions: &[u32]) -> Self {
        let mut games = Vec::from_iter(positions.iter().map(|&at| self.games[at as usize]));
        let mut teams = Vec::with_capacity(2 * games.len());
        for game in &mut games {
            let first_team = teams.len();
            // `extend_from_slice` would call `memcpy`, which is slower for two teams.
            self.teams_of(game).iter().for_each(|&team| teams.push(team));
            game.first_team = first_team;
        }
        Self { games, teams }
    }

    /// Visits each job with the fingerprints of its games, in the order of the jobs' first games.
    fn each_job(&self, mut visit: impl FnMut(JobTally, &[u64])) {
        let partners = self.partners();
        let (mut is_taken, mut fingerprints) = (vec![false; partners.len()], Vec::new());
        for (first, game) in self.games.iter().enumerate() {
            if is_taken[first] {
                continue;
            }
            let (mut games, mut next) = (Vec::with_capacity(game.team_count.into()), first);
            fingerprints.clear();
            while !std::mem::replace(&mut is_taken[next], true) {
                games.push(self.result(&self.games[next]));
                fingerprints.extend(self.games[next].keys.fingerprint.map(NonZero::get));
                next = partners[next];
            }
            let layout = game.board as usize;
            visit(JobTally { layout, games, count: 1, cluster: None }, &fingerprints);
        }
    }

    /// Returns, for each game, the next game of the same job. Each job's games form a cycle.
    fn partners(&self) -> Vec<usize> {
        let mut partners: Vec<usize> = (0..self.games.len()).collect();
        let (mut unmatched, mut job, repeats) = (partners.clone(), Vec::new(), self.repeats());
        for (pass, rule) in (1..).zip(RULES) {
            let keyed = unmatched.drain(..).map(|index| {
                let FinishedGame { board, group, turns, copies, team_count, keys, .. } =
                    &self.games[index];
                let key = hash((board, group, keys.opening, rule(keys, repeats[index])));
                (key, [*turns, *copies, *team_count], keys.number, index)
            });
            let mut keyed: Vec<_> = keyed.collect();
            keyed.sort_unstable();
            let mut queues = Vec::new();
            for alike in keyed.chunk_by(|a, b| a.0 == b.0) {
                // The nth game of each rotation makes the nth job. A group such as ABAB has few
                // rotations, and plays each several times.
                let [_, copies, teams] = alike[0].1.map(usize::from);
                queues.clear();
                queues.extend(alike.chunk_by(|a, b| a.1 == b.1).map(|queue| queue.chunks(copies)));
                loop {
                    job.clear();
                    job.extend(
                        queues.iter_mut().filter_map(Iterator::next).flatten().map(|game| game.3),
                    );
                    if job.is_empty() {
                        break;
                    } else if job.len() == teams || pass == RULES.len() {
                        job.windows(2).for_each(|two| partners.swap(two[0], two[1]));
                    } else {
                        unmatched.extend(&job);
                    }
                }
            }
        }
        partners
    }

    /// Returns, for each game, how many earlier games it repeats.
    fn repeats(&self) -> Vec<u32> {
        let mut counts = HashMap::with_capacity(self.games.len());
        let mut count =
            |fingerprint| *counts.entry(fingerprint).and_modify(|n| *n += 1).or_default();
        self.games.iter().map(|game| game.keys.fingerprint.map_or(0, &mut count)).collect()
    }

    fn teams_of(&self, game: &FinishedGame) -> &[Team] {
        &self.teams[game.first_team..][..game.team_count.into()]
    }

    fn result(&self, game: &FinishedGame) -> GameResult {
        let teams = self.teams_of(game).iter();
        GameResult {
            engines: teams.clone().map(|team| team.engine as usize).collect(),
            places: teams.map(|team| team.place).collect(),
            forfeited: false,
        }
    }
}

pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_second_copy_of_unpaired_games_makes_the_same_jobs_again() {
        const FIRST_MOVES: [u32; 10] = [0, 0, 2, 3, 4, 5, 0, 7, 8, 9];
        let mut games = FinishedGames::default();
        for number in (0..10).chain(0..10) {
            let fingerprint = NonZero::new(hash(number));
            let keys = MatchupKeys {
                opening: 0,
                first_moves: FIRST_MOVES[number as usize],
                round: number,
                number: 0,
                fingerprint,
            };
            games.add(0, if number < 6 { &[0, 1] } else { &[1, 0] }, &[1, 2], keys);
        }
        let mut jobs_by_cluster = BTreeMap::<_, u32>::new();
        for tally in games.into_tallies().0 {
            *jobs_by_cluster.entry(tally.cluster).or_default() += 1;
        }
        assert_eq!(Vec::from_iter(jobs_by_cluster.into_values()), [2; 6]);
    }

    #[test]
    fn repeats_among_different_engines_are_different_clusters() {
        let mut games = FinishedGames::default();
        for (round, lowest) in (0..3).flat_map(|round| (0..6).map(move |lowest| (round, lowest))) {
            for engines in [[lowest, 9], [9, lowest]] {
                let fingerprint = NonZero::new(hash(engines));
                let keys =
                    MatchupKeys { opening: 0, first_moves: 0, round, number: 0, fingerprint };
                games.add(0, &engines, &[1, 2], keys);
            }
        }
        let (tallies, repeated) = games.into_tallies();
        let mut engines_by_cluster = BTreeMap::<_, Vec<_>>::new();
        for tally in &tallies {
            assert_eq!(tally.games.len(), 2);
            engines_by_cluster.entry(tally.cluster).or_default().push(tally.games[0].engines[0]);
        }
        assert_eq!(
            Vec::from_iter(engines_by_cluster.into_values()),
            [0, 1, 2, 3, 4, 5].map(|it| [it; 3])
        );
        assert_eq!(repeated, 24);
    }
}
