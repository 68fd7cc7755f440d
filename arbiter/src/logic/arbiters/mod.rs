//! Serving one arena together with other arbiters, on PostgreSQL.
//!
//! Arbiters never call each other. Each reads what the others have changed from the store, and
//! what they are playing from Redis, several times a second. Each poll reads the whole state, so a
//! missed poll does no harm.

mod changes;
mod peers;

pub use self::changes::ChangeWatcher;
pub use self::peers::Peers;
