//! The settings of a tournament's SPRT.

use serde::{Deserialize, Serialize};

/// A sequential probability ratio test of the first engine against the second. The tournament ends
/// at its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SequentialTest {
    /// The first engine's Elo advantage under H0.
    pub elo0: f64,
    /// The first engine's Elo advantage under H1.
    pub elo1: f64,
    /// The chance of accepting H1 when H0 holds.
    pub alpha: f64,
    /// The chance of accepting H0 when H1 holds.
    pub beta: f64,
    /// The Elo scale of `elo0` and `elo1`.
    pub model: SprtModel,
    /// Whether each game is one observation, and not each pair of games.
    pub by_games: bool,
    /// Whether the bounds are narrowed by the LLR's expected overshoot. A stored test keeps its rule.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allows_for_overshoot: bool,
}

/// The scale on which an SPRT's hypotheses are given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SprtModel {
    #[default]
    Normalized,
    /// Ordinary Elo.
    Logistic,
    Bayesian,
}

impl SequentialTest {
    /// How many games a test may take if nobody sets a limit.
    pub const DEFAULT_MAX_GAMES: u32 = 1_000_000;

    /// Returns the rounds for each configuration, so that all pairs add up to at most `games`.
    pub fn rounds_within(games: u32, configurations: usize) -> u32 {
        (games / 2 / configurations.max(1) as u32).max(1)
    }
}
