//! What is kept of one game's text: the tags that ratings need, and its bare moves.

use std::ops::Range;

use rookery_rules::MAX_SEATS;

/// Games that agree for this long are taken to be the same.
const MAX_MOVE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Tag {
    Event,
    Round,
    GameNumber,
    Result,
    Places,
    Variant,
    Board,
    Fen,
    /// The first of the tags that name the players, by seat.
    White,
}

/// 2 for a letter, which begins or continues a move; 1 for a digit, which only continues one.
const CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0_u8);
    while byte.is_ascii() {
        classes[byte as usize] = 2 * byte.is_ascii_alphabetic() as u8 + byte.is_ascii_digit() as u8;
        byte += 1;
    }
    classes
};

const PLAYERS: usize = Tag::White as usize;

/// Its buffers are used again for each game.
#[derive(Default)]
pub struct Skim {
    /// Where it starts; 0 until it has.
    pub line: u64,
    /// The main line. Once stripped, it has no numbers, marks or spaces: `e4e5Nf3`.
    pub moves: Vec<u8>,
    /// How much of `moves` a comment calls `book`.
    pub book: usize,
    has_movetext: bool,
    /// The result that follows the moves.
    pub ending: Option<&'static [u8]>,
    /// Why it cannot be trusted.
    pub fault: Option<&'static str>,
    values: [Vec<u8>; PLAYERS + MAX_SEATS],
    /// A bit for each of `values` that was given.
    given: u32,
}

impl Skim {
    pub fn clear(&mut self) {
        self.moves.clear();
        (self.line, self.book, self.given) = (0, 0, 0);
        (self.has_movetext, self.ending, self.fault) = (false, None, None);
    }

    pub fn tag(&self, tag: Tag) -> Option<&[u8]> {
        self.value(tag as usize)
    }

    pub fn player(&self, seat: usize) -> Option<&[u8]> {
        self.value(PLAYERS + seat)
    }

    fn value(&self, slot: usize) -> Option<&[u8]> {
        (self.given >> slot & 1 == 1).then(|| self.values[slot].trim_ascii())
    }

    /// Whether a tag of this name can only belong to the next game.
    pub fn is_ended_by(&self, name: &[u8]) -> bool {
        self.has_movetext || slot(name).is_some_and(|slot| self.value(slot).is_some())
    }

    /// Keeps the value as it is written, escapes and all.
    pub fn set(&mut self, name: &[u8], value: &[u8]) {
        if let Some(slot) = slot(name) {
            value.clone_into(&mut self.values[slot]);
            self.given |= 1 << slot;
        }
    }

    /// Adds movetext that has no comment or variation in it.
    pub fn add_moves(&mut self, text: &[u8]) {
        self.has_movetext = true;
        let endings: [&[u8]; 5] = [b"1-0", b"0-1", b"1/2-1/2", "½-½".as_bytes(), b"*"];
        self.ending = endings.into_iter().find(|ending| text.ends_with(ending));
        if self.moves.len() < MAX_MOVE_BYTES {
            self.moves.extend_from_slice(text);
            self.moves.push(b' ');
        }
    }

    /// Takes numbers, marks and spaces out of `moves`.
    pub fn strip_moves(&mut self) {
        let book = strip(&mut self.moves, 0..self.book, 0);
        let rest = self.book..self.moves.len();
        let length = strip(&mut self.moves, rest, book);
        self.moves.truncate(length);
        self.book = book;
    }
}

/// Moves the bare moves of `from` down to `to`, and tells where they end.
fn strip(text: &mut [u8], from: Range<usize>, mut to: usize) -> usize {
    let mut in_move = 0;
    // Most of a file passes through this loop, so it has no branch on the text.
    for at in from {
        let byte = text[at];
        in_move = (CLASSES[usize::from(byte)] + in_move) >> 1;
        text[to] = byte;
        to += usize::from(in_move);
    }
    to
}

fn slot(name: &[u8]) -> Option<usize> {
    let tag = match name {
        b"Event" => Tag::Event,
        b"Round" => Tag::Round,
        b"GameNumber" => Tag::GameNumber,
        b"Result" => Tag::Result,
        b"Places" => Tag::Places,
        b"Variant" => Tag::Variant,
        b"OtherChessBoard" => Tag::Board,
        b"FEN" => Tag::Fen,
        b"White" => Tag::White,
        b"Black" => return Some(PLAYERS + 1),
        [b'S', b'e', b'a', b't', number @ ..] => {
            let seat: usize = str::from_utf8(number).ok()?.parse().ok()?;
            return (3..=MAX_SEATS).contains(&seat).then(|| PLAYERS + seat - 1);
        }
        _ => return None,
    };
    Some(tag as usize)
}

/// A tag's value as text: without its escapes, and from Latin-1 if it is not UTF-8.
pub fn decode(value: &[u8]) -> String {
    let text = str::from_utf8(value)
        .map_or_else(|_| value.iter().copied().map(char::from).collect::<String>(), str::to_owned);
    let mut characters = text.chars().peekable();
    let mut plain = String::new();
    while let Some(c) = characters.next() {
        let c = characters.next_if(|next| c == '\\' && matches!(next, '"' | '\\')).unwrap_or(c);
        // A name must not steer the terminal that shows it.
        plain.push(if c.is_control() { ' ' } else { c });
    }
    plain
}
