//! Why a running tournament is not being played.

use std::sync::Arc;

use rookery_files::OpeningError;

use super::abilities::Lack;
use crate::storage::{queue::QueueError, store::StoreError};

/// Shown to users as a tournament's `waiting`.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("Redis does not answer: {0}")]
    Queue(QueueError),
    #[error("the store cannot be read: {0}")]
    Store(Arc<StoreError>),
    #[error("its openings cannot be read: {0}")]
    Openings(Arc<OpeningError>),
    #[error("its openings are being prepared")]
    PreparingOpenings,
    #[error("no worker is connected; start one with `rookery worker`")]
    NoWorker,
    #[error("no connected worker {0}")]
    NoSuitableWorker(Lack),
    #[error("worker {worker:?} could not play game {}: {reason}", index + 1)]
    WorkerFailed { worker: String, index: u64, reason: String },
    #[error("a tournament of higher priority has the workers")]
    HigherPriority,
    #[error("the workers are finishing other tournaments' jobs")]
    WorkersBusy,
    #[error("no worker is free")]
    NoFreeWorker,
}

impl From<StoreError> for Obstacle {
    fn from(error: StoreError) -> Self {
        Self::Store(error.into())
    }
}
