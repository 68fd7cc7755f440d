//! A seeded permutation that takes no memory.

/// Small books need many rounds to be shuffled evenly, and a round costs a nanosecond or two.
const ROUNDS: usize = 16;

/// A Feistel network permutes the numbers of an even count of bits. Applying it again until the
/// result is in range (cycle walking) narrows that to a permutation of `0..count`.
#[derive(Debug)]
pub(super) struct Shuffle {
    count: u64,
    half_bits: u32,
    keys: [u64; ROUNDS],
}

impl Shuffle {
    pub fn new(count: u64, seed: u64) -> Self {
        let mut hasher = blake3::Hasher::new_derive_key("rookery book shuffle 1");
        let mut stream = hasher.update(&seed.to_le_bytes()).finalize_xof();
        let keys = [(); ROUNDS].map(|()| {
            let mut bytes = [0; 8];
            stream.fill(&mut bytes);
            u64::from_le_bytes(bytes)
        });
        Self { count, half_bits: (count.max(16).ilog2() + 1).div_ceil(2), keys }
    }

    /// Returns the index of the opening that is played `turn`th. `turn` must be below the count.
    pub fn place(&self, turn: u64) -> u64 {
        let mut place = self.permute(turn);
        while place >= self.count {
            place = self.permute(place);
        }
        place
    }

    fn permute(&self, number: u64) -> u64 {
        let mask = (1 << self.half_bits) - 1;
        let (mut left, mut right) = (number >> self.half_bits, number & mask);
        for key in self.keys {
            (left, right) = (right, left ^ (mix(right ^ key) & mask));
        }
        left << self.half_bits | right
    }
}

/// Returns the finaliser of SplitMix64.
fn mix(x: u64) -> u64 {
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opening_comes_exactly_once_whatever_the_count() {
        for count in (1..70).chain([255, 256, 257, 1_023, 1_024, 1_025]) {
            let shuffle = Shuffle::new(count, count);
            let mut places: Vec<_> = (0..count).map(|turn| shuffle.place(turn)).collect();
            places.sort_unstable();
            assert_eq!(places, (0..count).collect::<Vec<_>>());
        }
    }

    #[test]
    fn each_opening_is_as_likely_as_any_other_to_come_first() {
        let mut firsts = [0; 5];
        (0..5_000).for_each(|seed| firsts[Shuffle::new(5, seed).place(0) as usize] += 1);
        // The standard deviation is 28.
        assert!(firsts.iter().all(|times| (900..1_100).contains(times)), "{firsts:?}");
    }
}
