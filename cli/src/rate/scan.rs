//! Splitting PGN into games.
//!
//! Unlike the reader that replays games, this builds nothing for a move, and survives a fault.

use std::mem;

use memchr::{memchr, memchr_iter};

use super::skim::{Skim, Tag};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const UNCLOSED_COMMENT: &str = "a comment is never closed; add a `}`";

pub struct Scanner<F> {
    visit: F,
    game: Skim,
    /// Tags in a row inside a comment: the next game's, if the comment was cut short.
    suspect: Skim,
    in_comment: bool,
    open_variations: u64,
    pub line: u64,
}

impl<F: FnMut(&mut Skim)> Scanner<F> {
    pub fn new(visit: F) -> Self {
        let (game, suspect) = Default::default();
        Self { visit, game, suspect, in_comment: false, open_variations: 0, line: 0 }
    }

    pub fn read_line(&mut self, number: u64, line: &[u8]) {
        self.line = number;
        let mut rest = line;
        if self.in_comment {
            rest = self.continue_comment(line);
        } else if line.starts_with(b"%") {
            return;
        }
        loop {
            rest = match rest {
                [] | [b';', ..] => return,
                // Old files end with Ctrl-Z.
                [..=b' ', after @ ..] => after,
                [b'[', ..] => self.read_tag(rest),
                [b'{', after @ ..] => {
                    let is_book = matches!(after, [b'b' | b'B', b'o', b'o', b'k', ..]);
                    if is_book && !after.get(4).is_some_and(u8::is_ascii_alphabetic) {
                        self.game.book = self.game.moves.len();
                    }
                    self.skip_comment(after)
                }
                [b'(', after @ ..] => {
                    self.open_variations += 1;
                    after
                }
                [b')', after @ ..] => {
                    self.open_variations = self.open_variations.saturating_sub(1);
                    after
                }
                _ => rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or_else(|| self.read_moves(rest)),
            };
        }
    }

    /// Hands over the game in hand, if there is one.
    pub fn end_game(&mut self) {
        if self.in_comment {
            self.spoil(UNCLOSED_COMMENT);
        }
        if self.game.line > 0 {
            (self.visit)(&mut self.game);
        }
        self.game.clear();
        (self.in_comment, self.open_variations) = (false, 0);
    }

    /// Marks the game in hand as unreadable.
    pub fn spoil(&mut self, fault: &'static str) {
        self.begin();
        self.game.fault.get_or_insert(fault);
    }

    fn begin(&mut self) {
        if self.game.line == 0 {
            self.game.line = self.line.max(1);
        }
    }

    fn read_tag<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
        let Some((name, value, rest)) = split_tag(text) else {
            // A bracket among the moves is a stray mark, and a broken tag matters only if it is missed.
            if self.game.ending.is_some() {
                self.end_game();
            }
            self.begin();
            return memchr(b']', text).map_or(&[], |end| &text[end + 1..]);
        };
        if self.game.is_ended_by(name) {
            self.end_game();
        }
        self.begin();
        self.game.set(name, value);
        rest
    }

    fn read_moves<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
        let (moves, rest) = text.split_at(length_of_moves(text));
        if self.open_variations == 0 {
            if self.game.ending.is_some() {
                self.end_game();
            }
            self.begin();
            self.game.add_moves(moves.trim_ascii_end());
        }
        rest
    }

    fn skip_comment<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
        let end = memchr(b'}', text);
        self.in_comment = end.is_none();
        self.suspect.clear();
        end.map_or(&[], |end| &text[end + 1..])
    }

    fn continue_comment<'a>(&mut self, line: &'a [u8]) -> &'a [u8] {
        let Some((name, value, [])) = split_tag(line.trim_ascii()) else {
            return self.skip_comment(line);
        };
        if self.suspect.line == 0 {
            self.suspect.line = self.line;
        }
        self.suspect.set(name, value);
        let suspect = &self.suspect;
        if suspect.player(0).and(suspect.player(1)).and(suspect.tag(Tag::Result)).is_some() {
            self.end_game();
            mem::swap(&mut self.game, &mut self.suspect);
        }
        &[]
    }
}

/// How much text precedes the first tag, comment or bracket of a variation.
fn length_of_moves(text: &[u8]) -> usize {
    let end = memchr::memchr3(b'{', b'(', b')', text).unwrap_or(text.len());
    memchr::memchr2(b'[', b';', &text[..end]).unwrap_or(end)
}

/// A tag's name, its value as written, and what follows the tag.
fn split_tag(text: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let text = text.strip_prefix(b"[")?;
    let opening = text.iter().position(|byte| matches!(byte, b'"' | b']'))?;
    let (name, rest) = (text[..opening].trim_ascii(), text[opening..].strip_prefix(b"\"")?);
    // Programs that escape nothing leave quotes inside values, and backslashes at their end.
    memchr_iter(b'"', rest).find_map(|end| {
        let after = rest[end + 1..].trim_ascii_start().strip_prefix(b"]")?;
        let backslashes = rest[..end].iter().rev().take_while(|&&byte| byte == b'\\').count();
        (backslashes % 2 == 0 || after.trim_ascii().is_empty()).then(|| (name, &rest[..end], after))
    })
}
