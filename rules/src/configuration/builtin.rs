//! The built-in configurations: the chess family, and the board files in `boards/`.

use std::sync::OnceLock;

use super::Configuration;
use crate::{EndCondition, Knights, Seat, Variant, board::Cpu, definition::Definition, grid::Grid};

macro_rules! board_files {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../boards/", $name, ".toml")))),*]
    };
}

const BOARD_FILES: [(&str, &str); 11] = board_files! {
    "gates-8x8", "bastion-10x10", "rink-10x10", "citadel-12x12", "locks-12x16", "plains-16x16",
    "expanse-20x20", "triad-3p", "cross-4p", "cross-2v2", "octagon-8p",
};

/// The number of the ordinary start position in Scharnagl's numbering for Chess960.
const ORTHODOX: usize = 518;

impl Configuration {
    /// Returns the names of the chess family, then those of the built-in OtherChess boards.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        Variant::CHESS_FAMILY.iter().map(|game| game.name()).chain(BOARD_FILES.map(|file| file.0))
    }

    /// Returns the built-in configuration with this name. Each is built once, on first use.
    pub fn builtin(name: &str) -> Option<Configuration> {
        const COUNT: usize = Variant::CHESS_FAMILY.len() + BOARD_FILES.len();
        static BUILT: [OnceLock<Configuration>; COUNT] = [const { OnceLock::new() }; COUNT];

        let at = Self::builtin_names().position(|known| known == name)?;
        let build = || match Variant::CHESS_FAMILY.get(at) {
            Some(&variant) => Configuration::new(chess_family(variant), Cpu::detect()),
            None => Self::from_board_file(BOARD_FILES[at - Variant::CHESS_FAMILY.len()].1, name)
                .expect("the built-in boards are valid"),
        };
        Some(BUILT[at].get_or_init(build).clone())
    }
}

pub(super) fn chess_family(variant: Variant) -> Definition {
    Definition {
        name: variant.name().to_owned(),
        variant,
        riders: variant.riders(),
        knights: Knights::Jump,
        ending: EndCondition::LastStanding,
        turn_order: Seat::first(2).collect(),
        teams: Seat::first(2).map(|seat| vec![seat]).collect(),
        quiet_plies: 100,
        grid: Grid::chess960(ORTHODOX),
    }
}
