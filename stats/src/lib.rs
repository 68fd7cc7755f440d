//! Ratings, sequential tests and board fairness, computed from the results of games.
//!
//! The input is a list of [`JobTally`]s. A job is one opening played by one group of engines in
//! every rotation of the seats: in chess, a game pair. Its games are not independent, so they are
//! kept together. Jobs that repeat a game are not independent either, and form a cluster.
//! `docs/statistics.md` gives the formulas.
//!
//! ```
//! use rookery_stats::{GameResult, TeamLayout, JobTally, rate};
//!
//! // Engine 0 wins with White and draws with Black, fifty times over.
//! let games = vec![
//!     GameResult { engines: [0, 1].into(), places: vec![1, 2].into(), forfeited: false },
//!     GameResult { engines: [1, 0].into(), places: vec![1, 1].into(), forfeited: false },
//! ];
//! let chess = TeamLayout { team_sizes: vec![1, 1] };
//! let ratings = rate(2, &[chess], &[JobTally { layout: 0, games, count: 50, cluster: None }]);
//! assert_eq!(ratings.engines[0].score, 75.0);
//! assert!(ratings.engines[0].elo > ratings.engines[1].elo);
//! ```

mod adaptive;
mod bisection;
mod crosstable;
mod elo;
mod fairness;
mod outliers;
mod performance;
mod playability;
mod repeats;
mod results;
mod speed;
mod tie_breaks;
pub mod tuning;
mod two_engines;

pub use adaptive::{Matchmaker, step_games};
pub use bisection::{Bisection, Finding};
pub use crosstable::{Encounters, crosstable};
pub use elo::{
    MAX_ANCHOR, Rating, Ratings, rate, rate_adaptive, rate_adaptive_anchored, rate_anchored,
};
pub use fairness::{Fairness, Skew, fairness};
pub use outliers::{Outlier, OutlierMeasure, WorkerResults};
pub use performance::{Performance, performances};
pub use playability::{GameAverages, Playability};
pub use repeats::RepeatFinder;
pub use results::{GameResult, JobTally, TeamLayout};
pub use speed::SpeedChange;
pub use tie_breaks::{Place, TieBreak, places};
pub use two_engines::{
    EloEstimate, EloModel, Extremes, Overshoot, RepeatClusters, Sample, Sprt, SprtError,
    SprtVerdict,
};
