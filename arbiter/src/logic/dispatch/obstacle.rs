//! Why a running tournament is not being played.

use std::sync::Arc;

use rookery_files::OpeningError;
use rookery_tournament::UnmetRequirement;

use super::abilities::Lack;
use crate::storage::queue::QueueError;
use crate::storage::store::{StoreError, StoreProblem};

/// Why a running tournament is not being played. Pages show these messages, so they name no command.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("Redis does not answer: {0}")]
    Queue(QueueError),
    #[error("the store cannot be read: {0}")]
    Store(Arc<StoreError>),
    #[error(transparent)]
    StoreProblem(StoreProblem),
    #[error("its openings cannot be read: {0}")]
    Openings(Arc<OpeningError>),
    #[error("its openings are being prepared")]
    PreparingOpenings,
    #[error("no worker is connected")]
    NoWorker,
    #[error("every connected worker is left out of this test for its bench")]
    WorkersLeftOut,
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
    /// What another arbiter, which has the workers, says.
    #[error("{}", .0.reason)]
    Elsewhere(ObstacleText),
}

/// An obstacle as one arbiter tells it to another.
#[derive(Clone, PartialEq, prost::Message)]
pub struct ObstacleText {
    #[prost(string, tag = 1)]
    pub reason: String,
    #[prost(string, tag = 2)]
    pub with_hint: String,
}

impl Obstacle {
    pub fn to_text(&self) -> ObstacleText {
        ObstacleText { reason: self.to_string(), with_hint: self.with_hint() }
    }

    /// The message, followed by what an operator can do about it.
    pub fn with_hint(&self) -> String {
        let hint = match self {
            Self::NoWorker => "with `rookery worker`",
            Self::NoSuitableWorker(Lack::Syzygy) => "with `rookery worker --syzygy DIR`",
            Self::NoSuitableWorker(Lack::Sandbox) => {
                "on a machine that can sandbox them, as its log will say"
            }
            Self::NoSuitableWorker(Lack::Builtin(_)) => "of the release that submitted it",
            Self::NoSuitableWorker(Lack::Machine(lack))
                if matches!(**lack, UnmetRequirement::Runtime { .. }) =>
            {
                "on a machine where it is installed, or with `rookery worker --runtime DIR`"
            }
            Self::Elsewhere(text) => return text.with_hint.clone(),
            _ => return self.to_string(),
        };
        format!("{self}; start one {hint}")
    }
}

impl From<StoreError> for Obstacle {
    fn from(error: StoreError) -> Self {
        Self::Store(error.into())
    }
}
