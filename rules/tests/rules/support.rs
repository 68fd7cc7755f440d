//! Shorthands that the tests share.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rookery_rules::{Configuration, Game, Move, Position, Seat, Termination};

pub fn builtin(name: &str) -> Configuration {
    Configuration::builtin(name).expect("a built-in name")
}

/// Returns the text of an OtherChess board file. `/` separates the ranks of `picture`.
pub fn board_file(options: &str, picture: &str) -> String {
    format!(
        "rules = \"otherchess\"\n{options}\nboard = \"\"\"\n{}\n\"\"\"\n",
        picture.replace('/', "\n")
    )
}

pub fn board(options: &str, picture: &str) -> Configuration {
    Configuration::from_board_file(&board_file(options, picture), "test").expect("a valid board")
}

pub fn position(name: &str, fen: &str) -> Position {
    builtin(name).position(fen).expect("a valid FEN")
}

pub fn seat(number: usize) -> Seat {
    Seat::new(number).expect("a seat's number")
}

pub fn mv(text: &str) -> Move {
    text.parse().expect("a move")
}

pub fn played(start: Position, moves: &str) -> Game {
    let moves: Vec<Move> = moves.split_whitespace().map(mv).collect();
    Game::replay(start, &moves, &[]).expect("legal moves")
}

pub fn result(game: &Game) -> Option<(Termination, &[u8])> {
    game.outcome().map(|outcome| (outcome.termination, &outcome.places[..]))
}

pub fn sorted(mut moves: Vec<Move>) -> Vec<Move> {
    moves.sort_unstable();
    moves
}

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Returns a random legal move, if there is one.
pub fn any_move(position: &Position, rng: &mut ChaCha8Rng) -> Option<Move> {
    sorted(position.legal_moves()).choose(rng).copied()
}
