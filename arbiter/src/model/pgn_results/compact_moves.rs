//! A game's moves without numbers, marks or spaces, as in `e4e5Nf3`, for comparing games.

use rookery_rules::pgn::Record;

/// 2 for a letter, which begins or continues a move; 1 for a digit, which only continues one.
const CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0_u8);
    while byte.is_ascii() {
        classes[byte as usize] = 2 * byte.is_ascii_alphabetic() as u8 + byte.is_ascii_digit() as u8;
        byte += 1;
    }
    classes
};

/// One game's compacted moves. The buffer is reused for each game.
#[derive(Default)]
pub struct CompactMoves {
    pub all: Vec<u8>,
    /// How many bytes of `all` are moves that the PGN's comments mark as `book`.
    book_bytes: usize,
}

impl CompactMoves {
    pub fn fill(&mut self, game: &Record) {
        self.all.clear();
        self.book_bytes = 0;
        for (spans, span) in (1..).zip(game.movetext()) {
            self.append(span.as_bytes());
            if spans == game.book_spans() {
                self.book_bytes = self.all.len();
            }
        }
    }

    pub fn book(&self) -> &[u8] {
        &self.all[..self.book_bytes]
    }

    fn append(&mut self, text: &[u8]) {
        let (mut end, mut in_move) = (self.all.len(), 0);
        self.all.resize(end + text.len(), 0);
        let all = &mut self.all[..];
        // Most of a file passes through this loop, so it has no branch on the text.
        for &byte in text {
            in_move = (CLASSES[usize::from(byte)] + in_move) >> 1;
            all[end] = byte;
            end += usize::from(in_move);
        }
        self.all.truncate(end);
    }
}
