//! An engine's bytes as words to parse, or as a line to show.

/// Splits a line at any white space.
pub(crate) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Parses a word, if there is one.
pub(crate) fn parse<T: std::str::FromStr>(word: Option<&[u8]>) -> Option<T> {
    str::from_utf8(word?).ok()?.parse().ok()
}

/// Returns `bytes` as one line with no control characters, cut to about `limit` bytes.
pub(crate) fn one_line(bytes: &[u8], limit: usize) -> String {
    let text = String::from_utf8_lossy(bytes.trim_ascii_end());
    let kept = &text[..text.floor_char_boundary(limit)];
    let ellipsis = if kept.len() < text.len() { "..." } else { "" };
    kept.replace(char::is_control, " ") + ellipsis
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_become_one_short_line() {
        assert_eq!(one_line(b"caf\xe9\tau\x1blait\r", 40), "caf\u{fffd} au lait");
        assert_eq!(one_line("aé".as_bytes(), 2), "a...");
    }
}
