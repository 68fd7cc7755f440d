//! A one-second cache, so that text which many spectators request at once is rendered only once.

use std::{sync::Arc, time::Instant};

use quick_cache::{Weighter, sync::Cache};

const MAX_BYTES: u64 = 16 << 20;
const EXPECTED_ENTRIES: usize = 32;
/// The memory that an entry takes besides its key and text.
const ENTRY_BYTES: usize = 256;

/// The caller's key, and the second of the request, counted from `start`.
type Key = (String, u64);

pub struct TextCache {
    start: Instant,
    texts: Cache<Key, Arc<str>, Bytes>,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Key, Arc<str>> for Bytes {
    fn weight(&self, (key, _): &Key, text: &Arc<str>) -> u64 {
        (ENTRY_BYTES + key.len() + text.len()) as u64
    }
}

impl Default for TextCache {
    fn default() -> Self {
        let texts = Cache::with_weighter(EXPECTED_ENTRIES, MAX_BYTES, Bytes);
        Self { start: Instant::now(), texts }
    }
}

impl TextCache {
    /// Returns the text cached for `key` in the current second, or runs `make` and caches its result.
    pub async fn get<E>(
        &self,
        key: String,
        make: impl Future<Output = Result<String, E>>,
    ) -> Result<Arc<str>, E> {
        let key = (key, self.start.elapsed().as_secs());
        self.texts.get_or_insert_async(&key, async { make.await.map(Into::into) }).await
    }
}
