//! The generalized sequential probability ratio test.

use super::overshoot::{Extremes, Overshoot};
use super::{EMPTY_CELL, NORMALIZED_SCALE, Sample, expected_score, likelihood};

const MAX_ELO: f64 = 1_000.0;
/// The largest share of a bound that overshoot may take, so that the bounds never cross.
const MAX_ALLOWANCE: f64 = 0.5;

/// The scale on which a test's hypotheses are given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EloModel {
    /// Normalized Elo: a test lasts about as long whatever the share of draws.
    #[default]
    Normalized,
    /// Ordinary Elo.
    Logistic,
    /// BayesElo, with the draw Elo estimated from the sample. Meant for [`Sample::Games`].
    Bayesian,
}

/// The hypothesis that a test accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SprtVerdict {
    /// The lead is `elo0`.
    H0,
    /// The lead is `elo1`.
    H1,
}

#[derive(Debug, thiserror::Error)]
pub enum SprtError {
    #[error("elo0 must be below elo1, and both from -{MAX_ELO} to {MAX_ELO}")]
    Hypotheses,
    #[error("alpha and beta must be above 0, and their sum below 1")]
    ErrorRates,
}

/// A test of whether an engine's lead is `elo0` or `elo1`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprt {
    model: EloModel,
    hypotheses: [f64; 2],
    bounds: [f64; 2],
}

impl Sprt {
    /// Creates a test. `alpha` is the chance of accepting H1 when H0 holds, and `beta` the reverse.
    pub fn new(
        model: EloModel,
        elo0: f64,
        elo1: f64,
        alpha: f64,
        beta: f64,
    ) -> Result<Self, SprtError> {
        if !(-MAX_ELO <= elo0 && elo0 < elo1 && elo1 <= MAX_ELO) {
            return Err(SprtError::Hypotheses);
        }
        let bounds = [beta.ln() - (1.0 - alpha).ln(), (1.0 - beta).ln() - alpha.ln()];
        if !(alpha > 0.0 && beta > 0.0 && alpha + beta < 1.0) {
            return Err(SprtError::ErrorRates);
        }
        Ok(Self { model, hypotheses: [elo0, elo1], bounds })
    }

    /// Returns `elo0` and `elo1`.
    pub fn hypotheses(&self) -> [f64; 2] {
        self.hypotheses
    }

    /// Returns the log-likelihood ratios at which the test accepts H0 and H1.
    pub fn bounds(&self) -> [f64; 2] {
        self.bounds
    }

    /// Returns the log-likelihood ratio (LLR) of H1 to H0.
    pub fn llr(&self, sample: Sample) -> f64 {
        let (size, observed) = sample.distribution(EMPTY_CELL);
        let (loss, win) = (observed.0[0], observed.0[observed.0.len() - 1]);
        if self.model == EloModel::Bayesian && loss.min(win) * size < 0.5 {
            // The draw Elo cannot be estimated until each side has won a game.
            return 0.0;
        }
        let lead = |elo: f64| elo * sample.games_each().sqrt() / NORMALIZED_SCALE;
        let [h0, h1] = self.hypotheses.map(|elo| match self.model {
            EloModel::Normalized => likelihood::with_lead(&observed, lead(elo)),
            EloModel::Logistic => likelihood::with_mean(&observed, expected_score(elo)),
            EloModel::Bayesian => {
                let draw = 200.0 * ((1.0 / loss - 1.0) * (1.0 / win - 1.0)).log10();
                let mean = expected_score(elo - draw).midpoint(expected_score(elo + draw));
                likelihood::with_mean(&observed, mean)
            }
        });
        let ratios = h1.0.iter().zip(&h0.0).map(|(h1, h0)| (h1 / h0).ln());
        size * ratios.zip(&observed.0).map(|(ratio, chance)| ratio * chance).sum::<f64>()
    }

    /// Returns this test with its bounds moved inwards by the overshoot that is expected so far.
    pub fn allowing_for(self, Overshoot { lows, highs }: &Overshoot) -> Self {
        let [lower, upper] = self.bounds;
        let nearer = |bound: f64, extremes: &Extremes| {
            bound - extremes.mean_overshoot().min(MAX_ALLOWANCE * bound.abs()).copysign(bound)
        };
        Self { bounds: [nearer(lower, lows), nearer(upper, highs)], ..self }
    }

    /// Returns the hypothesis that `llr` accepts, or `None` while it is between the bounds.
    pub fn verdict(&self, llr: f64) -> Option<SprtVerdict> {
        let [lower, upper] = self.bounds;
        (llr <= lower).then_some(SprtVerdict::H0).or((llr >= upper).then_some(SprtVerdict::H1))
    }
}
