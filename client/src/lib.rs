//! Reaching a Rookery arbiter, or one of several: tokens, retries, uploads and downloads.
//!
//! ```no_run
//! # async fn example() -> Result<(), rookery_client::ClientError> {
//! let client = rookery_client::Client::new("127.0.0.1:7400", None)?;
//! for tournament in client.tournaments(None).await? {
//!     println!("{}: {} games", tournament.name, tournament.games);
//! }
//! # Ok(())
//! # }
//! ```

mod accounts;
mod address;
mod admin;
mod arbiters;
mod choice;
mod client;
mod connection;
mod error;
mod files;
mod games;
mod proxy;
mod ratings;
mod registry;
mod retry;
mod testing;
mod tls;
mod tournaments;

pub use address::split_addresses;
pub use client::Client;
pub use connection::Connection;
use error::Result;
pub use error::{BadAnswer, BadSetting, ClientError, TlsFailure};
pub use games::{GameStream, Games};
pub use retry::{BACKOFF, retry_through_outage};
