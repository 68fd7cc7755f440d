//! Adaptive pairing: choosing the games that add most information about a ranking.

use std::collections::{BinaryHeap, HashMap};
use std::f64::consts::PI;

use crate::{JobTally, Ratings, elo::ELO_PER_LOGIT};

/// Engines are paired only if they are at most this many ranks apart.
const MAX_RANK_GAP: usize = 12;
/// The exponent on a game's information. Higher values prefer games between close engines.
const CLOSENESS: f64 = 0.8;
/// The variance, in log-odds, of a gap between engines that no games connect.
const UNKNOWN_VARIANCE: f64 = 100.0;
/// The least information that a game is assumed to have added. Without it, a pair with a perfect
/// score, whose variance never falls, would be chosen for every game.
const MIN_INFORMATION: f64 = 0.01;
/// Each step adds this fraction of the games played so far.
const GROWTH: f64 = 0.15;

/// Returns how many games to play before pairing again. Short steps use results sooner, and long
/// ones keep more workers busy.
pub fn step_games(engines: usize, teams: usize, games_so_far: u64) -> u64 {
    ((engines * teams) as u64).max((games_so_far as f64 * GROWTH) as u64)
}

/// Chooses the pairings of one step, allowing for the information that earlier choices will add.
#[derive(Debug)]
pub struct Matchmaker<'a> {
    ratings: &'a Ratings,
    /// By pair of engines, the games played so far.
    pair_games: HashMap<(usize, usize), u64>,
    /// The information that this step will add, by engine and by pair.
    to_engine: Vec<f64>,
    to_pair: HashMap<(usize, usize), f64>,
    /// By engine, the part of its gaps' variance that any of its games reduces.
    own_variance: Vec<f64>,
}

impl<'a> Matchmaker<'a> {
    /// Starts a step. `ratings` must have been computed from `tallies`.
    pub fn new(ratings: &'a Ratings, tallies: &[JobTally]) -> Self {
        let mut pair_games = HashMap::new();
        for tally in tallies {
            for pair in tally.games.iter().flat_map(|game| pairs(&game.engines)) {
                *pair_games.entry(pair).or_default() += tally.count;
            }
        }
        let [to_engine, own_variance] = [(); 2].map(|()| vec![0.0; ratings.engines.len()]);
        Self { ratings, pair_games, to_engine, to_pair: HashMap::new(), own_variance }
    }

    /// Chooses `count` groups of `entrants`, each to play `openings` openings in every rotation on
    /// a board with `teams` teams. A group has one engine a team, or all entrants if too few.
    ///
    /// # Panics
    /// An entrant is not among the rated engines.
    pub fn choose(
        &mut self,
        entrants: &[usize],
        teams: usize,
        count: usize,
        openings: u64,
    ) -> Vec<Vec<usize>> {
        let mut ranked = entrants.to_vec();
        ranked.sort_by(|&a, &b| self.strength(b).total_cmp(&self.strength(a)));
        let max_gap = MAX_RANK_GAP.max(teams);
        let near = |rank: usize| rank.saturating_sub(max_gap)..ranked.len().min(rank + max_gap + 1);
        for (rank, &engine) in ranked.iter().enumerate() {
            let others = near(rank).filter(|&other| other != rank);
            let gaps = others.map(|other| self.variance(engine, ranked[other]));
            self.own_variance[engine] = gaps.fold(UNKNOWN_VARIANCE, f64::min) / 2.0;
        }

        // Gains are never negative, so their bit patterns sort in the same order.
        let entry =
            |this: &Self, a: usize, b: usize| (this.gain(ranked[a], ranked[b]).to_bits(), a, b);
        let candidates = (0..ranked.len()).flat_map(|a| (a + 1..near(a).end).map(move |b| (a, b)));
        let mut best: BinaryHeap<_> = candidates.map(|(a, b)| entry(self, a, b)).collect();
        let mut groups = Vec::new();
        while let Some(queued @ (_, a, b)) = best.pop().filter(|_| groups.len() < count) {
            // Gains only fall, so the top entry is the best if its gain is still current.
            if entry(self, a, b) >= queued {
                let group = self.fill(vec![ranked[a], ranked[b]], &ranked[near(a)], teams);
                self.schedule(&group, openings as f64 * teams as f64 * 3.0 / (teams + 1) as f64);
                groups.push(group);
            }
            best.push(entry(self, a, b));
        }
        groups
    }

    fn fill(&self, mut group: Vec<usize>, nearby: &[usize], teams: usize) -> Vec<usize> {
        while group.len() < teams {
            let gain = |engine| group.iter().map(|&member| self.gain(member, engine)).sum::<f64>();
            let others = nearby.iter().copied().filter(|engine| !group.contains(engine));
            let Some(best) = others.max_by(|&a, &b| gain(a).total_cmp(&gain(b))) else { break };
            group.push(best);
        }
        group
    }

    /// Records the information that `weight` games between each pair of `group` will add.
    fn schedule(&mut self, group: &[usize], weight: f64) {
        for (a, b) in pairs(group) {
            let information = weight * self.information(a, b);
            self.to_engine[a] += information;
            self.to_engine[b] += information;
            *self.to_pair.entry((a, b)).or_default() += information;
        }
    }

    /// Returns the value of one more game between `a` and `b`, after those already chosen.
    fn gain(&self, a: usize, b: usize) -> f64 {
        let direct = self.to_pair.get(&ordered(a, b)).copied().unwrap_or(0.0);
        let variance = self.variance(a, b);
        let saved = |engine: usize| {
            let own = self.own_variance[engine].min(variance / 2.0);
            own - own / (1.0 + own * (self.to_engine[engine] - direct))
        };
        let left = (variance - saved(a) - saved(b)).max(0.0);
        self.information(a, b).powf(CLOSENESS) * left / (1.0 + left * direct)
    }

    /// Returns a game's Fisher information p(1 − p), with p shrunk towards ½ by the uncertainty.
    fn information(&self, a: usize, b: usize) -> f64 {
        let gap = self.strength(a) - self.strength(b);
        let p = 1.0 / (1.0 + (gap / (1.0 + PI * self.variance(a, b) / 8.0).sqrt()).exp());
        p * (1.0 - p)
    }

    fn variance(&self, a: usize, b: usize) -> f64 {
        let games = self.pair_games.get(&ordered(a, b)).copied().unwrap_or(0);
        let most = (games as f64 * MIN_INFORMATION).recip().min(UNKNOWN_VARIANCE);
        self.ratings.modelled_gap_variance(a, b).map_or(most, |variance| variance.clamp(0.0, most))
    }

    fn strength(&self, engine: usize) -> f64 {
        self.ratings.elo_or_zero(engine) / ELO_PER_LOGIT
    }
}

fn ordered(a: usize, b: usize) -> (usize, usize) {
    (a.min(b), a.max(b))
}

fn pairs(group: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    let with_earlier = |(at, &a): (usize, &usize)| group[..at].iter().map(move |&b| ordered(a, b));
    group.iter().enumerate().flat_map(with_earlier).filter(|(a, b)| a != b)
}
