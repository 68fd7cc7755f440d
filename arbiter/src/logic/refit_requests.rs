//! Asking for a tournament's ratings to be fitted again.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use rookery_tournament::TournamentId;
use tokio::sync::Notify;

/// The tournaments whose ratings are out of date. Many tasks add to them, and the fitter takes them.
#[derive(Default)]
pub struct RefitRequests {
    /// For each tournament, whether workers are also waiting for its planner to add games.
    wanted: Mutex<BTreeMap<TournamentId, bool>>,
    wake: Notify,
}

impl RefitRequests {
    pub fn request(&self, ids: impl IntoIterator<Item = TournamentId>) {
        self.put_back(ids.into_iter().map(|id| (id, false)));
        self.wake.notify_one();
    }

    pub fn request_more_games(&self, id: TournamentId) {
        self.put_back([(id, true)]);
        self.wake.notify_one();
    }

    pub fn take_all(&self) -> BTreeMap<TournamentId, bool> {
        std::mem::take(&mut self.wanted.lock())
    }

    /// Adds requests without waking the fitter.
    pub fn put_back(&self, requests: impl IntoIterator<Item = (TournamentId, bool)>) {
        let mut wanted = self.wanted.lock();
        for (id, wants_games) in requests {
            *wanted.entry(id).or_default() |= wants_games;
        }
    }

    pub async fn next_request(&self) {
        self.wake.notified().await;
    }
}
