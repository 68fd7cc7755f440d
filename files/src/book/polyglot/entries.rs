//! A Polyglot file: entries of 16 bytes, sorted by key. Errors give an entry's number as the line.

use std::io::{self, Read};

use rookery_rules::{Kind, Move, Piece, Position, Square};

use crate::book::{BookCause, BookError, content::Content};

const ENTRY_BYTES: usize = 16;
/// One key in this many is kept in memory, so that a position lookup costs one small read.
const BLOCK_ENTRIES: usize = 128;
const BLOCK_BYTES: usize = BLOCK_ENTRIES * ENTRY_BYTES;
/// More than any position has legal moves.
const MAX_ENTRIES_PER_KEY: usize = 256;

#[derive(Clone, Copy)]
pub struct Entry {
    pub number: usize,
    key: u64,
    code: u16,
    pub weight: u16,
}

impl Entry {
    fn new(number: usize, bytes: &[u8; ENTRY_BYTES]) -> Self {
        let all = u128::from_be_bytes(*bytes);
        let (key, code, weight) = ((all >> 64) as u64, (all >> 48) as u16, (all >> 32) as u16);
        Self { number, key, code, weight }
    }

    /// Returns the entry's move, if it is legal.
    pub fn move_in(self, position: &Position) -> Option<Move> {
        let field = |shift: u16| usize::from(self.code >> shift & 7);
        let (from, mut to) = (Square::new(field(6), field(9))?, Square::new(field(0), field(3))?);
        let promotions = [Kind::Knight, Kind::Bishop, Kind::Rook, Kind::Queen];
        let promotion = match field(12) {
            0 => None,
            number => Some(*promotions.get(number - 1)?),
        };
        // Castling is written as in Chess960: the king takes its own rook.
        let own = |kind| Some(Piece { seat: position.turn(), kind });
        if !position.configuration().is_chess960()
            && position.piece_at(from) == own(Kind::King)
            && position.piece_at(to) == own(Kind::Rook)
        {
            to = Square::new(if to > from { 6 } else { 2 }, to.rank())?;
        }
        position.check(Move::new(from, to, promotion)).ok()
    }
}

#[derive(Debug)]
pub struct Entries {
    content: Content,
    last_keys: Vec<u64>,
}

impl Entries {
    /// Reads the whole file and checks that its keys are sorted, the only sign of a Polyglot book.
    pub fn check(content: Content) -> Result<Self, BookError> {
        let mut entries = Self { content, last_keys: Vec::new() };
        let (mut block, mut last) = (Vec::with_capacity(BLOCK_BYTES), 0);
        let refuse =
            |number, cause: fn(usize) -> BookCause| Err(BookError::at(number, cause(number)));
        loop {
            let at = entries.last_keys.len();
            for entry in entries.read(at, &mut block)? {
                if entry.key < last {
                    return refuse(entry.number, BookCause::EntryOutOfOrder);
                }
                last = entry.key;
            }
            if !block.len().is_multiple_of(ENTRY_BYTES) {
                let number = at * BLOCK_ENTRIES + block.len() / ENTRY_BYTES + 1;
                return refuse(number, BookCause::EntryCutShort);
            }
            if block.is_empty() {
                return Ok(entries);
            }
            entries.last_keys.push(last);
        }
    }

    /// Returns the entries for a position's key, except those with no weight or no move.
    pub fn of(&self, key: u64) -> io::Result<Vec<Entry>> {
        let (mut found, mut block) = (Vec::new(), Vec::with_capacity(BLOCK_BYTES));
        let first = self.last_keys.partition_point(|&last| last < key);
        for (at, &last) in self.last_keys.iter().enumerate().skip(first) {
            found.extend(self.read(at, &mut block)?.filter(|entry| entry.key == key));
            if last > key || found.len() >= MAX_ENTRIES_PER_KEY {
                break;
            }
        }
        found.retain(|entry| entry.weight > 0 && entry.code != 0);
        Ok(found)
    }

    fn read(&self, at: usize, block: &mut Vec<u8>) -> io::Result<impl Iterator<Item = Entry>> {
        block.clear();
        let bytes = self.content.read_from((at * BLOCK_BYTES) as u64);
        bytes.take(BLOCK_BYTES as u64).read_to_end(block)?;
        let numbered = (at * BLOCK_ENTRIES + 1..).zip(block.as_chunks().0);
        Ok(numbered.map(|(number, bytes)| Entry::new(number, bytes)))
    }
}

/// Returns one of the choices, picked by `random` in proportion to their weights.
pub fn by_weight<T>(mut choices: impl Iterator<Item = (T, u16)> + Clone, random: u64) -> Option<T> {
    let total = choices.clone().map(|(_, weight)| u64::from(weight)).sum();
    let (target, mut sum) = (random.checked_rem(total)?, 0);
    choices.find_map(|(choice, weight)| {
        sum += u64::from(weight);
        (sum > target).then_some(choice)
    })
}
