//! A bot that speaks UCI. It plays any board, by choosing among the legal moves that each `go` offers.

use std::collections::hash_map::RandomState;
use std::hash::{BuildHasher, Hasher};
use std::io::stdin;

/// Your ideas go here. `_position` is the last `position` command. This promotes to a queen when it
/// can, and otherwise moves at random.
fn choose<'a>(_position: &str, moves: &[&'a str]) -> &'a str {
    let random = RandomState::new().build_hasher().finish() as usize;
    let promotion = moves.iter().find(|text| text.ends_with('q'));
    promotion.unwrap_or(&moves[random % moves.len()])
}

fn main() {
    let mut position = String::new();
    // After `go infinite`, the move may be sent only when `stop` comes.
    let mut held_back = None;
    // Standard output is for UCI. Print your own notes with `eprintln!`.
    for line in stdin().lines().map_while(Result::ok) {
        match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["uci"] => println!("id name Starter\nid author You\nuciok"),
            ["isready"] => println!("readyok"),
            ["position", ..] => position = line.clone(),
            ["go", words @ ..] => {
                let list = words.iter().position(|&word| word == "searchmoves");
                let chosen = list.map_or("0000", |at| choose(&position, &words[at + 1..]));
                println!("info depth 1 score cp 0");
                if words.contains(&"infinite") {
                    held_back = Some(chosen.to_owned());
                } else {
                    println!("bestmove {chosen}");
                }
            }
            ["stop"] => held_back.take().iter().for_each(|chosen| println!("bestmove {chosen}")),
            ["quit"] => break,
            _ => {}
        }
    }
}
