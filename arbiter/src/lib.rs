//! Rookery's arbiter: plans games, leases them to workers, replays what they report, and stores it.
//!
//! Each layer imports only those to its right:
//!
//! ```text
//! server ─▶ api ─▶ logic ─▶ storage ─▶ model
//! ```
//!
//! The store holds everything that must last. The queue and everything in memory can be rebuilt from it.

mod api;
mod error;
mod logic;
mod model;
mod pem;
mod server;
mod settings;
mod storage;

pub use api::{Dashboard, http_routes, tls::TlsFiles};
pub use error::ArbiterError;
pub use logic::backup::{
    BackupError, OldTokens, Restored, are_of_one_arena, back_up, back_up_database, restore,
    restore_to_database,
};
pub use logic::fit::{mark_anchored, standings};
pub use logic::loading::{describe_revision, stage_requests, stage_title};
pub use logic::quotas::Quotas;
pub use logic::sequential::sprt;
pub use logic::tokens::{read_token, recover_admin_token};
pub use model::pgn_results::{GameCollector, SkippedGames, read_pgn};
pub use model::role::{Role, UnknownRole};
pub use model::schedule::{TooManyGames, games_by_board};
pub use server::Arbiter;
pub use settings::Settings;
pub use storage::folder::{has_store, has_unused_store, is_part_of_a_store};
pub use storage::store::postgres::DatabaseError;
