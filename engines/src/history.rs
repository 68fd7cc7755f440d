//! A position with its history, for detecting repetitions.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rookery_rules::{Move, Position, Seat, Undo};

/// How far back a repetition is looked for, in a game where no move is irreversible.
const MAX_CYCLE_PLIES: usize = 64;

/// Unlike `rookery_rules::Game`, this allows moves after a draw, as some match runners do.
#[derive(Clone)]
pub struct History {
    position: Position,
    /// The key of every position so far, with the current one last.
    keys: Vec<u64>,
}

impl History {
    pub fn new(position: Position) -> Self {
        Self { keys: vec![position.key()], position }
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    pub fn key(&self) -> u64 {
        self.keys[self.keys.len() - 1]
    }

    /// Returns how many seats are still in the game.
    pub fn seats_in(&self) -> usize {
        let seats = self.position.configuration().turn_order();
        seats.iter().filter(|&&seat| self.position.is_in(seat)).count()
    }

    pub fn make(&mut self, mv: Move) -> Undo {
        let undo = self.position.make(mv);
        self.keys.push(self.position.key());
        undo
    }

    pub fn pass(&mut self) -> Undo {
        let undo = self.position.pass();
        self.keys.push(self.position.key());
        undo
    }

    pub fn unmake(&mut self, undo: Undo) {
        self.position.unmake(undo);
        self.keys.pop();
    }

    /// Returns whether a drawing rule applies. A single repetition counts as a draw.
    pub fn is_drawn(&self) -> bool {
        self.position.halfmove_clock() >= self.position.configuration().quiet_plies()
            || self.repeats()
            || self.position.lacks_material()
            || self.position.count_has_run_out()
    }

    /// Returns the seat that loses if the position goes on being repeated, in a game where one does.
    pub fn loser_by_repetition(&self) -> Option<Seat> {
        let (board, turn) = (self.position.configuration(), self.position.turn());
        let other = board.turn_order().iter().copied().find(|&seat| seat != turn);
        let checker = other.filter(|_| self.position.in_check());
        board.loser_by_repetition(turn, checker).filter(|_| self.repeats())
    }

    fn repeats(&self) -> bool {
        let reversible = match self.position.configuration().returns_captured_pieces() {
            true => MAX_CYCLE_PLIES,
            false => self.position.halfmove_clock() as usize,
        };
        let key = self.key();
        self.keys.iter().rev().skip(1).take(reversible).any(|&earlier| earlier == key)
    }

    /// Returns a generator seeded by `seed` and the game so far. The ply is included, so that a bot
    /// need not answer a repeated position with the same move.
    pub fn rng(&self, seed: u64) -> ChaCha8Rng {
        let words = [seed, self.keys[0], self.key(), self.keys.len() as u64];
        let mut bytes = [0; 32];
        bytes.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        ChaCha8Rng::from_seed(bytes)
    }
}
