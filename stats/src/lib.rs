//! Ratings and fairness from the results of games.
//!
//! Ratings and fairness are pure functions of [`Tally`]s: histograms of how whole jobs went. A job is
//! one opening played by one group of engines in every rotation. Its games are not independent,
//! so they are kept together. Nor are jobs that repeat a game, so they form a cluster.
//! `docs/statistics.md` gives the formulas.
//!
//! ```
//! use rookery_stats::{GameResult, Layout, Tally, rate};
//!
//! // Engine 0 wins with White and draws with Black, fifty times over.
//! let games = vec![
//!     GameResult { engines: vec![0, 1], places: vec![1, 2], forfeited: false },
//!     GameResult { engines: vec![1, 0], places: vec![1, 1], forfeited: false },
//! ];
//! let chess = Layout { team_sizes: vec![1, 1] };
//! let ratings = rate(2, &[chess], &[Tally { layout: 0, games, count: 50, cluster: None }]);
//! assert_eq!(ratings.engines[0].score, 75.0);
//! assert!(ratings.engines[0].elo > ratings.engines[1].elo);
//! ```

mod adaptive;
mod crosstable;
mod duel;
mod elo;
mod fairness;
mod outliers;
mod performance;
mod playability;
mod repeats;
mod results;

pub use adaptive::{Matchmaker, step_games};
pub use crosstable::{Encounters, crosstable};
pub use duel::{BadSprt, Estimate, Model, Repeats, Sample, Sprt, Verdict};
pub use elo::{MAX_ANCHOR, Rating, Ratings, rate, rate_adaptive, rate_anchored};
pub use fairness::{Fairness, Skew, fairness};
pub use outliers::{Evidence, Measure, Outlier};
pub use performance::{Performance, performances};
pub use playability::{Course, Playability};
pub use repeats::RepeatFinder;
pub use results::{GameResult, Layout, Tally};
