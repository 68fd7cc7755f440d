//! Finding the parts of one game in PGN text, as programs and people write it.
//!
//! Individual moves are not parsed here, since rating a million games needs only their tags.

mod cut;
mod tags;

use std::ops::Range;

use memchr::{memchr2, memchr2_iter};
use wide::u8x16;

pub(super) use self::cut::cut_near_end;
use self::tags::{begins_a_header, split_tag, split_usual_tag};
use super::{ResultTag, tokens};

/// Where the parts of a game lie in its text.
#[derive(Clone, Debug, Default)]
pub(super) struct GameSpans {
    pub tags: Vec<Tag>,
    /// The main line, split at comments, variations and line ends.
    pub movetext: Vec<Range<usize>>,
    /// How many spans of `movetext` come before the last `{book}` comment.
    pub book_spans: usize,
    /// The result that follows the moves.
    pub result: Option<ResultTag>,
    /// The offset of a `{` or `(` that is never closed, and so hides the rest of the game.
    pub unclosed: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Tag {
    /// The offset of the tag's `[`.
    pub start: usize,
    pub name: Range<usize>,
    /// The value as written, with its escapes.
    pub value: Range<usize>,
}

/// The bytes at which a span of movetext may end: those that open or close something, line ends,
/// and one byte of each way to write a result.
const MAY_END_MOVETEXT: [u8; 14] = *b"{}()[;\n\r*-/:\xe2\xbd";

/// Finds the parts of the first game in `text`, which is whole lines, and returns its length.
/// Returns `None` if the game may continue beyond `text`, unless `at_eof`.
pub(super) fn game(text: &[u8], at_eof: bool, parts: &mut GameSpans) -> Option<usize> {
    parts.tags.clear();
    parts.movetext.clear();
    (parts.book_spans, parts.result, parts.unclosed) = (0, None, None);
    let mut scanner = Scanner {
        text,
        at_eof,
        at: 0,
        parts,
        open_variations: 0,
        has_moves: false,
        checked_spans: 0,
    };
    (scanner.scan() || at_eof).then_some(scanner.at)
}

struct Scanner<'a> {
    text: &'a [u8],
    at_eof: bool,
    at: usize,
    parts: &'a mut GameSpans,
    open_variations: usize,
    /// Whether the first `checked_spans` of the movetext hold a move, and not only stray words.
    has_moves: bool,
    checked_spans: usize,
}

impl Scanner<'_> {
    /// Scans one game. This and each step that it calls return true if the game has ended.
    fn scan(&mut self) -> bool {
        while let Some(&byte) = self.text.get(self.at) {
            let has_ended = match byte {
                // Old files end with Ctrl-Z, and some are padded with NULs.
                ..=b' ' | b'}' => self.skip(1),
                b';' => self.skip(self.line().len()),
                b'%' if self.is_at_line_start() => self.skip(self.line().len()),
                b'[' => self.tag(),
                b'{' => self.comment(),
                b'(' | b')' => self.bracket(byte),
                _ => self.movetext(),
            };
            if has_ended {
                return true;
            }
        }
        false
    }

    fn skip(&mut self, bytes: usize) -> bool {
        self.at += bytes;
        false
    }

    /// Returns the rest of the current line.
    fn line(&self) -> &[u8] {
        first_line(&self.text[self.at..])
    }

    fn is_at_line_start(&self) -> bool {
        let before = self.text[..self.at].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        matches!(before, None | Some(b'\n' | b'\r'))
    }

    fn has_moves(&mut self) -> bool {
        let new = self.parts.movetext[self.checked_spans..].iter();
        let mut spans = new.filter_map(|span| str::from_utf8(&self.text[span.clone()]).ok());
        self.has_moves = self.has_moves || spans.any(|span| tokens::moves(span).next().is_some());
        self.checked_spans = self.parts.movetext.len();
        self.has_moves
    }

    fn tag(&mut self) -> bool {
        if let Some((tag, end)) = split_usual_tag(self.text, self.at) {
            return self.add_tag(tag, end);
        } else if let Some((tag, end)) = split_tag(self.text, self.at) {
            return self.add_tag(tag, end);
        }
        // A bracket that is not a tag, such as `[#]`, which asks for a diagram.
        let rest = &self.text[self.at + 1..];
        let length = length_before(rest, *b"[]\n\r");
        self.skip(1 + length + usize::from(rest.get(length) == Some(&b']')))
    }

    #[inline(always)]
    fn add_tag(&mut self, tag: Tag, end: usize) -> bool {
        // Most tags follow no movetext, and checking for that here is quicker than calling `has_moves`.
        if !self.parts.movetext.is_empty() && self.has_moves() && !self.is_title()
            || self.begins_another_game(&tag)
        {
            return true;
        }
        // Words before a tag are a title, or the rest of a broken tag.
        self.parts.movetext.clear();
        self.parts.tags.push(tag);
        (self.at, self.checked_spans, self.open_variations) = (end, 0, 0);
        (self.parts.book_spans, self.parts.unclosed, self.has_moves) = (0, None, false);
        false
    }

    fn is_title(&self) -> bool {
        self.parts.tags.is_empty()
            && str::from_utf8(&self.text[..self.at]).is_ok_and(tokens::is_title)
    }

    /// Returns whether `tag` starts a new game after one with only tags, as a repeated name shows.
    #[inline(always)]
    fn begins_another_game(&self, tag: &Tag) -> bool {
        let ([first, ..], [.., last]) = (&self.parts.tags[..], &self.parts.tags[..]) else {
            return false;
        };
        let name = |tag: &Tag| &self.text[tag.name.clone()];
        let has = |wanted: &[u8]| {
            self.parts.tags.iter().take(MAX_COMPARED_TAGS).any(|tag| name(tag) == wanted)
        };
        // A header may repeat a tag such as `Event` by mistake, but hardly after its players or result.
        let names_a_game = || {
            let others = [&b"White"[..], b"Black", b"Result"];
            others.into_iter().any(|other| other != name(tag) && has(other))
        };
        let gap = &self.text[last.value.end..tag.start];
        match gap.len() > 3 && tokens::line_ends(gap) > 1 {
            true => has(name(tag)),
            false => name(first) == name(tag) && name(last) != name(tag) && names_a_game(),
        }
    }

    fn comment(&mut self) -> bool {
        let inside = &self.text[self.at + 1..];
        let is_book = matches!(inside, [b'b' | b'B', b'o', b'o', b'k', after, ..] if !after.is_ascii_alphabetic());
        if is_book && self.open_variations == 0 {
            self.parts.book_spans = self.parts.movetext.len();
        }
        let mut end = None;
        for at in memchr2_iter(b'}', b'[', inside).map(|at| self.at + 1 + at) {
            if self.text[at] == b'}' {
                self.at = at + 1;
                return false;
            } else if begins_a_header(self.text, at, self.at_eof) {
                end = Some(at);
                break;
            }
        }
        self.parts.unclosed.get_or_insert(self.at);
        self.at = end.unwrap_or(self.text.len());
        end.is_some()
    }

    fn bracket(&mut self, bracket: u8) -> bool {
        match (bracket, self.open_variations) {
            (b'(', 0) => self.parts.unclosed = Some(self.at),
            (b')', 1) => self.parts.unclosed = None,
            _ => {}
        }
        self.open_variations = match bracket {
            b'(' => self.open_variations + 1,
            _ => self.open_variations.saturating_sub(1),
        };
        self.skip(1)
    }

    fn movetext(&mut self) -> bool {
        if (self.is_at_first_move() || self.is_after_a_bare_list()) && self.has_moves() {
            return true;
        }
        let (text, start) = (self.text, self.at);
        let (end, result) = loop {
            self.at += length_before(&text[self.at..], MAY_END_MOVETEXT);
            match text[self.at..] {
                // A promotion, as in `e8(Q)`.
                [b'(', b'Q' | b'R' | b'B' | b'N', b')', ..]
                    if text[self.at - 1].is_ascii_digit() =>
                {
                    self.at += 3
                }
                [] | [b'{' | b'}' | b'(' | b')' | b'[' | b';' | b'\n' | b'\r', ..] => {
                    break (self.at, None);
                }
                [b'*', ..] => {
                    self.at += 1;
                    break (self.at - 1, Some(ResultTag::Unfinished));
                }
                _ => {
                    let word = word_around(text, start, self.at);
                    self.at = word.end;
                    if let Some(result) = tokens::result(&text[word.clone()]) {
                        break (word.start, Some(result));
                    }
                }
            }
        };
        if self.open_variations > 0 {
            return false;
        }
        self.parts.movetext.push(start..end);
        self.parts.result = result;
        result.is_some()
    }

    /// Returns whether a blank line has ended a game that has neither tags nor move numbers.
    fn is_after_a_bare_list(&self) -> bool {
        let ([], [first, ..]) = (&self.parts.tags[..], &self.parts.movetext[..]) else {
            return false;
        };
        follows_a_blank_line(self.text, self.at)
            && self.open_variations == 0
            && str::from_utf8(&self.text[first.start..first.end.min(first.start + MAX_MOVE_BYTES)])
                .is_ok_and(tokens::starts_with_a_move)
    }

    /// Returns whether a line starts with `1.`, which begins the next game in a book without tags.
    fn is_at_first_move(&self) -> bool {
        let Some(after) = self.text[self.at..].strip_prefix(b"1.") else { return false };
        let after = after.trim_ascii_start();
        let is_blacks = after.starts_with(b".") || after.starts_with("…".as_bytes());
        !is_blacks && self.open_variations == 0 && self.is_at_line_start()
    }
}

/// Keeps a header with very many tags from taking quadratic time.
const MAX_COMPARED_TAGS: usize = 64;
const MAX_MOVE_BYTES: usize = 8;

/// Returns the length of the text before the first byte that is one of `ends`.
#[inline(always)]
fn length_before<const N: usize>(text: &[u8], ends: [u8; N]) -> usize {
    // Most of a file passes through this loop, so it tests sixteen bytes at a time.
    let (chunks, rest) = text.as_chunks();
    for (number, &chunk) in chunks.iter().enumerate() {
        let equal = |found, &end| found | u8x16::from_array(chunk).simd_eq(u8x16::splat(end));
        let found = ends.iter().fold(u8x16::splat(0), equal).to_bitmask();
        if found != 0 {
            return number * chunk.len() + found.trailing_zeros() as usize;
        }
    }
    let in_rest = rest.iter().position(|byte| ends.contains(byte));
    text.len() - rest.len() + in_rest.unwrap_or(rest.len())
}

fn follows_a_blank_line(text: &[u8], at: usize) -> bool {
    tokens::line_ends(&text[text[..at].trim_ascii_end().len()..at]) > 1
}

fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
}

/// Returns the word that holds the byte at `at`, and starts no earlier than `start`.
fn word_around(text: &[u8], start: usize, at: usize) -> Range<usize> {
    let is_outside = |byte: &u8| *byte <= b' ' || b"{}()[;*".contains(byte);
    let first =
        text[start..at].iter().rposition(is_outside).map_or(start, |before| start + before + 1);
    first..text[at..].iter().position(is_outside).map_or(text.len(), |length| at + length)
}
