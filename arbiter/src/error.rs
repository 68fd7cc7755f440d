//! Why an arbiter cannot start or go on.

use std::path::PathBuf;

/// Why an arbiter cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ArbiterError {
    /// Another process has the data folder.
    #[error("the data folder {} is in use by another arbiter or run; stop that one, or choose another with `--data`", .0.display())]
    InUse(PathBuf),
    /// The data folder cannot be used.
    #[error("cannot use {}: {cause}; fix it, or choose another folder with `--data`", path.display())]
    Data {
        /// The folder, or the file in it.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// The Redis URL makes no sense.
    #[error(
        "`--redis` is not a Redis URL: {0}; write it as redis://HOST:PORT or redis://:PASSWORD@HOST:PORT, with rediss:// for TLS"
    )]
    RedisUrl(String),
    /// The certificates to trust cannot be used.
    #[error("--redis-ca {}: {cause}", path.display())]
    RedisCa {
        /// Their file.
        path: PathBuf,
        /// What is wrong, and the hint.
        cause: String,
    },
    /// The certificate or its key cannot be used.
    #[error("{0}")]
    Tls(String),
    /// Redis does not answer.
    #[error("cannot reach Redis at {address}: {cause}")]
    Redis {
        /// Its host and port, without any password.
        address: String,
        /// What went wrong, and the hint.
        cause: String,
    },
    /// A part of the arbiter failed.
    #[error("the arbiter failed: {0}")]
    Failed(String),
}

/// The answer to a call that the arbiter's stopping cuts short.
pub(crate) fn shutting_down() -> tonic::Status {
    tonic::Status::unavailable("the arbiter is shutting down")
}
