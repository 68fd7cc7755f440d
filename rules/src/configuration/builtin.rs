//! The built-in configurations: the chess family, the games in `games/` and the boards in `boards/`.

use std::sync::OnceLock;

use super::{Configuration, file, hash};
use crate::{EndCondition, Knights, Seat, Variant, board::Cpu, definition::Definition};
use crate::{grid::Grid, ruleset::Ruleset};

/// Returns the name and the text of each file in a folder.
macro_rules! files {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../", $folder, "/", $name, ".toml")))),*]
    };
}

const GAME_FILES: &[(&str, &str)] = files! { "games":
    "crazyhouse", "atomic", "antichess", "3check", "kingofthehill", "racingkings", "horde",
    "5check", "nocheckatomic", "giveaway", "suicide", "losers", "codrus", "threekings", "loop",
    "chessgi", "pocketknight", "dragon", "nocastle", "torpedo", "pawnsideways", "berolina", "legan",
    "knightmate", "almost", "sortofalmost", "chigorin", "amazon", "perfect", "hoppelpoppel",
    "newzealand", "nightrider", "grasshopper", "losalamos", "gardner", "breakthrough", "capablanca",
    "gothic", "embassy", "capahouse", "janus", "gustav3", "modern", "chancellor", "grand",
    "opulent", "tencubed", "shako", "shatranj", "chaturanga", "courier", "makruk", "ai-wok",
    "asean", "shogi", "minishogi", "judkins", "euroshogi",
};
const BOARD_FILES: &[(&str, &str)] = files! { "boards":
    "gates-8x8", "bastion-10x10", "rink-10x10", "citadel-12x12", "locks-12x16", "plains-16x16",
    "expanse-20x20", "triad-3p", "cross-4p", "cross-2v2", "octagon-8p",
};
const FIXED: usize = Variant::CHESS_FAMILY.len();

/// What other programs call some games, without case, spaces or hyphens.
const ALIASES: [(&str, &[&str]); 4] = [
    ("chess", &["standard", "normal", "classical", "orthodox"]),
    (
        "chess960",
        &[
            "fischerandom",
            "fischerrandom",
            "fischerrandomchess",
            "frc",
            "960",
            "wild/fr",
            "freestyle",
        ],
    ),
    ("3check", &["threecheck"]),
    ("5check", &["fivecheck"]),
];

impl Configuration {
    /// Returns the names of the built-in games, then those of the built-in OtherChess boards.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        game_names().chain(BOARD_FILES.iter().map(|file| file.0))
    }

    /// Returns every value that [`Self::rules_name`] can have.
    pub fn rules_names() -> impl Iterator<Item = &'static str> {
        game_names().chain([Variant::OtherChess, Variant::Fairy].map(Variant::name))
    }

    /// Returns the built-in name that Lichess, Cute Chess or XBoard means by `name`, such as `3check`
    /// for `Three-check`.
    pub fn builtin_name(name: &str) -> Option<&'static str> {
        let plain = |name: &str| name.to_lowercase().replace([' ', '-'], "");
        let meant = plain(name);
        let alias = ALIASES.iter().find(|(_, aliases)| aliases.contains(&meant.as_str()));
        alias
            .map(|&(name, _)| name)
            .or_else(|| Self::builtin_names().find(|name| plain(name) == meant))
    }

    /// Returns the built-in configuration with this name. Each is built once, on first use.
    pub fn builtin(name: &str) -> Option<Configuration> {
        const COUNT: usize = FIXED + GAME_FILES.len() + BOARD_FILES.len();
        static BUILT: [OnceLock<Configuration>; COUNT] = [const { OnceLock::new() }; COUNT];

        let at = Self::builtin_names().position(|known| known == name)?;
        let definition = || match GAME_FILES.iter().chain(BOARD_FILES).find(|file| file.0 == name) {
            Some((_, text)) => file::trusted(text, name),
            None => fixed(Variant::CHESS_FAMILY[at]),
        };
        Some(BUILT[at].get_or_init(|| Configuration::new(definition(), Cpu::detect())).clone())
    }

    /// Returns the name by which engines know the rules: that of a built-in game which differs at
    /// most in its start position, or else `otherchess` or `fairy`.
    pub fn rules_name(&self) -> &'static str {
        if self.variant() != Variant::Fairy {
            return self.variant().name();
        }
        self.0.rules_name.get_or_init(|| {
            let (own, fen) = (hash::rules(self.definition()), self.start().fen());
            let games = || game_names().filter_map(|name| Some((name, Self::builtin(name)?)));
            // Looking at the game of the same name first spares building the others.
            let namesake = game_names().find(|&name| name == self.name());
            let namesake = namesake.and_then(|name| Some((name, Self::builtin(name)?)));
            let same = namesake.into_iter().chain(games()).find(|(_, game)| {
                game.signature() == self.signature() && game.start().fen() == fen
            });
            let alike = || {
                games().find(|(_, game)| {
                    hash::rules(game.definition()) == own && game.position(&fen).is_ok()
                })
            };
            same.or_else(alike).map_or(Variant::Fairy.name(), |(name, _)| name)
        })
    }

    /// Returns whether the [name of the rules](Self::rules_name) leaves something out, so that a
    /// reader needs the board file.
    pub fn needs_board_file(&self) -> bool {
        Self::builtin(self.rules_name()).is_none_or(|game| game.signature() != self.signature())
    }
}

fn game_names() -> impl Iterator<Item = &'static str> {
    Variant::CHESS_FAMILY.iter().map(|game| game.name()).chain(GAME_FILES.iter().map(|file| file.0))
}

/// Returns the game that a board file starts from if its key `rules` has this value.
pub(super) fn base(name: &str) -> Option<Definition> {
    if let Some(&variant) = Variant::ALL.iter().find(|it| it.name().eq_ignore_ascii_case(name)) {
        return Some(fixed(variant));
    }
    let name =
        Configuration::builtin_name(name).filter(|name| game_names().any(|game| game == *name));
    Some(Configuration::builtin(name?)?.definition().clone())
}

/// Returns a variant's own rules, on the board of chess.
fn fixed(variant: Variant) -> Definition {
    Definition {
        name: variant.name().to_owned(),
        inventor: None,
        variant,
        riders: variant.riders(),
        knights: if variant == Variant::OtherChess { Knights::Around } else { Knights::Jump },
        ending: EndCondition::LastStanding,
        turn_order: Seat::first(2).collect(),
        teams: Seat::first(2).map(|seat| vec![seat]).collect(),
        quiet_plies: if variant == Variant::OtherChess { 200 } else { 100 },
        rules: Ruleset::of(variant),
        grid: Grid::orthodox(),
    }
}
