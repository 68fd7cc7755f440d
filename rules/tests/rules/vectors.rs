//! Every row of `tests/vectors`, with both the AVX2 and the portable move generator.

use std::path::Path;

use rookery_rules::{Configuration, Game, Position, Termination};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::support::builtin;

#[derive(Deserialize)]
struct Row<T> {
    board: String,
    fen: String,
    #[serde(flatten)]
    expected: T,
}

#[derive(Deserialize)]
struct Counts {
    nodes: Vec<u64>,
}

#[derive(Deserialize)]
struct Played {
    moves: String,
    termination: Termination,
    places: Vec<u8>,
}

fn configuration(board: &str) -> Configuration {
    if board.starts_with("vectors/") {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(board);
        let text = std::fs::read_to_string(path).expect("the board file exists");
        return Configuration::from_board_file(&text, "unnamed").expect("the board is valid");
    }
    builtin(board.trim_start_matches("boards/").trim_end_matches(".toml"))
}

/// Runs `check` on each row twice, and returns the number of rows.
fn for_each_row<T: DeserializeOwned>(lines: &str, check: impl Fn(Position, &T)) -> usize {
    for line in lines.lines() {
        let row: Row<T> = serde_json::from_str(line).expect("the row is well formed");
        let tuned = configuration(&row.board);
        for configuration in [tuned.portable(), tuned] {
            let position = configuration.position(&row.fen).expect(&row.fen);
            assert_eq!(position.fen(), row.fen);
            check(position, &row.expected);
        }
    }
    lines.lines().count()
}

#[test]
fn perft_gives_every_known_count() {
    let rows = for_each_row(include_str!("../vectors/perft.jsonl"), |position, row: &Counts| {
        let counts: Vec<u64> = (1..=row.nodes.len() as u32).map(|d| position.perft(d)).collect();
        assert_eq!(counts, row.nodes, "{position:?}");
    });
    assert_eq!(rows, 104);
}

#[test]
fn every_known_game_ends_on_its_last_move_with_its_result() {
    let rows = for_each_row(include_str!("../vectors/games.jsonl"), |start, row: &Played| {
        let mut game = Game::new(start);
        for text in row.moves.split(' ') {
            let played = text.parse().and_then(|mv| game.play(mv)).map(|mv| mv.to_string());
            assert_eq!(played.as_deref(), Ok(text), "{:?}", game.position());
        }
        let outcome = game.outcome().map(|outcome| (outcome.termination, &outcome.places));
        assert_eq!(outcome, Some((row.termination, &row.places)), "{:?}", game.position());
    });
    assert_eq!(rows, 61);
}
