//! A variant's keys after inheritance, as Fairy-Stockfish holds them.
//!
//! Fairy-Stockfish refers to pieces by type and not by letter, so a piece that takes over another's
//! letter does not take over its part in the rules.

use std::collections::BTreeMap;

use super::Section;
use super::piece_types::{CUSTOM, KING, NAMED_TYPES, PAWN};
use crate::Kind;

/// The keys that only concern a GUI or the evaluation.
const IGNORED: [&str; 6] = [
    "variantTemplate",
    "pieceToCharTable",
    "pocketSize",
    "pieceValueMg",
    "pieceValueEg",
    "nnueAlias",
];
/// The keys that list pieces for each colour, with their defaults. `*` is any piece.
const COLOURED_SETS: [(&str, &[&str]); 7] = [
    ("promotionPieceTypes", &[]),
    ("promotionPawnTypes", &[PAWN]),
    ("enPassantTypes", &[PAWN]),
    ("nMoveRuleTypes", &[PAWN]),
    ("castlingKingPiece", &[KING]),
    ("castlingRookPieces", &["rook"]),
    ("flagPiece", &["*"]),
];
const SHARED_SETS: [&str; 2] = ["extinctionPieceTypes", "dropNoDoubled"];
/// Older names of keys, and keys that stand for several.
const ALIASES: [(&str, &[&str]); 8] = [
    ("pawnTypes", &["promotionPawnTypes", "enPassantTypes", "nMoveRuleTypes"]),
    ("castlingRookPiece", &["castlingRookPieces"]),
    ("flagRegion", &["flagRegionWhite", "flagRegionBlack"]),
    ("enPassantRegion", &["enPassantRegionWhite", "enPassantRegionBlack"]),
    ("whiteFlag", &["flagRegionWhite"]),
    ("blackFlag", &["flagRegionBlack"]),
    ("whiteDropRegion", &["dropRegionWhite"]),
    ("blackDropRegion", &["dropRegionBlack"]),
];
pub const COLOURS: [&str; 2] = ["White", "Black"];

/// The name of a type of piece, such as `rook` or `customPiece1`.
pub type Type = String;

#[derive(Default)]
pub struct State {
    /// Each type's letter and moves.
    pub pieces: BTreeMap<Type, (Kind, String)>,
    /// The lists of pieces. A coloured key is here with `White` and with `Black` after it.
    sets: BTreeMap<String, Vec<Type>>,
    /// What each type promotes to, as in shogi.
    pub promoted: BTreeMap<Type, Type>,
    pub limits: BTreeMap<Type, String>,
    /// Every other key.
    pub values: BTreeMap<String, String>,
}

impl State {
    pub fn after(sections: &[Section]) -> State {
        let mut state = State::default();
        for (key, types) in COLOURED_SETS {
            state.set_for_both(key, types.iter().map(|&name| name.to_owned()).collect());
        }
        for section in sections {
            let mut rest = Vec::from_iter(
                section.iter().filter(|(key, value)| !state.define_piece(key, value)),
            );
            // A key for one colour overrides the key for both, whichever is written first.
            rest.sort_by_key(|(key, _)| {
                (key != "pawnTypes", COLOURS.iter().any(|colour| key.ends_with(colour)))
            });
            for (key, value) in rest {
                match ALIASES.iter().find(|(alias, _)| alias == key) {
                    Some((_, keys)) => keys.iter().for_each(|key| state.set(key, value)),
                    None => state.set(key, value),
                }
            }
        }
        state
    }

    /// Returns the types in a list that the game has, or `*`.
    pub fn types(&self, key: &str) -> Vec<Type> {
        let listed = self.sets.get(key).into_iter().flatten();
        let mut types = Vec::from_iter(
            listed.filter(|name| *name == "*" || self.pieces.contains_key(*name)).cloned(),
        );
        types.sort_unstable();
        types.dedup();
        types
    }

    /// Returns the letters of some types, as a board file has them.
    pub fn letters(&self, types: &[Type]) -> String {
        match types.iter().any(|name| name == "*") {
            true => "all".into(),
            false => {
                types.iter().filter_map(|name| Some(self.pieces.get(name)?.0.letter())).collect()
            }
        }
    }

    /// Applies a key that defines or removes a piece. Returns false for any other key.
    fn define_piece(&mut self, key: &str, value: &str) -> bool {
        let (letter, custom) = value.split_once(':').map_or((value, None), |(a, b)| (a, Some(b)));
        let moves = match NAMED_TYPES.iter().find(|(name, ..)| *name == key) {
            Some(&(_, moves, _)) => moves,
            None if key == KING => custom.unwrap_or("K"),
            None if key.strip_prefix(CUSTOM).is_some_and(|n| n.parse::<u8>().is_ok()) => {
                custom.unwrap_or("")
            }
            None => return false,
        };
        match letter.chars().next().and_then(Kind::from_letter) {
            Some(kind) => {
                let others =
                    self.pieces.iter().filter(|(name, piece)| piece.0 == kind && *name != key);
                for name in Vec::from_iter(others.map(|(name, _)| name.clone())) {
                    self.remove_piece(&name);
                }
                self.pieces.insert(key.to_owned(), (kind, moves.trim().to_owned()));
                for colour in
                    COLOURS.iter().filter(|_| key.starts_with(CUSTOM) && moves.contains('e'))
                {
                    self.sets
                        .entry(format!("enPassantTypes{colour}"))
                        .or_default()
                        .push(key.to_owned());
                }
            }
            None => self.remove_piece(key),
        }
        true
    }

    fn remove_piece(&mut self, name: &str) {
        self.pieces.remove(name);
        for colour in COLOURS {
            self.sets
                .entry(format!("promotionPieceTypes{colour}"))
                .or_default()
                .retain(|it| it != name);
        }
    }

    fn set(&mut self, key: &str, value: &str) {
        let type_of = |letter: char| match letter {
            '*' => Some("*".to_owned()),
            _ => self
                .pieces
                .iter()
                .find(|(_, piece)| Some(piece.0) == Kind::from_letter(letter))
                .map(|(name, _)| name.clone()),
        };
        let types = Vec::from_iter(value.chars().filter_map(type_of));
        let pair =
            |word: &str| Some((type_of(word.chars().next()?)?, word.split_once(':')?.1.to_owned()));
        let pairs = Vec::from_iter(value.split_whitespace().filter_map(pair));
        if key == "promotedPieceType" {
            let targets =
                pairs.into_iter().map(|(from, to)| (from, to.chars().next().and_then(type_of)));
            for (from, to) in Vec::from_iter(targets) {
                _ = match to {
                    Some(to) => self.promoted.insert(from, to),
                    None => self.promoted.remove(&from),
                };
            }
        } else if key == "promotionLimit" {
            self.limits.extend(pairs);
        } else if COLOURED_SETS.iter().any(|(coloured, _)| *coloured == key) {
            self.set_for_both(key, types);
        } else if self.sets.contains_key(key) || SHARED_SETS.contains(&key) {
            self.sets.insert(key.to_owned(), types);
        } else if !IGNORED.contains(&key) {
            self.values.insert(key.to_owned(), value.to_owned());
        }
    }

    fn set_for_both(&mut self, key: &str, types: Vec<Type>) {
        self.sets.extend(COLOURS.map(|colour| (format!("{key}{colour}"), types.clone())));
    }
}
