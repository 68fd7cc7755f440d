//! Why an arbiter cannot start or go on.

use crate::api::tls::TlsError;
use crate::storage::{folder::FolderError, queue::RedisSetupError, store::postgres::DatabaseError};

#[derive(Debug, thiserror::Error)]
pub enum ArbiterError {
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    Database(#[from] DatabaseError),
    #[error(transparent)]
    Redis(#[from] RedisSetupError),
    #[error(transparent)]
    Tls(#[from] TlsError),
    #[error("the arbiter failed: {0}")]
    Failed(Box<dyn std::error::Error + Send + Sync>),
}

impl ArbiterError {
    /// Whether the settings are wrong, as opposed to something failing.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Redis(RedisSetupError::Unreachable { .. } | RedisSetupError::TooOld { .. }) => {
                false
            }
            Self::Database(error) => error.is_bad_input(),
            Self::Redis(_) | Self::Tls(_) => true,
            Self::Folder(_) | Self::Failed(_) => false,
        }
    }
}
