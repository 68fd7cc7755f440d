//! Asking for a tournament's ratings to be fitted again.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use rookery_tournament::TournamentId;
use tokio::sync::Notify;

/// The tournaments whose ratings are out of date. Many tasks add to them, and the fitter takes them.
#[derive(Default)]
pub struct RefitRequests {
    wanted: Mutex<BTreeSet<TournamentId>>,
    wake: Notify,
}

impl RefitRequests {
    pub fn request(&self, ids: impl IntoIterator<Item = TournamentId>) {
        self.put_back(ids);
        self.wake.notify_one();
    }

    pub fn take_all(&self) -> BTreeSet<TournamentId> {
        std::mem::take(&mut self.wanted.lock())
    }

    /// Adds requests without waking the fitter.
    pub fn put_back(&self, ids: impl IntoIterator<Item = TournamentId>) {
        self.wanted.lock().extend(ids);
    }

    pub async fn next_request(&self) {
        self.wake.notified().await;
    }
}
