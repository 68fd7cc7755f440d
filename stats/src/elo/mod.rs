//! Standings: games, points, and Elo with its error.

mod factors;
mod fit;
mod information;
mod model;
mod samples;
mod sparse;
mod variance;

use std::f64::consts::{LN_10, SQRT_2};

use crate::results::{GameResult, Layout, Tally};
use model::Model;
use variance::Covariance;

/// The model works in natural log-odds.
pub(crate) const ELO_PER_LOGIT: f64 = 400.0 / LN_10;
const NORMAL_97_5_PERCENTILE: f64 = 1.959_964;
/// An error this wide already says that nothing is known.
const MAX_ERROR: f64 = 4_000.0;
/// The prior on strengths: each engine has also drawn this many games, shared among its opponents.
/// Unlike a pull towards the mean, it does not add up along a chain of ever stronger engines.
const PRIOR_DRAWS: f64 = 0.1;
/// A gap that chance has widened gets fewer games to correct it, so pairing by results stretches
/// the scale. In simulation this many undo that.
const ADAPTIVE_PRIOR_DRAWS: f64 = 2.5;

/// How far from 0 an anchor may be, in Elo.
pub const MAX_ANCHOR: f64 = 10_000.0;

/// The standings that a set of games gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ratings {
    /// By engine.
    pub engines: Vec<Rating>,
    /// By layout and team, the Elo that playing that team is worth. Each layout's sum to 0.
    pub seat_advantages: Vec<Vec<f64>>,
    covariance: Covariance,
    /// By engine, its place in `covariance`.
    parameters: Vec<Option<usize>>,
}

impl Ratings {
    /// Half the width of the 95% interval for the gap between two engines that games connect.
    pub fn gap_error(&self, a: usize, b: usize) -> Option<f64> {
        let (a, b) = self.comparable(a, b)?;
        Some(error(self.covariance.gap_variance(a, b)))
    }

    /// The likelihood of superiority: the chance that `a` is stronger than `b`.
    pub fn superiority(&self, a: usize, b: usize) -> Option<f64> {
        let deviation = self.gap_error(a, b)? / NORMAL_97_5_PERCENTILE;
        let lead = self.engines[a].elo? - self.engines[b].elo?;
        Some(libm::erfc(-lead / deviation.max(f64::MIN_POSITIVE) / SQRT_2) / 2.0)
    }

    /// The variance of a gap in log-odds, from who has met whom and not from how results spread.
    pub(crate) fn modelled_gap_variance(&self, a: usize, b: usize) -> Option<f64> {
        self.comparable(a, b).map(|(a, b)| self.covariance.modelled_gap(a, b))
    }

    fn comparable(&self, a: usize, b: usize) -> Option<(usize, usize)> {
        let connected = self.engines.get(a)?.group == self.engines.get(b)?.group;
        self.parameters[a].zip(self.parameters[b]).filter(|_| connected)
    }
}

fn error(variance: f64) -> f64 {
    if variance.is_nan() {
        return MAX_ERROR;
    }
    (NORMAL_97_5_PERCENTILE * ELO_PER_LOGIT * variance.max(0.0).sqrt()).min(MAX_ERROR)
}

/// One engine's standing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rating {
    /// The games it played. A game counts once, however many of the teams it played.
    pub games: u64,
    /// Its points: for each game, the mean score of its seats.
    pub score: f64,
    /// Its Elo: above the mean of its `group`, unless that has anchors. `None` if it has no games.
    pub elo: Option<f64>,
    /// Half the width of `elo`'s 95% interval: 0 for an anchor, else `None` if it has met no other.
    pub error: Option<f64>,
    /// Shared by engines that games connect, and only their ratings can be compared.
    /// Groups are numbered from 0, in the order of their first engines.
    pub group: usize,
}

/// Rates the engines numbered `0..engines`. Games that name any other are ignored.
///
/// Every number in the result is finite.
pub fn rate(engines: usize, layouts: &[Layout], tallies: &[Tally]) -> Ratings {
    rate_anchored(engines, layouts, tallies, &[])
}

/// As [`rate`], for games that a [`Matchmaker`](crate::Matchmaker) chose.
pub fn rate_adaptive(engines: usize, layouts: &[Layout], tallies: &[Tally]) -> Ratings {
    rate_with_prior(&vec![None; engines], layouts, tallies, ADAPTIVE_PRIOR_DRAWS)
}

/// As [`rate`], with each engine of `anchors` held at its Elo. The others of its group are rated,
/// errors too, relative to the anchors. An anchor beyond [`MAX_ANCHOR`] is ignored.
pub fn rate_anchored(
    engines: usize,
    layouts: &[Layout],
    tallies: &[Tally],
    anchors: &[(usize, f64)],
) -> Ratings {
    let mut held = vec![None; engines];
    for &(engine, elo) in anchors {
        if engine < engines && elo.abs() <= MAX_ANCHOR {
            held[engine] = Some(elo);
        }
    }
    rate_with_prior(&held, layouts, tallies, PRIOR_DRAWS)
}

/// `held` has each engine's anchor.
fn rate_with_prior(
    held: &[Option<f64>],
    layouts: &[Layout],
    tallies: &[Tally],
    prior_draws: f64,
) -> Ratings {
    let engines = held.len();
    let mut ratings = vec![Rating::default(); engines];
    for tally in tallies {
        for (layout, game) in rated_games(engines, layouts, tally) {
            credit(&mut ratings, layout, game, tally.count);
        }
    }

    let model = Model::new(held, layouts, tallies, prior_draws);
    let estimate = fit::maximise_likelihood(&model);
    let covariance = Covariance::new(&model, &estimate);
    for (engine, rating) in ratings.iter_mut().enumerate() {
        rating.group = model.group(engine);
        let parameter = model.engine_parameter(engine);
        let elo = parameter.map_or(0.0, |p| estimate[p] * ELO_PER_LOGIT);
        rating.elo = (rating.games > 0).then_some(held[engine].unwrap_or(elo));
        rating.error = match held[engine] {
            Some(_) => rating.elo.and(Some(0.0)),
            None => parameter.map(|p| error(covariance.variance(p))),
        };
    }

    let advantages = |(index, layout): (usize, &Layout)| {
        let elo = |team| model.seat_parameter(index, team).map_or(0.0, |p| estimate[p]);
        (0..layout.team_sizes.len()).map(|team| elo(team) * ELO_PER_LOGIT).collect()
    };
    let seat_advantages = layouts.iter().enumerate().map(advantages).collect();
    let parameters = (0..engines).map(|engine| model.engine_parameter(engine)).collect();
    Ratings { engines: ratings, seat_advantages, covariance, parameters }
}

fn rated_games<'a>(
    engines: usize,
    layouts: &'a [Layout],
    tally: &'a Tally,
) -> impl Iterator<Item = (&'a Layout, &'a GameResult)> {
    tally.sound_games(layouts).filter(move |(_, game)| game.engines.iter().all(|&e| e < engines))
}

/// Adds `count` copies of `game` to its engines' games and points.
fn credit(ratings: &mut [Rating], layout: &Layout, game: &GameResult, count: u64) {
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
