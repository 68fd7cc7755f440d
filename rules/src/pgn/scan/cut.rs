//! Finding where PGN text can be cut, so that each side holds whole games.

use memchr::memrchr_iter;

use super::tags::begins_a_header;
use super::{GameSpans, follows_a_blank_line, game};

/// How many headers [`cut_near_end`] tries from the end, before it scans from the start.
const MAX_TRIED_HEADERS: usize = 3;

/// Returns an offset between two games, near the end of `text`, which is whole lines. Returns `None` if there is none.
pub fn cut_near_end(text: &[u8]) -> Option<usize> {
    let mut parts = GameSpans::default();
    // The first result after a header always ends a game, so a search back from the end saves scanning most of `text`.
    let headers = memrchr_iter(b'[', text)
        .filter(|&at| follows_a_blank_line(text, at) && begins_a_header(text, at, false));
    for start in headers.take(MAX_TRIED_HEADERS) {
        if let Some(length) = game(&text[start..], false, &mut parts)
            && parts.result.is_some()
        {
            return Some(start + length);
        }
    }
    // Some files have no headers, or no results after their moves.
    let (mut scanned, mut cut, mut follows_unclosed) = (0, None, false);
    while let Some(length) = game(&text[scanned..], false, &mut parts) {
        scanned += length;
        // The scanner needs two tags to see where an unclosed comment ends, so the cut must not fall between them.
        let is_only_tags = parts.movetext.is_empty() && parts.unclosed.is_none();
        if !(follows_unclosed && is_only_tags) {
            cut = Some(scanned);
        }
        follows_unclosed = parts.unclosed.is_some();
    }
    cut
}
