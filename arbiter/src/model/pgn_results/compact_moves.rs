//! A game's moves without numbers, marks or spaces, as in `e4e5Nf3`, for comparing games.

use std::num::NonZero;
use std::ops::Range;

use rookery_rules::pgn::Record;
use wide::u8x16;

/// Most of a file passes through this module, so it takes text in blocks, with one bit of a mask for each byte.
const BLOCK_BYTES: usize = u64::BITS as usize;
/// A run of kept bytes is copied in pieces of at most this length.
const PIECE_BYTES: usize = 16;
/// A bit for each offset in a block that is a multiple of `PIECE_BYTES`.
const PIECE_STARTS: u64 = 0x0001_0001_0001_0001;

/// One game's compacted moves. The buffers are reused for each game.
#[derive(Default)]
pub struct CompactMoves {
    pub all: Vec<u8>,
    /// How many bytes of `all` are moves that the PGN's comments mark as `book`.
    book_bytes: usize,
    joined_text: Vec<u8>,
}

impl CompactMoves {
    pub fn fill(&mut self, game: &Record) {
        self.all.clear();
        self.append(game.movetext().take(game.book_spans()));
        self.book_bytes = self.all.len();
        self.append(game.movetext().skip(game.book_spans()));
    }

    pub fn book(&self) -> &[u8] {
        &self.all[..self.book_bytes]
    }

    /// Appends every letter, and every run of digits that follows a letter.
    fn append<'a>(&mut self, spans: impl Iterator<Item = &'a str>) {
        let text = &mut self.joined_text;
        text.clear();
        for span in spans {
            text.extend_from_slice(span.as_bytes());
            text.push(b' ');
        }
        // Copying a whole piece is quicker than copying part of one, so both buffers have room to spare.
        text.resize(text.len().next_multiple_of(BLOCK_BYTES) + PIECE_BYTES, b' ');
        let mut length = self.all.len();
        self.all.resize(length + text.len(), 0);

        let (all, mut previous_is_kept) = (&mut self.all[..], 0);
        for (number, block) in text.as_chunks().0.iter().enumerate() {
            let letters = bytes_in_range(block, b'a', b'z') | bytes_in_range(block, b'A', b'Z');
            let digits = bytes_in_range(block, b'0', b'9');
            let after_a_letter = digits & (letters << 1 | previous_is_kept);
            // The carry of this sum clears each run of digits that follows a letter.
            let other_digits = digits.wrapping_add(after_a_letter);
            let kept = letters | (digits & !other_digits);
            previous_is_kept = kept >> (BLOCK_BYTES - 1);

            let source = &text[number * BLOCK_BYTES..][..BLOCK_BYTES + PIECE_BYTES];
            for piece in pieces(kept) {
                all[length..][..PIECE_BYTES].copy_from_slice(&source[piece.start..][..PIECE_BYTES]);
                length += piece.end - piece.start;
            }
        }
        self.all.truncate(length);
    }
}

/// Returns the runs of ones in a mask, split at [`PIECE_STARTS`].
#[inline(always)]
fn pieces(mask: u64) -> impl Iterator<Item = Range<usize>> {
    let mut firsts = mask & (!(mask << 1) | PIECE_STARTS);
    let mut lasts = mask & (!(mask >> 1) | PIECE_STARTS >> 1);
    std::iter::from_fn(move || {
        let first = NonZero::new(firsts)?.trailing_zeros() as usize;
        let last = lasts.trailing_zeros() as usize;
        (firsts, lasts) = (firsts & (firsts - 1), lasts & (lasts - 1));
        Some(first..last + 1)
    })
}

/// Returns a bit for each byte of `block` that is from `first` to `last`.
#[inline(always)]
fn bytes_in_range(block: &[u8; BLOCK_BYTES], first: u8, last: u8) -> u64 {
    let mut mask = 0;
    for (number, &chunk) in block.as_chunks().0.iter().enumerate() {
        let offsets = u8x16::from_array(chunk) - u8x16::splat(first);
        let is_within = offsets.min(u8x16::splat(last - first)).simd_eq(offsets);
        mask |= u64::from(is_within.to_bitmask()) << (number * chunk.len());
    }
    mask
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_is_kept_whole_wherever_a_block_ends() {
        for indent in 0..2 * BLOCK_BYTES {
            let text =
                format!("{}9. Nb1d2! 10...a10a12 $14 11.O-O e8=Q+ \u{bd} 7", " ".repeat(indent));
            let mut moves = CompactMoves::default();
            moves.append([&*text, "12. Zz abcdefgh12345678abcdefgh12345678abcd", "9"].into_iter());
            assert_eq!(
                str::from_utf8(&moves.all),
                Ok("Nb1d2a10a12OOe8QZzabcdefgh12345678abcdefgh12345678abcd")
            );
        }
    }
}
