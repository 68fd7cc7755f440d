//! Grouping PGN games into jobs: one opening, played by the same engines in every rotation of the teams.

use std::hash::{BuildHasher, Hash};
use std::num::NonZero;
use std::ops::Range;

use foldhash::quality::FixedState;
use rookery_stats::{GameResult, JobTally, RepeatFinder};

/// The values from a game's PGN that show which other games belong to its job.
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
const RULES: [fn(&MatchupKeys) -> [u32; 2]; 4] = [
    |keys| [keys.round, keys.first_moves],
    |keys| [0, keys.first_moves],
    |keys| [keys.round, 0],
    |_| [0, 0],
];

#[derive(Default)]
pub struct FinishedGames {
    games: Vec<FinishedGame>,
    /// The engines of all games, by game and then by team. `places` has the same order.
    engines: Vec<u32>,
    places: Vec<u8>,
}

struct FinishedGame {
    board: usize,
    teams: Range<usize>,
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
            board,
            teams: self.engines.len()..self.engines.len() + size,
            group: rotated(turns).fold(0, |group, engine| hash((group, engine))),
            turns: turns as u8,
            copies: (size / rotations) as u8,
            keys,
        });
        self.engines.extend(engines);
        self.places.extend(places);
    }

    pub fn count(&self) -> usize {
        self.games.len()
    }

    /// Returns a tally for each job, in the order of the jobs' first games, and how many games
    /// repeat an earlier one. Every game is in exactly one tally.
    pub fn into_tallies(self) -> (Vec<JobTally>, usize) {
        let partners = self.partners();
        let mut is_taken = vec![false; partners.len()];
        let (mut tallies, mut fingerprints) = (Vec::new(), Vec::new());
        let (mut finder, mut repeated) = (RepeatFinder::default(), 0);
        for (first, game) in self.games.iter().enumerate() {
            let (mut games, mut next) = (Vec::new(), first);
            while !std::mem::replace(&mut is_taken[next], true) {
                games.reserve_exact(game.teams.len() - games.len());
                games.push(self.result(next));
                fingerprints.extend(self.games[next].keys.fingerprint.map(NonZero::get));
                next = partners[next];
            }
            if !games.is_empty() {
                repeated += finder.add_job(fingerprints.drain(..));
                tallies.push(JobTally { layout: game.board, games, count: 1, cluster: None });
            }
        }
        for (job, tally) in tallies.iter_mut().enumerate() {
            tally.cluster = finder.cluster_of(job);
        }
        (tallies, repeated)
    }

    /// Returns, for each game, the next game of the same job. Each job's games form a cycle.
    fn partners(&self) -> Vec<usize> {
        let mut partners: Vec<usize> = (0..self.games.len()).collect();
        let (mut unmatched, mut job) = (partners.clone(), Vec::new());
        for (pass, rule) in (1..).zip(RULES) {
            let keyed = unmatched.drain(..).map(|index| {
                let FinishedGame { board, group, turns, copies, teams, keys } = &self.games[index];
                let key = hash((board, group, keys.opening, rule(keys)));
                (key, [*turns, *copies, teams.len() as u8], keys.number, index)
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

    fn result(&self, game: usize) -> GameResult {
        let teams = &self.games[game].teams;
        GameResult {
            engines: self.engines[teams.clone()].iter().map(|&engine| engine as usize).collect(),
            places: self.places[teams.clone()].to_vec(),
            forfeited: false,
        }
    }
}

pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
