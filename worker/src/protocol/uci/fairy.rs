//! Teaching Fairy-Stockfish a game through a `variants.ini`.

use std::path::Path;

use rookery_rules::{Configuration, ini};

use super::VARIANT;
use crate::protocol::mismatch::CannotLoad;
use crate::protocol::options::DeclaredOptions;

pub(super) const PATH: &str = "VariantPath";

/// Returns the file from which an engine that has the option [`PATH`] loads a configuration.
pub(super) fn variants_ini(
    options: &DeclaredOptions,
    board: &Configuration,
) -> Result<String, CannotLoad> {
    let text = ini::export(board, &name(board))?;
    // Fairy-Stockfish silently skips unknown keys in the file, so its abilities are inferred from
    // its built-in variants. Every build has `fairy`.
    let lists = |name| options.get(VARIANT).is_some_and(|option| option.choice(name).is_some());
    let lacks = |name| lists("fairy") && !lists(name);
    match board.width().max(board.height()) {
        _ if lacks("legan") => Err(CannotLoad::TooOld),
        9.. if lacks("capablanca") => Err(CannotLoad::SmallBoards),
        _ => Ok(text),
    }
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
    format!("{}-{:.16}", board.variant().name(), board.exact_hash())
}
