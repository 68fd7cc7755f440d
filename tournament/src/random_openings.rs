//! Openings made of random moves, the same ones for the same seed.

use std::collections::HashSet;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rookery_rules::{Configuration, Game, Move, Position};

use crate::Opening;

/// How many openings are checked for duplicates, which takes memory. Later openings may equal an
/// earlier one by chance.
const MAX_CHECKED: usize = 1 << 20;
/// Random games that end too soon are drawn again, this many times at most.
const MAX_TRIES_UNCHECKED: u64 = 1 << 10;
const MAX_OTHER_CANDIDATES: u64 = 31;
pub(crate) const MAX_RANDOM_PLIES: u32 = 200;

#[derive(Debug, thiserror::Error)]
pub enum NoRandomOpening {
    #[error("its games are over before the first move; change the board")]
    OverAtStart,
    #[error("random games on it end before ply {0}; lower `random_plies`")]
    TooLong(u32),
}

/// Random openings by number. No position comes twice before all are used up.
#[derive(Debug)]
pub struct RandomOpenings {
    configuration: Configuration,
    plies: u32,
    key: [u8; 32],
    /// The draws that gave a new, unfinished position, in order.
    accepted: Vec<u32>,
    seen: HashSet<u64>,
    next_draw: u32,
    /// Whether `accepted` holds every position that there is.
    used_up: bool,
    max_checked: usize,
}

impl RandomOpenings {
    /// Returns an error if the random moves produce no unfinished game.
    pub fn new(board: &Configuration, plies: u32, seed: u64) -> Result<Self, NoRandomOpening> {
        let mut source = Self {
            configuration: board.clone(),
            plies,
            key: blake3::derive_key("rookery random openings 1", &seed.to_le_bytes()),
            accepted: Vec::new(),
            seen: HashSet::new(),
            next_draw: 0,
            used_up: false,
            max_checked: MAX_CHECKED,
        };
        source.accept_another();
        match (source.accepted.is_empty(), plies) {
            (false, _) => Ok(source),
            (true, 0) => Err(NoRandomOpening::OverAtStart),
            (true, _) => Err(NoRandomOpening::TooLong(plies)),
        }
    }

    /// Checks only the first `count` openings for duplicates, so that memory stops growing there.
    pub fn checking_only(self, count: usize) -> Self {
        Self { max_checked: count, ..self }
    }

    /// Returns the opening of this number, from 0.
    pub fn get(&mut self, number: u64) -> Opening {
        let count = self.count_if_at_most(number);
        let checked = count.is_some() || number < self.accepted.len() as u64;
        let unchecked = if checked { None } else { self.draw_unchecked(number) };
        let game = unchecked.unwrap_or_else(|| {
            self.draw(self.accepted[(number % self.accepted.len() as u64) as usize].into())
        });
        Opening::of(&game)
    }

    /// Returns the number of distinct openings, or `None` if there are more than `most`.
    pub fn count_if_at_most(&mut self, most: u64) -> Option<u64> {
        let wanted = most.saturating_add(1).min(self.max_checked as u64);
        while !self.used_up && (self.accepted.len() as u64) < wanted {
            self.accept_another();
        }
        Some(self.accepted.len() as u64).filter(|&count| self.used_up && count <= most)
    }

    /// Draws an opening without checking for duplicates. Each number has its own random streams,
    /// above the 32 bits that checked openings use.
    fn draw_unchecked(&self, number: u64) -> Option<Game> {
        let first_stream = number.wrapping_mul(MAX_TRIES_UNCHECKED) | 1 << 63;
        let mut games = (0..MAX_TRIES_UNCHECKED).map(|attempt| self.draw(first_stream + attempt));
        games.find(|game| game.outcome().is_none())
    }

    fn accept_another(&mut self) {
        // Enough draws that the last of a small set is all but sure to turn up.
        let patience = (20 * self.accepted.len()).clamp(500, 200_000);
        for _ in 0..patience {
            let (draw, game) = (self.next_draw, self.draw(self.next_draw.into()));
            self.next_draw = draw.saturating_add(1);
            if game.outcome().is_none() && self.seen.insert(game.position().key()) {
                self.accepted.push(draw);
                return;
            }
        }
        self.used_up = true;
    }

    /// Plays one random opening. Stored schedules name openings by number, so the result must never
    /// change: the moves are sorted, and no library's sampling code is used.
    fn draw(&self, stream: u64) -> Game {
        let mut random = ChaCha8Rng::from_seed(self.key);
        random.set_stream(stream);
        let start = self.configuration.start_from(random.next_u64());
        random_game(start, self.plies as usize, &mut random)
    }
}

impl Opening {
    /// The moves that a game of this opening may start with: its own, and then, if it has a `max_score`, others
    /// of the same length. The worker and the arbiter must get the same ones.
    pub fn candidates(&self) -> impl Iterator<Item = Vec<Move>> {
        let others =
            (0..if self.max_score.is_some() { MAX_OTHER_CANDIDATES } else { 0 }).map(|stream| {
                let name = Vec::from_iter(self.moves.iter().map(Move::to_string)).join(" ")
                    + &self.start.fen();
                let mut random = ChaCha8Rng::from_seed(blake3::derive_key(
                    "rookery other openings 1",
                    name.as_bytes(),
                ));
                random.set_stream(stream);
                random_game(self.start.clone(), self.moves.len(), &mut random)
            });
        let unfinished = others.filter(|game| game.outcome().is_none());
        std::iter::once(self.moves.clone()).chain(unfinished.map(|game| game.moves().to_vec()))
    }
}

fn random_game(start: Position, plies: usize, random: &mut ChaCha8Rng) -> Game {
    let mut game = Game::new(start);
    for _ in 0..plies {
        let mut legal = game.position().legal_moves();
        legal.sort_unstable();
        let chosen = random.next_u64().checked_rem(legal.len() as u64);
        if chosen.is_none_or(|chosen| game.play(legal[chosen as usize]).is_err()) {
            break;
        }
    }
    game
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fens(board: &str, plies: u32, seed: u64, count: u64) -> Vec<String> {
        let board = Configuration::builtin(board).unwrap();
        let mut source = RandomOpenings::new(&board, plies, seed).unwrap();
        let play = |Opening { start, moves, .. }| Game::replay(start, &moves, &[]).unwrap();
        (0..count).map(|number| play(source.get(number)).position().fen()).collect()
    }

    #[test]
    fn all_400_two_ply_openings_of_chess_come_before_any_comes_twice() {
        let fens = fens("chess", 2, 1, 402);
        assert_eq!(fens[..400].iter().collect::<HashSet<_>>().len(), 400);
        assert_eq!(fens[400..], fens[..2]);
    }

    #[test]
    fn openings_past_those_that_are_checked_are_new_ones() {
        let chess = Configuration::builtin("chess").unwrap();
        let mut source = RandomOpenings::new(&chess, 8, 1).unwrap();
        source.max_checked = 50;
        let lines: HashSet<_> = (0..500).map(|number| source.get(number).moves).collect();
        assert_eq!((lines.len(), source.accepted.len()), (500, 50));
        assert_eq!(source.count_if_at_most(u64::MAX), None);
    }

    #[test]
    fn the_seed_alone_decides_the_openings() {
        assert_eq!(fens("cross-4p", 6, 7, 5), fens("cross-4p", 6, 7, 5));
        assert_ne!(fens("cross-4p", 6, 7, 5), fens("cross-4p", 6, 8, 5));
    }

    #[test]
    fn chess960_without_a_book_runs_through_its_start_positions() {
        assert_eq!(fens("chess960", 0, 1, 1_000).iter().collect::<HashSet<_>>().len(), 960);
    }
}
