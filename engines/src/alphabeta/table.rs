//! The transposition table, which threads share without locks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rookery_rules::Move;

use crate::score::{Score, is_decisive};

/// The packed values that stand for a missing move and a missing evaluation.
const NO_MOVE: u64 = (1 << 23) - 1;
const NO_SCORE: Score = -(1 << 23);
const SCORE_BITS: u64 = (1 << 24) - 1;

/// How a stored score relates to the true score.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Upper = 1,
    Lower,
    Exact,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub best: Option<Move>,
    pub score: Score,
    /// The static evaluation for our team, if it was computed.
    pub evaluation: Option<Score>,
    /// From 0 to 127.
    pub depth: i32,
    pub bound: Bound,
}

/// A packed entry. Word 0 holds the move, score, depth, bound and age. Word 1 holds 40 bits of the
/// key and the evaluation, XORed with word 0, so that a torn write matches no key.
#[derive(Default)]
struct Slot([AtomicU64; 2]);

impl Slot {
    /// Returns word 0 and, if the slot holds `key`, the packed evaluation.
    fn read(&self, key: u64) -> (u64, Option<u64>) {
        let data = self.0[0].load(Relaxed);
        let rest = self.0[1].load(Relaxed) ^ data;
        (data, (data != 0 && rest & !SCORE_BITS == key << 24).then_some(rest & SCORE_BITS))
    }
}

pub struct Table {
    buckets: Vec<[Slot; 2]>,
    /// Counts searches, so that entries from earlier searches are replaced first.
    age: u8,
    is_empty: bool,
}

impl Table {
    /// Returns `None` if the memory cannot be allocated.
    pub fn new(megabytes: usize) -> Option<Self> {
        let length = (megabytes.checked_mul(1 << 20)? / size_of::<[Slot; 2]>()).max(1);
        let mut buckets = Vec::new();
        buckets.try_reserve_exact(length).ok()?;
        buckets.resize_with(length, Default::default);
        Some(Self { buckets, age: 0, is_empty: true })
    }

    pub fn clear(&mut self) {
        if !self.is_empty {
            self.buckets.fill_with(Default::default);
        }
        (self.age, self.is_empty) = (0, true);
    }

    pub fn begin_search(&mut self) {
        (self.age, self.is_empty) = (self.age.wrapping_add(1), false);
    }

    pub fn get(&self, key: u64, ply: usize) -> Option<Entry> {
        let found = |slot: &Slot| {
            let (data, evaluation) = slot.read(key);
            Some((data, evaluation?))
        };
        let (data, evaluation) = self.bucket(key).iter().find_map(found)?;
        Some(Entry {
            best: Move::from_bits((data & NO_MOVE) as u32),
            score: shift_mate(unpack(data >> 23), -(ply as Score)),
            evaluation: Some(unpack(evaluation)).filter(|&score| score != NO_SCORE),
            depth: depth(data),
            bound: match data >> 54 & 3 {
                1 => Bound::Upper,
                2 => Bound::Lower,
                _ => Bound::Exact,
            },
        })
    }

    pub fn put(&self, key: u64, ply: usize, entry: &Entry) {
        let staleness = |data: u64| i32::from(self.age.wrapping_sub((data >> 56) as u8));
        let keep_priority = |&(_, (data, own)): &(_, (u64, Option<u64>))| match own {
            Some(_) => i32::MIN,
            None => depth(data) - 4 * staleness(data),
        };
        let [first, second] = self.bucket(key).each_ref().map(|slot| (slot, slot.read(key)));
        let (slot, (old, own)) = std::cmp::min_by_key(first, second, keep_priority);
        let knew_more = staleness(old) == 0 && depth(old) > entry.depth + 3;
        if own.is_some() && knew_more && entry.bound != Bound::Exact {
            return;
        }
        let old_move = if own.is_some() { old & NO_MOVE } else { NO_MOVE };
        // A promotion to a kind that chess lacks does not fit, and reads back as no move.
        let data = entry.best.map_or(old_move, |mv| u64::from(mv.to_bits()) & NO_MOVE)
            | pack(shift_mate(entry.score, ply as Score)) << 23
            | (entry.depth.clamp(0, 127) as u64) << 47
            | (entry.bound as u64) << 54
            | u64::from(self.age) << 56;
        slot.0[0].store(data, Relaxed);
        slot.0[1].store((key << 24 | pack(entry.evaluation.unwrap_or(NO_SCORE))) ^ data, Relaxed);
    }

    fn bucket(&self, key: u64) -> &[Slot; 2] {
        &self.buckets[((u128::from(key) * self.buckets.len() as u128) >> 64) as usize]
    }
}

fn depth(data: u64) -> i32 {
    (data >> 47 & 127) as i32
}

fn pack(score: Score) -> u64 {
    score as u64 & SCORE_BITS
}

fn unpack(bits: u64) -> Score {
    (bits as Score) << 8 >> 8
}

/// Converts a mate score between distance from the root and distance from the stored position.
fn shift_mate(score: Score, plies: Score) -> Score {
    if is_decisive(score) { score + score.signum() * plies } else { score }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::score::WIN;

    #[test]
    fn an_entry_comes_back_whole_with_a_loss_counted_from_its_own_ply() {
        let table = Table::new(1).unwrap();
        let best = "z26a1q".parse().ok();
        let bound = Bound::Lower;
        table.put(7, 4, &Entry { best, score: 9 - WIN, evaluation: Some(-35), depth: 64, bound });
        let entry = table.get(7, 2).unwrap();
        assert_eq!((entry.best, entry.score, entry.evaluation), (best, 7 - WIN, Some(-35)));
        assert!(entry.depth == 64 && entry.bound == bound && table.get(8, 2).is_none());
    }
}
