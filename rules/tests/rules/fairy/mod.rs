//! Games whose pieces and rules a board file sets.

mod endings;
mod files;
mod ini;
mod notation;
mod properties;
mod python_chess;

use rookery_rules::{Configuration, Variant};

use crate::support::builtin;

fn games() -> impl Iterator<Item = Configuration> {
    Configuration::builtin_names().map(builtin).filter(|game| game.variant() == Variant::Fairy)
}

/// Returns the text of a board file. `/` separates the ranks of `picture`, which may be empty.
fn file(rules: &str, options: &str, picture: &str) -> String {
    let board = format!("board = '''\n{}\n'''", picture.replace('/', "\n"));
    format!("rules = '{rules}'\n{options}\n{}", if picture.is_empty() { "" } else { &board })
}

fn game(rules: &str, options: &str, picture: &str) -> Configuration {
    Configuration::from_board_file(&file(rules, options, picture), "test").expect("a valid board")
}
