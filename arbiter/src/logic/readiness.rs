//! Whether the arbiter can store games and lease jobs, for `/readyz`.

use std::time::{Duration, Instant};

use tokio::{sync::Mutex, time::timeout};

use crate::storage::{
    queue::RedisQueue,
    store::{Store, StoreError},
};

const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
/// Anyone may ask as often as they like, so an answer is given again for this long.
const CACHE_TTL: Duration = Duration::from_millis(100);

/// Why an arbiter is not ready.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NotReady {
    #[error("{0}")]
    Store(String),
    #[error("Redis cannot be used: {0}")]
    Redis(String),
}

/// Tries the store and Redis when asked, since an idle arbiter would not notice their failing.
pub struct Readiness(Mutex<Checks>);

struct Checks {
    store: Store,
    redis: Option<RedisQueue>,
    last: Option<(Instant, Result<(), NotReady>)>,
}

impl Readiness {
    pub fn new(store: Store, redis: Option<RedisQueue>) -> Self {
        Self(Mutex::new(Checks { store, redis, last: None }))
    }

    pub async fn check(&self) -> Result<(), NotReady> {
        let mut checks = self.0.lock().await;
        if let Some((_, answer)) = checks.last.as_ref().filter(|(at, _)| at.elapsed() < CACHE_TTL) {
            return answer.clone();
        }
        let answer = checks.run().await;
        checks.last = Some((Instant::now(), answer.clone()));
        answer
    }
}

impl Checks {
    async fn run(&mut self) -> Result<(), NotReady> {
        self.store.trouble().map_or(Ok(()), |trouble| Err(NotReady::Store(trouble)))?;
        let write = self.store.write(|tx| tx.write_nothing_new());
        match timeout(CHECK_TIMEOUT, write).await {
            Ok(written) => {
                written.map_err(|cause: StoreError| NotReady::Store(cause.to_string()))?
            }
            Err(_) => {
                let trouble = self.store.trouble_beyond(Duration::ZERO);
                return Err(NotReady::Store(trouble.unwrap_or_else(|| "the store is slow".into())));
            }
        }
        let Some(redis) = &mut self.redis else { return Ok(()) };
        match timeout(CHECK_TIMEOUT, redis.try_out()).await {
            Ok(tried) => tried.map_err(|cause| NotReady::Redis(cause.to_string())),
            Err(_) => Err(NotReady::Redis("it does not answer".into())),
        }
    }
}
