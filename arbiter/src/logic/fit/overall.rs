//! Serving ratings across tournaments, from a fit that is renewed when games have been added.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use quick_cache::{Weighter, sync::Cache};
use tokio::sync::Semaphore;

use super::merged::{MergedResults, OverallRatings};
use super::scope::Scope;
use crate::logic::cached::{COOLDOWN_FACTOR, SLOW};
use crate::storage::store::{Result, Store};

const MAX_KEPT_BYTES: u64 = 128 << 20;
const MAX_WAITING: usize = 4;
const EXPECTED_FITS: usize = 32;

pub struct RatingsCache {
    store: Store,
    fits: Cache<Scope, CachedFit, Bytes>,
    /// Readers need no token, so only one fit runs at a time.
    fit_lock: tokio::sync::Mutex<()>,
    /// One for each fit with a reader's own settings that may wait for `fit_lock`.
    permits: Arc<Semaphore>,
}

#[derive(Clone)]
struct CachedFit {
    ratings: Arc<OverallRatings>,
    took: Duration,
    /// When this fit ended, or when its renewal last started.
    since: Arc<Mutex<Instant>>,
}

impl CachedFit {
    /// Only readers renew a fit, so after a time with no reader it may lack any number of games.
    fn is_slow_and_recent(&self) -> bool {
        self.took >= SLOW && self.since.lock().elapsed() < 2 * self.took * COOLDOWN_FACTOR
    }
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Scope, CachedFit> for Bytes {
    /// At most half the cache, since a fit that is too large to keep would be made for every reader.
    fn weight(&self, _: &Scope, fit: &CachedFit) -> u64 {
        (fit.ratings.bytes() as u64).min(MAX_KEPT_BYTES / 2)
    }
}

impl RatingsCache {
    pub fn new(store: Store) -> Arc<Self> {
        let fits = Cache::with_weighter(EXPECTED_FITS, MAX_KEPT_BYTES, Bytes);
        Arc::new(Self {
            store,
            fits,
            fit_lock: Default::default(),
            permits: Semaphore::new(MAX_WAITING).into(),
        })
    }

    /// Returns the last fit of all games, however old.
    pub fn last(&self) -> Option<Arc<OverallRatings>> {
        self.fits.get(&Scope::default()).map(|fit| fit.ratings)
    }

    /// Returns the ratings of a scope. If the last fit was slow and is recent, returns that fit without
    /// waiting, and renews it in the background once its cooldown is over.
    pub async fn get(self: &Arc<Self>, scope: Scope) -> Result<Arc<OverallRatings>> {
        let Some(slow) = self.fits.get(&scope).filter(CachedFit::is_slow_and_recent) else {
            return self.current(scope).await;
        };
        let mut since = slow.since.lock();
        if since.elapsed() > slow.took * COOLDOWN_FACTOR {
            *since = Instant::now();
            tokio::spawn(self.clone().refit(scope));
        }
        Ok(slow.ratings.clone())
    }

    /// Like [`Self::current`], for a scope with a reader's own filter, of which there can be any number. Returns `None` if too
    /// many such fits are waiting.
    pub async fn get_unless_busy(
        self: &Arc<Self>,
        scope: Scope,
    ) -> Result<Option<Arc<OverallRatings>>> {
        let (this, Ok(permit)) = (self.clone(), self.permits.clone().try_acquire_owned()) else {
            return Ok(None);
        };
        let fit = async move {
            let _held = permit;
            this.current(scope).await.map(Some)
        };
        tokio::spawn(fit).await?
    }

    /// Returns the ratings of all the games that are stored now.
    pub async fn current(self: &Arc<Self>, scope: Scope) -> Result<Arc<OverallRatings>> {
        // A task of its own fills the cache even if this reader hangs up.
        tokio::spawn(self.clone().refit(scope)).await?
    }

    /// Forgets every fit, so that no reader gets one from before a change.
    pub fn clear(&self) {
        self.fits.clear();
    }

    async fn refit(self: Arc<Self>, scope: Scope) -> Result<Arc<OverallRatings>> {
        let version = self.store.read(|tx| tx.version()).await?;
        let current = || self.fits.get(&scope).filter(|fit| fit.ratings.version == version);
        if let Some(fit) = current() {
            return Ok(fit.ratings);
        }
        let _guard = self.fit_lock.lock().await;
        if let Some(fit) = current() {
            return Ok(fit.ratings);
        }

        let (started, wanted) = (Instant::now(), scope.clone());
        let results = self.store.read(move |tx| MergedResults::read(tx, &wanted)).await?;
        let ratings = Arc::new(tokio::task::spawn_blocking(|| results.rate()).await?);
        let (took, since) = (started.elapsed(), Arc::new(Mutex::new(Instant::now())));
        self.fits.insert(scope, CachedFit { ratings: ratings.clone(), took, since });
        Ok(ratings)
    }
}
