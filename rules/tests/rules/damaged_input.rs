//! No parser panics on text that is nearly right, and what it accepts can be played.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rookery_rules::pgn::{self, Reader};
use rookery_rules::{Configuration, Game, Move, Position};

use crate::support::{builtin, played, position, rng};

/// Calls `parse` on many slightly damaged copies of `text`. Some must parse, and some must not.
fn damage(text: &str, rounds: usize, parse: impl Fn(&str) -> bool) {
    let extra_letters = "0189KQRPNkqrpabxz*#+.-/=()[]{};$\"\\ \n\té\u{feff}".chars();
    let alphabet: Vec<char> = text.chars().chain(extra_letters).collect();
    let mut rng = rng(1);
    let mut accepted = 0;
    for _ in 0..rounds {
        let mut letters: Vec<char> = text.chars().collect();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..=letters.len());
            let end = letters.len().min(at + rng.random_range(0..3));
            let count = rng.random_range(0..3);
            letters.splice(at..end, alphabet.sample(&mut rng, count).copied());
        }
        accepted += usize::from(parse(&String::from_iter(letters)));
    }
    assert!(0 < accepted && accepted < rounds, "{accepted} of {rounds} from {text:?}");
}

fn is_playable(start: Position) -> bool {
    let moves = Game::new(start.clone()).position().legal_moves();
    assert!(moves.iter().all(|&mv| start.parse_san(&start.san(mv)) == Ok(mv)), "{start:?}");
    start.perft(3) == start.divide(3).iter().map(|(_, nodes)| nodes).sum::<u64>()
}

#[test]
fn damaged_board_files_and_json_never_panic() {
    let triad = builtin("triad-3p");
    let start = |configuration: Configuration| is_playable(configuration.start());
    damage(&triad.to_board_file(), 2000, |text| {
        Configuration::from_board_file(text, "x").is_ok_and(start)
    });
    damage(&triad.to_json(), 2000, |text| Configuration::from_json(text).is_ok_and(start));
}

#[test]
fn damaged_fens_never_panic() {
    let fen = "r3k2r/1P6/8/3pP3/8/8/6p1/R3K2R w KQkq d6 0 1";
    for configuration in ["chess", "chess960", "alltheway", "kinglet", "halfchess"].map(builtin) {
        damage(fen, 4000, |text| configuration.position(text).is_ok_and(is_playable));
    }
    let triad = builtin("triad-3p");
    damage(&triad.start().fen(), 4000, |text| triad.position(text).is_ok_and(is_playable));
}

#[test]
fn damaged_moves_never_panic() {
    let start = position("chess", "1r4k1/P7/8/8/8/8/8/RN2KN1R w K - 0 1");
    for text in ["a7b8q", "axb8=Q+", "Nb1-d2"] {
        damage(text, 4000, |text| text.parse::<Move>().is_ok() | start.parse_san(text).is_ok());
    }
}

#[test]
fn damaged_pgn_never_panics() {
    let mut text = String::new();
    let game = played(builtin("halfling").start(), "e2e4 e7e5 g1f3");
    pgn::write(&mut text, &game, &[], |_, comment| comment.push_str("a b"));
    let replays =
        |text: &str| Reader::new(text.as_bytes()).all(|r| r.is_ok_and(|r| r.replay().is_ok()));
    damage(&text, 8000, replays);
}
