//! The tuner that chooses its own probes. It fits a curve to each parameter's games, and probes where the
//! curves that fit disagree most about the best value.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::curve::{ELO_PER_SCORE, Prior};
use super::posterior::{Comparison, Evidence, Posterior};
use super::probes::losses;
use super::{Parameter, Probes, Step};

/// A peak may lie this share of the range outside it, so that the best value can be at an end.
const PEAK_MARGIN: f32 = 0.2;
/// Probes are chosen as if this share of the remaining games were to be played with them.
const HORIZON: f64 = 0.2;
/// A probe may lose this many times the Elo error of a comparison that took the whole budget.
const MAX_LOSS_IN_ERRORS: f32 = 6.0;
/// All probes together may lose this many Elo. A much weaker engine would be another engine.
const MAX_TOTAL_LOSS: f32 = 300.0;
/// Games count in proportion to this power of how late in the tune so far they were played.
const RECENCY_POWER: f64 = 0.2;
/// A parameter has settled once its peak is known to within an interval of this share of its range.
const SETTLED_SPREAD: f32 = 0.33;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Adaptive {
    seed: u64,
    prior: Prior,
    /// One for each parameter.
    posteriors: Vec<Posterior>,
    /// By the step's number.
    results: BTreeMap<u32, StepResults>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct StepResults {
    step: Step,
    games: f64,
    /// For each parameter, the total score of the sides that had its high probe.
    scores: Vec<f64>,
}

/// Steps start short, so that bad probes are soon corrected, and grow with what is known.
pub(super) fn games_per_step(games: u64, budget: u64) -> u64 {
    (games / 6).min(budget / 40).max(budget / 2000).max(32)
}

/// Roughly the Elo by which a tune of `games` games leaves one parameter short of its best.
pub fn expected_loss(games: u64) -> f64 {
    20.0 / (games as f64).sqrt()
}

impl Parameter {
    fn position_of(&self, value: f64) -> f32 {
        ((value - self.start) / (self.max - self.min)) as f32
    }

    fn value_at(&self, position: f32) -> f64 {
        self.start + f64::from(position) * (self.max - self.min)
    }
}

fn evidence<'a>(
    parameter: &Parameter,
    prior: &'a Prior,
    comparisons: &'a [Comparison],
) -> Evidence<'a> {
    let peaks = parameter.position_of(parameter.min) - PEAK_MARGIN
        ..=parameter.position_of(parameter.max) + PEAK_MARGIN;
    Evidence { prior, comparisons, peaks }
}

impl Adaptive {
    pub fn new(parameters: &[Parameter], seed: u64) -> Self {
        let (prior, mut random) = (Prior::USUAL, ChaCha8Rng::seed_from_u64(seed));
        let posteriors =
            parameters.iter().map(|it| Posterior::new(&evidence(it, &prior, &[]), &mut random));
        Self { seed, prior, posteriors: posteriors.collect(), results: BTreeMap::new() }
    }

    /// `scores` has, for each parameter, the score of the side with its high probe.
    pub fn record(&mut self, step: &Step, scores: impl Iterator<Item = f64>) {
        let empty =
            || StepResults { step: step.clone(), games: 0.0, scores: vec![0.0; step.probes.len()] };
        let results = self.results.entry(step.number).or_insert_with(empty);
        results.games += 1.0;
        results.scores.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score);
    }

    /// `allowed` are the parameters without the values at which the engine crashes.
    pub fn probes(
        &mut self,
        parameters: &[Parameter],
        allowed: &[Parameter],
        variance: f64,
        games: u64,
        budget: u64,
    ) -> Vec<Probes> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(games + 1);
        if games > 0 {
            self.prior = self.prior.improved(&Vec::from_iter(
                self.posteriors.iter().map(|it| it.curves().copied().collect()),
            ));
        }
        let elo_error =
            |games: u64| (ELO_PER_SCORE * (variance / games.max(1) as f64).sqrt()) as f32;
        let horizon = (budget.saturating_sub(games) as f64 * HORIZON)
            .max(games_per_step(games, budget) as f64);
        let scales = Scales {
            max_loss: (MAX_LOSS_IN_ERRORS * elo_error(budget))
                .min(MAX_TOTAL_LOSS / parameters.len() as f32),
            variance_ahead: (variance / horizon) as f32,
            error_so_far: elo_error(games),
        };
        let probes = |(index, (parameter, allowed))| {
            let comparisons = self.comparisons(index, parameter, variance, games);
            self.posteriors[index]
                .update(&evidence(parameter, &self.prior, &comparisons), &mut random);
            choose(&self.posteriors[index], parameter, allowed, &scales)
        };
        parameters.iter().zip(allowed).enumerate().map(probes).collect()
    }

    /// A parameter's best value depends on the others, which have moved since, so older games count for less.
    fn comparisons(
        &self,
        index: usize,
        parameter: &Parameter,
        variance: f64,
        games: u64,
    ) -> Vec<Comparison> {
        let comparison = |results: &StepResults| {
            let Probes { low, high, .. } = results.step.probes[index];
            let recency = ((results.step.games as f64 + results.games) / games as f64).min(1.0);
            Comparison {
                low: parameter.position_of(low),
                high: parameter.position_of(high),
                score: (results.scores[index] / results.games) as f32,
                precision: (results.games / variance * recency.powf(RECENCY_POWER)) as f32,
            }
        };
        self.results.values().map(comparison).collect()
    }
}

/// What the noise of the games means for every parameter's probes.
struct Scales {
    /// The most Elo that a probe may lose.
    max_loss: f32,
    /// The variance that the mean score of the next probes will have.
    variance_ahead: f32,
    /// The Elo error of a comparison that took all games so far.
    error_so_far: f32,
}

fn choose(
    posterior: &Posterior,
    parameter: &Parameter,
    allowed: &Parameter,
    scales: &Scales,
) -> Probes {
    let (losses, limits) = (
        losses(posterior.curves()),
        [allowed.min, allowed.max].map(|value| parameter.position_of(value)),
    );
    let best = losses.best(limits);
    let value_at = |position| allowed.nearest(parameter.value_at(position));
    let candidates =
        limits.into_iter().flat_map(|limit| losses.candidates(best, limit, scales.max_loss));
    let mut values = Vec::from_iter(candidates.chain([best]).map(value_at));
    if parameter.is_integer {
        values.extend([-1.0, 1.0].map(|change| allowed.nearest(value_at(best) + change)));
    }
    values.sort_by(f64::total_cmp);
    values.dedup();
    let positions = Vec::from_iter(values.iter().map(|&value| parameter.position_of(value)));
    let [low, high] =
        losses.most_telling(best, &positions, scales.variance_ahead).map(|index| values[index]);
    let has_an_effect = losses.sure_loss(limits) > 2.0 * scales.error_so_far;
    Probes {
        best: value_at(best),
        low,
        high,
        is_settled: has_an_effect && posterior.spread(limits) < SETTLED_SPREAD,
    }
}
