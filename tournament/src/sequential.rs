//! The settings of a tournament's SPRT.

use serde::{Deserialize, Serialize};

use crate::{Format, Tournament};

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
    /// The scale of the leads.
    pub model: SprtModel,
    /// Whether each game is one observation, and not each pair of games.
    pub by_games: bool,
}

/// The scale on which an SPRT's hypotheses are given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SprtModel {
    /// Normalized Elo.
    #[default]
    Normalized,
    /// Ordinary Elo.
    Logistic,
    /// BayesElo.
    Bayesian,
}

impl SequentialTest {
    /// How many games a test may take if nobody sets a limit.
    pub const DEFAULT_MAX_GAMES: u32 = 1_000_000;

    /// The rounds that each of so many configurations gets, for at most `games` in pairs.
    pub fn rounds_within(games: u32, configurations: usize) -> u32 {
        (games / 2 / configurations.max(1) as u32).max(1)
    }

    pub(crate) fn check(&self, tournament: &Tournament) -> Result<(), String> {
        let Self { elo0, elo1, alpha, beta, model, by_games } = *self;
        let of_two_teams =
            tournament.boards.iter().all(|board| board.configuration.teams().len() == 2);
        let is_in_pairs = !tournament.pairing.single_games && !tournament.pairing.fixed_sides;
        let rules = [
            (tournament.engines.len() == 2, "needs exactly two engines, the candidate first"),
            (of_two_teams, "needs configurations of two teams"),
            (tournament.format == Format::RoundRobin, "needs its games planned in advance"),
            (by_games || is_in_pairs, "of pairs needs each opening played from both sides"),
            (by_games || model != SprtModel::Bayesian, "in BayesElo takes games, not pairs"),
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
