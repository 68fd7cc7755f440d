//! Finding a tag's name and value, and telling a game's header from tags that a comment quotes.

use memchr::{memchr, memchr2, memchr3_iter};

use super::{Tag, first_line, follows_a_blank_line, length_before};

/// A comment that quotes a header must close within this many bytes of it.
const MAX_QUOTED_BYTES: usize = 4 << 10;

/// Returns whether the `[` at `at`, inside a comment, is really the next game's first tag.
///
/// The tag must start a line, and either come before another tag or stand between a blank line and a move. If the
/// comment closes soon after the tag, the comment only quotes the tag.
pub(super) fn begins_a_header(text: &[u8], at: usize, at_eof: bool) -> bool {
    let starts_a_line = matches!(text[at - 1], b'\n' | b'\r');
    let Some((_, end)) = starts_a_line
        .then(|| split_tag(text, at))
        .flatten()
        .filter(|(tag, _)| text[tag.value.start - 1] == b'"')
    else {
        return false;
    };
    let after = &text[end..];
    let next = text.len() - after.trim_ascii_start().len();
    let is_before_a_tag = text.get(next) == Some(&b'[') && split_tag(text, next).is_some();
    let is_before_a_move = first_line(after).trim_ascii().is_empty()
        && text.get(next).map_or(at_eof, u8::is_ascii_digit);
    (is_before_a_tag || is_before_a_move && follows_a_blank_line(text, at))
        && !may_close_a_comment(after, at_eof)
}

/// Returns whether a `}` comes soon and before any `{`, or may yet come when more is read.
fn may_close_a_comment(text: &[u8], at_eof: bool) -> bool {
    match memchr2(b'{', b'}', &text[..text.len().min(MAX_QUOTED_BYTES)]) {
        Some(brace) => text[brace] == b'}',
        None => !at_eof && text.len() < MAX_QUOTED_BYTES,
    }
}

/// Parses the tag at `start` if it has the usual form, `[Name "value"]` with no escapes. This is only a quicker way to
/// the answer of [`split_tag`].
#[inline(always)]
pub(super) fn split_usual_tag(text: &[u8], start: usize) -> Option<(Tag, usize)> {
    let letters = text[start + 1..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let name = start + 1..start + 1 + letters;
    let rest = text[name.end..].strip_prefix(b" \"").filter(|_| letters > 0)?;
    let (from, length) = (name.end + 2, length_before(rest, *b"\"\\\n\r"));
    let value = from..from + length;
    rest[length..].starts_with(b"\"]").then_some((Tag { start, name, value }, from + length + 2))
}

/// Parses the tag at `start`, even without a quote or bracket. Returns it and its end offset.
pub(super) fn split_tag(text: &[u8], start: usize) -> Option<(Tag, usize)> {
    let run = |from: usize, is_in: fn(&u8) -> bool| {
        from + text[from..].iter().take_while(|byte| is_in(byte)).count()
    };
    let is_space = |byte: &u8| matches!(byte, b' ' | b'\t');
    let name_start = run(start + 1, is_space);
    let name = name_start..run(name_start, |byte| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'+' | b'#' | b'=' | b':' | b'-')
    });
    let opening = run(name.end, is_space);
    let is_quoted = text.get(opening) == Some(&b'"');
    let starts_a_line = matches!(text[..start].last(), None | Some(b'\n' | b'\r'));
    if !text.get(name.start)?.is_ascii_alphabetic()
        || !(is_quoted || starts_a_line && opening > name.end)
    {
        return None;
    }
    let from = opening + usize::from(is_quoted);
    let (length, end) = value_in(&text[from..]);
    Some((Tag { start, name, value: from..from + length }, from + end))
}

/// Returns the length of the tag value that starts `text`, and the offset at which the tag ends.
fn value_in(text: &[u8]) -> (usize, usize) {
    // Programs that escape nothing leave quotes inside values, and backslashes at their end.
    for quote in memchr3_iter(b'"', b'\n', b'\r', text).take_while(|&at| text[at] == b'"') {
        let end = quote + 1 + text[quote + 1..].iter().take_while(|&&byte| byte == b' ').count();
        let is_escaped =
            || text[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
        let ends_its_line = || {
            matches!(text[end + 1..].iter().find(|&&byte| byte != b' '), None | Some(b'\n' | b'\r'))
        };
        if text.get(end) == Some(&b']') && (!is_escaped() || ends_its_line()) {
            return (quote, end + 1);
        }
    }
    let line = first_line(text);
    let value = &line[..memchr(b']', line).unwrap_or(line.len())];
    let value = value.trim_ascii_end();
    (value.strip_suffix(b"\"").unwrap_or(value).len(), line.len())
}
