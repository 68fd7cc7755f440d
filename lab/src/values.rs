//! Copying the trained weights (`Values`) that a tournament file names into the tournament.

use std::path::Path;

use rookery_engines::{Bot, Values, ValuesError};
use rookery_tournament::{Program, Tournament};

use crate::preflight::played_by;

/// Why the values that an engine's option names cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum InlineError {
    #[error("engine {engine:?}: {}: {cause}", Values::OPTION)]
    Unreadable { engine: String, cause: ValuesError },
    #[error(
        "engine {engine:?}: {}: none are for a board that it plays; run `rookery board train`",
        Values::OPTION
    )]
    NoneFits { engine: String },
}

/// Replaces each path in a built-in bot's option `Values` with the file's content. The bot then
/// needs no file on any worker, and its identity includes its values. Paths are relative to `base`.
pub fn inline_values(tournament: &mut Tournament, base: &Path) -> Result<(), InlineError> {
    for engine in &mut tournament.engines {
        let Program::Builtin(builtin) = &engine.program else { continue };
        if !Bot::from_name(&builtin.name).is_some_and(Bot::searches) {
            continue;
        }
        let configurations = played_by(engine, &tournament.boards);
        let options = engine.settings.options.iter_mut();
        for (_, text) in options.filter(|(name, _)| name.eq_ignore_ascii_case(Values::OPTION)) {
            let engine = engine.name.clone();
            *text = match Values::inline(text, base, &configurations) {
                Ok(inlined) => inlined.ok_or(InlineError::NoneFits { engine })?,
                Err(cause) => return Err(InlineError::Unreadable { engine, cause }),
            };
        }
    }
    Ok(())
}
