//! The values that the built-in configurations come with. `scripts/train` writes them.

use rookery_rules::Configuration;

use super::Values;

macro_rules! shipped {
    ($($name:literal),* $(,)?) => {
        &[$(include_str!(concat!("../../values/", $name, ".json"))),*]
    };
}

const SHIPPED: &[&str] = shipped![
    "chess",
    "chess960",
    "alltheway",
    "extinction",
    "kinglet",
    "alltheway-extinction",
    "alltheway-kinglet",
    "halfling",
    "halfchess",
    "gates-8x8",
    "bastion-10x10",
    "rink-10x10",
    "citadel-12x12",
    "locks-12x16",
    "plains-16x16",
    "expanse-20x20",
    "triad-3p",
    "cross-4p",
    "cross-2v2",
    "octagon-8p",
];

/// A file's signature lies within this many bytes of its start.
const HEAD_BYTES: usize = 100;

impl Values {
    /// Those that ship for a built-in configuration, or for any other with its signature.
    pub fn builtin(board: &Configuration) -> Option<Self> {
        let text = SHIPPED.iter().find(|text| text[..HEAD_BYTES].contains(board.signature()))?;
        Some(Self::from_json(text).expect("the shipped values are valid"))
    }
}
