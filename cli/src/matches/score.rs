//! The score of a match. Pairs are formed by index, in whatever order their games end.

use std::{collections::HashMap, hash::BuildHasher};

use foldhash::quality::FixedState;
use rookery_stats::{EloEstimate, RepeatClusters, Sample};
use rookery_tournament::GameRecord;

use super::game;

/// One engine's counts of games (lost, drawn, won) and of pairs (0 to 2 points).
#[derive(Clone, Copy, Default)]
pub struct ResultCounts {
    pub games: [u64; 3],
    pub pairs: [u64; 5],
    /// The 1–1 pairs that were two draws, not a win and a loss.
    pub double_draws: u64,
}

impl ResultCounts {
    fn add(&mut self, half_points: &[usize]) {
        half_points.iter().for_each(|&points| self.games[points] += 1);
        if let [first, second] = half_points {
            self.pairs[first + second] += 1;
            self.double_draws += u64::from(half_points == [1, 1]);
        }
    }

    pub fn game_count(&self) -> u64 {
        self.games.iter().sum()
    }

    pub fn points(&self) -> f64 {
        self.games[2] as f64 + self.games[1] as f64 / 2.0
    }

    /// Returns the mean points per game, from 0 to 1.
    pub fn score(&self) -> f64 {
        self.points() / self.game_count().max(1) as f64
    }
}

#[derive(Default)]
pub struct Scoreboard {
    pub pentanomial: bool,
    numbers: HashMap<String, usize>,
    /// Each engine's results against all opponents. Engines are numbered in command-line order.
    pub totals: Vec<ResultCounts>,
    /// Each engine's repeated games, which widen its error bars.
    repeats: Vec<RepeatClusters>,
    /// For each two engines, the game results of the lower-numbered one.
    head_to_head: HashMap<[usize; 2], ResultCounts>,
    /// For each half-finished pair, the lower-numbered engine's half points and the game's fingerprint.
    unpaired: HashMap<u64, (usize, u64)>,
    /// How many pairs are counted, or how many games if the score is not pentanomial.
    pub counted: u64,
    /// The two engines of the game that was added last.
    pub latest: [usize; 2],
}

impl Scoreboard {
    pub fn new(names: impl Iterator<Item = String>, pentanomial: bool) -> Self {
        let numbers: HashMap<_, _> = names.zip(0..).collect();
        let totals = vec![ResultCounts::default(); numbers.len()];
        let repeats = vec![RepeatClusters::default(); numbers.len()];
        Self { pentanomial, numbers, totals, repeats, latest: [0, 1], ..Self::default() }
    }

    pub fn head_to_head(&self, engines: [usize; 2]) -> ResultCounts {
        self.head_to_head.get(&engines).copied().unwrap_or_default()
    }

    pub fn sample(&self, counts: &ResultCounts) -> Sample {
        if self.pentanomial { Sample::Pairs(counts.pairs) } else { Sample::Games(counts.games) }
    }

    /// Estimates an engine's Elo difference from its opponents.
    pub fn estimate(&self, engine: usize) -> EloEstimate {
        EloEstimate::with_repeats(self.sample(&self.totals[engine]), &self.repeats[engine])
    }

    /// Adds a game. Returns false if the totals are unchanged, because the game's pair is incomplete.
    pub fn add(&mut self, record: &GameRecord) -> bool {
        let GameRecord { engines, start, transcript, .. } = record;
        let whole_game = (engines, start.fen(), &transcript.moves, &transcript.outcome.places);
        let fingerprint = FixedState::default().hash_one(whole_game);
        for (engines, points) in self.encounters(record) {
            self.latest = engines;
            self.head_to_head.entry(engines).or_default().add(&[points]);
            if !self.pentanomial {
                self.count(engines, &mut [points], &[fingerprint]);
            } else if let Some((other, other_fingerprint)) =
                self.unpaired.remove(&(record.index / 2))
            {
                self.count(engines, &mut [other, points], &[other_fingerprint, fingerprint]);
            } else {
                self.unpaired.insert(record.index / 2, (points, fingerprint));
                return false;
            }
        }
        self.counted += 1;
        true
    }

    fn count(&mut self, engines: [usize; 2], half_points: &mut [usize], fingerprints: &[u64]) {
        for engine in engines {
            let score = half_points.iter().sum::<usize>() as f32 / (2 * half_points.len()) as f32;
            self.totals[engine].add(half_points);
            self.repeats[engine].add(score, fingerprints.iter().copied());
            half_points.iter_mut().for_each(|points| *points = 2 - *points);
        }
    }

    /// Returns each two engines of a game, with the lower-numbered one's half points. An engine
    /// that plays several teams counts its best place.
    fn encounters(&self, record: &GameRecord) -> Vec<([usize; 2], usize)> {
        let numbered = |(name, place)| Some((*self.numbers.get::<str>(name)?, place));
        let mut sides: Vec<_> = game::sides(record).filter_map(numbered).collect();
        sides.sort_unstable();
        sides.dedup_by_key(|(engine, _)| *engine);
        let mut encounters = Vec::new();
        for (at, &(first, place)) in sides.iter().enumerate() {
            for (second, other) in &sides[at + 1..] {
                let half_points = usize::from(place <= *other) + usize::from(place < *other);
                encounters.push(([first, *second], half_points));
            }
        }
        encounters
    }
}
