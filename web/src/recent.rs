//! Text that many spectators ask for at once is made only once.

use std::{sync::Arc, time::Instant};

use quick_cache::{Weighter, sync::Cache};

const MAX_BYTES: u64 = 16 << 20;
const EXPECTED_ENTRIES: usize = 32;
/// What an entry costs beside its text.
const ENTRY_BYTES: usize = 256;

/// With the second, counted from `start`, in which it was asked for.
type Key = (String, u64);

pub struct Recent {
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

impl Default for Recent {
    fn default() -> Self {
        Self {
            start: Instant::now(),
            texts: Cache::with_weighter(EXPECTED_ENTRIES, MAX_BYTES, Bytes),
        }
    }
}

impl Recent {
    /// What `make` gave for this key in this second, or gives now.
    pub async fn get<E>(
        &self,
        key: String,
        make: impl Future<Output = Result<String, E>>,
    ) -> Result<Arc<str>, E> {
        let key = (key, self.start.elapsed().as_secs());
        self.texts.get_or_insert_async(&key, async { make.await.map(Into::into) }).await
    }
}
