//! Checking the names, labels and reasons that callers type.

use crate::logic::error::Invalid;

/// Returns the text without surrounding spaces, if it is one line of at most `max_chars`. `what` names it in the error.
pub fn one_line(what: &'static str, text: &str, max_chars: usize) -> Result<String, Invalid> {
    let text = text.trim();
    let is_valid =
        (1..=max_chars).contains(&text.chars().count()) && !text.contains(char::is_control);
    is_valid.then(|| text.to_owned()).ok_or(Invalid::Line(what, max_chars))
}
