//! Finding a Windows path whose backslash TOML has read as an escape, as in `"engines\new.exe"`.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The keys whose values are paths, or begin with one.
const PATH_KEYS: [&str; 10] = [
    "board",
    "book",
    "command",
    "configurations",
    "dir",
    "file",
    "files",
    "git",
    "network",
    "syzygy",
];

type Value<'a> = Spanned<DeValue<'a>>;

/// Returns the first path in a table that has an accidental escape. `source` is the text that the table was parsed from.
pub(crate) fn find<'a>(source: &str, table: &'a DeTable) -> Option<&'a Value<'a>> {
    table.iter().find_map(|(key, value)| find_in(source, key.get_ref(), value))
}

fn find_in<'a>(source: &str, key: &str, value: &'a Value) -> Option<&'a Value<'a>> {
    match value.get_ref() {
        // A build's command may well have several lines.
        _ if key == "build" => None,
        DeValue::Table(table) => find(source, table),
        DeValue::Array(items) => items.iter().find_map(|item| find_in(source, key, item)),
        DeValue::String(parsed) => {
            let after_quote = source.get(value.span())?.strip_prefix('"')?;
            let is_multiline = after_quote.starts_with('"');
            let path = path_within(key, after_quote, parsed).filter(|_| !is_multiline)?;
            path.trim_end().contains(char::is_control).then_some(value)
        }
        _ => None,
    }
}

/// Returns the part of a string's `parsed` value that is a path, if it was `typed` with a backslash.
fn path_within<'a>(key: &str, typed: &str, parsed: &'a str) -> Option<&'a str> {
    let (is_path_key, backslashes) = (PATH_KEYS.contains(&key), typed.matches('\\').count());
    let has_drive = typed.get(1..3) == Some(":\\");
    let is_relative = typed.starts_with('.') && typed.trim_start_matches('.').starts_with('\\');
    // Under another key, such as an option's, one backslash is too little to tell a path from `A:\tB`.
    if (has_drive || is_relative) && (is_path_key || backslashes > 1) {
        Some(parsed)
    } else {
        // Only the first word is a path. A command's arguments may hold deliberate escapes.
        parsed.split(' ').next().filter(|_| is_path_key && backslashes > 0)
    }
}
