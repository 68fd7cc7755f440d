//! Finding the commit that lost strength, from matches of single commits against the last good one.
//!
//! The model is that one commit lost an unknown number of Elo, and that the others changed nothing.

use std::ops::RangeInclusive;

/// The prior probability that no commit has lost anything.
const PRIOR_OF_NO_LOSS: f64 = 0.1;
/// The sizes of loss that are considered, each a factor of 1.15 above the last.
const SMALLEST_LOSS: f64 = 10.0;
const LOSS_SIZES: i32 = 34;
/// A game's variance is estimated as if this many games had been seen with a variance of 0.2.
const PRIOR_GAMES: f64 = 20.0;
/// However one-sided the games are, their variance counts as at least this.
const MIN_VARIANCE: f64 = 0.03;

/// The results so far. Commits are numbered from 0, the oldest after the good one, to the bad one.
#[derive(Clone, Debug)]
pub struct Bisection {
    /// Each commit's wins, draws and losses against the good commit. `None` if it cannot be played.
    pub results: Vec<Option<[u64; 3]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The commit that lost strength, with any before it that cannot be played and so cannot be told from it.
    /// Or the newest commits, if none of those can be played. `None` if no commit has lost any.
    pub commits: Option<RangeInclusive<usize>>,
    /// The probability that this is right.
    pub confidence: f64,
}

impl Bisection {
    /// The confidence at which a search stops, unless the user says otherwise.
    pub const USUAL_CONFIDENCE: f64 = 0.99;

    pub fn new(commits: usize) -> Self {
        Self { results: vec![Some([0; 3]); commits] }
    }

    /// The commit whose next games tell most: the one that is nearest to being as likely to have the loss as not.
    pub fn next_commit(&self) -> Option<usize> {
        let has_loss = self.probabilities().into_iter().scan(0.0, |sum, probability| {
            *sum += probability;
            Some(*sum)
        });
        let playable =
            has_loss.zip(&self.results).enumerate().filter(|(_, (_, results))| results.is_some());
        let doubts = playable.map(|(commit, (has_loss, _))| (commit, has_loss * (1.0 - has_loss)));
        doubts.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(commit, _)| commit)
    }

    /// The likeliest answer so far.
    pub fn finding(&self) -> Finding {
        let probabilities = self.probabilities();
        let (mut first, mut findings) = (0, Vec::new());
        for commit in (0..self.results.len()).filter(|&commit| self.results[commit].is_some()) {
            let confidence = probabilities[first..=commit].iter().sum();
            findings.push(Finding { commits: Some(first..=commit), confidence });
            first = commit + 1;
        }
        let (last, no_loss) = (self.results.len(), probabilities[self.results.len()]);
        if first < last {
            // No game can clear the newest commits if they cannot be played, and the user has said that the last is bad.
            findings.push(Finding {
                commits: Some(first..=last - 1),
                confidence: probabilities[first..].iter().sum(),
            });
        }
        let no_loss =
            Finding { commits: None, confidence: if first < last { 0.0 } else { no_loss } };
        findings
            .into_iter()
            .fold(no_loss, |best, next| if next.confidence > best.confidence { next } else { best })
    }

    /// The wins, draws and losses of all commits from `first` on.
    pub fn results_from(&self, first: usize) -> [u64; 3] {
        let played = || self.results[first..].iter().flatten();
        std::array::from_fn(|outcome| played().map(|results| results[outcome]).sum())
    }

    /// The Elo difference that wins, draws and losses show, and half of its 95% interval. `None` if either side has every point.
    pub fn elo_of(results: [u64; 3]) -> Option<[f64; 2]> {
        let [wins, draws, losses] = results.map(|count| count as f64);
        let games = wins + draws + losses;
        let score = (wins + draws / 2.0) / games;
        let variance = (wins + draws / 4.0) / games - score * score;
        let slope = 400.0 / std::f64::consts::LN_10 / (score * (1.0 - score));
        let elo = 400.0 * (score / (1.0 - score)).log10();
        elo.is_finite().then(|| [elo, 1.96 * (variance / games).sqrt() * slope])
    }

    /// The probability that each commit is the one that lost strength, and then that none is.
    fn probabilities(&self) -> Vec<f64> {
        let (commits, variance) = (self.results.len(), self.variance());
        let shortfalls = Vec::from_iter((0..LOSS_SIZES).map(|size| {
            let elo = SMALLEST_LOSS * 1.15_f64.powi(size);
            0.5 - 1.0 / (1.0 + 10_f64.powf(elo / 400.0))
        }));
        // The logarithm of each commit's weight for each size of loss, relative to no loss.
        let prior =
            ((1.0 - PRIOR_OF_NO_LOSS) / PRIOR_OF_NO_LOSS / (commits * shortfalls.len()) as f64)
                .ln();
        let (mut games, mut points_short, mut logs) = (0.0, 0.0, vec![vec![0.0]]);
        for results in self.results.iter().rev() {
            let [wins, draws, losses] = results.unwrap_or_default().map(|count| count as f64);
            (games, points_short) =
                (games + wins + draws + losses, points_short + (losses - wins) / 2.0);
            let log = |shortfall: &f64| {
                prior + shortfall * (points_short - games * shortfall / 2.0) / variance
            };
            logs.push(shortfalls.iter().map(log).collect());
        }
        let highest = logs.iter().flatten().copied().fold(f64::MIN, f64::max);
        let weight = |logs: &Vec<f64>| logs.iter().map(|log| (log - highest).exp()).sum::<f64>();
        let total: f64 = logs.iter().map(weight).sum();
        logs.iter().rev().map(|logs| weight(logs) / total).collect()
    }

    /// The variance of one game's score, pooled over the commits.
    fn variance(&self) -> f64 {
        let (mut games, mut squares) = (PRIOR_GAMES, 0.2 * PRIOR_GAMES);
        for [wins, draws, losses] in
            self.results.iter().flatten().map(|it| it.map(|count| count as f64))
        {
            let count = wins + draws + losses;
            games += count;
            squares += (wins + losses - (wins - losses).powi(2) / count.max(1.0)) / 4.0;
        }
        (squares / games).max(MIN_VARIANCE)
    }
}
