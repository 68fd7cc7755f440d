//! Why an arbiter cannot start or go on.

use crate::api::tls::TlsError;
use crate::storage::{folder::FolderError, queue::RedisSetupError};

/// Why an arbiter cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's own error says what it means")]
pub enum ArbiterError {
    #[error(transparent)]
    Folder(#[from] FolderError),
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
            Self::Redis(error) => !matches!(
                error,
                RedisSetupError::Unreachable { .. } | RedisSetupError::TooOld { .. }
            ),
            Self::Tls(_) => true,
            Self::Folder(_) | Self::Failed(_) => false,
        }
    }
}
