//! Parsing TOML, with complaints that say what to fix.

use serde::de;

use crate::file::{LoadError, suggest, text::Text};

pub fn parse<T: de::DeserializeOwned>(text: &Text) -> Result<T, LoadError> {
    toml::from_str(text.content()).map_err(|error| {
        let message = explain(error.message());
        match error.span() {
            Some(span) => text
                .error_at(span.start, format_args!("{message}{}", hint(text.line_at(span.start)))),
            None => LoadError::in_file(text.path(), None, message),
        }
    })
}

/// A hint for the slips that TOML's own complaint does not make plain.
fn hint(line: &str) -> &'static str {
    let bare_value =
        line.split_once('=').is_some_and(|(_, value)| !value.contains(['"', '\'', '[', '{']));
    if line.contains(['\u{a0}', '\u{201c}', '\u{201d}', '\u{2018}', '\u{2019}']) {
        "; the line has a no-break space or a curly quote, so type those again as plain ones"
    } else if bare_value && line.trim_start().starts_with("time_control") {
        "; put the time control in quotes, as in `time_control = \"10+0.1\"`"
    } else {
        ""
    }
}

/// Puts serde's complaints in the words of someone who edits the file.
fn explain(message: &str) -> String {
    const TOP_KEYS: [&str; 10] = [
        "format",
        "configurations",
        "rounds",
        "time_control",
        "seed",
        "priority",
        "openings",
        "scale_time",
        "max_faults",
        "start_timeout",
    ];
    let Some(rest) = message.strip_prefix("unknown field ") else {
        return message
            .replace("missing field", "missing key")
            .replace("expected u32", "expected a whole number from 0 to 4294967295")
            .replace("expected u64", "expected a whole number from 0")
            .replace("a nonzero u32", "a whole number from 1")
            .replace("a nonzero u64", "a whole number from 1")
            .replace("expected i32", "expected a whole number")
            .replace("expected f64", "expected a number")
            .replace("expected a sequence", "expected a list in square brackets");
    };
    let mut quoted = rest.split('`').skip(1).step_by(2);
    let key = quoted.next().unwrap_or_default();
    let known: Vec<_> = quoted.collect();
    // A `bot.toml` has no such keys to move: it is the one with `files` but no `name`.
    let is_a_bots = known.contains(&"files") && !known.contains(&"name");
    if TOP_KEYS.contains(&key) && !is_a_bots {
        return format!(
            "unknown key `{key}` in this table; move it above the first [table] of the file"
        );
    }
    format!("unknown key `{key}`; {}", suggest(key, &known))
}
