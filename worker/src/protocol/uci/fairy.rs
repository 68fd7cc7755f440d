//! Describing an OtherChess board as a variant that Fairy-Stockfish loads from a `variants.ini`.

use std::path::Path;

use rookery_rules::{Configuration, Knights, Riders, Variant};

use super::VARIANT;
use crate::protocol::options::DeclaredOptions;

pub(super) const PATH: &str = "VariantPath";

/// Returns why an engine that has the option [`PATH`] cannot load a configuration, if it cannot.
pub(super) fn obstacle(options: &DeclaredOptions, board: &Configuration) -> Option<&'static str> {
    // Fairy-Stockfish silently skips unknown keys in the file, so its abilities are inferred from
    // its built-in variants. Every build has `fairy`.
    let lists = |name| options.get(VARIANT).is_some_and(|option| option.choice(name).is_some());
    let lacks = |name| lists("fairy") && !lists(name);
    let (width, height) = (board.width(), board.height());
    let has_walls = board.squares().any(|square| board.is_wall(square));
    let obstacles = [
        (board.variant() != Variant::OtherChess, "a variants.ini cannot express these rules"),
        (board.seats() > 2, "a variants.ini has only two seats"),
        (width > 12 || height > 10, "a variants.ini has at most 12 files and 10 ranks"),
        (board.riders() != Riders::Free, "a variants.ini needs riders = \"free\""),
        (
            has_walls && board.knights() != Knights::Jump,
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

pub(super) fn variants_ini(board: &Configuration) -> String {
    let upgrades = board.squares().filter(|&square| board.is_upgrade(square));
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
        name = name(board),
        width = board.width(),
        height = board.height(),
        quiet_moves = board.quiet_plies().div_ceil(2),
        fen = board.start().fen(),
    )
}

/// Writes the lines that make the engine load `file` and select the variant in it.
pub(super) fn select(
    options: &mut DeclaredOptions,
    board: &Configuration,
    file: &Path,
    out: &mut Vec<u8>,
) {
    let name = name(board);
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
fn name(board: &Configuration) -> String {
    format!("otherchess-{:.16}", board.exact_hash())
}
