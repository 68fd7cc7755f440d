//! Putting games back into jobs: one opening, played by one group of engines in every rotation.

use std::{
    hash::{BuildHasher, Hash},
    num::NonZero,
    ops::Range,
};

use foldhash::quality::FixedState;
use rookery_stats::{GameResult, JobTally, RepeatFinder};

/// What tells which games belong together.
pub struct Clues {
    /// A hash of the start and the moves that are marked as book.
    pub opening: u64,
    /// A hash of the first moves, if nothing marks the opening.
    pub first_moves: u32,
    /// A hash of the event and round.
    pub round: u32,
    /// The game's place in the schedule, or 0.
    pub number: u32,
    /// A hash of its board, engines, start, moves and result, if it has moves.
    pub fingerprint: Option<NonZero<u64>>,
}

/// What a game's partners should share with it, besides engines and opening. Games that find no
/// whole job by one rule try the next.
const RULES: [fn(&Clues) -> [u32; 2]; 4] = [
    |clues| [clues.round, clues.first_moves],
    |clues| [0, clues.first_moves],
    |clues| [clues.round, 0],
    |_| [0, 0],
];

/// Finished games.
#[derive(Default)]
pub struct Played {
    games: Vec<Game>,
    /// By game, then by team.
    engines: Vec<u32>,
    places: Vec<u8>,
}

struct Game {
    board: usize,
    teams: Range<usize>,
    /// A hash of the least rotation of its engines.
    group: u64,
    /// How many turns away that rotation is.
    turns: u8,
    /// How many of the rotations are the same as this one.
    copies: u8,
    clues: Clues,
}

impl Played {
    /// `engines` and `places` are by team.
    pub fn add(&mut self, board: usize, engines: &[u32], places: &[u8], clues: Clues) {
        let turned = |turns: usize| engines[turns..].iter().chain(&engines[..turns]);
        let size = engines.len();
        let turns = (0..size).min_by(|&a, &b| turned(a).cmp(turned(b))).unwrap_or(0);
        let rotations = (1..size).find(|&turns| turned(turns).eq(engines)).unwrap_or(size);
        self.games.push(Game {
            board,
            teams: self.engines.len()..self.engines.len() + size,
            group: turned(turns).fold(0, |group, engine| hash((group, engine))),
            turns: turns as u8,
            copies: (size / rotations) as u8,
            clues,
        });
        self.engines.extend(engines);
        self.places.extend(places);
    }

    pub fn count(&self) -> usize {
        self.games.len()
    }

    /// The tallies in the order of their first games, and how many games repeat an earlier one.
    /// Every game is in exactly one tally.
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
                fingerprints.extend(self.games[next].clues.fingerprint.map(NonZero::get));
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

    /// For each game, the next of its job, in a ring.
    fn partners(&self) -> Vec<usize> {
        let mut partners: Vec<usize> = (0..self.games.len()).collect();
        let (mut loose, mut job) = (partners.clone(), Vec::new());
        for (pass, rule) in (1..).zip(RULES) {
            let keyed = loose.drain(..).map(|index| {
                let Game { board, group, turns, copies, teams, clues } = &self.games[index];
                let key = hash((board, group, clues.opening, rule(clues)));
                (key, [*turns, *copies, teams.len() as u8], clues.number, index)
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
                        loose.extend(&job);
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
