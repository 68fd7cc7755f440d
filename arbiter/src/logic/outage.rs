//! Why an arbiter sends its workers to other arbiters.

use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Outage {
    #[error("the arbiter cannot reach PostgreSQL")]
    Database,
    #[error("the arbiter cannot reach Redis, and another arbiter can")]
    Redis,
}

/// The arbiter's current outage. An arbiter on SQLite never has one.
pub type OutageWatch = watch::Receiver<Option<Outage>>;

/// Waits for an outage, for ever if there can be none.
pub async fn next_outage(mut outages: OutageWatch) -> Outage {
    let outage = outages.wait_for(Option::is_some).await.ok().and_then(|outage| *outage);
    match outage {
        Some(outage) => outage,
        None => std::future::pending().await,
    }
}
