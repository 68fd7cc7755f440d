//! Caching a value that is costly to compute from the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::storage::store::Result;

/// A computation is not repeated until this many times its own duration has passed.
pub const COOLDOWN_FACTOR: u32 = 10;
/// A computation that takes less than this is repeated whenever its inputs have changed.
pub const SLOW: Duration = Duration::from_millis(200);

/// The last value computed, with the version `V` of its inputs and the end of its cooldown.
#[derive(Default)]
pub struct Cached<V, T>(Arc<Mutex<Option<(V, Instant, T)>>>);

impl<V: PartialEq + Send + 'static, T: Clone + Send + 'static> Cached<V, T> {
    /// Returns the cached value, or awaits `compute` if the value is out of date. Readers need no token,
    /// so only one computation runs at a time. It fills the cache even if its reader hangs up.
    pub async fn get(
        &self,
        version: V,
        compute: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let mut last = self.0.clone().lock_owned().await;
        if let Some((last_version, cooldown_end, value)) = &*last
            && (*last_version == version || Instant::now() < *cooldown_end)
        {
            return Ok(value.clone());
        }
        let task = tokio::spawn(async move {
            let started = Instant::now();
            let (value, took) = (compute.await?, started.elapsed());
            let cooldown = if took < SLOW { Duration::ZERO } else { took * COOLDOWN_FACTOR };
            *last = Some((version, Instant::now() + cooldown, value.clone()));
            Ok(value)
        });
        task.await?
    }
}
