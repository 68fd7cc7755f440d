//! Elo ratings with 95% intervals, by a Bradley–Terry model with seat advantages.

mod cholesky;
mod fit;
mod information;
mod model;
mod samples;
mod sparse;
mod variance;

use std::f64::consts::{LN_10, SQRT_2};

use crate::results::{GameResult, JobTally, TeamLayout};
use model::{Prior, RatingModel};
use variance::Covariance;

/// The model works in natural log-odds.
pub(crate) const ELO_PER_LOGIT: f64 = 400.0 / LN_10;
const NORMAL_97_5_PERCENTILE: f64 = 1.959_964;
/// Errors are capped at this many Elo, which already means that nothing is known.
const MAX_ERROR: f64 = 4_000.0;
/// The prior on strengths: each engine gets this many virtual draws, split among its opponents. A prior
/// towards the mean would shrink the gaps in a long chain of ever stronger engines far more.
const PRIOR_DRAWS: f64 = 0.1;
/// The prior under adaptive pairing, which stretches the scale because a gap that chance has
/// widened gets fewer games to correct it. In simulation, this many draws undo the stretch. They apply
/// only between close engines, since they would outweigh the few upsets of a mismatch.
const ADAPTIVE_PRIOR_DRAWS: f64 = 3.0;

/// How far from 0 an anchor may be, in Elo.
pub const MAX_ANCHOR: f64 = 10_000.0;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ratings {
    /// Each engine's rating, by engine number.
    pub engines: Vec<Rating>,
    covariance: Covariance,
    /// By engine, its index in `covariance`.
    parameters: Vec<Option<usize>>,
}

impl Ratings {
    /// Returns the 95% error of the Elo gap between two engines, if games connect them.
    pub fn gap_error(&self, a: usize, b: usize) -> Option<f64> {
        let (a, b) = self.comparable(a, b)?;
        Some(error(self.covariance.gap_variance(a, b)))
    }

    /// Returns the likelihood of superiority (LOS): the chance that `a` is stronger than `b`.
    pub fn superiority(&self, a: usize, b: usize) -> Option<f64> {
        let deviation = self.gap_error(a, b)? / NORMAL_97_5_PERCENTILE;
        let lead = self.engines[a].elo? - self.engines[b].elo?;
        Some(libm::erfc(-lead / deviation.max(f64::MIN_POSITIVE) / SQRT_2) / 2.0)
    }

    /// Returns a gap's variance in log-odds, from the information matrix alone.
    pub(crate) fn modelled_gap_variance(&self, a: usize, b: usize) -> Option<f64> {
        self.comparable(a, b).map(|(a, b)| self.covariance.modelled_gap(a, b))
    }

    pub(crate) fn elo_or_zero(&self, engine: usize) -> f64 {
        self.engines.get(engine).and_then(|rating| rating.elo).unwrap_or(0.0)
    }

    fn comparable(&self, a: usize, b: usize) -> Option<(usize, usize)> {
        let connected = self.engines.get(a)?.group == self.engines.get(b)?.group;
        self.parameters[a].zip(self.parameters[b]).filter(|_| connected)
    }
}

fn error(variance: f64) -> f64 {
    let error = NORMAL_97_5_PERCENTILE * ELO_PER_LOGIT * variance.max(0.0).sqrt();
    if variance.is_nan() { MAX_ERROR } else { error.min(MAX_ERROR) }
}

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rating {
    /// The number of games played. A game counts once, however many teams the engine played.
    pub games: u64,
    /// The engine's points: for each game, the mean score of its seats.
    pub score: f64,
    /// The Elo relative to the mean or the anchors of `group`. `None` without games.
    pub elo: Option<f64>,
    /// The 95% error of `elo`: 0 for an anchor, and `None` if the engine has met no other.
    pub error: Option<f64>,
    /// The set of engines that games connect this one to. Only ratings within a group can be
    /// compared. Groups are numbered from 0, in the order of their first engines.
    pub group: usize,
}

/// Rates the engines numbered `0..engines`. Games that name any other are ignored.
///
/// Every number in the result is finite.
pub fn rate(engines: usize, layouts: &[TeamLayout], tallies: &[JobTally]) -> Ratings {
    rate_anchored(engines, layouts, tallies, &[])
}

/// As [`rate`], for games that a [`Matchmaker`](crate::Matchmaker) chose.
pub fn rate_adaptive(engines: usize, layouts: &[TeamLayout], tallies: &[JobTally]) -> Ratings {
    rate_adaptive_anchored(engines, layouts, tallies, &[])
}

/// As [`rate_anchored`], for games that a [`Matchmaker`](crate::Matchmaker) chose.
pub fn rate_adaptive_anchored(
    engines: usize,
    layouts: &[TeamLayout],
    tallies: &[JobTally],
    anchors: &[(usize, f64)],
) -> Ratings {
    let held = held(engines, anchors);
    let mut model = RatingModel::new(&held, layouts, tallies, Prior::Fixed(ADAPTIVE_PRIOR_DRAWS));
    let estimate = fit::maximise_likelihood(&model);
    model.prior = Prior::ByCloseness { close: ADAPTIVE_PRIOR_DRAWS, far: PRIOR_DRAWS, estimate };
    rate_with(model, &held, layouts, tallies)
}

/// As [`rate`], with each engine of `anchors` held at its Elo. The others of its group are rated,
/// errors too, relative to the anchors. An anchor beyond [`MAX_ANCHOR`] is ignored.
pub fn rate_anchored(
    engines: usize,
    layouts: &[TeamLayout],
    tallies: &[JobTally],
    anchors: &[(usize, f64)],
) -> Ratings {
    let held = held(engines, anchors);
    let model = RatingModel::new(&held, layouts, tallies, Prior::Fixed(PRIOR_DRAWS));
    rate_with(model, &held, layouts, tallies)
}

fn held(engines: usize, anchors: &[(usize, f64)]) -> Vec<Option<f64>> {
    let mut held = vec![None; engines];
    for &(engine, elo) in anchors {
        if engine < engines && elo.abs() <= MAX_ANCHOR {
            held[engine] = Some(elo);
        }
    }
    held
}

/// `held` has, for each engine, the Elo at which it is anchored, if any.
fn rate_with(
    model: RatingModel,
    held: &[Option<f64>],
    layouts: &[TeamLayout],
    tallies: &[JobTally],
) -> Ratings {
    let engines = held.len();
    let mut ratings = vec![Rating::default(); engines];
    for tally in tallies {
        for (layout, game) in rated_games(engines, layouts, tally) {
            add_game(&mut ratings, layout, game, tally.count);
        }
    }

    let estimate = fit::maximise_likelihood(&model);
    let covariance = Covariance::new(&model, &estimate);
    for (engine, rating) in ratings.iter_mut().enumerate() {
        rating.group = model.groups[engine];
        let parameter = model.engine_parameters[engine];
        let elo = parameter.map_or(0.0, |p| estimate[p] * ELO_PER_LOGIT);
        rating.elo = (rating.games > 0).then_some(held[engine].unwrap_or(elo));
        rating.error = match held[engine] {
            Some(_) => rating.elo.and(Some(0.0)),
            None => parameter.map(|p| error(covariance.variance(p))),
        };
    }

    Ratings { engines: ratings, covariance, parameters: model.engine_parameters }
}

fn rated_games<'a>(
    engines: usize,
    layouts: &'a [TeamLayout],
    tally: &'a JobTally,
) -> impl Iterator<Item = (&'a TeamLayout, &'a GameResult)> {
    tally.valid_games(layouts).filter(move |(_, game)| game.engines.iter().all(|&e| e < engines))
}

/// Adds `count` copies of `game` to its engines' games and points.
fn add_game(ratings: &mut [Rating], layout: &TeamLayout, game: &GameResult, count: u64) {
    for (first_team, &engine) in game.engines.iter().enumerate() {
        if game.engines[..first_team].contains(&engine) {
            continue;
        }
        let (mut total, mut seats) = (0.0, 0.0);
        for team in (first_team..game.engines.len()).filter(|&team| game.engines[team] == engine) {
            let size = layout.team_sizes[team] as f64;
            total += size * layout.score(&game.places, team);
            seats += size;
        }
        let rating = &mut ratings[engine];
        rating.games = rating.games.saturating_add(count);
        rating.score += count as f64 * total / seats;
    }
}
