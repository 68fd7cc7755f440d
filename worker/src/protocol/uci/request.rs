//! The `position` and `go` that ask for a move.

use std::time::Duration;

use rookery_rules::{Move, Position, Variant};

use crate::protocol::{STANDARD_START, Turn};

/// Builds one engine's requests in one game. The text is kept, since each request only adds moves.
#[derive(Default)]
pub(super) struct SearchRequest {
    text: Vec<u8>,
    /// Where `position` ends; 0 before a game's first request.
    position_end: usize,
    /// How many of the game's moves and forfeits `position` takes account of.
    plies: usize,
    forfeits: usize,
    lists_moves: bool,
    legal: Vec<Move>,
}

/// Optional additions to `go`.
#[derive(Clone, Copy, Default)]
pub(super) struct GoExtras {
    /// Whether to send the clocks of the third and later seats.
    pub all_clocks: bool,
    pub legal_moves: bool,
}

impl SearchRequest {
    pub fn new_game(&mut self) {
        self.position_end = 0;
    }

    pub fn write(&mut self, turn: &Turn, extras: GoExtras) -> &[u8] {
        self.position(turn);
        self.push("\ngo");
        self.finish(turn, turn.game.position(), extras)
    }

    /// Asks an engine that has moved to think as if `reply` had been played, which leads to `then`.
    pub fn ponder(&mut self, turn: &Turn, reply: Move, then: &Position, extras: GoExtras) -> &[u8] {
        self.position(turn);
        push_moves(&mut self.text, &[reply]);
        self.push("\ngo ponder");
        self.finish(turn, then, extras)
    }

    fn finish(&mut self, turn: &Turn, position: &Position, extras: GoExtras) -> &[u8] {
        self.limits(turn, extras.all_clocks);
        if extras.legal_moves {
            self.push(" searchmoves");
            position.legal_moves_into(&mut self.legal);
            push_moves(&mut self.text, &self.legal);
        }
        self.push("\n");
        &self.text
    }

    fn position(&mut self, turn: &Turn) {
        let (moves, forfeits) = (turn.game.moves(), turn.game.forfeits().len());
        self.text.truncate(self.position_end);
        if forfeits > 0 && (self.text.is_empty() || forfeits != self.forfeits) {
            // No list of moves can say that a seat has left.
            self.restart(turn.game.position(), moves.len());
        } else if self.text.is_empty() {
            self.restart(turn.game.start(), 0);
        }
        if !self.lists_moves && moves.len() > self.plies {
            self.push(" moves");
            self.lists_moves = true;
        }
        push_moves(&mut self.text, &moves[self.plies..]);
        (self.position_end, self.plies, self.forfeits) = (self.text.len(), moves.len(), forfeits);
    }

    fn restart(&mut self, start: &Position, plies: usize) {
        let configuration = start.configuration();
        let fen = if configuration.is_chess960() { start.shredder_fen() } else { start.fen() };
        self.text.clear();
        if fen == STANDARD_START && configuration.variant() != Variant::Fairy {
            self.push("position startpos");
        } else {
            self.push("position fen ");
            self.push(&fen);
        }
        (self.plies, self.lists_moves) = (plies, false);
    }

    fn limits(&mut self, turn: &Turn, all_clocks: bool) {
        let own = turn.clock();
        if own.left().is_some() {
            self.clocks(turn, all_clocks);
        }
        let limits = [
            (" movestogo ", own.moves_to_go()),
            (" movetime ", turn.control.move_time().map(time_left)),
            (" nodes ", turn.control.nodes()),
            (" depth ", turn.control.depth()),
        ];
        for (name, limit) in limits {
            if let Some(limit) = limit {
                self.field(name, limit);
            }
        }
    }

    fn clocks(&mut self, turn: &Turn, all: bool) {
        for (name, clock) in [" wtime ", " btime "].into_iter().zip(turn.clocks) {
            if let Some(left) = clock.left() {
                self.field(name, time_left(left));
            }
        }
        for (name, clock) in [" winc ", " binc "].into_iter().zip(turn.clocks) {
            if clock.left().is_some() && !clock.increment().is_zero() {
                self.field(name, millis(clock.increment()));
            }
        }
        for (seat, clock) in (1..).zip(turn.clocks).skip(2).filter(|_| all) {
            if let Some(left) = clock.left() {
                self.field(" time", seat);
                self.field(" ", time_left(left));
                self.field(" inc", seat);
                self.field(" ", millis(clock.increment()));
            }
        }
    }

    fn field(&mut self, name: &str, value: u64) {
        self.push(name);
        self.push(itoa::Buffer::new().format(value));
    }

    fn push(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }
}

fn push_moves(text: &mut Vec<u8>, moves: &[Move]) {
    for played in moves {
        text.push(b' ');
        played.push_to(text);
    }
}

fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}

/// Returns milliseconds, but never 0, which Stockfish and others take for no limit.
fn time_left(time: Duration) -> u64 {
    millis(time).max(1)
}
