//! Why the store cannot be read or written.

use std::error::Error;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Connect(#[from] diesel::ConnectionError),
    #[error(transparent)]
    Query(#[from] diesel::result::Error),
    /// The same transaction may succeed later, or through another arbiter. The message has no details,
    /// since anyone may be shown it.
    #[error("PostgreSQL cannot be reached")]
    Unreachable { address: String, cause: Box<dyn Error + Send + Sync> },
    #[error("it was written by a later version of Rookery; upgrade")]
    TooNew,
    #[error("it holds damaged data: {0}")]
    Damaged(Box<dyn Error + Send + Sync>),
    #[error(transparent)]
    File(#[from] std::io::Error),
    #[error("its thread failed: {0}")]
    Thread(#[from] tokio::task::JoinError),
}

impl StoreError {
    pub fn damaged(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Damaged(cause.into())
    }
}
