//! Random games of Lichess's seven variants, checked position by position by python-chess.

use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use rookery_rules::{Game, Seat, Termination};
use serde_json::json;

use crate::support::{any_move, builtin, rng};

const GAMES: [&str; 7] =
    ["crazyhouse", "atomic", "antichess", "3check", "kingofthehill", "racingkings", "horde"];
/// Games of crazyhouse have no fifty-move rule to end them.
const MAX_PLIES: usize = 400;

#[test]
#[ignore = "needs python-chess"]
fn moves_notation_and_results_agree_with_python_chess() {
    let python = std::env::var("ROOKERY_TEST_PYTHON").expect("scripts/test sets this");
    let games: u64 = std::env::var("ROOKERY_TEST_GAMES").map_or(25, |games| games.parse().unwrap());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/check_with_python_chess.py");
    let mut checker = Command::new(python).arg(script).stdin(Stdio::piped()).spawn().unwrap();
    let mut lines = BufWriter::new(checker.stdin.take().unwrap());
    for (name, seed) in GAMES.into_iter().flat_map(|name| (0..games).map(move |seed| (name, seed)))
    {
        let (mut game, mut rng, mut steps) =
            (Game::new(builtin(name).start()), rng(seed), Vec::new());
        while game.outcome().is_none() && game.moves().len() < MAX_PLIES {
            let position = game.position().clone();
            let mv = any_move(&position, &mut rng).unwrap();
            let draws_on_time = [Seat::WHITE, Seat::BLACK].map(|seat| {
                let mut flagged = Game::new(position.clone());
                flagged.forfeit(seat, Termination::Time).unwrap();
                flagged.outcome().unwrap().places == [1, 1]
            });
            steps.push(json!({
                "fen": position.fen(),
                "legal": Vec::from_iter(position.legal_moves().iter().map(ToString::to_string)),
                "draws_on_time": draws_on_time,
                "move": mv.to_string(),
                "san": position.san(mv),
            }));
            game.play(mv).unwrap();
        }
        let places = game.outcome().map(|outcome| &outcome.places);
        // If the checker has failed, its exit status says so.
        _ = writeln!(lines, "{}", json!({"game": name, "steps": steps, "places": places}));
    }
    drop(lines);
    assert!(checker.wait().unwrap().success());
}
