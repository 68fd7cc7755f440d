//! Rookery's arbiter: plans games, leases them to workers, replays what they report, and stores it.
//!
//! ```text
//! service ─▶ tournaments ─▶ schedule          what is to be played
//!    │  └──▶ dispatch ◀───▶ queue             who plays it
//!    └─────▶ intake ──▶ verify ──▶ store      what was played
//!                                    └─▶ fit  what it means
//! ```
//!
//! The store is the truth. The queue and everything in memory can be rebuilt from it.

mod backup;
mod dispatch;
mod error;
mod files;
mod fit;
mod folder;
mod intake;
mod live;
mod locks;
mod metrics;
mod play;
mod queue;
mod quotas;
mod readiness;
mod registry;
mod schedule;
mod sequential;
mod server;
mod service;
mod settings;
mod store;
mod tls;
mod tokens;
mod tournaments;
mod unneeded_files;
mod verify;
mod workers;

pub use backup::{BackupError, OldTokens, are_of_one_folder, back_up, restore};
pub use error::ArbiterError;
pub use fit::standings;
pub use folder::{has_store, is_part_of_a_store};
pub use quotas::Quotas;
pub use schedule::{TooManyGames, games_by_venue};
pub use sequential::sprt;
pub use server::Arbiter;
pub use service::{Dashboard, http_routes};
pub use settings::Settings;
pub use tls::TlsFiles;
pub use tokens::{Role, read_token};
