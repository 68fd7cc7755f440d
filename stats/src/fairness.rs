//! Board fairness: how each seat scores once the engines' strength is taken out.

use std::{collections::BTreeMap, f64::consts::SQRT_2};

use crate::elo::{ELO_PER_LOGIT, Ratings};
use crate::results::{GameResult, JobTally, TeamLayout, points};

/// The 95th percentile of the range of 2 to 16 standard normal variables.
const RANGE_PERCENTILES: [f64; 15] = [
    2.772, 3.314, 3.633, 3.858, 4.030, 4.170, 4.286, 4.387, 4.474, 4.552, 4.622, 4.685, 4.743,
    4.796, 4.845,
];
/// The sum of squares of three virtual game pairs that went the other way. It keeps a short run of
/// equal results from giving a narrow interval.
const PRIOR_SPREAD: f64 = 12.0;
/// The Bonferroni factor on an interval's width for three looks. Conservative beyond two teams.
const THREE_LOOKS_FACTOR: f64 = 2.394 / 1.96;

/// How evenly one configuration's seats score.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Fairness {
    /// The number of games, including forfeited ones.
    pub games: u64,
    /// The number of games with a forfeit, which the figures below leave out.
    pub forfeited: u64,
    /// By team, its seats' mean score from 0 to 1. Empty until a game ends without a forfeit.
    pub scores: Vec<f64>,
    /// By team, the 95% error of its score, without correction for multiple comparisons.
    pub errors: Vec<f64>,
    /// The best team's score minus the worst team's.
    pub skew: Option<Skew>,
    /// The share of games in which some team placed below another.
    pub decisive: Option<f64>,
    /// The mean score of the higher rated engine against the lower, if unequal engines have met.
    pub stronger_scores: Option<f64>,
}

/// A difference of scores, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Skew {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Fairness {
    /// As [`Skew::is_fair`], but `None` until a game has been won: on a board where nobody can win,
    /// equal scores prove nothing.
    pub fn is_fair(&self, tolerance: f64) -> Option<bool> {
        self.skew.filter(|_| self.decisive > Some(0.0))?.is_fair(tolerance)
    }
}

impl Skew {
    /// Widens the interval for a test that is checked up to three times and may stop at any of
    /// them. All three intervals then hold the true skew together 95% of the time.
    pub fn for_three_looks(self) -> Self {
        let widened =
            |end: f64| (self.value + THREE_LOOKS_FACTOR * (end - self.value)).clamp(0.0, 1.0);
        Self { low: widened(self.low), high: widened(self.high), ..self }
    }

    /// Returns whether the interval is below `tolerance`, or `None` if it contains `tolerance`.
    pub fn is_fair(&self, tolerance: f64) -> Option<bool> {
        (self.high < tolerance).then_some(true).or((self.low > tolerance).then_some(false))
    }
}

/// Returns the fairness of each of `layouts`. `ratings` must have been computed from `tallies`.
pub fn fairness(layouts: &[TeamLayout], tallies: &[JobTally], ratings: &Ratings) -> Vec<Fairness> {
    let strength = |engine| ratings.elo_or_zero(engine) / ELO_PER_LOGIT;
    let mut all: Vec<_> =
        layouts.iter().map(|layout| SeatSums::new(layout.team_sizes.len())).collect();
    for tally in tallies {
        if let Some(sums) = all.get_mut(tally.layout) {
            let totals = sums.add_games(tally.valid_games(layouts), tally.count, strength);
            sums.add_jobs(&totals, tally);
        }
    }
    all.into_iter().map(SeatSums::finish).collect()
}

/// For some games: each team's part of [`SeatSums::adjusted`], then the number of games.
type Totals = Vec<f64>;

/// Running sums for one configuration. Only `games` and `forfeited` include forfeited games.
#[derive(Default)]
struct SeatSums {
    games: u64,
    forfeited: u64,
    scored: f64,
    decisive: f64,
    /// By team, its total score minus the part that engine strength explains.
    adjusted: Vec<f64>,
    /// By team, the part of its score that engine strength explains: 0 over whole rotations.
    explained: Vec<f64>,
    /// The sum over observations of the outer product of their totals. An observation is a cluster
    /// of jobs, or a job that is in no cluster.
    products: Vec<Vec<f64>>,
    /// The sums over observations of their number of jobs, and of its square.
    jobs: f64,
    squared_jobs: f64,
    /// By cluster, its number of jobs and its totals so far.
    clusters: BTreeMap<usize, (f64, Totals)>,
    /// The number of team-against-team comparisons, and their sum of 4p(1 − p).
    comparisons: f64,
    sensitivity: f64,
    /// The number of comparisons of unequal engines, and the stronger engine's total score.
    unequal: f64,
    stronger: f64,
}

impl SeatSums {
    fn new(teams: usize) -> Self {
        Self {
            adjusted: vec![0.0; teams],
            explained: vec![0.0; teams],
            products: vec![vec![0.0; teams + 1]; teams + 1],
            ..Self::default()
        }
    }

    /// Adds a job's games `count` times. Returns the totals of one such job.
    fn add_games<'a>(
        &mut self,
        games: impl Iterator<Item = (&'a TeamLayout, &'a GameResult)>,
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
                let expected = layout.mean_over_others(team, |other| {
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

    /// Adds a tally's jobs, each with these `totals`, as observations or to their cluster.
    fn add_jobs(&mut self, totals: &[f64], tally: &JobTally) {
        let count = tally.count as f64;
        let Some(cluster) = tally.cluster else { return self.observe(totals, 1.0, count) };
        let (jobs, sums) =
            self.clusters.entry(cluster).or_insert_with(|| (0.0, vec![0.0; totals.len()]));
        *jobs += count;
        sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum += count * total);
    }

    /// Adds `count` independent samples to the variance sums. Each sample is one job or one cluster of
    /// repeats, and has `jobs` jobs with these `totals`.
    fn observe(&mut self, totals: &[f64], jobs: f64, count: f64) {
        self.jobs += count * jobs;
        self.squared_jobs += count * jobs * jobs;
        for (row, x) in self.products.iter_mut().zip(totals) {
            row.iter_mut().zip(totals).for_each(|(sum, y)| *sum += count * x * y);
        }
    }

    /// Records that a team scored `taken`. Returns the score that its `lead` in strength predicts.
    fn compare(&mut self, lead: f64, taken: f64, weight: f64) -> f64 {
        let expected = 1.0 / (1.0 + (-lead).exp());
        self.comparisons += weight;
        self.sensitivity += weight * 4.0 * expected * (1.0 - expected);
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

    /// Computes the skew with Tukey–Kramer intervals, which hold for all pairs of teams at once.
    fn skew(&self, scores: &[f64]) -> Skew {
        let teams = scores.len();
        let critical = RANGE_PERCENTILES[teams.min(16) - 2] / SQRT_2;
        let mut skew = Skew { value: 0.0, low: 0.0, high: 0.0 };
        for (a, b) in (0..teams).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let gap = (scores[a] - scores[b]).abs();
            // Where engines kept their seats, strength and seat cannot be told apart.
            let confounded = (self.explained[a] - self.explained[b]).abs() / self.scored;
            let margin = critical * self.gap_deviation(a, b) + confounded;
            skew.value = skew.value.max(gap);
            skew.low = skew.low.max(gap - margin);
            skew.high = skew.high.max(gap + margin);
        }
        // The far stronger engine wins from any seat, which hides a skew but does not disprove it.
        Skew { high: (skew.high * self.comparisons / self.sensitivity).min(1.0), ..skew }
    }

    /// Returns the standard error of the difference of two teams' scores.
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

    /// Returns the standard error of a weighted sum of totals. One game deviates by up to `range`.
    fn deviation<const N: usize>(&self, terms: [(usize, f64); N], range: f64) -> f64 {
        let row = |(i, x): (usize, f64)| terms.map(|(j, y)| x * y * self.products[i][j]);
        let spread: f64 = terms.into_iter().flat_map(row).sum();
        // Assume that a virtual pair is repeated as often as the real ones were.
        let copies = self.squared_jobs / self.jobs;
        (spread.max(0.0) + PRIOR_SPREAD * (copies * range).powi(2)).sqrt() / self.scored
    }
}
