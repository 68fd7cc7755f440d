//! Openings made of random moves, the same ones for the same seed.

use std::collections::HashSet;

use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use rookery_rules::{Configuration, Game};

use crate::{Opening, OpeningError};

/// Past this many, random openings come round again, which bounds the memory that keeps them distinct.
const MAX_DISTINCT: usize = 1 << 20;
pub(crate) const MAX_RANDOM_PLIES: u32 = 200;

/// Random openings by number. No position comes twice before all are used up.
#[derive(Debug)]
pub(crate) struct RandomOpenings {
    configuration: Configuration,
    plies: u32,
    key: [u8; 32],
    /// The draws that gave a new, unfinished position, in order.
    accepted: Vec<u32>,
    seen: HashSet<u64>,
    next_draw: u32,
    used_up: bool,
}

impl RandomOpenings {
    /// Fails unless there is at least one opening.
    pub fn new(configuration: &Configuration, plies: u32, seed: u64) -> Result<Self, OpeningError> {
        let mut source = Self {
            configuration: configuration.clone(),
            plies,
            key: blake3::derive_key("rookery random openings 1", &seed.to_le_bytes()),
            accepted: Vec::new(),
            seen: HashSet::new(),
            next_draw: 0,
            used_up: false,
        };
        source.accept_another();
        match (source.accepted.is_empty(), plies) {
            (false, _) => Ok(source),
            (true, 0) => Err(OpeningError::OverAtStart),
            (true, _) => Err(OpeningError::TooLong(plies)),
        }
    }

    /// The opening of this number, from 0.
    pub fn get(&mut self, number: u64) -> Opening {
        while !self.used_up && self.accepted.len() as u64 <= number {
            self.accept_another();
        }
        let game = self.draw(self.accepted[(number % self.accepted.len() as u64) as usize]);
        Opening { start: game.start().clone(), moves: game.moves().to_vec() }
    }

    pub fn has_only_one(&mut self) -> bool {
        self.get(1);
        self.accepted.len() == 1
    }

    fn accept_another(&mut self) {
        // Enough draws that the last of a small set is all but sure to turn up.
        let patience = (20 * self.accepted.len()).clamp(500, 200_000);
        for _ in 0..patience {
            let (draw, game) = (self.next_draw, self.draw(self.next_draw));
            self.next_draw = draw.saturating_add(1);
            if game.outcome().is_none() && self.seen.insert(game.position().key()) {
                self.accepted.push(draw);
                self.used_up = self.accepted.len() == MAX_DISTINCT;
                return;
            }
        }
        self.used_up = true;
    }

    /// Stored schedules name openings by number, so what a draw gives must never change. Hence the
    /// sorted moves, and no sampling code but our own.
    fn draw(&self, draw: u32) -> Game {
        let mut random = ChaCha8Rng::from_seed(self.key);
        random.set_stream(draw.into());
        let mut game = Game::new(self.configuration.start_from(random.next_u64()));
        for _ in 0..self.plies {
            let mut legal = game.position().legal_moves();
            legal.sort_unstable();
            let chosen = random.next_u64().checked_rem(legal.len() as u64);
            if chosen.is_none_or(|chosen| game.play(legal[chosen as usize]).is_err()) {
                break;
            }
        }
        game
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fens(board: &str, plies: u32, seed: u64, count: u64) -> Vec<String> {
        let board = Configuration::builtin(board).unwrap();
        let mut source = RandomOpenings::new(&board, plies, seed).unwrap();
        let play = |Opening { start, moves }| Game::replay(start, &moves, &[]).unwrap();
        (0..count).map(|number| play(source.get(number)).position().fen()).collect()
    }

    #[test]
    fn all_400_two_ply_openings_of_chess_come_before_any_comes_twice() {
        let fens = fens("chess", 2, 1, 402);
        assert_eq!(fens[..400].iter().collect::<HashSet<_>>().len(), 400);
        assert_eq!(fens[400..], fens[..2]);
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
