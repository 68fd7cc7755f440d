//! Serving ratings across tournaments, from a fit that is renewed when games have been added.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use quick_cache::{Weighter, sync::Cache};

use super::{
    REST_FACTOR,
    pool::{Pool, Pooled, Scope},
};
use crate::storage::store::{Store, StoreError};

const MAX_KEPT_BYTES: u64 = 128 << 20;
const EXPECTED_FITS: usize = 32;
/// A reader waits for a new fit if the last took less than this, and is otherwise served the last.
const BRIEF: Duration = Duration::from_millis(200);

pub struct Overall {
    store: Store,
    fits: Cache<Scope, Fit, Bytes>,
    /// Readers need no token, so only one fit runs at a time.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Clone)]
struct Fit {
    ratings: Arc<Pooled>,
    /// The store's, when it was read.
    version: (u64, u64),
    took: Duration,
    /// When it was made, or its next was begun.
    since: Arc<Mutex<Instant>>,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Scope, Fit> for Bytes {
    /// At most half the cache, since a fit that is too large to keep would be made for every reader.
    fn weight(&self, _: &Scope, fit: &Fit) -> u64 {
        (fit.ratings.bytes() as u64).min(MAX_KEPT_BYTES / 2)
    }
}

impl Overall {
    pub fn new(store: Store) -> Arc<Self> {
        let fits = Cache::with_weighter(EXPECTED_FITS, MAX_KEPT_BYTES, Bytes);
        Arc::new(Self { store, fits, turn: Default::default() })
    }

    /// The last fit over all games, however old.
    pub fn last(&self) -> Option<Arc<Pooled>> {
        self.fits.get(&Scope::default()).map(|fit| fit.ratings)
    }

    pub async fn pooled(self: &Arc<Self>, scope: Scope) -> Result<Arc<Pooled>, StoreError> {
        let slow = self.fits.get(&scope).filter(|fit| fit.took >= BRIEF).map(|fit| {
            let mut since = fit.since.lock();
            let is_due = since.elapsed() > fit.took * REST_FACTOR;
            if is_due {
                *since = Instant::now();
            }
            (fit.ratings.clone(), is_due)
        });
        match slow {
            Some((last, false)) => Ok(last),
            Some((last, true)) => {
                tokio::spawn(self.clone().refit(scope));
                Ok(last)
            }
            // In a task of its own, so that a reader who gives up still leaves a fit for the next.
            None => tokio::spawn(self.clone().refit(scope)).await?,
        }
    }

    async fn refit(self: Arc<Self>, scope: Scope) -> Result<Arc<Pooled>, StoreError> {
        let version = self.store.read(|tx| tx.version()).await?;
        let current = || self.fits.get(&scope).filter(|fit| fit.version == version);
        if let Some(fit) = current() {
            return Ok(fit.ratings);
        }
        let _turn = self.turn.lock().await;
        if let Some(fit) = current() {
            return Ok(fit.ratings);
        }

        let (started, wanted) = (Instant::now(), scope.clone());
        let pool = self.store.read(move |tx| Pool::read(tx, &wanted)).await?;
        let ratings = Arc::new(tokio::task::spawn_blocking(|| pool.rate()).await?);
        let (took, since) = (started.elapsed(), Arc::new(Mutex::new(Instant::now())));
        self.fits.insert(scope, Fit { ratings: ratings.clone(), version, took, since });
        Ok(ratings)
    }
}
