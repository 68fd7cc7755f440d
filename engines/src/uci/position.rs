//! The `position` command.

use super::{error::CommandError, options::Options, split_at_word};
use crate::history::History;

/// The game that the last `position` described.
pub enum CurrentPosition {
    /// No `position` has arrived since the game was selected, so the start position applies.
    Start,
    /// The last `position` was invalid, so `go` gets no move.
    Refused,
    /// The text of the last `position`, and the game that it describes.
    Known { command: String, history: History },
}

impl CurrentPosition {
    /// Applies the text after `position`. Runners resend the whole game before each move, so if the
    /// text extends the last command, only the new moves are played.
    pub fn set(&mut self, options: &Options, text: &str) -> Result<(), CommandError> {
        let (mut command, mut history) = match std::mem::replace(self, Self::Refused) {
            Self::Known { command, history } if extends(text, &command) => (command, history),
            _ => {
                let start = split_at_word(text, "moves").map_or(text, |(start, _)| start);
                (start.to_owned(), set_up(options, start)?)
            }
        };
        let added = &text[command.len()..];
        for word in added.split_whitespace().skip_while(|&word| word == "moves") {
            let mv = word.parse().and_then(|mv| history.position().check(mv));
            history
                .make(mv.map_err(|reason| CommandError::Move { text: word.to_owned(), reason })?);
        }
        command.push_str(added);
        *self = Self::Known { command, history };
        Ok(())
    }

    pub fn history(&mut self, options: &Options) -> Result<&mut History, CommandError> {
        if let Self::Start = self {
            self.set(options, "startpos")?;
        }
        match self {
            Self::Known { history, .. } => Ok(history),
            _ => Err(CommandError::NoPosition),
        }
    }
}

/// Returns whether `text` is `earlier` plus more moves, and not a longer FEN or last move.
fn extends(text: &str, earlier: &str) -> bool {
    text.strip_prefix(earlier).is_some_and(|added| {
        added.is_empty()
            || added.starts_with(" moves ")
            || added.starts_with(' ') && earlier.contains(" moves")
    })
}

fn set_up(options: &Options, text: &str) -> Result<History, CommandError> {
    let configuration = options.configuration()?;
    Ok(History::new(match split_at_word(text, "fen") {
        Some(("", fen)) => configuration.position(fen.trim())?,
        None if text.trim() == "startpos" => configuration.start(),
        _ => return Err(CommandError::PositionSyntax),
    }))
}
