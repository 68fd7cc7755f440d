//! A whole bot on the `rules` crate. It plays every configuration, and captures whenever it can.
//!
//! `cargo build --release --example capture_bot`, then
//! `rookery engine submit target/release/examples/capture_bot --name captor --wait`.

use std::{error::Error, io};

use rookery_rules::{Configuration, Move, Position};

const GREETING: &str = "id name Captor
id author You
option name UCI_Variant type combo default chess VARIANTS
option name Board type string default <empty>
uciok";

/// Your ideas go here.
fn choose(position: &Position) -> Option<Move> {
    let mut moves = Vec::new();
    position.captures_into(&mut moves);
    if moves.is_empty() {
        moves = position.legal_moves();
    }
    moves.get(position.key() as usize % moves.len().max(1)).copied()
}

/// Reads what follows `position`.
fn set_up(rules: &Configuration, words: &[&str]) -> Result<Position, Box<dyn Error>> {
    let mut parts = words.split(|&word| word == "moves");
    let mut position = match parts.next() {
        Some(["fen", fen @ ..]) => rules.position(&fen.join(" "))?,
        _ => rules.start(),
    };
    for word in parts.flatten() {
        position.make(position.check(word.parse()?)?);
    }
    Ok(position)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut named, mut board, mut position) = (Configuration::builtin("chess"), None, None);
    for line in io::stdin().lines() {
        let line = line?;
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["uci"] => {
                let names = Configuration::rules_names().map(|name| format!("var {name}"));
                println!("{}", GREETING.replace("VARIANTS", &names.collect::<Vec<_>>().join(" ")));
            }
            ["isready"] => println!("readyok"),
            // `otherchess` and `fairy` are not built in: their rules come from the option `Board`.
            ["setoption", "name", "UCI_Variant", "value", name] => {
                named = Configuration::builtin(name)
            }
            ["setoption", "name", "Board", "value", ref json @ ..] => {
                board = Configuration::from_json(&json.join(" ")).ok();
            }
            ["position", ref words @ ..] => {
                position =
                    Some(set_up(named.as_ref().or(board.as_ref()).ok_or("no board")?, words)?);
            }
            ["go", ..] => match position.as_ref().and_then(choose) {
                Some(chosen) => println!("bestmove {chosen}"),
                None => println!("bestmove 0000"),
            },
            ["quit"] => break,
            _ => {}
        }
    }
    Ok(())
}
