//! The pieces that Fairy-Stockfish knows by name, and Betza's notation as it reads it.

use crate::ruleset::betza::{ATOMS, Betza, Blocking, Step};
use crate::ruleset::pieces::PAWN_MOVES;

pub const PAWN: &str = "pawn";
pub const SHOGI_PAWN: &str = "shogiPawn";
pub const KING: &str = "king";
pub const CUSTOM: &str = "customPiece";

/// Each type's key, its moves, and the letter that it has in Fairy-Stockfish's own games.
pub const NAMED_TYPES: [(&str, &str, char); 35] = [
    (PAWN, PAWN_MOVES, 'p'),
    ("knight", "N", 'n'),
    ("bishop", "B", 'b'),
    ("rook", "R", 'r'),
    ("queen", "Q", 'q'),
    ("fers", "F", 'f'),
    ("alfil", "A", 'e'),
    ("fersAlfil", "FA", 'e'),
    ("silver", "FfW", 's'),
    ("aiwok", "RNF", 'a'),
    ("bers", "RF", 'd'),
    ("archbishop", "BN", 'a'),
    ("chancellor", "RN", 'c'),
    ("amazon", "QN", 'a'),
    ("knibis", "mNcB", 'n'),
    ("biskni", "mBcN", 'b'),
    ("kniroo", "mNcR", 'n'),
    ("rookni", "mRcN", 'r'),
    (SHOGI_PAWN, "fW", 'p'),
    ("lance", "fR", 'l'),
    ("shogiKnight", "fN", 'n'),
    ("gold", "WfF", 'g'),
    ("dragonHorse", "BW", 'h'),
    ("clobber", "cW", 'p'),
    ("breakthrough", "fmWfF", 'p'),
    ("immobile", "", 'p'),
    ("cannon", "mRcpR", 'c'),
    ("soldier", "fsW", 'p'),
    ("horse", "nN", 'h'),
    ("elephant", "nA", 'e'),
    ("janggiElephant", "nZ", 'e'),
    ("banner", "RcpRnN", 'm'),
    ("wazir", "W", 'w'),
    ("commoner", "K", 'm'),
    ("centaur", "KN", 'c'),
];

/// Spells out each step, since programs differ on the short forms. Returns `None` for a move that
/// Fairy-Stockfish lacks.
pub fn spelled_out(moves: &Betza) -> Option<String> {
    moves.steps.iter().map(|&step| spelled(step)).collect()
}

fn spelled(step: Step) -> Option<String> {
    let atom = ATOMS.iter().find(|atom| atom.1 == step.atom())?.0;
    let modifier = match (step.blocking, step.range, atom) {
        (Blocking::Plain, 1, _) | (Blocking::Plain, _, 'W' | 'F' | 'N') => "",
        (Blocking::Lame, 1, 'N' | 'A' | 'Z' | 'D') => "n",
        (Blocking::Hop, 11.., 'W' | 'F') => "p",
        (Blocking::Grasshop, 11.., 'W' | 'F') => "g",
        _ => return None,
    };
    let range = match step.range {
        1 => String::new(),
        range @ 2..=9 => range.to_string(),
        // No line of the largest board is longer.
        11.. => atom.into(),
        _ => return None,
    };
    let (x, y) = step.offset;
    let across = ["l", "", "r"][(x.signum() + 1) as usize];
    let along = ["b", "", "f"][(y.signum() + 1) as usize];
    let direction = if y.abs() > x.abs() { [across, along] } else { [along, across] }.concat();
    let (initial, mode) =
        (if step.is_initial { "i" } else { "" }, if step.captures { 'c' } else { 'm' });
    Some(format!("{initial}{direction}{mode}{modifier}{atom}{range}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_that_are_spelled_out_read_back_the_same() {
        for text in NAMED_TYPES.map(|(_, moves, _)| moves).into_iter().chain(["NNgQ", "hlCB3"]) {
            let moves: Betza = text.parse().unwrap();
            assert!(moves.is(&spelled_out(&moves).unwrap()), "{text}");
        }
        assert_eq!(spelled_out(&"DD".parse().unwrap()), None);
    }
}
