//! Putting the values that a tournament file names into the tournament.

use std::path::Path;

use rookery_engines::{Bot, Values};
use rookery_tournament::{Program, Tournament};

/// Replaces each path in a built-in bot's option `Values` with what it holds. The bot then needs
/// no file on any worker, and is rated by what it has learned. Paths start from `base`.
///
/// # Errors
/// A sentence that names an engine whose values cannot be read, or fit none of its boards.
pub fn inline_values(tournament: &mut Tournament, base: &Path) -> Result<(), String> {
    for engine in &mut tournament.engines {
        let Program::Builtin(builtin) = &engine.program else { continue };
        if !Bot::from_name(&builtin.name).is_some_and(Bot::searches) {
            continue;
        }
        let configurations = tournament.boards.iter().map(|board| board.configuration.clone());
        let configurations: Vec<_> =
            configurations.filter(|configuration| engine.plays(configuration.name())).collect();
        let options = engine.options.iter_mut();
        for (_, text) in options.filter(|(name, _)| name.eq_ignore_ascii_case(Values::OPTION)) {
            let cause = match Values::inline(text, base, &configurations) {
                Ok(Some(inlined)) => {
                    *text = inlined;
                    continue;
                }
                Ok(None) => "none are for a board that it plays; run `rookery board train`".into(),
                Err(cause) => cause.to_string(),
            };
            return Err(format!("engine {:?}: {}: {cause}", engine.name, Values::OPTION));
        }
    }
    Ok(())
}
