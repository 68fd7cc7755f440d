//! Describing an OtherChess board as a variant that Fairy-Stockfish loads from a `variants.ini`.

use std::path::Path;

use rookery_rules::{Configuration, Knights, Riders, Square, Variant};

use super::VARIANT;
use crate::protocol::options::DeclaredOptions;

pub(super) const PATH: &str = "VariantPath";

/// Returns why an engine that has the option [`PATH`] cannot load a configuration, if it cannot.
pub(super) fn obstacle(
    options: &DeclaredOptions,
    configuration: &Configuration,
) -> Option<&'static str> {
    // Fairy-Stockfish silently skips unknown keys in the file, so its abilities are inferred from
    // its built-in variants. Every build has `fairy`.
    let lists = |name| options.get(VARIANT).is_some_and(|option| option.choice(name).is_some());
    let lacks = |name| lists("fairy") && !lists(name);
    let (width, height) = (configuration.width(), configuration.height());
    let has_walls = squares(configuration).any(|square| configuration.is_wall(square));
    let obstacles = [
        (
            configuration.variant() != Variant::OtherChess,
            "a variants.ini cannot express these rules",
        ),
        (configuration.seats() > 2, "a variants.ini has only two seats"),
        (width > 12 || height > 10, "a variants.ini has at most 12 files and 10 ranks"),
        (configuration.riders() != Riders::Free, "a variants.ini needs riders = \"free\""),
        (
            has_walls && configuration.knights() != Knights::Jump,
            "a variants.ini needs knights = \"jump\" on a board with walls",
        ),
        (lacks("legan"), "it is too old for walls and upgrade squares in a variants.ini"),
        (
            (width > 8 || height > 8) && lacks("capablanca"),
            "it is built without largeboards=yes, so a variants.ini has at most 8 files and 8 ranks",
        ),
    ];
    obstacles.into_iter().find_map(|(applies, obstacle)| applies.then_some(obstacle))
}

pub(super) fn variants_ini(configuration: &Configuration) -> String {
    let upgrades = squares(configuration).filter(|&square| configuration.is_upgrade(square));
    let upgrades = upgrades.map(|square| square.to_string()).collect::<Vec<_>>().join(" ");
    let upgrades = if upgrades.is_empty() { "-" } else { &upgrades };
    format!(
        "[{name}:chess]\n\
         maxFile = {width}\n\
         maxRank = {height}\n\
         pawn = -\n\
         customPiece1 = p:mWcF\n\
         pawnTypes = p\n\
         promotionRegionWhite = {upgrades}\n\
         promotionRegionBlack = {upgrades}\n\
         promotionPieceTypes = q\n\
         doubleStep = false\n\
         castling = false\n\
         enPassantRegion = -\n\
         nMoveRuleTypes = -\n\
         nMoveRule = {quiet_moves}\n\
         startFen = {fen}\n",
        name = name(configuration),
        width = configuration.width(),
        height = configuration.height(),
        quiet_moves = configuration.quiet_plies().div_ceil(2),
        fen = configuration.start().fen(),
    )
}

/// Writes the lines that make the engine load `file` and select the variant in it.
pub(super) fn select(
    options: &mut DeclaredOptions,
    configuration: &Configuration,
    file: &Path,
    out: &mut Vec<u8>,
) {
    let name = name(configuration);
    let lines = format!(
        "setoption name {PATH} value {}\nsetoption name {VARIANT} value {name}\n",
        file.display()
    );
    out.extend_from_slice(lines.as_bytes());
    if let Some(option) = options.get_mut(VARIANT) {
        option.value = Some(name);
    }
}

/// Returns a variant name that is unique to these rules, since the engine never replaces a variant.
fn name(configuration: &Configuration) -> String {
    format!("otherchess-{:.16}", configuration.exact_hash())
}

fn squares(configuration: &Configuration) -> impl Iterator<Item = Square> {
    let width = configuration.width();
    (0..width * configuration.height()).filter_map(move |at| Square::new(at % width, at / width))
}
