//! What the arbiter does: it leases jobs, checks and rates games, admits bots and checks tokens.

pub mod accounts;
pub mod arbiters;
pub mod backup;
mod cached;
pub mod dispatch;
pub mod error;
pub mod fit;
pub mod imports;
pub mod intake;
pub mod lists;
pub mod live;
pub mod loading;
pub mod metrics;
pub mod outage;
pub mod play;
pub mod quotas;
pub mod readiness;
pub mod refit_requests;
pub mod registry;
pub mod sequential;
pub mod testing;
pub mod text;
pub mod tokens;
pub mod tournaments;
pub mod tuning;
pub mod uploads;
pub mod workers;
