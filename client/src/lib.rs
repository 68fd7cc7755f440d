//! Reaching a Rookery arbiter: tokens, retries, uploads and downloads.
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

mod backoff;
mod backup;
mod connection;
mod error;
mod files;
mod games;
mod play;
mod proxy;
mod registry;
mod tls;
mod tokens;
mod tournaments;
mod workers;

pub use backoff::Backoff;
pub use connection::Client;
pub use error::ClientError;
pub use games::{Games, NewGames};
