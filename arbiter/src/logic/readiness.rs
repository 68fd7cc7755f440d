//! Whether the arbiter can store games and lease jobs, for `/readyz`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::{sync::Mutex, time::timeout};

use crate::logic::outage::{Outage, OutageWatch};
use crate::storage::queue::{Queue, QueueError};
use crate::storage::store::{Store, StoreError, StoreProblem};

const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
/// Anyone may ask as often as they like, so an answer is reused for this long.
const CACHE_TTL: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, thiserror::Error)]
pub enum NotReady {
    #[error(transparent)]
    StoreProblem(#[from] StoreProblem),
    #[error(transparent)]
    Store(#[from] Arc<StoreError>),
    #[error(transparent)]
    Outage(#[from] Outage),
    #[error("Redis cannot be used: {0}")]
    Redis(#[from] QueueError),
    #[error("Redis cannot be used: it does not answer")]
    RedisSilent,
}

/// Probes the store and Redis on request, since an idle arbiter would not notice that they fail.
pub struct Readiness {
    store: Store,
    queue: Queue,
    outage: OutageWatch,
    last_answer: Mutex<Option<(Instant, Result<(), NotReady>)>>,
}

impl Readiness {
    pub fn new(store: Store, queue: Queue, outage: OutageWatch) -> Self {
        Self { store, queue, outage, last_answer: Mutex::default() }
    }

    pub async fn check(&self) -> Result<(), NotReady> {
        let mut last = self.last_answer.lock().await;
        if let Some((_, answer)) = last.as_ref().filter(|(at, _)| at.elapsed() < CACHE_TTL) {
            return answer.clone();
        }
        let answer = self.probe().await;
        last.insert((Instant::now(), answer)).1.clone()
    }

    async fn probe(&self) -> Result<(), NotReady> {
        self.outage.borrow().map_or(Ok(()), Err)?;
        if self.store.is_shared() {
            self.probe_shared_store().await?
        } else {
            self.probe_own_store().await?
        }
        let Queue::Redis(redis) = &self.queue else { return Ok(()) };
        Ok(timeout(CHECK_TIMEOUT, redis.probe()).await.map_err(|_| NotReady::RedisSilent)??)
    }

    async fn probe_own_store(&self) -> Result<(), NotReady> {
        self.store.problem().map_or(Ok(()), Err)?;
        let written = timeout(CHECK_TIMEOUT, self.store.write(|tx| tx.touch())).await;
        let written = written.map_err(|_| self.store.problem().unwrap_or(StoreProblem::Slow))?;
        Ok(written.map_err(Arc::new)?)
    }

    /// Only reads, since a write would wait for a frozen arbiter's lock, and make every arbiter look unready.
    async fn probe_shared_store(&self) -> Result<(), NotReady> {
        self.store.problem_after(Duration::MAX).map_or(Ok(()), Err)?;
        let read = timeout(CHECK_TIMEOUT, self.store.read(|tx| tx.token_changes())).await;
        Ok(read.map_err(|_| Outage::Database)?.map(drop).map_err(Arc::new)?)
    }
}
