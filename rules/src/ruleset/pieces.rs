//! The key `pieces`: how each kind moves, and its name.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::betza::{Betza, Blocking};
use super::setting::{Setting, SettingError};
use crate::Kind;

pub const PAWN_MOVES: &str = "fmWfceFifmnD";
/// How the kinds of chess move unless a board file says otherwise.
pub const ORTHODOX_MOVES: [&str; 6] = [PAWN_MOVES, "N", "B", "R", "Q", "K"];
const MAX_NAME_BYTES: usize = 40;

/// The usual names of pieces, by their moves.
const NAMES: [(&str, &str); 21] = [
    ("N", "knight"),
    ("B", "bishop"),
    ("R", "rook"),
    ("Q", "queen"),
    ("K", "man"),
    ("BN", "archbishop"),
    ("RN", "chancellor"),
    ("QN", "amazon"),
    ("KN", "centaur"),
    ("W", "wazir"),
    ("F", "ferz"),
    ("A", "alfil"),
    ("C", "camel"),
    ("NN", "nightrider"),
    ("gQ", "grasshopper"),
    ("mRcpR", "cannon"),
    ("WfF", "gold"),
    ("FfW", "silver"),
    ("fR", "lance"),
    ("BW", "horse"),
    ("RF", "dragon"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PieceType {
    pub moves: Betza,
    pub name: Option<String>,
}

impl PieceType {
    /// Returns a type from moves that are written in this crate.
    pub fn known(moves: &str) -> PieceType {
        PieceType { moves: moves.parse().expect("the moves are valid"), name: None }
    }

    pub fn usual_name(&self) -> Option<&'static str> {
        NAMES.iter().find(|(moves, _)| self.moves.is(moves)).map(|&(_, name)| name)
    }

    /// Returns the mean number of the piece's moves on a board whose squares are 30% occupied, which
    /// is Betza's measure of a piece's strength. Captures weigh twice as much as other moves.
    pub fn mobility(&self, width: usize, height: usize) -> f32 {
        const EMPTY: f32 = 0.7;
        let mut sum = 0.0;
        for step in self.moves.steps.iter().filter(|step| !step.is_initial) {
            let share = |leg: i8, leaps: u8, side: usize| {
                let distance = usize::from(leg.unsigned_abs()) * usize::from(leaps);
                side.saturating_sub(distance) as f32 / side as f32
            };
            let (mut clear, mut one_in_the_way) = (1.0, 0.0);
            for leaps in 1..=step.range {
                let open = match step.blocking {
                    Blocking::Plain => clear,
                    Blocking::Lame => clear * EMPTY,
                    Blocking::Hop => one_in_the_way,
                    Blocking::Grasshop => one_in_the_way / f32::from(leaps.max(2) - 1),
                };
                let on_board =
                    share(step.offset.0, leaps, width) * share(step.offset.1, leaps, height);
                sum += open * on_board * if step.captures { 2.0 / 3.0 } else { 1.0 / 3.0 };
                one_in_the_way = one_in_the_way * EMPTY + clear * (1.0 - EMPTY);
                clear *= EMPTY;
            }
        }
        sum
    }
}

/// The type of each kind. The kinds of chess always have one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pieces(pub BTreeMap<Kind, PieceType>);

impl Pieces {
    pub fn orthodox() -> Pieces {
        Pieces(Kind::ORTHODOX.into_iter().zip(ORTHODOX_MOVES.map(PieceType::known)).collect())
    }

    /// Returns whether a kind moves as it does in chess.
    pub fn is_orthodox(&self, kind: Kind) -> bool {
        ORTHODOX_MOVES.get(kind as usize).is_some_and(|moves| self.0[&kind].moves.is(moves))
    }
}

impl Setting for Pieces {
    /// Adds to the inherited pieces, or replaces single ones.
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        let expected = || {
            SettingError::Expected(
                "a table such as { A = \"BN\", W = { moves = \"CF\", name = \"wizard\" } }".into(),
            )
        };
        let mut pieces = self.clone();
        for (key, given) in value.as_object().ok_or_else(expected)? {
            let kind = Kind::read(key).filter(|(_, rest)| rest.is_empty());
            let (kind, _) = kind.ok_or_else(|| SettingError::PieceLetter(key.clone()))?;
            let (moves, name) = match given {
                Value::Object(table) if table.keys().all(|key| key == "moves" || key == "name") => {
                    (table.get("moves").ok_or_else(expected)?, table.get("name"))
                }
                moves => (moves, None),
            };
            let moves = moves.as_str().ok_or_else(expected)?.parse();
            let is_name = |name: &&str| {
                (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control)
            };
            let bad_name = SettingError::PieceName(kind, MAX_NAME_BYTES);
            let name =
                name.map(|name| name.as_str().filter(is_name).ok_or(bad_name)).transpose()?;
            let moves = moves.map_err(|cause| SettingError::Moves(kind, cause))?;
            pieces.0.insert(kind, PieceType { moves, name: name.map(str::to_owned) });
        }
        Ok(pieces)
    }

    fn write(&self) -> Value {
        let changed =
            self.0.iter().filter(|(kind, it)| it.name.is_some() || !self.is_orthodox(**kind));
        let entry = |(kind, PieceType { moves, name }): (&Kind, &PieceType)| match name {
            Some(name) => (kind.to_string(), json!({"moves": moves.text, "name": name})),
            None => (kind.to_string(), json!(moves.text)),
        };
        Value::Object(changed.map(entry).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mobility_is_betzas_figure_for_the_pieces_of_chess() {
        let mobility = |moves| (100.0 * PieceType::known(moves).mobility(8, 8)).round();
        assert_eq!(["N", "B", "R", "Q"].map(mobility), [525.0, 593.0, 810.0, 1403.0]);
    }
}
