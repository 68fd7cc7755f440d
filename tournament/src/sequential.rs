//! The settings of a tournament's SPRT.

use serde::{Deserialize, Serialize};

use crate::Tournament;

/// A sequential probability ratio test of the first engine against the second. The tournament ends
/// at its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SequentialTest {
    /// The first engine's lead under H0.
    pub elo0: f64,
    /// Its lead under H1.
    pub elo1: f64,
    /// The chance of accepting H1 when H0 holds.
    pub alpha: f64,
    /// The chance of accepting H0 when H1 holds.
    pub beta: f64,
    /// Whether the leads are ordinary Elo rather than normalized.
    pub logistic: bool,
}

impl SequentialTest {
    pub(crate) fn check(&self, tournament: &Tournament) -> Result<(), String> {
        let Self { elo0, elo1, alpha, beta, .. } = *self;
        let in_pairs = tournament.pairing == Default::default()
            && tournament.venues.iter().all(|venue| venue.configuration.teams().len() == 2);
        let rules = [
            (tournament.engines.len() == 2, "needs exactly two engines, the candidate first"),
            (in_pairs, "needs configurations of two teams, played from both sides"),
            (
                -1e3 <= elo0 && elo0 < elo1 && elo1 <= 1e3,
                "needs `elo0` below `elo1`, both from -1000 to 1000",
            ),
            (
                alpha > 0.0 && beta > 0.0 && alpha + beta < 1.0,
                "needs `alpha` and `beta` above 0, with a sum below 1",
            ),
        ];
        rules
            .iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, rule)| Err(format!("an SPRT {rule}")))
    }
}
