//! How each seat of a configuration scores, once the engines' strength is taken out.

use std::{collections::BTreeMap, f64::consts::SQRT_2};

use crate::{
    elo::{ELO_PER_LOGIT, Ratings},
    results::{GameResult, Layout, Tally, points},
};

/// The 95th percentile of the range of 2 to 16 standard normal variables.
const RANGE_PERCENTILES: [f64; 15] = [
    2.772, 3.314, 3.633, 3.858, 4.030, 4.170, 4.286, 4.387, 4.474, 4.552, 4.622, 4.685, 4.743,
    4.796, 4.845,
];
/// Three unseen pairs of games that went the other way, so that a short run of like results does
/// not pass for certainty.
const PRIOR_SPREAD: f64 = 12.0;
/// How much wider an interval must be to miss a third as often. More than two teams need less.
const THREE_LOOKS: f64 = 2.394 / 1.96;

/// What one configuration's games say of its seats.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Fairness {
    /// All games, forfeited or not.
    pub games: u64,
    /// The games left out of all below, because a forfeit says nothing about the board.
    pub forfeited: u64,
    /// By team, its seats' mean score from 0 to 1. Empty until a game ends without a forfeit.
    pub scores: Vec<f64>,
    /// By team, half the width of its score's 95% interval, taken alone.
    pub errors: Vec<f64>,
    /// The best score less the worst.
    pub skew: Option<Skew>,
    /// The share of games in which some team placed below another.
    pub decisive: Option<f64>,
    /// What the higher rated of two engines scores against the other, if different ones have met.
    pub stronger_scores: Option<f64>,
}

/// A difference of scores, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Skew {
    /// As measured.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Fairness {
    /// As [`Skew::is_fair`], but `None` until a game has been won: where nobody can win, equal
    /// scores are no merit of the board.
    pub fn is_fair(&self, tolerance: f64) -> Option<bool> {
        self.skew.filter(|_| self.decisive > Some(0.0))?.is_fair(tolerance)
    }
}

impl Skew {
    /// The interval for someone who looks up to three times as the games add up, and may stop at any
    /// look. All three intervals hold the truth 95% of the time.
    pub fn for_three_looks(self) -> Self {
        let widened = |end: f64| (self.value + THREE_LOOKS * (end - self.value)).clamp(0.0, 1.0);
        Self { low: widened(self.low), high: widened(self.high), ..self }
    }

    /// Whether the whole interval is below `tolerance`; `None` if it holds `tolerance`.
    pub fn is_fair(&self, tolerance: f64) -> Option<bool> {
        (self.high < tolerance).then_some(true).or((self.low > tolerance).then_some(false))
    }
}

/// The fairness of each of `layouts`. `ratings` are those of the same games.
pub fn fairness(layouts: &[Layout], tallies: &[Tally], ratings: &Ratings) -> Vec<Fairness> {
    let strength = |engine: usize| {
        ratings.engines.get(engine).and_then(|rating| rating.elo).unwrap_or(0.0) / ELO_PER_LOGIT
    };
    let mut all: Vec<_> = layouts.iter().map(|layout| Sums::new(layout.team_sizes.len())).collect();
    for tally in tallies {
        if let Some(sums) = all.get_mut(tally.layout) {
            let totals = sums.add_games(tally.sound_games(layouts), tally.count, strength);
            sums.add_jobs(&totals, tally);
        }
    }
    all.into_iter().map(Sums::finish).collect()
}

/// Each team's part of [`Sums::adjusted`] in some games, and last the number of those games.
type Totals = Vec<f64>;

/// Sums over one configuration's jobs. All but the first two leave forfeited games out.
#[derive(Default)]
struct Sums {
    games: u64,
    forfeited: u64,
    scored: f64,
    decisive: f64,
    /// By team, its score less what its engine's strength accounts for.
    adjusted: Vec<f64>,
    /// By team, what strength accounts for. Whole rotations leave this at 0.
    explained: Vec<f64>,
    /// Over observations, the products of every two of their totals. An observation is a cluster,
    /// or a job that is in none.
    products: Vec<Vec<f64>>,
    /// Over observations, their numbers of jobs and the squares of those.
    jobs: f64,
    squared_jobs: f64,
    /// Each cluster's number of jobs and its totals, until it is whole.
    clusters: BTreeMap<usize, (f64, Totals)>,
    /// Comparisons of two teams, and how much a seat's advantage could show in them, each 0 to 1.
    comparisons: f64,
    openness: f64,
    /// Comparisons of unequal engines, and what the stronger took.
    unequal: f64,
    stronger: f64,
}

impl Sums {
    fn new(teams: usize) -> Self {
        Self {
            adjusted: vec![0.0; teams],
            explained: vec![0.0; teams],
            products: vec![vec![0.0; teams + 1]; teams + 1],
            ..Self::default()
        }
    }

    /// Counts a job's games `count` times, and gives the job's totals.
    fn add_games<'a>(
        &mut self,
        games: impl Iterator<Item = (&'a Layout, &'a GameResult)>,
        count: u64,
        strength: impl Fn(usize) -> f64,
    ) -> Totals {
        let (teams, weight) = (self.adjusted.len(), count as f64);
        let mut job = vec![0.0; teams + 1];
        for (layout, game) in games {
            self.games = self.games.saturating_add(count);
            if game.forfeited {
                self.forfeited = self.forfeited.saturating_add(count);
                continue;
            }
            job[teams] += 1.0;
            self.scored += weight;
            if game.places.iter().any(|&place| place != game.places[0]) {
                self.decisive += weight;
            }
            for (team, total) in job.iter_mut().enumerate().take(teams) {
                let expected = layout.mean_over_enemies(team, |other| {
                    let lead = strength(game.engines[team]) - strength(game.engines[other]);
                    self.compare(lead, points(game.places[team], game.places[other]), weight)
                });
                *total += layout.score(&game.places, team) - (expected - 0.5);
                self.explained[team] += weight * (expected - 0.5);
            }
        }
        self.adjusted.iter_mut().zip(&job).for_each(|(sum, total)| *sum += weight * total);
        job
    }

    /// `totals` are those of each of the tally's jobs.
    fn add_jobs(&mut self, totals: &[f64], tally: &Tally) {
        let count = tally.count as f64;
        let Some(cluster) = tally.cluster else { return self.observe(totals, 1.0, count) };
        let (jobs, sums) =
            self.clusters.entry(cluster).or_insert_with(|| (0.0, vec![0.0; totals.len()]));
        *jobs += count;
        sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum += count * total);
    }

    /// Counts `count` observations, each of so many `jobs` with these totals.
    fn observe(&mut self, totals: &[f64], jobs: f64, count: f64) {
        self.jobs += count * jobs;
        self.squared_jobs += count * jobs * jobs;
        for (row, x) in self.products.iter_mut().zip(totals) {
            row.iter_mut().zip(totals).for_each(|(sum, y)| *sum += count * x * y);
        }
    }

    /// Counts one team's result against another, and gives what its lead in strength would take.
    fn compare(&mut self, lead: f64, taken: f64, weight: f64) -> f64 {
        let expected = 1.0 / (1.0 + (-lead).exp());
        self.comparisons += weight;
        self.openness += weight * 4.0 * expected * (1.0 - expected);
        if lead > 0.0 {
            self.unequal += weight;
            self.stronger += weight * taken;
        }
        expected
    }

    fn finish(mut self) -> Fairness {
        for (jobs, totals) in std::mem::take(&mut self.clusters).into_values() {
            self.observe(&totals, jobs, 1.0);
        }
        let counts =
            Fairness { games: self.games, forfeited: self.forfeited, ..Fairness::default() };
        if self.scored == 0.0 {
            return counts;
        }
        let scores: Vec<_> =
            self.adjusted.iter().map(|total| (total / self.scored).clamp(0.0, 1.0)).collect();
        Fairness {
            skew: Some(self.skew(&scores)),
            errors: (0..scores.len()).map(|team| self.score_error(team)).collect(),
            scores,
            decisive: Some(self.decisive / self.scored),
            stronger_scores: (self.unequal > 0.0).then(|| self.stronger / self.unequal),
            ..counts
        }
    }

    /// Tukey and Kramer's intervals hold for all differences at once, and so for the largest.
    fn skew(&self, scores: &[f64]) -> Skew {
        let teams = scores.len();
        let critical = RANGE_PERCENTILES[teams.min(16) - 2] / SQRT_2;
        let mut skew = Skew { value: 0.0, low: 0.0, high: 0.0 };
        for (a, b) in (0..teams).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let gap = (scores[a] - scores[b]).abs();
            // Where engines kept their seats, strength and seat cannot be told apart.
            let doubt = (self.explained[a] - self.explained[b]).abs() / self.scored;
            let margin = critical * self.gap_deviation(a, b) + doubt;
            skew.value = skew.value.max(gap);
            skew.low = skew.low.max(gap - margin);
            skew.high = skew.high.max(gap + margin);
        }
        // The far stronger engine wins from any seat, which hides a skew but does not disprove it.
        Skew { high: (skew.high * self.comparisons / self.openness).min(1.0), ..skew }
    }

    /// The standard error of the difference of two teams' scores.
    fn gap_deviation(&self, a: usize, b: usize) -> f64 {
        let gap = (self.adjusted[a] - self.adjusted[b]) / self.scored;
        self.deviation([(a, 1.0), (b, -1.0), (self.adjusted.len(), -gap)], 1.0 + gap.abs())
    }

    fn score_error(&self, team: usize) -> f64 {
        let score = self.adjusted[team] / self.scored;
        let deviation =
            self.deviation([(team, 1.0), (self.adjusted.len(), -score)], score.max(1.0 - score));
        RANGE_PERCENTILES[0] / SQRT_2 * deviation + self.explained[team].abs() / self.scored
    }

    /// The standard error of a mean of these terms, from which one game can be `reach` away.
    fn deviation<const N: usize>(&self, terms: [(usize, f64); N], reach: f64) -> f64 {
        let row = |(i, x): (usize, f64)| terms.map(|(j, y)| x * y * self.products[i][j]);
        let spread: f64 = terms.into_iter().flat_map(row).sum();
        // An unseen pair would have been repeated as often as the others were.
        let copies = self.squared_jobs / self.jobs;
        (spread.max(0.0) + PRIOR_SPREAD * (copies * reach).powi(2)).sqrt() / self.scored
    }
}
