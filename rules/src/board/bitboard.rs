//! Bitboards of as many 64-bit words as the board needs.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

/// A set of squares in `N` words. A square's index is `rank * width + file`.
///
/// Every method is inlined, so that it is compiled with its caller's CPU features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bitboard<const N: usize>([u64; N]);

impl<const N: usize> Bitboard<N> {
    pub const EMPTY: Self = Self([0; N]);
    pub const FULL: Self = Self([!0; N]);

    #[inline(always)]
    fn from_fn(mut word: impl FnMut(usize) -> u64) -> Self {
        let mut words = [0; N];
        for (at, slot) in words.iter_mut().enumerate() {
            *slot = word(at);
        }
        Self(words)
    }

    /// Returns the bitboard whose first word is `word`.
    #[inline(always)]
    pub fn from_word(word: u64) -> Self {
        Self::from_fn(|at| if at == 0 { word } else { 0 })
    }

    #[inline(always)]
    pub fn single(index: usize) -> Self {
        Self::from_fn(|at| u64::from(N == 1 || index / 64 == at) << (index % 64))
    }

    #[inline(always)]
    pub fn contains(&self, index: usize) -> bool {
        self.0[if N == 1 { 0 } else { index / 64 }] >> (index % 64) & 1 != 0
    }

    #[inline(always)]
    pub fn toggle(&mut self, index: usize) {
        self.0[if N == 1 { 0 } else { index / 64 }] ^= 1 << (index % 64);
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) != 0
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        !self.any()
    }

    #[inline(always)]
    pub fn len(self) -> u32 {
        self.0.iter().fold(0, |sum, word| sum + word.count_ones())
    }

    #[inline(always)]
    pub fn first(self) -> Option<usize> {
        self.into_iter().next()
    }

    /// Returns the lowest index in the set that is `start` or more.
    #[inline(always)]
    pub fn first_from(&self, start: usize) -> Option<usize> {
        let at = start / 64;
        let word = self.0.get(at)? & !0 << (start % 64);
        BitIter { words: self.0, at, word }.next()
    }

    /// Returns the highest index in the set, or 0 if it is empty.
    #[inline(always)]
    pub fn last_or_zero(self) -> usize {
        let (mut base, mut word) = (0, self.0[0] | 1);
        for at in 1..N {
            if self.0[at] != 0 {
                (base, word) = (at * 64, self.0[at]);
            }
        }
        base + 63 - word.leading_zeros() as usize
    }

    #[inline(always)]
    pub fn only_last(self) -> Self {
        self & Self::single(self.last_or_zero())
    }

    #[inline(always)]
    pub fn only_first(self) -> Self {
        self & Self::EMPTY.wrapping_sub(self)
    }

    #[inline(always)]
    fn wrapping_sub(self, other: Self) -> Self {
        let mut borrow = false;
        Self::from_fn(|at| {
            let word;
            (word, borrow) = self.0[at].borrowing_sub(other.0[at], borrow);
            word
        })
    }

    /// Returns every index from the last of `below` to the first of `above`, inclusive. An empty
    /// set leaves its end open. This is Michael Hoffmann's obstruction difference.
    #[inline(always)]
    pub fn span(below: Self, above: Self) -> Self {
        above ^ above.wrapping_sub(Self::single(below.last_or_zero()))
    }

    /// Returns the lowest index in both sets, from the word of `low` upwards, or else `high`.
    #[inline(always)]
    pub fn first_shared(&self, other: &Self, low: usize, high: usize) -> usize {
        for at in low / 64..(high / 64 + 1).min(N) {
            let word = self.0[at] & other.0[at];
            if word != 0 {
                return at * 64 + word.trailing_zeros() as usize;
            }
        }
        high
    }

    /// Returns the highest index in both sets, from the word of `high` downwards, or else `low`.
    #[inline(always)]
    pub fn last_shared(&self, other: &Self, low: usize, high: usize) -> usize {
        for at in (low / 64..(high / 64 + 1).min(N)).rev() {
            let word = self.0[at] & other.0[at];
            if word != 0 {
                return at * 64 + word.ilog2() as usize;
            }
        }
        low
    }

    /// Adds `by`, from 1 to 63, to every index.
    #[inline(always)]
    pub fn shift_up(self, by: usize) -> Self {
        Self::from_fn(|at| self.0[at] << by | if at > 0 { self.0[at - 1] >> (64 - by) } else { 0 })
    }

    /// Subtracts `by`, from 1 to 63, from every index.
    #[inline(always)]
    pub fn shift_down(self, by: usize) -> Self {
        Self::from_fn(|at| self.0[at] >> by | self.0.get(at + 1).map_or(0, |w| w << (64 - by)))
    }
}

macro_rules! word_by_word {
    ($Op:ident $op:ident, $OpAssign:ident $op_assign:ident) => {
        impl<const N: usize> $Op for Bitboard<N> {
            type Output = Self;

            #[inline(always)]
            fn $op(self, other: Self) -> Self {
                Self::from_fn(|at| self.0[at].$op(other.0[at]))
            }
        }

        impl<const N: usize> $OpAssign for Bitboard<N> {
            #[inline(always)]
            fn $op_assign(&mut self, other: Self) {
                *self = self.$op(other);
            }
        }
    };
}

word_by_word!(BitAnd bitand, BitAndAssign bitand_assign);
word_by_word!(BitOr bitor, BitOrAssign bitor_assign);
word_by_word!(BitXor bitxor, BitXorAssign bitxor_assign);

impl<const N: usize> Not for Bitboard<N> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self::from_fn(|at| !self.0[at])
    }
}

impl<const N: usize> FromIterator<usize> for Bitboard<N> {
    fn from_iter<I: IntoIterator<Item = usize>>(indexes: I) -> Self {
        let mut set = Self::EMPTY;
        for index in indexes {
            set.0[index / 64] |= 1 << (index % 64);
        }
        set
    }
}

impl<const N: usize> IntoIterator for Bitboard<N> {
    type Item = usize;
    type IntoIter = BitIter<N>;

    #[inline(always)]
    fn into_iter(self) -> BitIter<N> {
        BitIter { words: self.0, at: 0, word: self.0[0] }
    }
}

/// Iterates over a bitboard's indexes, from the lowest.
pub struct BitIter<const N: usize> {
    words: [u64; N],
    at: usize,
    word: u64,
}

impl<const N: usize> Iterator for BitIter<N> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.word == 0 {
            if self.at + 1 >= N {
                return None;
            }
            self.at += 1;
            self.word = self.words[self.at];
        }
        let index = self.at * 64 + self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some(index)
    }
}
